"""TensorFlow Lite Micro's fixed-point arithmetic, without products of more than 32 bits."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_ZERO_POINT = const(6)
_LOW = const(7)
_HIGH = const(8)
_MULTIPLIER = const(9)
_SHIFT = const(10)

# Sums of up to this many bits and a sign need only three multiplies, given a usual shift.
_SMALL_BITS = const(20)


@micropython.viper
def scale(low: int, high: int, values: ptr32, first: int, count: int, shift: int) -> object:
    """Each value becomes value * multiplier * 2**(shift - 31), rounded twice as TFLM does.

    `low` and `high` are the multiplier's 16-bit halves, and `shift` is a byte.
    """
    spare = int(uint(-1) >> 31 >> 27) & 32
    by_low, by_high = low, high & 0x7FFF
    left = (0 if shift & 128 else shift & 31) + spare
    right = (0 - shift) & 31 if shift & 128 else 0
    half = int(uint(1 << right) >> 1)
    values = ptr32(int(values) + 4 * first)
    while count:
        low = values[0] << left >> spare
        high = low >> 16
        low &= 0xFFFF
        cross = by_low * high
        low = int(uint(by_low * low) >> 16) + by_high * low + (cross & 0x7FFF) + 0x4000
        low = ((by_high * high) << 1) + (cross >> 15) + int(uint(low) >> 15)
        high = low >> 31
        values[0] = (int(uint((low ^ high) - high + half) >> right) ^ high) - high
        values = ptr32(int(values) + 4)
        count -= 1


@micropython.viper
def requantize(
    value: int,
    sums: ptr32,
    step: ptr32,
    buffer: object,
    heads: ptr8,
    heads_at: int,
    head_step: int,
    scaled: int,
    runs: int,
    count: int,
    result: ptr8,
    result_at: int,
    result_step: int,
) -> object:
    """From sums to int8: `runs` channels of `count` sums each. `value` is the step's place, and
    `sums` and `buffer` are the same.

    A channel's head is its bias, after its own multiplier and shift if `scaled`.
    """
    step = ptr32(int(step) + 4 * value)
    spare = int(uint(-1) >> 31 >> 27) & 32
    zero = step[_ZERO_POINT] << spare >> spare
    low = (step[_LOW] << spare >> spare) - zero
    span = (step[_HIGH] << spare >> spare) - zero - low
    lowest = zero + low
    multiplier, shift = step[_MULTIPLIER], step[_SHIFT] & 255
    start = int(sums)
    head = int(heads) + heads_at
    first_to = int(result) + result_at
    last_to = first_to + runs
    stale = 1
    while first_to - last_to:
        value = head
        if value & 3:
            if scaled:
                multiplier = ((ptr8(value)[3] << 8 | ptr8(value)[2]) << 8 | ptr8(value)[1]) << 8
                multiplier |= ptr8(value)[0]
                shift = ptr8(value)[4]
                value += 8
            bias = ((ptr8(value)[3] << 8 | ptr8(value)[2]) << 8 | ptr8(value)[1]) << 8
            bias |= ptr8(value)[0]
        elif scaled:
            multiplier = ptr32(value)[0]
            shift = ptr8(value)[4]
            bias = ptr32(value)[2]
        else:
            bias = ptr32(value)[0]
        if stale:
            stale = scaled
            value = multiplier
            by_low = value & 0x7FF
            by_middle = value >> 11 & 0x7FF
            by_high = value >> 22
            value = 265 - shift  # Nine more than the right shift.
            down = value & 31
            unusual = (22 - value) >> 31
            rounding = (1 << down >> 1) + 256 - (low << down)
            # Under a ReLU a sum below zero needs no scaling.
            rectified = (low >> 31 | unusual) ^ -1
        to = first_to
        end = (count << 2) + int(sums)
        while int(sums) - end:
            value = (sums[0] + bias) << spare >> spare
            if value >> 31 & rectified:
                value = 0
            else:
                if (value >> _SMALL_BITS) + 1 >> 1 | unusual:
                    sums[0] = value
                    value = (int(sums) - start) >> 2
                    scale(multiplier & 0xFFFF, multiplier >> 16, buffer, value, 1, shift)
                    value = sums[0] << spare >> spare
                    if (value >> 30) ^ (value >> 31):
                        value >>= 1  # So that the subtraction cannot wrap.
                    value -= low
                else:
                    value = (
                        (((by_low * value >> 11) + by_middle * value) >> 11)
                        + by_high * value
                        + (value >> 31 << 9)
                        + rounding
                    ) >> down
                if (span - value | value) >> 31:
                    value = (value >> 31 ^ -1) & span
            ptr8(to)[0] = lowest + value
            value = to
            to = value + result_step
            sums = ptr32(int(sums) + 4)
        head += head_step
        first_to += 1
