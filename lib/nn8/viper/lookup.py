"""A table of 256 results."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_SOURCE = const(3)
_OTHER = const(4)
_RESULT = const(5)


@micropython.viper
def lookup(
    source: ptr8,
    to: int,
    spaces: object,
    first: int,
    last: int,
    channel: object,
    last_channel: object,
    work: object,
) -> object:
    """The first two arguments are the steps and this one's place in them."""
    step = ptr32(int(source) + 4 * to)
    table = int(ptr8(spaces[step[_OTHER] & 7])) + (step[_OTHER] >> 3)
    source = ptr8(int(ptr8(spaces[step[_SOURCE] & 7])) + (step[_SOURCE] >> 3) + first)
    to = int(ptr8(spaces[step[_RESULT] & 7])) + (step[_RESULT] >> 3) + first
    end = to + last - first
    while to != end:
        ptr8(to)[0] = ptr8(source[0] + table)[0]
        source = ptr8(int(source) + 1)
        to += 1
