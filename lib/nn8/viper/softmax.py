"""Operations over each run of `depth` values."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint
from .scale import scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_SOURCE = const(3)
_OTHER = const(4)
_RESULT = const(5)
_DEPTH = const(6)
_ENTRIES = const(7)

_MOST_SUMS = const(256)


@micropython.viper
def _first_largest(values: ptr8, largest: int, count: int) -> int:
    """Among `count` values, from `largest` bytes in."""
    values = ptr8(int(values) + largest)
    largest = -1
    best = 0
    for i in range(count):
        if (values[i] ^ 128) > largest:
            largest = values[i] ^ 128
            best = i
    return best


@micropython.viper
def _powers(
    to: ptr32, at: int, step: ptr32, spaces: object, first: int, count: int, largest: int
) -> object:
    """The compiler has tabulated exp(value - largest), for as long as it is above zero."""
    step = ptr32(int(step) + 4 * at)
    values = ptr8(int(ptr8(spaces[step[_SOURCE] & 7])) + first)
    table = int(ptr8(spaces[step[_OTHER] & 7])) + (step[_OTHER] >> 3)
    for i in range(count):
        at = (largest - values[i]) & 255
        entry = ptr8(table + 4 * at)
        if at < step[_ENTRIES]:
            to[i] = ((entry[3] << 8 | entry[2]) << 8 | entry[1]) << 8 | entry[0]
        else:
            to[i] = 0


@micropython.viper
def _reciprocal(work: object) -> object:
    """The first word becomes 1 / (1 + itself), in 31 bits, by three rounds of Newton's method."""
    word = ptr32(work)
    spare = int(uint(-1) >> 31 >> 27) & 32
    one = 0x20000000
    half = (word[0] >> 1) + 2 * one
    word[0] = -1010580540  # 48/17 - 32/17 * half
    scale(half & 0xFFFF, half >> 16, work, 0, 1, 0)
    estimate = (word[0] << spare >> spare) + 757935405 + 757935405
    for _ in range(3):
        word[0] = estimate
        scale(half & 0xFFFF, half >> 16, work, 0, 1, 0)
        word[0] = one - word[0]
        scale(estimate & 0xFFFF, estimate >> 16, work, 0, 1, 0)
        estimate += 4 * (word[0] << spare >> spare)
    word[0] = 4 * one - 1 if estimate >> 30 else 2 * estimate


@micropython.viper
def softmax(
    steps: object,
    at: int,
    spaces: object,
    first: int,
    last: int,
    channel: object,
    last_channel: object,
    work: object,
) -> object:
    step = ptr32(int(ptr32(steps)) + 4 * at)
    source, depth, powers = spaces[step[_SOURCE] & 7], step[_DEPTH], ptr32(work)
    to = ptr8(int(ptr8(spaces[step[_RESULT] & 7])) + (step[_RESULT] >> 3) + first * depth)
    for run in range(first, last):
        start = (step[_SOURCE] >> 3) + run * depth
        largest = ptr8(source)[start + int(_first_largest(source, start, depth))]
        total = 0
        for done in range(0, depth, _MOST_SUMS):
            count = depth - done if depth - done < _MOST_SUMS else _MOST_SUMS
            _powers(work, at, steps, spaces, start + done, count, largest)
            for i in range(count):
                total += int(uint(powers[i] + 2048) >> 12)
        shift = 35
        while shift > 4 and not total >> 31 & 1:
            total <<= 1
            shift -= 1
        powers[0] = total ^ (total >> 31 << 31)
        _reciprocal(work)
        share = powers[0]
        for done in range(0, depth, _MOST_SUMS):
            count = depth - done if depth - done < _MOST_SUMS else _MOST_SUMS
            _powers(work, at, steps, spaces, start + done, count, largest)
            scale(share & 0xFFFF, share >> 16, work, 0, count, 256 - shift)
            for i in range(count):
                value = 0 if shift > 31 else powers[i]
                to[done + i] = 127 if value > 255 else value - 128
        to = ptr8(int(to) + depth)


@micropython.viper
def arg_max(step: ptr32, at: int, spaces: object, first: int, last: int) -> object:
    step = ptr32(int(step) + 4 * at)
    source, depth = spaces[step[_SOURCE] & 7], step[_DEPTH]
    to = ptr8(int(ptr8(spaces[step[_RESULT] & 7])) + (step[_RESULT] >> 3))
    for run in range(first, last):
        best = int(_first_largest(source, (step[_SOURCE] >> 3) + run * depth, depth))
        for i in range(4):
            to[4 * run + i] = best >> 8 * i
