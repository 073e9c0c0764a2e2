"""A convolution or dense layer. Each pixel's window becomes ratios, which meet every channel."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32, uint
from .copy import fill, move_bytes
from .dot import dot, make_ratios
from .scale import requantize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_SOURCE = const(3)
_OTHER = const(4)
_RESULT = const(5)
_HEIGHT = const(11)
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
_SCRATCH = const(6)

_MOST_SUMS = const(256)
_MOST_RATIOS = const(128)
_RATIOS_AT = const(4 * _MOST_SUMS)
_WORTH_A_CALL = const(16)


@micropython.viper
def _stage(
    to: int, read: int, step: ptr32, source: object, scratch: object, y: int, x: int
) -> object:
    """Copy a window to scratch. `to` is the step's place, and `read` is where the source starts."""
    step = ptr32(int(step) + 4 * to)
    channels, width, taps = step[_CHANNELS], step[_WIDTH], step[_KERNEL_X]
    across, down = step[_DILATION_X], step[_DILATION_Y]
    line, lines = taps * channels, step[_KERNEL_Y]
    padded = y < 0 or y + (lines - 1) * down >= step[_HEIGHT]
    before = 0
    while taps and x < 0:
        x += across
        taps -= 1
        before += channels
    while taps and x + (taps - 1) * across >= width:
        taps -= 1
    if padded or taps != step[_KERNEL_X]:
        fill(scratch, step[_OFFSET] & 255, 0, lines * line)
    size = channels
    if across == 1 and taps:
        size *= taps
        taps = 1
    start = read
    source_base, scratch_base = int(ptr32(source)), int(ptr32(scratch))
    while lines:
        if y >= 0 and y < step[_HEIGHT]:
            tap = 0
            while tap != taps:
                to = tap * size + before
                read = (tap * across + x + y * width) * channels + start
                if size >= _WORTH_A_CALL:
                    move_bytes(scratch, source, to, read, size)
                else:
                    to += scratch_base
                    read += source_base
                    end = read + size
                    while read - end:
                        ptr8(to)[0] = ptr8(read)[0]
                        to += 1
                        read += 1
                tap += 1
        y += down
        before += line
        lines -= 1


@micropython.viper
def _find_window(
    step: ptr32, at: int, steps: object, source: object, scratch: object, pixel: int
) -> int:
    """Where a pixel's window starts in the source, or -1 if it had to be copied to scratch."""
    step = ptr32(int(step) + 4 * at)
    y = pixel // step[_OUT_WIDTH]
    x = (pixel - y * step[_OUT_WIDTH]) * step[_STRIDE_X] - step[_PAD_X]
    y = y * step[_STRIDE_Y] - step[_PAD_Y]
    lines, taps, width = step[_KERNEL_Y], step[_KERNEL_X], step[_WIDTH]
    if (
        (y | x | (step[_HEIGHT] - lines - y) | (width - taps - x)) >= 0
        and (taps == 1 or step[_DILATION_X] == 1)
        and (lines == 1 or (taps == width and step[_DILATION_Y] == 1))
    ):
        return (y * width + x) * step[_CHANNELS] + (step[_SOURCE] >> 3)
    _stage(at, step[_SOURCE] >> 3, steps, source, scratch, y, x)
    return -1


@micropython.viper
def convolution(
    steps: object,
    at: int,
    spaces: object,
    first: int,
    last: int,
    channel: int,
    end: int,
    work: object,
) -> object:
    step = ptr32(int(ptr32(steps)) + 4 * at)
    source, weights = spaces[step[_SOURCE] & 7], spaces[step[_OTHER] & 7]
    result, scratch = spaces[step[_RESULT] & 7], spaces[_SCRATCH]
    spare = int(uint(-1) >> 31 >> 27) & 32
    first_record = step[_OTHER] << spare >> spare >> 3  # Below zero in a page.
    depth = step[_KERNEL_Y] * step[_KERNEL_X] * step[_CHANNELS]
    scaled = 1 if step[_PER_CHANNEL] else 0
    head = 8 * scaled + 4
    record = head + ((depth + 3) & -4)
    pitch = step[_OUT_CHANNELS]
    if end > pitch:
        end = pitch
    if channel >= end:
        return
    # Several pixels share the setting up of each channel's scale.
    batch = 1 if end - channel > _MOST_SUMS // 2 else _MOST_SUMS // (end - channel)
    while first < last:
        count = batch if first + batch < last else last - first
        done = channel
        while done < end:
            runs = end - done if end - done < _MOST_SUMS else _MOST_SUMS
            records = first_record + done * record
            for i in range(count):
                window = source
                window_at = int(_find_window(steps, at, steps, source, scratch, first + i))
                if window_at < 0:
                    window = scratch
                    window_at = 0
                k = 0
                while k < depth:
                    size = depth - k if depth - k < _MOST_RATIOS else _MOST_RATIOS
                    start = make_ratios(127, work, _RATIOS_AT, window, window_at + k, size)
                    # fmt: off
                    dot(weights, work, records + head + k, record, _RATIOS_AT, size, runs,
                        work, 4 * i, 4 * count, start, -1 if k else 0)
                    # fmt: on
                    k += size
            to = (step[_RESULT] >> 3) + first * pitch + done
            # fmt: off
            requantize(at, work, steps, work, weights, records, record, scaled, runs, count,
                       result, to, pitch)
            # fmt: on
            done += runs
        first += count
