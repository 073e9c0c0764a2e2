"""Dot products by Horner's rule, because viper spills a register for each term of a plain sum.

With m = 1 + 4096 * v for each signed value v, and ratios r[k] = m[k] / m[k + 1] modulo 2^32,

    ((b[0] * r[0] + b[1]) * r[1] + ...) * r[15] = sum(b * m) = sum(b) + 4096 * sum(b * v)

for unsigned bytes b, if the last ratio is m[15]. Sixteen bytes add up to less than 4096 and their
products fit in the 20 bits above, so a shift leaves sum(b * v) exactly. Ratios are made once and
meet many runs of bytes, which are read where they lie, at any alignment.
"""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

# 1 / m is 1 - 4096 * v + (4096 * v)^2. So with u = 1 - 4096 * v, r[k] = (u' - u) * u' + 1, where
# u' is the next u. For a byte that holds 127 - v, u = 4096 * byte - _U_OFFSET.
_U_OFFSET = const(127 * 4096 - 1)


@micropython.viper
def make_ratios(u: int, to: ptr32, to_at: int, values: ptr8, at: int, count: int) -> int:
    """Write the ratios of `count` values, made up to whole quads. Returns -128 times their sum.

    `u` is 127 if the values are signed bytes, and 255 if they are stored plus 128.
    """
    flip = u
    first = int(values) + at
    k = (count + 3) & -4
    to = ptr32(int(to) + to_at + 4 * k)
    after = 1
    total = 0 - k
    while k != count & -4:
        k -= 1
        u = ((ptr8(first + k)[0] ^ flip) << 12) - _U_OFFSET if k < count else 1
        to = ptr32(int(to) - 4)
        to[0] = (after - u) * after + 1
        after = u
        total += u
    offset = _U_OFFSET
    while k:
        if not k & 15:
            after = 1
        k -= 4
        values = ptr8(first + k)
        u = ((values[3] ^ flip) << 12) - offset
        to = ptr32(int(to) - 4)
        to[0] = (after - u) * after + 1
        fourth = u
        u = ((values[2] ^ flip) << 12) - offset
        to = ptr32(int(to) - 4)
        to[0] = (fourth - u) * fourth + 1
        third = u
        u = ((values[1] ^ flip) << 12) - offset
        to = ptr32(int(to) - 4)
        to[0] = (third - u) * third + 1
        second = u
        u = ((values[0] ^ flip) << 12) - offset
        to = ptr32(int(to) - 4)
        to[0] = (second - u) * second + 1
        after = u
        total = total + second + third + fourth + u
    return total >> 5


# fmt: off
@micropython.viper
def dot(
    b: ptr8, r: ptr32, b_at: int, b_step: int, r_at: int, depth: int, runs: int,
    sums: ptr32, sums_at: int, sums_step: int, start: int, keep: int,
) -> object:
    """Each sum becomes (sum & keep) + start + the product of a run of bytes with the values."""
    spare = int(uint(-1) >> 31 >> 27) & 32
    down = spare + 12
    first = int(r) + r_at
    depth = (depth + 3) & -4
    end = first + 4 * (depth & -16)
    odd_sixteen = depth & 16
    quads = depth >> 2 & 3
    b_step -= depth & -16
    b = ptr8(int(b) + b_at)
    to = int(sums) + sums_at
    while runs:
        total = (ptr32(to)[0] & keep) + start
        r = ptr32(first)
        if odd_sixteen:
            total = (((((((((((((((((
                b[0] * r[0] + b[1]) * r[1] + b[2]) * r[2] + b[3]) * r[3]
                + b[4]) * r[4] + b[5]) * r[5] + b[6]) * r[6] + b[7]) * r[7]
                + b[8]) * r[8] + b[9]) * r[9] + b[10]) * r[10] + b[11]) * r[11]
                + b[12]) * r[12] + b[13]) * r[13] + b[14]) * r[14] + b[15]) * r[15]
            ) << spare >> down) + total
            b = ptr8(int(b) + 16)
            r = ptr32(int(r) + 64)
        while int(r) - end:
            total = (((((((((((((((((
                b[0] * r[0] + b[1]) * r[1] + b[2]) * r[2] + b[3]) * r[3]
                + b[4]) * r[4] + b[5]) * r[5] + b[6]) * r[6] + b[7]) * r[7]
                + b[8]) * r[8] + b[9]) * r[9] + b[10]) * r[10] + b[11]) * r[11]
                + b[12]) * r[12] + b[13]) * r[13] + b[14]) * r[14] + b[15]) * r[15]
            ) << spare >> down) + total + (((((((((((((((((
                b[16] * r[16] + b[17]) * r[17] + b[18]) * r[18] + b[19]) * r[19]
                + b[20]) * r[20] + b[21]) * r[21] + b[22]) * r[22] + b[23]) * r[23]
                + b[24]) * r[24] + b[25]) * r[25] + b[26]) * r[26] + b[27]) * r[27]
                + b[28]) * r[28] + b[29]) * r[29] + b[30]) * r[30] + b[31]) * r[31]
            ) << spare >> down)
            b = ptr8(int(b) + 32)
            r = ptr32(int(r) + 128)
        if quads:
            chain = (((b[0] * r[0] + b[1]) * r[1] + b[2]) * r[2] + b[3]) * r[3]
            if quads >> 1:
                chain = ((((chain + b[4]) * r[4] + b[5]) * r[5] + b[6]) * r[6] + b[7]) * r[7]
                if quads & 1:
                    chain = ((((chain + b[8]) * r[8] + b[9]) * r[9] + b[10]) * r[10]
                             + b[11]) * r[11]
            total = (chain << spare >> down) + total
        r = ptr32(to)
        r[0] = total
        to = int(r) + sums_step
        b = ptr8(int(b) + b_step)
        runs -= 1
# fmt: on
