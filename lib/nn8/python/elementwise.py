"""Operations on one element at a time."""

from .. import layout
from .part import Part
from .scale import clamp, requantize, scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _combine(step: "Any", a: int, b: int) -> int:
    kind = step.kind
    if kind >= layout.MINIMUM:
        return clamp(step, min(a, b) if kind == layout.MINIMUM else max(a, b))
    a -= step.source_zero
    b -= step.other_zero
    if kind == layout.MULTIPLY:
        total = a * b
    elif kind == layout.PRELU:
        if a < 0:
            return requantize(step, a * b, step.source_multiplier, step.source_shift)
        total = a
    else:
        # Both go to a common scale, with 20 bits of fraction.
        a = scale(a << 20, step.source_multiplier, step.source_shift)
        b = scale(b << 20, step.other_multiplier, step.other_shift)
        total = a + b if kind == layout.ADD else a - b
    return requantize(step, total, step.multiplier, step.shift)


def binary(step: "Any", part: Part) -> None:
    for i in range(part.first, part.last):
        (a,) = part.read(step.source, i, 1)
        (b,) = part.read(step.other, i % step.other_size, 1)
        part.write(step.result, i, _combine(step, a, b))


def lookup(step: "Any", part: Part) -> None:
    table = part.read(step.other, 0, 256)
    for i in range(part.first, part.last):
        part.write(step.result, i, table[part.read(step.source, i, 1, "B")[0]])
