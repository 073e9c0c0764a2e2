"""Layers that work on one element at a time, in place unless they are given a result."""

from .. import layout
from ..direct.operands import Signature, each, int8, whole
from ..direct.program import OTHER, RESULT, SOURCE, Program, lookup, step
from .scaling import ratio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FRACTION_BITS = 20  # What TFLM gives both operands on their common scale.


class Add:
    """`scales` and `zero_points` are those of the two operands and the result.

    A second operand of `other_size` values is repeated along the first.
    """

    def __init__(
        self,
        size: int,
        scales: "Any" = 1.0,
        zero_points: "Any" = 0,
        relu: bool = False,
        other_size: int | None = None,
        backend: str | None = None,
    ) -> None:
        self.size = whole(size, "size")
        self.other_size = size if other_size is None else whole(other_size, "other_size")
        if size % self.other_size:
            raise ValueError(f"other_size must divide {size}")
        scales = each(scales, 3, "scales")
        zeros = [int8(zero, "a zero point") for zero in each(zero_points, 3, "zero_points")]
        larger = max(scales[:2])
        fields = {"source_zero": zeros[0], "other_zero": zeros[1], "zero_point": zeros[2]}
        fields["low"], fields["high"] = zeros[2] if relu else -128, 127
        for name, scale in (("source", scales[0]), ("other", scales[1])):
            fields[name + "_multiplier"], fields[name + "_shift"] = ratio(scale, 1, larger, -1)
        fields["multiplier"], fields["shift"] = ratio(larger, 1, scales[2], 1 - _FRACTION_BITS)
        if fields["shift"] > 0:
            raise ValueError("the result's scale is far too small for the operands'")
        add = step(layout.ADD, size, SOURCE, RESULT, OTHER, other_size=self.other_size, **fields)
        one, other = ("the first operand", size, "b"), ("the second operand", self.other_size, "b")
        self._program = Program(
            backend, [add], Signature(one, other, ("the result", size, "b"), True)
        )
        self.backend = self._program.backend

    def __call__(self, one: "Any", other: "Any", result: "Any" = None) -> "Any":
        return self._program.run(one, other, one if result is None else result)


class ReLU:
    """Clips to the range from the zero point to `high`."""

    def __init__(
        self, size: int, zero_point: int = 0, high: int = 127, backend: str | None = None
    ) -> None:
        self.size = whole(size, "size")
        whole(high, "high", int8(zero_point, "the zero point"), 127)
        table = bytes(max(zero_point, min(high, (byte ^ 128) - 128)) & 255 for byte in range(256))
        signature = Signature(("the input", size, "b"), None, ("the output", size, "b"), True)
        self._program = Program(backend, [lookup(size, SOURCE, RESULT)], signature, table)
        self.backend = self._program.backend

    def __call__(self, source: "Any", result: "Any" = None) -> "Any":
        return self._program.run(source, None, source if result is None else result)
