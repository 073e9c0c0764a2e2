"""How int32 sums become int8 values."""

from ..direct.operands import each, int8, listed, whole
from ..direct.program import split_scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def ratio(one: float, other: float, divisor: float, doublings: int = 0) -> tuple[int, int]:
    """The multiplier and shift nearest to one * other / divisor * 2**doublings.

    It is worked out in integers, because most boards lack the double precision that TFLM uses.
    """
    (a, a_power), (b, b_power), (c, c_power) = (split_scale(x) for x in (one, other, divisor))
    halves, shift = (a * b << 10) // c, a_power + b_power - c_power - 128 + doublings
    while halves + 1 >> 32:
        halves >>= 1
        shift += 1
    if shift > 30:
        raise ValueError("the output's scale is far too small for the inputs'")
    return (halves + 1 >> 1, shift) if shift >= -31 else (0, 0)


class Scaling:
    """value = clip(round(sum * multiplier * 2**(shift - 31)) + zero_point, low, high)

    The first three may each be one number, or one for each channel. `relu` also clips at the
    zero point.
    """

    def __init__(
        self,
        multiplier: "Any",
        shift: "Any",
        zero_point: "Any" = 0,
        relu: bool = False,
        low: int = -128,
        high: int = 127,
    ) -> None:
        self.multipliers = [whole(x, "a multiplier", 0, 0x7FFFFFFF) for x in listed(multiplier)]
        self.shifts = [whole(x, "a shift", -31, 30) for x in listed(shift)]
        self.zero_points = [int8(x, "a zero point") for x in listed(zero_point)]
        self.relu, self.low, self.high = relu, int8(low, "low"), whole(high, "high", low, 127)

    @classmethod
    def from_scales(
        cls,
        input_scale: float,
        weight_scale: "Any",
        output_scale: "Any",
        zero_point: "Any" = 0,
        relu: bool = False,
        low: int = -128,
        high: int = 127,
    ) -> "Scaling":
        """The last two scales may each be one number, or one for each channel."""
        count = max(len(listed(weight_scale)), len(listed(output_scale)))
        weights = each(weight_scale, count, "weight_scale")
        outputs = each(output_scale, count, "output_scale")
        pairs = [ratio(input_scale, weights[i], outputs[i]) for i in range(count)]
        return cls([p[0] for p in pairs], [p[1] for p in pairs], zero_point, relu, low, high)

    def channels(self, count: int) -> "Any":
        """Each channel's multiplier, shift, zero point, low and high."""
        multipliers = each(self.multipliers, count, "the multiplier")
        shifts = each(self.shifts, count, "the shift")
        for i, zero in enumerate(each(self.zero_points, count, "the zero point")):
            low = min(max(self.low, zero), self.high) if self.relu else self.low
            yield multipliers[i], shifts[i], zero, low, self.high
