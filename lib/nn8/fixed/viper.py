"""The kernels in viper. They work in 16-bit halves, so a word may have 32 bits or 64."""

from array import array

import micropython

from ..plain import ptr16, ptr32
from ..viper import holds_floats, size_of
from . import loops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["conv2d", "each", "find_zero", "holds_floats", "matmul", "one", "size_of"]

# Numbers reach the kernels in cells. An interrupt that finds them in use makes its own.
_idle_cells = [(array("i", (0,)), array("i", (0,)))]


@micropython.viper
def _dot(
    a: ptr16,
    a_at: int,
    b: ptr16,
    b_at: int,
    count: int,
    lines: int,
    a_line: int,
    b_line: int,
    result: ptr32,
    at: int,
) -> int:
    # The sum's digits, in base 65536. Only the highest has a sign.
    s0 = s1 = s2 = s3 = s4 = 0
    for line in range(lines):
        i = (a_at + line * a_line) << 1
        j = (b_at + line * b_line) << 1
        for _ in range(count):
            a_high = (a[i + 1] ^ 0x8000) - 0x8000
            b_high = (b[j + 1] ^ 0x8000) - 0x8000
            x = a[i] * b[j] + s0
            s0 = x & 0xFFFF
            x = (x >> 16 & 0xFFFF) + a_high * b[j]
            y = (x & 0xFFFF) + a[i] * b_high
            s1 += y & 0xFFFF
            x = (x >> 16) + (y >> 16) + (s1 >> 16) + a_high * b_high + s2
            s1 &= 0xFFFF
            s2 = x & 0xFFFF
            s3 += x >> 16
            i += 2
            j += 2
            if s3 >> 24:
                s4 += s3 >> 16
                s3 &= 0xFFFF
    s4 += s3 >> 16
    s1 += s0 + 0x8000 - int(s4 < 0) >> 16
    if s4 < -1 or s4 > 0 or (s3 & 0xFFFF) != s4 & 0xFFFF:
        high = -0x10000 if s4 < 0 else 0x10000
    else:
        high = (s4 << 16) + s2 + (s1 >> 16)
    if high > 0x7FFF:
        high = 0x7FFF
        s1 = 0xFFFF
    elif high < -0x8000:
        high = -0x8000
        s1 = 0
    result[at] = high << 16 | s1 & 0xFFFF
    return 0


@micropython.viper
def _add(a: ptr16, b: ptr16, result: ptr32, count: int, b_step: int, sign: int) -> int:
    j = 0
    for i in range(count):
        low = a[2 * i] + sign * b[j]
        high = (a[2 * i + 1] ^ 0x8000) - 0x8000 + sign * ((b[j + 1] ^ 0x8000) - 0x8000)
        high += low >> 16
        if high > 0x7FFF:
            high = 0x7FFF
            low = 0xFFFF
        elif high < -0x8000:
            high = -0x8000
            low = 0
        result[i] = high << 16 | low & 0xFFFF
        j += 2 * b_step
    return 0


@micropython.viper
def _divide(a: ptr16, b: ptr16, result: ptr32, count: int, b_step: int) -> int:
    # Sizes reach 2**31, which a 32-bit word holds only negated. So all of these are negated.
    for i in range(count):
        j = 2 * i * b_step
        x = (a[2 * i + 1] ^ 0x8000) - 0x8000 << 16 | a[2 * i]
        divisor = (b[j + 1] ^ 0x8000) - 0x8000 << 16 | b[j]
        negative = int(x ^ divisor < 0)
        x = x if x < 0 else 0 - x
        divisor = divisor if divisor < 0 else 0 - divisor
        bits = 0 - x
        left = 0 - (bits >> 15 & 0x1FFFF)
        quotient = -0x8000
        if left > divisor:
            quotient = 0
            for place in range(32):
                bit = bits >> 14 - place & 1 if place < 15 else 0
                short = divisor - left + bit
                fits = int(left <= short)
                left = left - short if fits else left + left - bit
                # The last bit is worth a half, and rounds.
                quotient = (quotient << int(place < 31)) - fits
        else:
            quotient <<= 16
        if not negative:
            quotient = quotient ^ -1 if quotient + -1 >> 16 & 0xFFFF == 0x7FFF else 0 - quotient
        result[i] = quotient
    return 0


def _each(operation: int, a: "Any", b: "Any", result: "Any", count: int, b_step: int) -> None:
    if operation < 2:
        _add(a, b, result, count, b_step, 1 - 2 * operation)
    elif operation == 2:
        for i in range(count):
            _dot(a, i, b, i * b_step, 1, 1, 0, 0, result, i)
    else:
        _divide(a, b, result, count, b_step)


def _take_cells() -> "Any":
    return _idle_cells.pop() if _idle_cells else (array("i", (0,)), array("i", (0,)))


def one(operation: int, a: int, b: int) -> int:
    cells = _take_cells()
    cells[0][0] = a
    cells[1][0] = b
    _each(operation, cells[0], cells[1], cells[0], 1, 0)
    result = cells[0][0]
    _idle_cells.append(cells)
    return result


def each(operation: int, a: "Any", b: "Any", result: "Any", count: int) -> None:
    if isinstance(b, int):
        cells = _take_cells()
        cells[1][0] = b
        _each(operation, a, cells[1], result, count, 0)
        _idle_cells.append(cells)
    else:
        _each(operation, a, b, result, count, 1)


@micropython.viper
def find_zero(values: ptr32, count: int) -> int:
    for i in range(count):
        if values[i] == 0:
            return i
    return -1


def matmul(a: "Any", b: "Any", result: "Any", rows: int, depth: int, columns: int) -> None:
    loops.matmul(_dot, a, b, result, rows, depth, columns)


def conv2d(
    image: "Any",
    kernel: "Any",
    result: "Any",
    height: int,
    width: int,
    lines: int,
    taps: int,
    same: int,
) -> None:
    loops.conv2d(_dot, image, kernel, result, height, width, lines, taps, same)
