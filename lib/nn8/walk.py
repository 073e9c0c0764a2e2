"""Runs a list of steps on a back end that only has kernels. walk.c is the same in C."""

from .layout import KEEP, RECORDS, SLIDE, SPACES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ALL_CHANNELS = 1 << 26


def slide(backend: "Any", steps: "Any", at: int, spaces: "Any", frames: int) -> int:
    """How many frames the window has moved since the last run, or 0 if it changed otherwise."""
    length, window, before, frame = steps[at + 1], steps[at + 3], steps[at + 5], steps[at + 6]
    if frames >= length or not backend.same(
        spaces, window, before + frames * frame * SPACES, (length - frames) * frame
    ):
        frames = 0
    backend.move(spaces, before, window, length * frame)
    return frames


def keep(backend: "Any", steps: "Any", at: int, spaces: "Any", frames: int) -> int:
    """Move up the next step's results that survive the slide, and return how many there are."""
    first, last, period = steps[at + 1], steps[at + 2], steps[at + 3]
    if not frames or frames % period:
        return 0
    gone = frames // period * steps[at + 4]
    if gone >= last - first:
        return 0
    item_bytes = steps[at + 5]
    result = steps[at + RECORDS[KEEP][1] + 5] + first * item_bytes * SPACES
    kept = last - first - gone
    backend.move(spaces, result, result + gone * item_bytes * SPACES, kept * item_bytes)
    return kept


def run(backend: "Any", steps: "Any", spaces: "Any", frames: int) -> None:
    at = head = kept = 0
    while at < len(steps):
        kind = steps[at]
        if kind == SLIDE:
            frames = slide(backend, steps, at, spaces, frames)
        elif kind == KEEP:
            kept = keep(backend, steps, at, spaces, frames)
            head = steps[at + 1] if kept else 0
        else:
            if head:
                backend.run_part(steps, at, spaces, 0, head, 0, ALL_CHANNELS)
            backend.run_part(steps, at, spaces, head + kept, steps[at + 1], 0, ALL_CHANNELS)
            head = kept = 0
        at += RECORDS[kind][1]
