"""Q16.16 fixed point: an int32 that counts 65,536ths, from -32768 to just under 32768.

Every result is exact, then rounded once to the nearest with halves away from zero, then clipped
to that range. Arrays are array('i'), or views of one, and matrices lie row by row.
"""

from array import array

from .. import backends
from ..direct.operands import (
    IN_PLACE,
    INT32S,
    NEED_BYTE,
    check,
    check_apart,
    check_result,
    fit,
    whole,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ONE = 1 << 16
MIN = -0x80000000
MAX = 0x7FFFFFFF

_MODULES = ("_q16", "nn8.fixed.viper", "nn8.fixed.python")
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = range(4)  # The kernels know them by these numbers.
_MOST_ITEMS = (1 << 24) - 1
_NUMBERS = (int, float)
_NEED_ITEM = 4 * NEED_BYTE

backend = ""
_kernels: "Any" = None
_quick: "Any" = None  # Does two small numbers at once, or returns None.


def use(name: str | None) -> None:
    """Switch to the "native", "viper" or "python" kernels. None is the best that loads."""
    global backend, _kernels, _quick
    backend, _kernels = backends.choose(name, _MODULES)
    _quick = getattr(_kernels, "quick", None)


use(None)


def from_float(real: float) -> int:
    if real != real:
        raise ValueError("not a number")
    # Adding a half before truncating would round twice in floating point.
    size = int(min(abs(real), 32768) * 2 * ONE) + 1 >> 1
    return -size if real < 0 else min(size, MAX)


def to_float(value: int) -> float:
    return value / ONE


def from_floats(reals: "Any", result: "Any" = None) -> "Any":
    values = array("i", (from_float(real) for real in reals))
    return values if result is None else add(values, 0, result)


def to_floats(values: "Any") -> list[float]:
    return [value / ONE for value in values]


def zeros(count: int) -> "Any":
    return array("i", bytes(4 * count))


def _check(data: "Any", name: str, count: int) -> None:
    # Plain bytes may be unaligned, which would fault.
    if not isinstance(data, list) and _kernels.size_of(data) != 4 * len(data):
        raise TypeError(name + " must be an array('i')")
    check(_kernels, data, name, count, "i")


def _check_result(result: "Any", count: int, a: "Any", b: "Any", in_place: bool) -> None:
    _check(result, "the result", count)
    check_result(_kernels, result, "the result", count, "i")
    check_apart(_kernels, a, result, in_place)
    check_apart(_kernels, b, result, in_place)


def _each(operation: int, a: "Any", b: "Any", result: "Any") -> "Any":
    if result is None:
        result = _quick and _quick(operation, a, b)
        if result is not None:
            return result
    if isinstance(a, _NUMBERS):
        return _of_numbers(operation, a, b, result)
    if result is None:
        result = zeros(len(a))
    if not _fit_each(a, b, result):
        _check_each(a, b, result)
    if operation == _DIVIDE:
        _check_divisors(b)
    _kernels.each(operation, a, b, result, len(a))
    return result


def _of_numbers(operation: int, a: "Any", b: "Any", result: "Any") -> int:
    if result is not None:
        raise TypeError("two numbers give a number, and take no result array")
    b = _divisor(b) if operation == _DIVIDE else _number(b)
    return _kernels.one(operation, _number(a), b)


def _fit_each(a: "Any", b: "Any", result: "Any") -> bool:
    need = len(a) * _NEED_ITEM + INT32S
    if isinstance(b, _NUMBERS):
        _number(b)
        b = a
    return fit(a, b, result, need, need, need + IN_PLACE)


def _check_each(a: "Any", b: "Any", result: "Any") -> None:
    b = a if isinstance(b, int) else b
    _check(a, "the first operand", len(a))
    _check(b, "the second operand", len(a))
    _check_result(result, len(a), a, b, True)


def _check_divisors(b: "Any") -> None:
    if isinstance(b, int):
        _divisor(b)
    elif (at := _kernels.find_zero(b, len(b))) >= 0:
        raise ZeroDivisionError(f"the divisor is zero, at index {at}")


def _divisor(value: "Any") -> int:
    if not _number(value):
        raise ZeroDivisionError("the divisor is zero")
    return value


def _number(value: "Any") -> int:
    if not isinstance(value, int):
        raise TypeError("operands are two arrays, an array and an int, or two ints: see from_float")
    # Comparing with long integers is slow.
    return value if -0x3FFFFFFF < value < 0x3FFFFFFF else whole(value, "a Q16.16 value", MIN, MAX)


def add(a: "Any", b: "Any", result: "Any" = None) -> "Any":
    """`b` may be one value, or both may. `result` may be either array; left out, it is new."""
    return _each(_ADD, a, b, result)


def subtract(a: "Any", b: "Any", result: "Any" = None) -> "Any":
    return _each(_SUBTRACT, a, b, result)


def multiply(a: "Any", b: "Any", result: "Any" = None) -> "Any":
    return _each(_MULTIPLY, a, b, result)


def divide(a: "Any", b: "Any", result: "Any" = None) -> "Any":
    """Raises ZeroDivisionError, having written nothing, if any divisor is zero."""
    return _each(_DIVIDE, a, b, result)


def _size(shape: "Any") -> int:
    if len(shape) == 2 and shape[0] > 0 and 0 < shape[0] * shape[1] <= _MOST_ITEMS:
        return shape[0] * shape[1]
    raise ValueError(f"a shape is (rows, columns), with 1 to {_MOST_ITEMS} items, not {shape}")


def _fit(a: "Any", b: "Any", result: "Any", a_size: int, b_size: int, size: int) -> bool:
    return fit(
        a,
        b,
        result,
        a_size * _NEED_ITEM + INT32S,
        b_size * _NEED_ITEM + INT32S,
        size * _NEED_ITEM + INT32S,
    )


def matmul(a: "Any", a_shape: "Any", b: "Any", b_shape: "Any", result: "Any" = None) -> "Any":
    """The product of (rows, depth) and (depth, columns)."""
    a_size, b_size = _size(a_shape), _size(b_shape)
    rows, depth = a_shape
    columns = b_shape[1]
    if b_shape[0] != depth:
        raise ValueError(f"cannot multiply shapes {a_shape} and {b_shape}")
    if rows * columns > _MOST_ITEMS:
        raise ValueError("the product is too large")
    result = zeros(rows * columns) if result is None else result
    if not _fit(a, b, result, a_size, b_size, rows * columns):
        _check(a, "the left matrix", a_size)
        _check(b, "the right matrix", b_size)
        _check_result(result, rows * columns, a, b, False)
    _kernels.matmul(a, b, result, rows, depth, columns)
    return result


def conv2d(
    image: "Any",
    shape: "Any",
    kernel: "Any",
    kernel_shape: "Any",
    result: "Any" = None,
    padding: str = "valid",
) -> "Any":
    """Slide the kernel over the image, unflipped as in a neural network.

    With "same" padding the image has a border of zeros, and the result has the image's shape.
    """
    image_size, kernel_size = _size(shape), _size(kernel_shape)
    height, width = shape
    lines, taps = kernel_shape
    same = padding == "same"
    if not same and padding != "valid":
        raise ValueError('padding must be "valid" or "same"')
    if not same and (lines > height or taps > width):
        raise ValueError(f"the kernel, {kernel_shape}, is larger than the image, {shape}")
    count = height * width if same else (height - lines + 1) * (width - taps + 1)
    result = zeros(count) if result is None else result
    if not _fit(image, kernel, result, image_size, kernel_size, count):
        _check(image, "the image", image_size)
        _check(kernel, "the kernel", kernel_size)
        _check_result(result, count, image, kernel, False)
    _kernels.conv2d(image, kernel, result, height, width, lines, taps, int(same))
    return result
