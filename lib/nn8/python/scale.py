"""TensorFlow Lite Micro's fixed-point arithmetic."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def wrap(value: int) -> int:
    """What a 32-bit register would hold."""
    if -0x3FFFFFFF <= value <= 0x3FFFFFFF:
        return value
    return (value + 0x80000000 & 0xFFFFFFFF) - 0x80000000


def multiply_fractions(a: int, b: int) -> int:
    """a * b / 2**31, with halves rounded up."""
    return a * b + 0x40000000 >> 31


def divide_by_power(value: int, bits: int) -> int:
    """value / 2**bits, with halves rounded away from zero."""
    half = 1 << bits >> 1
    return value + half >> bits if value >= 0 else -(half - value >> bits)


def scale(value: int, multiplier: int, shift: int) -> int:
    """value * multiplier * 2**(shift - 31). It rounds twice, as TFLM does."""
    if shift > 0:
        return multiply_fractions(wrap(value << (shift & 31)), multiplier)
    return divide_by_power(multiply_fractions(wrap(value), multiplier), -shift & 31)


def clamp(step: "Any", value: int) -> int:
    return max(step.low, min(step.high, value))


def requantize(step: "Any", total: int, multiplier: int, shift: int) -> int:
    """From a 32-bit sum to an int8. The clamp is also the ReLU, if there is one."""
    return clamp(step, scale(total, multiplier, shift) + step.zero_point)
