"""Between float32 and int8, in integers. The step's scale is a float32's mantissa and exponent."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_SOURCE = const(3)
_RESULT = const(5)
_ZERO_POINT = const(6)
_MANTISSA = const(7)
_EXPONENT = const(8)


@micropython.viper
def quantize(x: ptr8, value: int, spaces: object, first: int, last: int) -> object:
    """The first two arguments are the steps and this one's place in them."""
    step = ptr32(int(x) + 4 * value)
    mantissa, zero = step[_MANTISSA], (step[_ZERO_POINT] + 128) & 255
    x = ptr8(int(ptr8(spaces[step[_SOURCE] & 7])) + (step[_SOURCE] >> 3) + 4 * first)
    to = ptr8(int(ptr8(spaces[step[_RESULT] & 7])) + (step[_RESULT] >> 3))
    while first < last:
        exponent = (x[3] << 1 | x[2] >> 7) & 255
        doublings = exponent - step[_EXPONENT] + 1
        if doublings < 0 or not exponent:
            value = 0
        elif doublings > 10:
            value = 256
        else:
            # The dividend may need 34 bits, so its last four doublings come second.
            later = 4 if doublings > 6 else 0
            value = (((x[2] | 128) << 8 | x[1]) << 8 | x[0]) << (doublings - later)
            halves = value // mantissa
            value -= halves * mantissa
            if later:
                value <<= 4
                more = value // mantissa
                value -= more * mantissa
                halves = (halves << 4) + more
            # A quotient within half a float32 step of the next half is rounded up to it.
            short_by = mantissa - value
            if not short_by >> 11:
                precision = 25
                while halves >> (25 - precision):
                    precision -= 1
                if short_by <= mantissa >> precision:
                    halves += 1
            value = (halves + 1) >> 1
        value = zero - value if x[3] >> 7 else zero + value
        if value >> 8:
            value = value >> 31 ^ -1
        to[first] = value ^ 128
        x = ptr8(int(x) + 4)
        first += 1


@micropython.viper
def dequantize(to: ptr8, bits: int, spaces: object, first: int, last: int) -> object:
    """The first two arguments are the steps and this one's place in them."""
    step = ptr32(int(to) + 4 * bits)
    zero = (step[_ZERO_POINT] + 128) & 255
    source = ptr8(int(ptr8(spaces[step[_SOURCE] & 7])) + (step[_SOURCE] >> 3))
    to = ptr8(int(ptr8(spaces[step[_RESULT] & 7])) + (step[_RESULT] >> 3) + 4 * first)
    while first < last:
        bits = (source[first] ^ 128) - zero
        if bits:
            sign = bits >> 31
            bits = ((bits ^ sign) - sign) * step[_MANTISSA]
            extra = 0
            while uint(bits) >> 24 >> extra:
                extra += 1
            if extra:  # Ties go to even.
                bits = int(uint(bits + (1 << (extra - 1)) - 1 + (bits >> extra & 1)) >> extra)
            bits = (((step[_EXPONENT] + extra - 1) << 23) + bits) | sign << 31
        end = int(to) + 4
        while int(to) - end:
            to[0] = bits
            bits >>= 8
            to = ptr8(int(to) + 1)
        first += 1
