"""Runs on an emulator for estimate_fit: the cost of each of many models, whole and for a hop."""

import gc
import io
import struct

import nn8
import rig


def _record(model: nn8.Model, noise: bytes, number: int) -> bytes:
    port = model.input_info[number]
    if port.type == "float32":
        return b"".join(struct.pack("<f", byte / 100 - 1.28) for byte in noise[: port.size // 4])
    return noise[: port.size]


def _measure(model: nn8.Model, noise: bytes) -> None:
    for number, tensor in enumerate(model.inputs):
        io.BytesIO(_record(model, noise, number)).readinto(tensor)
    data = _record(model, noise, 0) if len(model.inputs) == 1 else None
    rig.start()
    model.run(data)
    whole = rig.stop()
    hop = 0
    if model.stream_stride:
        rig.start()
        model.push(noise, model.stream_stride)
        model.run()
        hop = rig.stop()
    print(whole, hop)


def main(count: int) -> None:
    with open("noise", "rb") as file:
        noise = file.read()
    for number in range(count):
        gc.collect()
        _measure(nn8.Model(f"{number}.nn8", "native", paged=False), noise)
