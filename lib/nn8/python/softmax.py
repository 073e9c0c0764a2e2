"""Operations over each run of `depth` values."""

from .part import Part
from .scale import divide_by_power, multiply_fractions, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _reciprocal(fraction: int) -> int:
    """1 / (1 + fraction), in 31 bits, by three rounds of Newton's method."""
    half = (fraction >> 1) + 0x40000000
    estimate = 1515870810 + multiply_fractions(half, -1010580540)  # 48/17 - 32/17 * half
    for _ in range(3):
        error = 0x20000000 - multiply_fractions(half, estimate)
        estimate += 4 * multiply_fractions(estimate, error)
    return min(2 * estimate, 0x7FFFFFFF)


def softmax(step: "Any", part: Part) -> None:
    # The compiler has tabulated exp(value - largest), for as long as it is above zero.
    table = part.read(step.other, 0, step.entries, "i")
    for run in range(part.first, part.last):
        values = part.read(step.source, run * step.depth, step.depth)
        largest = max(values)
        powers = [table[largest - x] if largest - x < len(table) else 0 for x in values]
        total = wrap(sum(divide_by_power(power, 12) for power in powers)) & 0xFFFFFFFF or 1
        shift = 35
        while total < 0x80000000:
            total <<= 1
            shift -= 1
        share = _reciprocal(total - 0x80000000)
        for i, power in enumerate(powers):
            value = divide_by_power(multiply_fractions(share, power), shift)
            part.write(step.result, run * step.depth + i, max(0, min(255, value)) - 128)


def arg_max(step: "Any", part: Part) -> None:
    for run in range(part.first, part.last):
        values = part.read(step.source, run * step.depth, step.depth)
        part.write(step.result, 4 * run, values.index(max(values)), "i")
