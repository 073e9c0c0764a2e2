"""Runs on the emulated Pico for listener_bench: the cost of importing kws, and of its parts."""

import json
from array import array

import rig


def measure() -> "dict[str, int]":
    before = rig.heap_used()
    rig.start()
    import kws

    figures = {"import kws, cycles": rig.stop()}
    figures["import kws, bytes of heap"] = rig.heap_used() - before

    with open("features", "rb") as file:
        window = file.read()
    for name in ("bundled", "micro_speech"):
        if name != "bundled":
            kws.load(name)
        kws.infer(window)
        rig.start()
        kws.infer(window)
        figures[f"kws.infer, {name}, cycles"] = rig.stop()

    with open("speech", "rb") as file:
        samples = array("h", file.read())
    frames = bytearray(40)
    for kind in ("micro", "mfcc"):
        for backend in ("native", "viper"):
            frontend = kws.Frontend(kind, backend=backend)
            worst = 0
            for start in range(0, len(samples) - 320, 320):
                rig.start()
                frontend.feed(samples, frames, start, start + 320)
                worst = max(worst, rig.stop())
            figures[f"{kind} front end, {backend}, cycles for the worst frame"] = worst
    return figures


print(json.dumps(list(measure().items())))
