"""The kernels for any port, in Python's own long integers."""

from ..python.copy import holds_floats, size_of
from . import loops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["conv2d", "each", "find_zero", "holds_floats", "matmul", "one", "size_of"]


def _nearest(value: int, divisor: int) -> int:
    size = (2 * abs(value) + abs(divisor)) // (2 * abs(divisor))
    return -min(size, 0x80000000) if (value < 0) != (divisor < 0) else min(size, 0x7FFFFFFF)


_OPERATIONS = (
    lambda a, b: _nearest(a + b, 1),
    lambda a, b: _nearest(a - b, 1),
    lambda a, b: _nearest(a * b, 1 << 16),
    lambda a, b: _nearest(a << 16, b),
)


def one(operation: int, a: int, b: int) -> int:
    return _OPERATIONS[operation](a, b)


def each(operation: int, a: "Any", b: "Any", result: "Any", count: int) -> None:
    for i in range(count):
        result[i] = one(operation, a[i], b if isinstance(b, int) else b[i])


def find_zero(values: "Any", count: int) -> int:
    for i in range(count):
        if not values[i]:
            return i
    return -1


def _dot(a: "Any", a_at: int, b: "Any", b_at: int, *rest: "Any") -> None:
    count, lines, a_line, b_line, result, at = rest
    total = 0
    for line in range(lines):
        for i in range(count):
            total += a[a_at + line * a_line + i] * b[b_at + line * b_line + i]
    result[at] = _nearest(total, 1 << 16)


def matmul(*operands: "Any") -> None:
    loops.matmul(_dot, *operands)


def conv2d(*operands: "Any") -> None:
    loops.conv2d(_dot, *operands)
