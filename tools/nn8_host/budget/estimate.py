"""What `nn8 bench` would measure for the native back end, without running anything."""

import functools
import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from nn8 import layout

from nn8_host.budget.summary import computed
from nn8_host.budget.work import Counts, moved, step_work, total
from nn8_host.models import Layer, layers, open_model

PRICES = Path(__file__).with_name("prices.json")
ERROR = 0.15  # The tests hold the estimate to this.


def _with_usual_shift(step: Any, data: bytes) -> Any:
    if step.kind > layout.DEPTHWISE or not step.per_channel:
        return step
    if step.other % layout.SPACES != layout.CONSTANTS:
        return step
    first, pitch = step.other // layout.SPACES + 4, layout.channel_bytes(step)
    shifts: Any = np.ndarray(step.out_channels, "<i4", data, first, (pitch,))
    return step._replace(shift=int(np.median(shifts)))


def _layer_work(layer: Layer, data: bytes, frames: int) -> Counts:
    step = layer.step
    if step.kind == layout.SLIDE:
        size = step.items * step.depth
        yield from moved(size, 0)
        if frames:
            yield f"compared {'unaligned' if frames * step.depth % 4 else 'aligned'} byte", size
        return
    runs = computed(layer, frames)
    if kept := step.items - sum(runs):
        gone = frames // layer.keep.period * layer.keep.rate * layer.keep.item_bytes
        yield "kept rows", 1
        yield from moved(kept * layer.keep.item_bytes, gone)
    for items in runs:
        yield from step_work(_with_usual_shift(step, data), items)


def _call_work(data: bytes, frames: int) -> Counts:
    model = open_model(data)
    size = model.input_info[0].size
    yield "call with a window" if model.stream_stride else "call", 1
    if frames:
        yield "push", 1
        yield from moved(size, frames * model._frame)
    elif len(model.input_info) == 1:
        yield from moved(size, 0)


def model_work(data: bytes, frames: int = 0) -> list[Counter[str]]:
    """Each layer's, and last the calls', for run(data), or for a push of `frames` and run()."""
    work = [total(_layer_work(layer, data, frames)) for layer in layers(data)]
    return [*work, total(_call_work(data, frames))]


@functools.cache
def _prices(emulator: str) -> dict[str, float]:
    return json.loads(PRICES.read_text(encoding="utf-8"))[emulator]


def estimate(data: bytes, emulator: str, frames: int = 0) -> list[float]:
    """The cost of each part of `model_work`, in the emulator's cycles or instructions."""
    prices = _prices(emulator)
    return [
        sum(prices[name] * count for name, count in part.items())
        for part in model_work(data, frames)
    ]
