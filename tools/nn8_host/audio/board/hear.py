"""Runs on a target for nn8_host.audio.hearing: does one task on 0.wav, 1.wav and so on."""

import json
import struct
from array import array

import kws

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    Task = Callable[[kws.WavFile], None]


def each_chunk(frontend: "Any", use: "Callable[[memoryview], object]") -> "Task":
    samples = array("h", bytes(2 * 800))
    frames = memoryview(bytearray(6 * frontend.channels))

    def task(wav: "kws.WavFile") -> None:
        frontend.reset()
        while not wav.finished:
            made = frontend.feed(samples, frames, 0, wav.readinto(samples))
            if made:
                use(frames[: made * frontend.channels])

    return task


def features(out: "BinaryIO", **settings: "Any") -> "Task":
    return each_chunk(kws.Frontend.for_model(kws.model, **settings), out.write)


def scores(out: "BinaryIO") -> "Task":
    push_all = each_chunk(kws.Frontend.for_model(kws.model), kws.model.push)

    def task(wav: "kws.WavFile") -> None:
        kws.model.reset()
        push_all(wav)
        kws.model.run()
        out.write(kws.model.output)

    return task


class Recorder:
    """Stands in for a listener's decision, and writes down what that would have been given."""

    def __init__(self, out: "BinaryIO") -> None:
        self.out = out

    def reset(self) -> None:
        pass

    def update(self, scores: memoryview, elapsed_ms: int) -> int:
        self.out.write(struct.pack("<H", elapsed_ms))
        self.out.write(scores)
        return -1


def trace(out: "BinaryIO") -> "Task":
    from kws.source import Source

    listener = kws.Listener(Source(), kws.model)
    listener.decision = Recorder(out)

    def task(wav: "kws.WavFile") -> None:
        listener.source = wav
        listener.reset()
        while not wav.finished:
            listener.poll()

    return task


def main() -> None:
    with open("job.json") as file:
        job = json.load(file)
    kws.load("model.nn8")
    with open("results", "wb") as out:
        task = globals()[job["task"]](out, **job["settings"])
        for index in range(job["clips"]):
            with kws.WavFile(f"{index}.wav") as wav:
                task(wav)
            print(out.tell())


main()
