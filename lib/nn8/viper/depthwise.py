"""A depthwise convolution, a strip of rows at a time. A strip's sums are all made before any is
written, since it may be computed in place.
"""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint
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
_WIDTH = const(12)
_CHANNELS = const(13)
_OUT_WIDTH = const(14)
_OUT_CHANNELS = const(15)
_KERNEL_Y = const(16)
_KERNEL_X = const(17)
_STRIDE_Y = const(18)
_STRIDE_X = const(19)
_DILATION_Y = const(20)
_DILATION_X = const(21)
_PAD_Y = const(22)
_PAD_X = const(23)
_OFFSET = const(24)
_PER_CHANNEL = const(25)
_PLANE = const(27)
_SCRATCH = const(6)

_MOST_SUMS = const(256)
_MOST_RATIOS = const(128)
_RATIOS_AT = const(4 * _MOST_SUMS)


# fmt: off
@micropython.viper
def _filter_plainly(
    x: ptr8, w: ptr8, x_at: int, w_at: int, step: ptr32, at: int, sums: ptr32, sums_at: int,
    rows: int, down: int, across: int, flip: int, channels: int, record: int,
) -> object:
    """Any filter, on adjacent channels of bytes that are unsigned once xored with `flip`."""
    step = ptr32(int(step) + 4 * at)
    lines, taps = step[_KERNEL_Y], step[_KERNEL_X]
    line_step, tap_step = step[_DILATION_Y] * down, step[_DILATION_X] * across
    if taps == 1:
        taps = lines
        tap_step = line_step
        lines = 1
    line_step -= taps * tap_step
    down *= step[_STRIDE_Y]
    across *= step[_STRIDE_X]
    columns = step[_OUT_WIDTH]
    source, weights = int(x) + x_at, int(w) + w_at
    to = int(sums) + sums_at
    while channels:
        row = source
        rows_left = rows
        while rows_left:
            corner = row
            last_to = to + 4 * columns
            while to - last_to:
                x = ptr8(corner)
                w = ptr8(weights)
                total = 0
                lines_left = lines
                while lines_left:
                    end = int(w) + (taps & -2)
                    while int(w) - end:
                        total = ((x[0] ^ flip) - 128) * (w[0] - 128) + total
                        x = ptr8(int(x) + tap_step)
                        total = ((x[0] ^ flip) - 128) * (w[1] - 128) + total
                        x = ptr8(int(x) + tap_step)
                        w = ptr8(int(w) + 2)
                    if taps & 1:
                        total = ((x[0] ^ flip) - 128) * (w[0] - 128) + total
                        x = ptr8(int(x) + tap_step)
                        w = ptr8(int(w) + 1)
                    x = ptr8(int(x) + line_step)
                    lines_left -= 1
                ptr32(to)[0] = total
                to += 4
                corner += across
            row += down
            rows_left -= 1
        source += 1
        weights += record
        channels -= 1


@micropython.viper
def _filter_3x3(
    x: ptr8, to: ptr32, x_at: int, to_at: int, r: ptr32, start: int, step: ptr32, at: int,
    rows: int, pitch: int,
) -> object:
    """As `dot`, with the work area's nine ratios on three lines of a plane."""
    step = ptr32(int(step) + 4 * at)
    spare = int(uint(-1) >> 31 >> 27) & 32
    down = spare + 12
    r = ptr32(int(r) + _RATIOS_AT)
    r0, r1, r2 = r[0], r[1], r[2]
    r3, r4, r5 = r[3], r[4], r[5]
    r6, r7, r8 = r[6], r[7], r[8]
    x = ptr8(int(x) + x_at)
    to = ptr32(int(to) + to_at)
    row_bytes = 4 * step[_OUT_WIDTH]
    back = 2 * pitch - step[_STRIDE_X]
    next_row = step[_STRIDE_Y] * pitch - step[_OUT_WIDTH] * step[_STRIDE_X]
    while rows:
        end = int(to) + row_bytes
        while int(to) - end:
            chain = ((x[0] * r0 + x[1]) * r1 + x[2]) * r2
            x = ptr8(int(x) + pitch)
            chain = (((chain + x[0]) * r3 + x[1]) * r4 + x[2]) * r5
            x = ptr8(int(x) + pitch)
            to[0] = ((((chain + x[0]) * r6 + x[1]) * r7 + x[2]) * r8 << spare >> down) + start
            x = ptr8(int(x) - back)
            to = ptr32(int(to) + 4)
        x = ptr8(int(x) + next_row)
        rows -= 1


