"""Copies a rectangle of the input, with its padding, as unsigned bytes."""

import micropython
from micropython import const

from ..plain import ptr8, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

_HEIGHT = const(11)
_WIDTH = const(12)
_CHANNELS = const(13)


@micropython.viper
def gather(
    to: ptr8,
    source: ptr8,
    to_at: int,
    source_at: int,
    step: ptr32,
    at: int,
    across: int,
    y: int,
    x: int,
    lines: int,
    columns: int,
    padding: int,
) -> object:
    """Each byte has 128 added. Columns are `across` bytes apart: 1, or the input's channels.

    The border is left as it is if `padding` is negative.
    """
    step = ptr32(int(step) + 4 * at)
    row = step[_WIDTH] * step[_CHANNELS]
    width = row if across == 1 else step[_WIDTH]
    first_to = int(to) + to_at
    size = lines * columns
    pitch = columns
    if y < 0:
        first_to -= y * pitch
        lines += y
        y = 0
    if x < 0:
        first_to -= x
        columns += x
        x = 0
    if y + lines > step[_HEIGHT]:
        lines = step[_HEIGHT] - y
    if x + columns > width:
        columns = width - x
    if lines <= 0 or columns <= 0:
        lines = 0
        columns = 0
    first = int(source) + source_at + y * row + x * across
    if padding >= 0 and lines * columns != size:
        to = ptr8(int(to) + to_at)
        end = int(to) + size
        padding = (padding ^ 128) * 0x01010101
        while int(to) < end:
            ptr32(to)[0] = padding
            to = ptr8(int(to) + 4)
    # The longer side is the inner loop.
    to_step = 1
    if lines > columns:
        to_step = pitch
        pitch = 1
        size = across
        across = row
        row = size
        size = lines
        lines = columns
        columns = size
    size = (columns & -2) * across
    while lines:
        to = ptr8(first_to)
        source = ptr8(first)
        end = first + size
        while int(source) - end:
            to[0] = source[0] ^ 128
            to = ptr8(int(to) + to_step)
            source = ptr8(int(source) + across)
            to[0] = source[0] ^ 128
            to = ptr8(int(to) + to_step)
            source = ptr8(int(source) + across)
        if columns & 1:
            to[0] = source[0] ^ 128
        first_to += pitch
        first += row
        lines -= 1
