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


def _filter(step: "Any", part: Part, channel: int, patches: "Any") -> list[int]:
    """One output channel's value for each patch of input."""
    at = channel * channel_bytes(step)
    multiplier, shift = step.multiplier, step.shift
    if step.per_channel:
        multiplier, shift = part.read(step.other, at, 2, "i")
        at += 8
    (bias,) = part.read(step.other, at, 1, "i")
    stored = part.read(step.other, at + 4, kernel_depth(step), "B")  # Each weight plus 128.
    values = []
    for patch in patches:
        total = bias
        for x, weight in zip(patch, stored):  # noqa: B905
            total += x * (weight - 128)
        values.append(requantize(step, total, multiplier, shift))
    return values


def convolution(step: "Any", part: Part) -> None:
    pixels: Any = range(part.first, part.last)
    channels = part.channels(step)
    if step.kind != CONVOLUTION:  # A narrow one has rows for items, and columns for channels.
        columns = range(part.first_channel, min(part.last_channel, step.out_width))
        rows, channels = pixels, range(step.out_channels)
        pixels = (row * step.out_width + column for row in rows for column in columns)
    padding = (step.offset,) * step.channels
    for pixel in pixels:
        patch: list[int] = []
        for at in taps(step, pixel):
            patch.extend(padding if at is None else part.read(step.source, at, step.channels))
        for channel in channels:
            (value,) = _filter(step, part, channel, (patch,))
            part.write(step.result, pixel * step.out_channels + channel, value)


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
            for pixel, value in zip(pixels, _filter(step, part, channel, patches)):  # noqa: B905
                part.write(step.result, pixel * step.out_channels + channel, value)
