"""The kernels of sums.py, for any port."""

from struct import pack_into, unpack_from

from ..python.copy import holds_floats, size_of
from ..python.scale import scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["holds_floats", "product", "requantize", "size_of"]


def product(job: "Any", left: "Any", right: "Any", sums: "Any", scratch: "Any") -> None:
    rows, depth, columns, left_zero, right_zero, _ = job
    for column in range(columns):
        others = [unpack_from("b", right, k * columns + column)[0] for k in range(depth)]
        for row in range(rows):
            total = 0
            for k, value in enumerate(unpack_from(f"{depth}b", left, row * depth)):
                total += (value - left_zero) * (others[k] - right_zero)
            pack_into("<i", sums, 4 * (row * columns + column), total)


def requantize(job: "Any", sums: "Any", result: "Any", scratch: "Any") -> None:
    rows, channels = job[:2]
    for channel in range(channels):
        bias, zero_point, low, high, multiplier, shift = job[2 + 6 * channel : 8 + 6 * channel]
        for at in range(channel, rows * channels, channels):
            value = scale(unpack_from("<i", sums, 4 * at)[0] + bias, multiplier, shift)
            pack_into("b", result, at, max(low, min(high, value + zero_point)))
