"""Roughly how many Cortex-M0+ cycles a step takes: enough to choose between ways to run it."""

from typing import Any

from nn8 import layout
from nn8.layout import kernel_depth, whole_words

_REQUANTIZE = 19


def _dense(step: Any) -> float:
    depth = whole_words(kernel_depth(step))
    return 300 + 3 * depth + step.out_channels * (3.9 * depth + 70)


def _convolution_strip(step: Any, pixels: int) -> float:
    depth = whole_words(kernel_depth(step))
    direct = step.kernel_x * step.channels % 4 == 0
    gather = 120 + (3 * depth if direct else 10 * depth + 40 * step.kernel_y)
    alone = pixels % 4 if pixels % 4 < 3 else 0
    cycles = alone * (_dense(step) + (gather if depth > whole_words(step.channels) else 0))
    if pixels > alone:
        lanes = whole_words(pixels - alone)
        each_channel = 90 + 2.5 * depth + lanes * (2.5 * depth + 5 + _REQUANTIZE)
        cycles += 200 + (pixels - alone) * gather + step.out_channels * each_channel
    return cycles


def _narrow_strip(step: Any, rows: int) -> float:
    line = whole_words(step.kernel_x * step.channels)
    lines = (rows - 1) * step.stride_y + step.kernel_y
    sums = rows * whole_words(step.out_channels) * (2.5 * line * step.kernel_y + 6)
    requantize = step.out_channels * (50 + rows * _REQUANTIZE)
    return step.out_width * (250 + lines * (8 + 4 * line) + sums + requantize)


def _depthwise_strip(step: Any, rows: int) -> float:
    pixels, taps = rows * step.out_width, kernel_depth(step)
    each_channel = 150 + 7 * taps + pixels * _REQUANTIZE
    if step.plane:
        lines = (rows - 1) * step.stride_y + (step.kernel_y - 1) * step.dilation_y + 1
        each_channel += 60 + 7 * min(lines, step.height) * step.width
    if step.plane and slides_3x3(step):
        each_channel += 32 * pixels + 45 * min(rows, step.out_width)
    else:
        each_channel += whole_words(pixels) * (5 * taps + 6) if pixels > 1 else 4 * taps
    return 300 + 20 * pixels + step.out_channels * each_channel


def slides_3x3(step: Any) -> bool:
    steps = (step.stride_y, step.stride_x, step.dilation_y, step.dilation_x)
    return step.kernel_y == step.kernel_x == 3 and max(steps) == 1 and not step.extreme


_STRIPS = {
    layout.CONVOLUTION: _convolution_strip,
    layout.NARROW_CONVOLUTION: _narrow_strip,
    layout.DEPTHWISE: _depthwise_strip,
}


def cycles(step: Any, items: int | None = None) -> float:
    """For all of a step's items, or for that many."""
    items = step.items if items is None else items
    if step.kind in _STRIPS:
        whole, rest = divmod(items, step.strip)
        strip = _STRIPS[step.kind]
        setup = 0
        if step.kind == layout.NARROW_CONVOLUTION:
            setup = step.out_channels * 12 * kernel_depth(step)
        return setup + whole * strip(step, step.strip) + (strip(step, rest) if rest else 0)
    if step.kind <= layout.SUM:
        return items * step.out_width * step.channels * (20 + 6 * step.kernel_y * step.kernel_x)
    if step.kind == layout.COPY:
        return items * step.count1 * step.count2 * (40 + 4 * step.count3)
    if step.kind in (layout.MOVE, layout.SLIDE):
        return 100 + items * step.depth
    return 100 + items * 30 * getattr(step, "depth", 1)
