"""Operations on two operands, a stretch of elements at a time. Each may be done in place."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint
from .scale import requantize, scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_KIND = const(0)
_SOURCE = const(3)
_OTHER = const(4)
_RESULT = const(5)
_ZERO_POINT = const(6)
_LOW = const(7)
_HIGH = const(8)
_MULTIPLIER = const(9)
_OTHER_SIZE = const(11)
_SOURCE_ZERO = const(12)
_OTHER_ZERO = const(13)
_SOURCE_MULTIPLIER = const(14)
_OTHER_MULTIPLIER = const(16)
_ADD = const(6)
_SUBTRACT = const(7)
_MULTIPLY = const(8)
_PRELU = const(9)
_MINIMUM = const(10)

# The work area holds this many of the source's values, as many of the other's, then a zero.
_STRETCH = const(128)


@micropython.viper
def _widen(to: ptr32, x: int, step: ptr32, spaces: object, first: int, count: int) -> object:
    """Both operands, less their zero points. `x` is the step's place."""
    step = ptr32(int(step) + 4 * x)
    kind, size = step[_KIND], step[_OTHER_SIZE]
    up = 20 if kind <= _SUBTRACT else 0
    source_zero = 128 if kind >= _MINIMUM else (step[_SOURCE_ZERO] + 128) & 255
    other_zero = 128 if kind >= _MINIMUM else (step[_OTHER_ZERO] + 128) & 255
    x = int(ptr8(spaces[step[_SOURCE] & 7])) + (step[_SOURCE] >> 3) + first
    start = int(ptr8(spaces[step[_OTHER] & 7])) + (step[_OTHER] >> 3)
    other, other_end, end = start + first % size, start + size, x + count
    ptr32(int(to) + 8 * _STRETCH)[0] = 0
    while x - end:
        to[0] = ((ptr8(x)[0] ^ 128) - source_zero) << up
        ptr32(int(to) + 4 * _STRETCH)[0] = ((ptr8(other)[0] ^ 128) - other_zero) << up
        to = ptr32(int(to) + 4)
        x += 1
        other += 1
        if not other - other_end:
            other = start


@micropython.viper
def _combine(values: ptr32, a: int, kind: int) -> object:
    """Replace the first `a` pairs by their results. Both of a PRELU's are kept: one is zero."""
    spare = int(uint(-1) >> 31 >> 27) & 32
    end = int(values) + 4 * a
    while int(values) - end:
        a = values[0] << spare >> spare
        b = ptr32(int(values) + 4 * _STRETCH)[0] << spare >> spare
        if kind <= _SUBTRACT:
            a = a + b if kind == _ADD else a - b
        elif kind == _MULTIPLY:
            a *= b
        elif kind == _PRELU:
            ptr32(int(values) + 4 * _STRETCH)[0] = a * b & a >> 31
            a &= a >> 31 ^ -1
        elif b < a if kind == _MINIMUM else b > a:
            a = b
        values[0] = a
        values = ptr32(int(values) + 4)


@micropython.viper
def _narrow(value: int, to: ptr8, step: ptr32, at: int, values: ptr32, count: int) -> object:
    """Clamp and write the values, from `value` bytes into `to`."""
    step = ptr32(int(step) + 4 * at)
    spare = int(uint(-1) >> 31 >> 27) & 32
    zero = 0 if step[_KIND] >= _MINIMUM else step[_ZERO_POINT] << spare >> spare
    low = (step[_LOW] << spare >> spare) - zero
    high = (step[_HIGH] << spare >> spare) - zero
    to = ptr8(int(to) + value)
    end = int(to) + count
    while int(to) - end:
        value = values[0] << spare >> spare
        to[0] = (low if value < low else high if value > high else value) + zero
        to = ptr8(int(to) + 1)
        values = ptr32(int(values) + 4)


@micropython.viper
def _rescale(steps: ptr32, field: int, work: object, first: object, count: object) -> object:
    multiplier = steps[field]
    scale(multiplier & 0xFFFF, multiplier >> 16, work, first, count, steps[field + 1] & 255)


@micropython.viper
def binary(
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
    kind, result = step[_KIND], spaces[step[_RESULT] & 7]
    while first < last:
        count = last - first if last - first < _STRETCH else _STRETCH
        to = (step[_RESULT] >> 3) + first
        _widen(work, at, steps, spaces, first, count)
        if kind <= _SUBTRACT:
            _rescale(steps, at + _SOURCE_MULTIPLIER, work, 0, count)
            _rescale(steps, at + _OTHER_MULTIPLIER, work, _STRETCH, count)
        _combine(work, count, kind)
        if kind == _MULTIPLY:
            requantize(at, work, steps, work, work, 8 * _STRETCH, 0, 0, 1, count, result, to, 1)
        else:
            if kind < _MINIMUM:
                _rescale(steps, at + _MULTIPLIER, work, 0, count)
            if kind == _PRELU:
                _rescale(steps, at + _SOURCE_MULTIPLIER, work, _STRETCH, count)
                _combine(work, count, _ADD)
            _narrow(to, result, steps, at, work, count)
        first += count
