"""A copy of up to four dimensions."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint
from .copy import move_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_SOURCE = const(3)
_RESULT = const(5)
_COUNT1 = const(6)
_COUNT2 = const(7)
_COUNT3 = const(8)
_SOURCE0 = const(9)
_SOURCE1 = const(10)
_SOURCE2 = const(11)
_SOURCE3 = const(12)
_RESULT0 = const(13)
_RESULT1 = const(14)
_RESULT2 = const(15)
_RESULT3 = const(16)

_WORTH_A_CALL = const(24)


@micropython.viper
def strided(source: ptr8, to: int, spaces: object, first: int, last: int) -> object:
    """The first two arguments are the steps and this one's place in them."""
    step = ptr32(int(source) + 4 * to)
    spare = int(uint(-1) >> 31 >> 27) & 32
    source_space, result_space = spaces[step[_SOURCE] & 7], spaces[step[_RESULT] & 7]
    source_base, result_base = int(ptr8(source_space)), int(ptr8(result_space))
    count, to_step = step[_COUNT3], step[_RESULT3]
    source_step = step[_SOURCE3] << spare >> spare
    in_lines = source_step == 1 and to_step == 1 and count >= _WORTH_A_CALL
    for i in range(first, last):
        for j in range(step[_COUNT1]):
            for k in range(step[_COUNT2]):
                at = i * step[_SOURCE0] + j * step[_SOURCE1] + k * step[_SOURCE2]
                at = (at << spare >> spare) + (step[_SOURCE] >> 3)
                to = i * step[_RESULT0] + j * step[_RESULT1] + k * step[_RESULT2]
                to += step[_RESULT] >> 3
                if in_lines:
                    move_bytes(result_space, source_space, to, at, count)
                    continue
                source = ptr8(source_base + at)
                to += result_base
                left = count
                while left:
                    ptr8(to)[0] = source[0]
                    source = ptr8(int(source) + source_step)
                    to += to_step
                    left -= 1