@micropython.viper
def _filter_planes(
    steps: object, at: int, source: object, weights: object, scratch: object, work: object,
    sums: object, first: int, rows: int,
    channel: int, end: int, weights_at: int, record: int,
) -> object:
    """Gather each channel's input into scratch, after the room for sums, and filter it there."""
    step = ptr32(int(ptr32(steps)) + 4 * at)
    lines = (rows - 1) * step[_STRIDE_Y] + (step[_KERNEL_Y] - 1) * step[_DILATION_Y] + 1
    pitch = (step[_OUT_WIDTH] - 1) * step[_STRIDE_X] + (step[_KERNEL_X] - 1) * step[_DILATION_X] + 1
    top, left = first * step[_STRIDE_Y] - step[_PAD_Y], 0 - step[_PAD_X]
    depth, pixels = step[_KERNEL_Y] * step[_KERNEL_X], rows * step[_OUT_WIDTH]
    plane = 4 * pixels
    close = (step[_DILATION_Y] | step[_DILATION_X]) == 1
    square = close and step[_KERNEL_Y] == 3 and step[_KERNEL_X] == 3
    straight = close and depth <= _MOST_RATIOS and pixels > 2 and (pitch == 1 or lines == 1)
    stride = step[_STRIDE_Y] if pitch == 1 else step[_STRIDE_X]
    each = step[_OUT_CHANNELS] // step[_CHANNELS]
    padding = step[_OFFSET] & 255
    to = 0
    while channel < end:
        source_at = (channel if each == 1 else channel // each) + (step[_SOURCE] >> 3)
        gather(scratch, source, plane, source_at, steps, at, step[_CHANNELS], top, left, lines,
               pitch, padding)
        padding = -1
        if square or straight:
            start = make_ratios(255, work, _RATIOS_AT, weights, weights_at, depth)
            if square:
                _filter_3x3(scratch, sums, plane, to, work, start, steps, at, rows, pitch)
            else:
                dot(scratch, work, plane, stride, _RATIOS_AT, depth, pixels, sums, to, 4, start, 0)
        else:
            _filter_plainly(scratch, weights, plane, weights_at, steps, at, sums, to, rows, pitch,
                            1, 0, 1, 0)
        to += plane
        weights_at += record
        channel += 1


@micropython.viper
def _wants_plane(step: ptr32, at: int, rows: int) -> bool:
    """Padding needs a plane. Otherwise one pays if it fits and several pixels share it."""
    step = ptr32(int(step) + 4 * at)
    depth, columns = step[_KERNEL_Y] * step[_KERNEL_X], step[_OUT_WIDTH]
    down, across = step[_STRIDE_Y], step[_STRIDE_X]
    lines = (rows - 1) * down + (step[_KERNEL_Y] - 1) * step[_DILATION_Y] + 1
    pitch = (columns - 1) * across + (step[_KERNEL_X] - 1) * step[_DILATION_X] + 1
    pixels = rows * columns
    if step[_PLANE]:
        return True
    return pixels > 3 and lines * pitch + 4 <= 8 * depth + 4 * pixels


@micropython.viper
def depthwise(
    steps: object, at: int, spaces: object, first: int, last: int, first_channel: int, end: int,
    work: object,
) -> object:
    step = ptr32(int(ptr32(steps)) + 4 * at)
    source, weights = spaces[step[_SOURCE] & 7], spaces[step[_OTHER] & 7]
    result, scratch = spaces[step[_RESULT] & 7], spaces[_SCRATCH]
    spare = int(uint(-1) >> 31 >> 27) & 32
    first_record = step[_OTHER] << spare >> spare >> 3  # Below zero in a page.
    scaled = 1 if step[_PER_CHANNEL] else 0
    head = 8 * scaled + 4
    record = head + ((step[_KERNEL_Y] * step[_KERNEL_X] + 3) & -4)
    channels, pitch = step[_CHANNELS], step[_OUT_CHANNELS]
    row = step[_WIDTH] * channels
    if end > pitch:
        end = pitch
    while first < last:
        rows = step[_STRIP] if first + step[_STRIP] < last else last - first
        pixels = rows * step[_OUT_WIDTH]
        sums = work if pixels <= _MOST_SUMS else scratch
        in_planes = _wants_plane(steps, at, rows)
        batch = _MOST_SUMS // pixels
        if not batch or not (in_planes or pitch == channels):
            batch = 1
        channel = first_channel
        while channel < end:
            runs = batch if channel + batch < end else end - channel
            records = first_record + channel * record
            if in_planes:
                _filter_planes(steps, at, source, weights, scratch, work, sums, first, rows,
                               channel, channel + runs, records + head, record)
            else:
                source_at = first * step[_STRIDE_Y] * row + channel // (pitch // channels)
                _filter_plainly(source, weights, source_at + (step[_SOURCE] >> 3), records + head,
                                steps, at, sums, 0, rows, row, channels, 128, runs, record)
            to = (step[_RESULT] >> 3) + first * step[_OUT_WIDTH] * pitch + channel
            requantize(at, sums, steps, sums, weights, records, record, scaled, runs, pixels,
                       result, to, pitch)
            channel += runs
        first += rows
# fmt: on
