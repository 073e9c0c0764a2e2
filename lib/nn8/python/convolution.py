"""Convolutions. A dense layer is one with a 1x1 window.

The compiler has folded the input's zero point into each bias, so inputs are multiplied as they
are, and padding reads as that zero point (`step.offset`).
"""

from ..layout import CONVOLUTION, channel_bytes, kernel_depth
from .part import Part
from .scale import requantize
from .window import taps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BATCH_VALUES = 1024  # Patches are made ahead, so that a channel's weights are read less often.

try:
    from operator import mul

    def _dot(patch: "Any", weights: "Any") -> int:
        return sum(map(mul, patch, weights))

except ImportError:  # MicroPython, where map and zip would allocate for each product.

    def _dot(patch: "Any", weights: "Any") -> int:
        total = 0
        for i in range(len(patch)):
            total += patch[i] * weights[i]
        return total


def _filter(step: "Any", part: Part, channel: int, patches: "Any") -> list[int]:
    """One output channel's value for each patch of input."""
    at = channel * channel_bytes(step)
    multiplier, shift = step.multiplier, step.shift
    if step.per_channel:
        multiplier, shift = part.read(step.other, at, 2, "i")
        at += 8
    (bias,) = part.read(step.other, at, 1, "i")
    stored = part.read(step.other, at + 4, kernel_depth(step), "B")  # Each weight plus 128.
    totals = (bias + _dot(patch, stored) - 128 * sum(patch) for patch in patches)
    return [requantize(step, total, multiplier, shift) for total in totals]


def _patch(step: "Any", part: Part, pixel: int) -> list[int]:
    """All the input under one pixel's window."""
    patch: list[int] = []
    padding = (step.offset,) * step.channels
    for at in taps(step, pixel):
        patch.extend(padding if at is None else part.read(step.source, at, step.channels))
    return patch


def _write(step: "Any", part: Part, channel: int, pixels: range, values: list[int]) -> None:
    for i in range(len(values)):
        part.write(step.result, pixels[i] * step.out_channels + channel, values[i])


def convolution(step: "Any", part: Part) -> None:
    runs: Any = [range(part.first, part.last)]
    channels = part.channels(step)
    if step.kind != CONVOLUTION:  # A narrow one has rows for items, and columns for channels.
        left, right = part.first_channel, min(part.last_channel, step.out_width)
        starts = range(part.first * step.out_width, part.last * step.out_width, step.out_width)
        runs, channels = (range(at + left, at + right) for at in starts), range(step.out_channels)
    batch = _BATCH_VALUES // kernel_depth(step) + 1
    for run in runs:
        for first in range(0, len(run), batch):
            pixels = run[first : first + batch]
            patches = [_patch(step, part, pixel) for pixel in pixels]
            for channel in channels:
                _write(step, part, channel, pixels, _filter(step, part, channel, patches))


def depthwise(step: "Any", part: Part) -> None:
    for rows in part.strips(step.strip):
        pixels = range(rows.start * step.out_width, rows.stop * step.out_width)
        for channel in part.channels(step):
            source = channel * step.channels // step.out_channels
            patches = (
                [
                    step.offset if at is None else part.read(step.source, at + source, 1)[0]
                    for at in taps(step, pixel)
                ]
                for pixel in pixels
            )
            # The whole strip is read before it is written, since it may be computed in place.
            _write(step, part, channel, pixels, _filter(step, part, channel, patches))
