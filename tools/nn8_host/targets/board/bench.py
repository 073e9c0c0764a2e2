"""Times a model on the record in the file `in`, and prints the costs as JSON."""

import json

import nn8
import rig
from nn8.layout import KEEP, RECORDS, SLIDE
from nn8.walk import ALL_CHANNELS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _fill_inputs(model: nn8.Model) -> None:
    with open("in", "rb") as record:
        for tensor in model.inputs:
            record.readinto(tensor)


def _whole(model: nn8.Model, data: "Any") -> int:
    _fill_inputs(model)
    rig.start()
    model.run(data)
    return rig.stop()


def _hop(model: nn8.Model, frames: bytes) -> int:
    rig.start()
    model.push(frames, model.stream_stride)
    model.run()
    return rig.stop()


def _layers(model: nn8.Model) -> list[int]:
    _fill_inputs(model)
    steps, spaces, run_part = model._steps, model._spaces, model._kernels.run_part
    costs, at = [], 0
    while at < len(steps):
        if steps[at] == SLIDE:
            costs.append(0)
        elif steps[at] != KEEP:
            items = steps[at + 1]
            rig.start()
            run_part(steps, at, spaces, 0, items, 0, ALL_CHANNELS)
            costs.append(rig.stop())
        at += RECORDS[steps[at]][1]
    return costs


def main(model: nn8.Model, repeats: int) -> None:
    with open("in", "rb") as record:
        data = record.read() if len(model.inputs) == 1 else None
    report: dict[str, Any] = {"backend": model.backend}
    report["whole"] = min(_whole(model, data) for _ in range(repeats))
    report["flash_misses"] = rig.flash_misses()
    if data and model.stream_stride:
        report["hop"] = min(_hop(model, data) for _ in range(repeats))
    if not getattr(model, "paged", False):
        passes = [_layers(model) for _ in range(repeats)]
        report["layers"] = [min(costs) for costs in zip(*passes)]  # noqa: B905
    print(json.dumps(report))
