"""Checks on what a caller hands to a kernel. A check that passes allocates nothing."""

from struct import pack_into

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

try:
    from uctypes import addressof
except ImportError:
    addressof = None

try:
    from _nn8_operands import fit
except (ImportError, ValueError):

    def fit(a: "Any", b: "Any", result: "Any", a_need: int, b_need: int, result_need: int) -> bool:
        return False


# What `fit` needs of an operand: NEED_BYTE for each byte, plus what it may hold.
INT32S, FLOATS, BYTES, IN_PLACE, NEED_BYTE = 1, 2, 4, 8, 16

# Each type's name, the size of its items, and what may hold them.
_TYPES = {
    "b": ("int8", 1, BYTES),
    "B": ("uint8", 1, BYTES),
    "i": ("int32", 4, INT32S | BYTES),
    "f": ("float32", 4, FLOATS | BYTES),
}


def whole(value: "Any", name: str, low: int = 1, high: int = (1 << 26) - 1) -> int:
    if not (isinstance(value, int) and low <= value <= high):
        raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value}")
    return value


def int8(value: "Any", name: str) -> int:
    return whole(value, name, -128, 127)


def dimensions(shape: "Any", name: str, count: int) -> "Any":
    """`count` sizes. One number stands for all of them."""
    shape = (shape,) * count if isinstance(shape, int) else shape
    if len(shape) != count:
        raise ValueError(f"{name} must have {count} dimensions, not {len(shape)}")
    return tuple(whole(size, name) for size in shape)


def each(values: "Any", channels: int, name: str) -> "Any":
    """A value for each channel, from that many or from one."""
    values = listed(values)
    if len(values) not in (1, channels):
        raise ValueError(f"{name} has {len(values)} values, for {channels} channels")
    return values * (channels // len(values))


def listed(values: "Any") -> "Any":
    try:
        values = list(values)
    except TypeError:
        return [values]
    if not values:
        raise ValueError("a list has no values")
    return values


def check(kernels: "Any", data: "Any", name: str, count: int, typecode: str = "b") -> None:
    """`data` must hold `count` items of that type, or their bytes."""
    kind, item_bytes, _ = _TYPES[typecode]
    if isinstance(data, list):
        raise TypeError(f"{name} must be an array('{typecode}') or a view of one, not a list")
    size, length = kernels.size_of(data), len(data)
    if length != size and (
        size != length * item_bytes or kernels.holds_floats(data) != (typecode == "f")
    ):
        raise TypeError(f"{name} must be a flat array of {kind}: array('{typecode}')")
    if size != count * item_bytes:
        raise ValueError(f"{name} must hold {count} {kind} values, not {size // item_bytes}")


def check_result(kernels: "Any", data: "Any", name: str, count: int, typecode: str = "b") -> None:
    check(kernels, data, name, count, typecode)
    try:
        pack_into("", data, 0)
    except TypeError:
        raise TypeError(name + " is read-only")  # noqa: B904  # MicroPython has no chaining.


def check_apart(kernels: "Any", source: "Any", result: "Any", in_place: bool = False) -> None:
    """They must share no bytes, or with `in_place` may share all of them."""
    if addressof:
        gap, size = addressof(result) - addressof(source), kernels.size_of(source)
        result_size = kernels.size_of(result)
        overlap = -result_size < gap < size and not (in_place and not gap and size == result_size)
    else:
        overlap = source is result and not in_place
    if overlap:
        raise ValueError("the result overlaps an operand")


class Signature:
    """What a kernel takes. Each operand is (name, count, typecode), and `other` may be None."""

    def __init__(self, source: "Any", other: "Any", result: "Any", in_place: bool = False) -> None:
        self._operands, self._in_place = (source, other, result), in_place
        self.sizes = [x[1] * _TYPES[x[2]][1] if x else 0 for x in self._operands]
        needs = [
            x and self.sizes[i] * NEED_BYTE + _TYPES[x[2]][2] for i, x in enumerate(self._operands)
        ]
        self._source, self._other, self._result = (
            needs[0],
            needs[1] or 0,
            needs[2] + IN_PLACE * in_place,
        )

    def fits(self, source: "Any", other: "Any", result: "Any") -> bool:
        """Quickly true for the usual good operands. If not, `check` has the last word."""
        return fit(source, other, result, self._source, self._other, self._result)

    def check(self, kernels: "Any", source: "Any", other: "Any", result: "Any") -> None:
        operands = self._operands
        check(kernels, source, operands[0][0], operands[0][1], operands[0][2])
        if operands[1]:
            check(kernels, other, operands[1][0], operands[1][1], operands[1][2])
        check_result(kernels, result, operands[2][0], operands[2][1], operands[2][2])
        check_apart(kernels, source, result, self._in_place)
        if operands[1]:
            check_apart(kernels, other, result, self._in_place)
