"""Splits a step into parts that fit a slice of time. In bytecode this would take a third of it.

A part is some whole strips, or some channels of one strip. It is sized by the time that the same
work took before, which suits any board and back end. Work that was never timed starts a slice, with
its smallest part. Work is in units of one item of one channel, and time in 256ths of a slice.

Stores add `zero` to their index because MicroPython 1.25 miscompiles a constant one on Xtensa.
"""

import time

from ..plain import const, ptr32, viper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as object

# The state is an array of words, none of them negative. These describe the run of items in hand.
_AT = const(0)
_FIRST = const(1)
_LAST = const(2)
_STRIP = const(3)
_CHANNELS = const(4)  # 1 if a strip cannot be split.
_CHANNEL = const(5)
_PAGE_CHANNELS = const(6)
_PAGE_END = const(7)  # The channel after the last whose weights are at hand.
_TAIL = const(8)  # Where the step's next run starts, past the results that were kept, or 0.
_END = const(9)  # Of the next part.
_END_CHANNEL = const(10)
_LEFT = const(11)
_MARK = const(12)
_FRAMES = const(13)
_NEXT_ROW = const(14)
SLICE_US = const(15)  # 0 for no limit.
PLAN_END = const(16)
WORDS = const(17)
# A plan follows, with a row for each step: its place, strip, channels, channels in a page (0 if it
# is not paged), and the units that fit a slice, of its own work and of reading its weights.
_PACE = const(4)
_ROW_WORDS = const(6)

_SLIDE = const(19)
_KEEP = const(20)

_WHOLE_SLICE = const(232)  # The rest is for getting in and out, and for misjudged parts.
_TOO_LITTLE = const(32)
_TELLING = const(80)  # A shorter part may be mostly overhead.
_PREPARING = const(2)  # Starting a strip may cost as much as this many channels.
_MOST = const(0x1FFFFF)  # Units or microseconds, so that products stay small integers.
_TICKS = const(0xFFFFFFF)
_ALL_CHANNELS = const(1 << 26)

