"""The maximum, average or scaled sum of a window. Padding is left out."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint
from .scale import requantize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_KIND = const(0)
_SOURCE = const(3)
_RESULT = const(5)
_LOW = const(7)
_HIGH = const(8)
_HEIGHT = const(11)
_WIDTH = const(12)
_CHANNELS = const(13)
_OUT_WIDTH = const(14)
_KERNEL_Y = const(16)
_KERNEL_X = const(17)
_STRIDE_Y = const(18)
_STRIDE_X = const(19)
_DILATION_Y = const(20)
_DILATION_X = const(21)
_PAD_Y = const(22)
_PAD_X = const(23)
_OFFSET = const(24)
_MAX_POOL = const(3)
_SUM = const(5)

_MOST_SUMS = const(256)


@micropython.viper
def _taps_before(distance: int, dilation: int, taps: int) -> int:
    """How many of the taps lie less than `distance` from the first."""
    if distance <= 0:
        return 0
    return taps if distance > (taps - 1) * dilation else (distance - 1) // dilation + 1


@micropython.viper
def _reduce(
    x: ptr8, total: int, step: ptr32, at: int, sums: ptr32, count: int, lines: int, taps: int
) -> object:
    """The largest or the sum of each of `count` channels, the first `total` bytes into `x`."""
    step = ptr32(int(step) + 4 * at)
    corner = int(x) + total
    tap_step = step[_DILATION_X] * step[_CHANNELS]
    line_step = step[_DILATION_Y] * step[_WIDTH] * step[_CHANNELS]
    if taps == 1:
        taps = lines
        tap_step = line_step
        lines = 1
    line = taps * tap_step
    largest = step[_KIND] == _MAX_POOL
    excess = 128 if largest else 128 * lines * taps
    while count:
        total = 0
        x = ptr8(corner)
        left = lines
        while left:
            end = int(x) + line
            if largest:
                while int(x) - end:
                    if (x[0] ^ 128) > total:
                        total = x[0] ^ 128
                    x = ptr8(int(x) + tap_step)
            else:
                while int(x) - end:
                    total = (x[0] ^ 128) + total
                    x = ptr8(int(x) + tap_step)
            x = ptr8(int(x) - line + line_step)
            left -= 1
        sums[0] = total - excess
        sums = ptr32(int(sums) + 4)
        corner += 1
        count -= 1


@micropython.viper
def _average(
    value: int, to: ptr8, step: ptr32, at: int, sums: ptr32, count: int, pixels: int
) -> object:
    """Divide, clamp and write the sums, from `value` bytes into `to`."""
    step = ptr32(int(step) + 4 * at)
    spare = int(uint(-1) >> 31 >> 27) & 32
    low, high = step[_LOW] << spare >> spare, step[_HIGH] << spare >> spare
    to = ptr8(int(to) + value)
    end = int(to) + count
    while int(to) - end:
        value = sums[0] << spare >> spare
        if pixels >> 1:
            sign = value >> 31
            value = (((value ^ sign) - sign + (pixels >> 1)) // pixels ^ sign) - sign
        to[0] = low if value < low else high if value > high else value
        to = ptr8(int(to) + 1)
        sums = ptr32(int(sums) + 4)


# fmt: off
@micropython.viper
def pool(
    steps: object, at: int, spaces: object, first: int, last: int, channel: int,
    last_channel: object, work: object,
) -> object:
    step = ptr32(int(ptr32(steps)) + 4 * at)
    source, result = spaces[step[_SOURCE] & 7], spaces[step[_RESULT] & 7]
    channels, down, across = step[_CHANNELS], step[_DILATION_Y], step[_DILATION_X]
    to = (step[_RESULT] >> 3) + first * step[_OUT_WIDTH] * channels
    for row in range(first, last):
        y = row * step[_STRIDE_Y] - step[_PAD_Y]
        above = int(_taps_before(0 - y, down, step[_KERNEL_Y]))
        lines = int(_taps_before(step[_HEIGHT] - y, down, step[_KERNEL_Y])) - above
        for column in range(step[_OUT_WIDTH]):
            x = column * step[_STRIDE_X] - step[_PAD_X]
            before = int(_taps_before(0 - x, across, step[_KERNEL_X])) if x < 0 else 0
            taps = int(_taps_before(step[_WIDTH] - x, across, step[_KERNEL_X])) - before
            corner = step[_SOURCE] >> 3
            if lines * taps:
                corner += ((y + above * down) * step[_WIDTH] + x + before * across) * channels
            channel = 0
            while channel < channels:
                count = channels - channel if channels - channel < _MOST_SUMS else _MOST_SUMS
                _reduce(source, corner + channel, steps, at, work, count, lines, taps)
                if step[_KIND] == _SUM:
                    requantize(at, work, steps, work, steps, 4 * (at + _OFFSET), 0, 0, 1, count,
                               result, to, 1)
                else:
                    pixels = 1 if step[_KIND] == _MAX_POOL else lines * taps
                    _average(to, result, steps, at, work, count, pixels)
                channel += count
                to += count
# fmt: on
