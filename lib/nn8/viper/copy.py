"""Moving bytes."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
    from typing import Any as object

_SOURCE = const(3)
_RESULT = const(5)


@micropython.viper
def move_bytes(to: ptr8, source: ptr8, to_at: int, source_at: int, size: int) -> object:
    """The two may overlap."""
    to = ptr8(int(to) + to_at)
    source = ptr8(int(source) + source_at)
    ahead = int(to) - int(source)
    in_words = size & -4 if not (int(to) | int(source)) & 3 else 0
    if ahead > 0 and ahead < size:
        start = int(source)
        source = ptr8(start + size)
        end = start + in_words
        while int(source) != end:
            source = ptr8(int(source) - 1)
            ptr8(int(source) + ahead)[0] = source[0]
        to = ptr8(end + ahead)
        while int(source) != start:
            source = ptr8(int(source) - 4)
            to = ptr8(int(to) - 4)
            ptr32(to)[0] = ptr32(source)[0]
        return
    last = int(source) + size
    end = int(source) + (in_words & -16)
    while int(source) != end:
        ptr32(to)[0] = ptr32(source)[0]
        to = ptr8(int(to) + 4)
        ptr32(to)[0] = ptr32(source)[1]
        to = ptr8(int(to) + 4)
        ptr32(to)[0] = ptr32(source)[2]
        to = ptr8(int(to) + 4)
        ptr32(to)[0] = ptr32(source)[3]
        to = ptr8(int(to) + 4)
        source = ptr8(int(source) + 16)
    while int(source) != last:
        to[0] = source[0]
        to = ptr8(int(to) + 1)
        source = ptr8(int(source) + 1)


@micropython.viper
def fill(to: ptr8, word: int, to_at: int, size: int) -> object:
    """Fill with a byte. `to_at` is aligned."""
    word &= 255
    word *= 0x01010101
    to = ptr8(int(to) + to_at)
    while size & 3:
        size -= 1
        to[size] = word
    end = int(to) + size
    while int(to) != end:
        ptr32(to)[0] = word
        to = ptr8(int(to) + 4)


@micropython.viper
def _same(one: ptr8, other: ptr8, one_at: int, other_at: int, size: int) -> bool:
    one = ptr8(int(one) + one_at)
    other = ptr8(int(other) + other_at)
    last = int(one) + size
    if not (int(one) | int(other)) & 3:
        end = last & -4
        while int(one) != end and not ptr32(one)[0] ^ ptr32(other)[0]:
            one = ptr8(int(one) + 4)
            other = ptr8(int(other) + 4)
    while int(one) != last and one[0] == other[0]:
        one = ptr8(int(one) + 1)
        other = ptr8(int(other) + 1)
    return int(one) == last


@micropython.viper
def digest(word: ptr32, value: int) -> int:
    """Of the first `value` bytes."""
    end = int(word) + value
    while int(word) - end:
        value = (int(uint(value) >> 15) ^ value) * 0x2545F491 + word[0]
        word = ptr32(int(word) + 4)
    value = (int(uint(value) >> 15) ^ value) * 0x2545F491
    return (value >> 15 ^ value) & 0x3FFFFFFF


def store(spaces: "Any", result: int, data: "Any", size: int, skip: int = 0) -> None:
    move_bytes(spaces[result & 7], data, result >> 3, skip, size)


def move(spaces: "Any", result: int, source: int, size: int) -> None:
    move_bytes(spaces[result & 7], spaces[source & 7], result >> 3, source >> 3, size)


def same(spaces: "Any", one: int, other: int, size: int) -> bool:
    return _same(spaces[one & 7], spaces[other & 7], one >> 3, other >> 3, size)


@micropython.viper
def move_step(step: ptr32, at: int, spaces: object, first: int, last: int) -> object:
    source, result = step[at + _SOURCE], step[at + _RESULT]
    to_at, source_at = (result >> 3) + first, (source >> 3) + first
    move_bytes(spaces[result & 7], spaces[source & 7], to_at, source_at, last - first)