_now = getattr(time, "ticks_us", None) or (lambda: time.perf_counter_ns() // 1000)


@micropython.viper
def _choose(words: object, room: int) -> int:
    """Set where the largest part within `room` ends, and return its units, or 0 if none fits.

    A slice that has yet to do anything takes the smallest part regardless.
    """
    state = ptr32(words)
    zero = 0
    first = state[_FIRST]
    items = state[_LAST] - first
    weight = (items if items < state[_STRIP] else state[_STRIP]) + 1  # A channel has its overhead.
    channel = state[_CHANNEL]
    whole = weight * state[_CHANNELS]
    if room >= whole and channel == 0 and state[_PAGE_CHANNELS] == state[_CHANNELS]:
        strips = room // whole
        if strips * (weight - 1) < items:
            items = strips * (weight - 1)
        state[zero + _END] = first + items
        state[zero + _END_CHANNEL] = _ALL_CHANNELS
        return (items + items // (weight - 1)) * state[_CHANNELS]
    end = (channel if channel else 0 - _PREPARING) + room // weight
    if end <= channel:
        if state[_LEFT] < _WHOLE_SLICE:
            return 0
        end = channel + 1
    end = end if end < state[_PAGE_END] else state[_PAGE_END]
    state[zero + _END] = first + weight - 1
    state[zero + _END_CHANNEL] = end if end < state[_CHANNELS] else _ALL_CHANNELS
    return weight * (end - channel)


@micropython.viper
def _learn(words: object, pace: int, units: int):
    """Time the units that were just done."""
    state = ptr32(words)
    zero = 0
    now = int(_now()) & _TICKS
    took = (now - state[_MARK]) & _TICKS
    took = ((took if took < _MOST else _MOST) << 8) // state[SLICE_US] + 1
    state[zero + _MARK] = now
    left = state[_LEFT] - took
    state[zero + _LEFT] = left if left >= _TOO_LITTLE else 0
    known = state[pace]
    seen = ((units if units < _MOST else _MOST) << 8) // took
    if known == 0:
        seen = (seen + 3) >> 2  # The smallest part is a poor guide.
    elif took < _TELLING:
        seen = known if seen < known else seen
    elif seen > known:
        seen = known + ((seen - known + 3) >> 2)
    state[pace] = seen if seen < _MOST else _MOST


@micropython.viper
def _run_parts(words: object, work: object) -> bool:
    """True when the run of items is finished, and False when the slice is."""
    state = ptr32(words)
    zero = 0
    run_part, steps, spaces, load = work
    while state[_FIRST] < state[_LAST]:
        channel = state[_CHANNEL]
        turn = channel >= state[_PAGE_END]
        pace = state[_NEXT_ROW] + (_PACE - _ROW_WORDS) + int(turn)
        room = state[pace] * state[_LEFT] >> 8 if state[SLICE_US] else _TICKS
        if turn:
            units = state[_CHANNELS] - channel
            units = units if units < state[_PAGE_CHANNELS] else state[_PAGE_CHANNELS]
            if units > room and state[_LEFT] < _WHOLE_SLICE:
                return False
            load(state[_AT], channel)
            state[zero + _PAGE_END] = channel + units
        else:
            units = int(_choose(words, room)) if state[_LEFT] else 0
            if units == 0:
                return False
            end = state[_END_CHANNEL]
            run_part(steps, state[_AT], spaces, state[_FIRST], state[_END], channel, end)
            if end == _ALL_CHANNELS:
                state[zero + _FIRST] = state[_END]
                end = 0
                if state[_PAGE_CHANNELS] < state[_CHANNELS]:
                    state[zero + _PAGE_END] = 0
            state[zero + _CHANNEL] = end
        if state[SLICE_US]:
            _learn(words, pace, units)
    return True


@micropython.viper
def _next_run(words: object, sliding: object) -> bool:
    """Describe the next run of items, or return False if there is none."""
    state = ptr32(words)
    zero = 0
    slide, keep, same, move, steps, spaces = sliding
    step = ptr32(steps)
    if state[_TAIL]:
        state[zero + _FIRST] = state[_TAIL]
        state[zero + _LAST] = step[state[_AT] + 1]
        state[zero + _TAIL] = 0
        return True
    head = 0
    while state[_NEXT_ROW] < state[PLAN_END]:
        row = state[_NEXT_ROW]
        state[zero + _NEXT_ROW] = row + _ROW_WORDS
        at = state[row]
        if step[at] == _SLIDE:
            state[zero + _FRAMES] = int(slide(steps, at, spaces, state[_FRAMES], same, move))
        elif step[at] == _KEEP:
            head = step[at + 1]
            kept = int(keep(steps, at, spaces, state[_FRAMES], move))
            state[zero + _TAIL] = head + kept if kept else 0
        else:
            channels, page = state[row + 2], state[row + 3]
            state[zero + _AT] = at
            state[zero + _FIRST] = state[zero + _CHANNEL] = 0
            state[zero + _LAST] = head if state[_TAIL] else step[at + 1]
            state[zero + _STRIP] = state[row + 1]
            state[zero + _CHANNELS] = channels
            state[zero + _PAGE_CHANNELS] = page if page else channels
            state[zero + _PAGE_END] = 0 if page else channels
            return True
    return False


@micropython.viper
def begin(cursor: object, frames: int):
    """`frames` is how far the window has slid."""
    state = ptr32(cursor.state)
    zero = 0
    state[zero + _FIRST] = state[zero + _LAST] = state[zero + _TAIL] = 0
    state[zero + _FRAMES] = frames
    state[zero + _NEXT_ROW] = WORDS


@micropython.viper
def resume(cursor: object) -> bool:
    """Work for one slice. True when all the steps are done."""
    words, work = cursor.state, cursor.work
    state = ptr32(words)
    zero = 0
    state[zero + _LEFT] = _WHOLE_SLICE
    state[zero + _MARK] = int(_now()) & _TICKS
    while _run_parts(words, work):
        if not _next_run(words, cursor.sliding):
            return True
    return False
