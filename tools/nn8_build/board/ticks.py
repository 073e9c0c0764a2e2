"""Runs on the emulated Pico for listener_bench: the listener at 20 Hz on an I2S microphone."""

import gc
import json
from time import ticks_diff, ticks_us

import kws
import micropython
from kws.i2s import I2SMicrophone


class TimedMicrophone(I2SMicrophone):
    capture_us = 0

    def capture(self) -> int:
        start = ticks_us()
        count = (self._bus.readinto(self.words) or 0) // 4
        self.capture_us = ticks_diff(ticks_us(), start)
        return count


def measure(ticks: int) -> "dict[str, object]":
    micropython.alloc_emergency_exception_buf(1000)
    with TimedMicrophone(16, 17, 18) as microphone:
        microphone.capture_us = 0
        listener = kws.Listener(microphone)
        ticker = kws.Ticker(20)
        listener.poll()
        words = [None] * ticks
        worst = capture = 0
        micropython.heap_lock()
        for tick in range(ticks):
            ticker.wait()
            start = ticks_us()
            words[tick] = listener.poll()
            worst = max(worst, ticks_diff(ticks_us(), start) - microphone.capture_us)
            capture = max(capture, microphone.capture_us)
        micropython.heap_unlock()
    gc.collect()
    return {
        "worst": worst / 1000,
        "capture": capture / 1000,
        "whole": ticker.worst_us / 1000,
        "busy": ticker.busy,
        "missed": ticker.missed,
        "heap": gc.mem_alloc(),  # type: ignore[attr-defined]
        "words": [word for word in words if word],
    }


with open("job.json") as file:
    job = json.load(file)
if job["load"]:
    kws.load("model.nn8")
print(json.dumps(measure(job["ticks"])))
