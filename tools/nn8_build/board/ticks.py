"""Runs on the emulated Pico for listener_bench: the listener at 20 Hz on an I2S microphone."""

import gc
import json
from time import ticks_diff, ticks_us  # type: ignore[attr-defined]

import kws

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def timed(driver: "Any") -> "Any":
    class Timed(driver):
        capture_us = 0

        def capture(self) -> int:
            start = ticks_us()
            count = driver.capture(self)
            self.capture_us = max(self.capture_us, ticks_diff(ticks_us(), start))
            return count

    return Timed


def measure(ticks: int, driver: "Any") -> "dict[str, object]":
    with timed(driver)(16, 17, 18) as microphone:
        listener = kws.Listener(microphone)
        ticker = kws.Ticker(20)
        words = [""] * ticks
        microphone.capture()
        microphone.capture_us = 0
        gc.collect()
        heap = gc.mem_alloc()  # type: ignore[attr-defined]
        for tick in range(ticks):
            ticker.wait()
            words[tick] = listener.poll()
        allocated = gc.mem_alloc() - heap  # type: ignore[attr-defined]
        return {
            "worst": ticker.worst_us / 1000,
            "capture": microphone.capture_us / 1000,
            "busy": ticker.busy,
            "missed": ticker.missed,
            "heap": heap,
            "allocated": allocated,
            "words": " ".join(word for word in words if word),
        }


with open("job.json") as file:
    job = json.load(file)
if job["load"]:
    kws.load("model.nn8")
if job["labels"]:
    kws.model.meta["labels"] = job["labels"]
print(json.dumps(measure(job["ticks"], (kws.i2s if job["stock"] else kws).I2SMicrophone)))
