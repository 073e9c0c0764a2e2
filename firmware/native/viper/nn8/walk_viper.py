"""Runs a list of steps on a back end that only has kernels. walk.c is the same in C."""

from .layout import KEEP, RECORDS, SLIDE
from .plain import const, ptr32, viper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
    from typing import Any as object

ALL_CHANNELS = 1 << 26

# Places in a Runs record, and then in a Keep record.
_ITEMS = const(1)
_SOURCE = const(3)
_RESULT = const(5)
_DEPTH = const(6)
_FIRST = const(1)
_LAST = const(2)
_PERIOD = const(3)
_RATE = const(4)
_ITEM_BYTES = const(5)
_KEEP_WORDS = const(6)
_SPACES = const(8)


@micropython.viper
def slide(steps: object, at: int, spaces: object, frames: int, same: object, move: object) -> int:
    """How many frames the window has moved since the last run, or 0 if it changed otherwise."""
    words = ptr32(steps)
    window, before, frame = words[at + _SOURCE], words[at + _RESULT], words[at + _DEPTH]
    stayed = words[at + _ITEMS] - frames
    if stayed <= 0 or not same(spaces, window, before + _SPACES * frames * frame, stayed * frame):
        frames = 0
    move(spaces, before, window, words[at + _ITEMS] * frame)
    return frames


@micropython.viper
def keep(steps: object, at: int, spaces: object, frames: int, move: object) -> int:
    """Move up the next step's results that survive the slide, and return how many there are."""
    words = ptr32(steps)
    first, period, rate = words[at + _FIRST], words[at + _PERIOD], words[at + _RATE]
    hops, span = frames // period, words[at + _LAST] - first
    if hops == 0 or hops * period != frames or hops > (span - 1) // rate:
        return 0
    gone, size = hops * rate, words[at + _ITEM_BYTES]
    result = words[at + _KEEP_WORDS + _RESULT] + _SPACES * first * size
    move(spaces, result, result + _SPACES * gone * size, (span - gone) * size)
    return span - gone


def run(backend: "Any", steps: "Any", spaces: "Any", frames: int):
    at = head = kept = 0
    while at < len(steps):
        kind = steps[at]
        if kind == SLIDE:
            frames = slide(steps, at, spaces, frames, backend.same, backend.move)
        elif kind == KEEP:
            kept = keep(steps, at, spaces, frames, backend.move)
            head = steps[at + _FIRST] if kept else 0
        else:
            if head:
                backend.run_part(steps, at, spaces, 0, head, 0, ALL_CHANNELS)
            backend.run_part(steps, at, spaces, head + kept, steps[at + _ITEMS], 0, ALL_CHANNELS)
            head = kept = 0
        at += RECORDS[kind][1]
