"""A convolution with few channels. The weights become ratios, and slide down columns of input."""

import micropython
from micropython import const

from ..plain import ptr32, uint
from .dot import dot, make_ratios
from .plane import gather
from .scale import requantize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_STRIP = const(2)
_SOURCE = const(3)
_OTHER = const(4)
_RESULT = const(5)
_CHANNELS = const(13)
_OUT_WIDTH = const(14)
_OUT_CHANNELS = const(15)
_KERNEL_Y = const(16)
_KERNEL_X = const(17)
_STRIDE_Y = const(18)
_STRIDE_X = const(19)
_PAD_Y = const(22)
_PAD_X = const(23)
_OFFSET = const(24)
_PER_CHANNEL = const(25)
_SCRATCH = const(6)

_COLUMN_AT = const(1024)


# fmt: off
@micropython.viper
def narrow(
    steps: object, at: int, spaces: object, first: int, last: int, left: int, right: int,
    work: object,
) -> object:
    step = ptr32(int(ptr32(steps)) + 4 * at)
    source, weights = spaces[step[_SOURCE] & 7], spaces[step[_OTHER] & 7]
    result, scratch = spaces[step[_RESULT] & 7], spaces[_SCRATCH]
    spare = int(uint(-1) >> 31 >> 27) & 32
    first_record = step[_OTHER] << spare >> spare >> 3  # Below zero in a page.
    line = step[_KERNEL_X] * step[_CHANNELS]
    depth = step[_KERNEL_Y] * line
    scaled = 1 if step[_PER_CHANNEL] else 0
    head = 8 * scaled + 4
    room = (depth + 3) & -4
    record = head + room
    end = step[_OUT_CHANNELS]
    right = right if right < step[_OUT_WIDTH] else step[_OUT_WIDTH]
    pitch = step[_OUT_WIDTH] * end
    group = ((end + 3) & -4) >> 1  # Scratch holds the ratios of this many channels.
    while first < last:
        count = step[_STRIP] if first + step[_STRIP] < last else last - first
        top = first * step[_STRIDE_Y] - step[_PAD_Y]
        lines = (count - 1) * step[_STRIDE_Y] + step[_KERNEL_Y]
        advance = step[_STRIDE_Y] * line if count > 1 else 0
        channel = 0
        while channel < end:
            runs = group if channel + group < end else end - channel
            records = first_record + channel * record
            # The group's sums fill at most half of their area. Their starts follow.
            starts = ptr32(int(ptr32(work)) + _COLUMN_AT // 2)
            for i in range(runs):
                at_weights = records + i * record + head
                starts[i] = int(make_ratios(255, scratch, 4 * room * i, weights, at_weights, depth))
            for column in range(left, right):
                x = (column * step[_STRIDE_X] - step[_PAD_X]) * step[_CHANNELS]
                gather(work, source, _COLUMN_AT, step[_SOURCE] >> 3, steps, at, 1, top, x, lines,
                       line, step[_OFFSET] & 255)
                for i in range(runs):
                    dot(work, scratch, _COLUMN_AT, advance, 4 * room * i, depth, count,
                        work, 4 * count * i, 4, starts[i] << spare >> spare, 0)
                to = (step[_RESULT] >> 3) + first * pitch + column * end + channel
                requantize(at, work, steps, work, weights, records, record, scaled, runs, count,
                           result, to, pitch)
            channel += runs
        first += count
# fmt: on
