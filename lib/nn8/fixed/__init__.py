"""Q16.16 fixed point: an int32 that counts 65,536ths, from -32768 to just under 32768.

Every result is exact, then rounded once to the nearest with halves away from zero, then clipped
to that range. Arrays are array('i'), or views of one, and matrices lie row by row.
"""

from array import array

from .. import backends
from ..direct.operands import check, check_apart, check_result, whole

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ONE = 1 << 16
MIN = -0x80000000
MAX = 0x7FFFFFFF

_MODULES = ("_q16", "nn8.fixed.viper", "nn8.fixed.python")
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = range(4)  # The kernels know them by these numbers.
_BUFFERS = (array, memoryview, bytes, bytearray, list)

backend, _kernels = backends.choose(None, _MODULES)
_idle_cells = [(array("i", (0,)), array("i", (0,)))]


def use(name: str | None) -> None:
    """Switch to the "native", "viper" or "python" kernels. None is the best that loads."""
    global backend, _kernels
    backend, _kernels = backends.choose(name, _MODULES)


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
    if isinstance(a, _BUFFERS) and isinstance(b, _BUFFERS):
        _check(b, "the second operand", len(a))
        return _each_of_arrays(operation, a, b, result)
    # An interrupt may come here while the cells are in use, and must then have its own.
    cells = _idle_cells.pop() if _idle_cells else (zeros(1), zeros(1))
    try:
        cells[1][0] = _number(b)
        if isinstance(a, _BUFFERS):
            return _each_of_arrays(operation, a, cells[1], result)
        if result is not None:
            raise TypeError("two numbers give a number, and take no result array")
        if operation == _DIVIDE and not b:
            raise ZeroDivisionError("the divisor is zero")
        cell = cells[0]
        cell[0] = _number(a)
        _kernels.each(operation, cell, cells[1], cell, 1, 0)
        return cell[0]
    finally:
        _idle_cells.append(cells)


def _each_of_arrays(operation: int, a: "Any", b: "Any", result: "Any") -> "Any":
    count = len(a)
    _check(a, "the first operand", count)
    result = zeros(count) if result is None else result
    _check_result(result, count, a, b, True)
    zero_at = _kernels.find_zero(b, len(b)) if operation == _DIVIDE else -1
    if zero_at >= 0:
        raise ZeroDivisionError(f"the divisor is zero, at index {zero_at}")
    _kernels.each(operation, a, b, result, count, int(len(b) == count))
    return result


def _number(value: "Any") -> int:
    if not isinstance(value, int):
        raise TypeError("operands are two arrays, an array and an int, or two ints: see from_float")
    return whole(value, "a Q16.16 value", MIN, MAX)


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


def _matrix(data: "Any", shape: "Any", name: str) -> None:
    if len(shape) != 2:
        raise ValueError(f"the shape of {name} must be (rows, columns)")
    _check(data, name, whole(shape[0], "rows") * whole(shape[1], "columns"))


def matmul(a: "Any", a_shape: "Any", b: "Any", b_shape: "Any", result: "Any" = None) -> "Any":
    """The product of (rows, depth) and (depth, columns)."""
    _matrix(a, a_shape, "the left matrix")
    _matrix(b, b_shape, "the right matrix")
    rows, depth = a_shape
    columns = b_shape[1]
    if b_shape[0] != depth:
        raise ValueError(f"cannot multiply shapes {a_shape} and {b_shape}")
    result = zeros(rows * columns) if result is None else result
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
    _matrix(image, shape, "the image")
    _matrix(kernel, kernel_shape, "the kernel")
    height, width = shape
    lines, taps = kernel_shape
    same = padding == "same"
    if not same and padding != "valid":
        raise ValueError('padding must be "valid" or "same"')
    if not same and (lines > height or taps > width):
        raise ValueError(f"the kernel, {kernel_shape}, is larger than the image, {shape}")
    count = height * width if same else (height - lines + 1) * (width - taps + 1)
    result = zeros(count) if result is None else result
    _check_result(result, count, image, kernel, False)
    _kernels.conv2d(image, kernel, result, height, width, lines, taps, int(same))
    return result
