"""The maximum, average or scaled sum of a window. Padding is left out."""

from ..layout import AVERAGE_POOL, MAX_POOL
from .part import Part
from .scale import clamp, requantize
from .window import taps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _reduce(step: "Any", values: list[int]) -> int:
    if step.kind == MAX_POOL:
        return clamp(step, max(values) if values else -128)
    total = sum(values)
    if step.kind == AVERAGE_POOL:
        average = (abs(total) + len(values) // 2) // (len(values) or 1)
        return clamp(step, average if total > 0 else -average)
    return requantize(step, total + step.offset, step.multiplier, step.shift)


def pool(step: "Any", part: Part) -> None:
    for pixel in range(part.first * step.out_width, part.last * step.out_width):
        inside = [at for at in taps(step, pixel) if at is not None]
        for channel in range(step.channels):
            values = [part.read(step.source, at + channel, 1)[0] for at in inside]
            part.write(step.result, pixel * step.channels + channel, _reduce(step, values))
