"""Chooses each step's kernel ahead of time, as native_modules/engine/walk.c does while it runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nn8 import layout

_KERNELS = {
    layout.CONVOLUTION: "convolution",
    layout.NARROW_CONVOLUTION: "narrow_convolution",
    layout.DEPTHWISE: "depthwise",
    layout.MAX_POOL: "pool",
    layout.AVERAGE_POOL: "pool",
    layout.SUM: "pool",
    **dict.fromkeys(range(layout.ADD, layout.MAXIMUM + 1), "binary"),
    layout.LOOKUP: "lookup",
    layout.SOFTMAX: "softmax",
    layout.ARG_MAX: "arg_max",
    layout.QUANTIZE: "quantize",
    layout.DEQUANTIZE: "dequantize",
    layout.MOVE: "move_step",
    layout.COPY: "copy",
    layout.SLIDE: "slide_window",
}


@dataclass
class Call:
    """`at` and `keep_at` count words of the file. `kernel` is a name, less its nn8_."""

    kernel: str
    repaired: bool
    at: int
    keep_at: int | None


def calls(steps: Sequence[int], first_word: int) -> list[Call]:
    found, at, keep_at = [], 0, None
    while at < len(steps):
        step = layout.read_step(steps, at)
        if step.kind != layout.KEEP:
            repaired = step.kind < layout.DEPTHWISE and bool(step.extreme)
            found.append(Call(_kernel(step), repaired, first_word + at, keep_at))
        keep_at = first_word + at if step.kind == layout.KEEP else None
        at += len(step)
    return found


def _kernel(step: Any) -> str:
    is_dense = (
        step.kind == layout.CONVOLUTION
        and step.items == step.kernel_y == step.kernel_x == 1
        and step.pad_y == step.pad_x == 0
    )
    return "dense_layer" if is_dense else _KERNELS[step.kind]
