"""The kernels of sums.py, around the viper back end's inner loops."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint
from ..viper import holds_floats, size_of
from ..viper.copy import move_bytes
from ..viper.dot import dot, make_ratios
from ..viper.scale import requantize as finish

__all__ = ["holds_floats", "product", "requantize", "size_of"]

_AT_ONCE = const(64)
_MOST_RATIOS = const(128)
# Places in scratch, which starts with the sums.
_TERMS_AT = const(4 * _AT_ONCE)
_RATIOS_AT = const(8 * _AT_ONCE)
_COLUMNS_AT = const(_RATIOS_AT + 4 * _MOST_RATIOS)
# Where the back end looks for a step's zero point, which the range and the scale follow.
_ZERO_POINT = const(6)


@micropython.viper
def _stage(to: int, at: int, job: ptr32, right: ptr8, scratch: ptr8, lanes: int) -> int:
    """Store the columns from `at` as weights, and what the left zero point takes from each."""
    spare = int(uint(-1) >> 31 >> 27) & 32
    depth, columns = job[1], job[2]
    left_zero, right_zero = job[3] << spare >> spare, job[4] << spare >> spare
    terms = int(scratch) + _TERMS_AT
    for _ in range(lanes):
        total = 0
        for k in range(depth):
            weight = right[at + k * columns] ^ 128
            scratch[to + k] = weight
            total += weight
        ptr32(terms)[0] = ((right_zero + 128) * depth - total) * left_zero
        terms += 4
        to += (depth + 3) & -4
        at += 1
    return 0


@micropython.viper
def product(job: object, left: object, right: object, sums: object, scratch: object) -> int:
    rows, depth, columns = ptr32(job)[0], ptr32(job)[1], ptr32(job)[2]
    offset, strip = (ptr32(job)[4] + 128) & 255, ptr32(job)[5]
    line = (depth + 3) & -4
    first = 0
    while first < columns:
        lanes = strip if first + strip < columns else columns - first
        _stage(_COLUMNS_AT, first, job, right, scratch, lanes)
        for row in range(rows):
            move_bytes(scratch, scratch, 0, _TERMS_AT, 4 * lanes)
            k = 0
            while k < depth:
                size = depth - k if depth - k < _MOST_RATIOS else _MOST_RATIOS
                start = int(make_ratios(127, scratch, _RATIOS_AT, left, row * depth + k, size))
                start = (start >> 7) * offset
                # fmt: off
                dot(scratch, scratch, _COLUMNS_AT + k, line, _RATIOS_AT, size, lanes,
                    scratch, 0, 4, start, -1)
                # fmt: on
                k += size
            move_bytes(sums, scratch, 4 * (row * columns + first), 0, 4 * lanes)
        first += lanes
    return 0


@micropython.viper
def _gather(to: ptr8, source: ptr8, at: int, pitch: int, count: int) -> int:
    source = ptr8(int(source) + at)
    for _ in range(count):
        for i in range(4):
            to[i] = source[i]
        to = ptr8(int(to) + 4)
        source = ptr8(int(source) + pitch)
    return 0


@micropython.viper
def requantize(job: object, sums: object, result: object, scratch: object) -> int:
    rows, channels = ptr32(job)[0], ptr32(job)[1]
    for channel in range(channels):
        bias = 2 + 6 * channel
        row = 0
        while row < rows:
            count = rows - row if rows - row < _AT_ONCE else _AT_ONCE
            at = row * channels + channel
            _gather(scratch, sums, 4 * at, 4 * channels, count)
            # fmt: off
            finish(bias + 1 - _ZERO_POINT, scratch, job, scratch, job, 4 * bias, 0, 0, 1,
                   count, result, at, channels)
            # fmt: on
            row += count
    return 0
