"""Runs on a board for `nn8 listen --microphone`: prints one line of JSON for each word."""

import json
from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

import kws


def main() -> None:
    with open("job.json") as file:
        job = json.load(file)
    if job["load"]:
        kws.load("model.nn8")
    if job["labels"]:
        kws.model.meta["labels"] = job["labels"]
    kind = kws.I2SMicrophone if len(job["pins"]) == 3 else kws.AdcMicrophone
    with kind(*job["pins"], **job["microphone"]) as microphone:
        if job["check"]:
            print(microphone.check(job["seconds"] or 3))
            return
        listener = kws.Listener(microphone, kws.model, **job["listener"])
        ticker = kws.Ticker(20)
        start = ticks_ms()
        while not job["seconds"] or ticks_diff(ticks_ms(), start) < 1000 * job["seconds"]:
            ticker.wait()
            word = listener.poll()
            if word is not None:
                print(json.dumps([listener.time_ms / 1000, word, listener.score]))
        if microphone.lost:
            print(f"{microphone.lost // 16} ms of audio were lost: the board cannot keep up")


main()
