"""Splits a step into parts that fit a slice of time. In bytecode this would take a third of it.

A part is some whole strips, or some channels of one strip. It is sized by the time that the same
work took before, which suits any board and back end. Work that was never timed starts a slice, with
its smallest part. Work is in units of one item of one channel, and time in 256ths of a slice.

Stores add `zero` to their index because MicroPython 1.25 miscompiles a constant one on Xtensa.
"""

import time

from ..plain import const, ptr32, viper

# The state is an array of words, none of them negative. The caller describes a run of items.
AT = const(0)
FIRST = const(1)
LAST = const(2)
STRIP = const(3)
CHANNELS = const(4)  # 1 if a strip cannot be split.
CHANNEL = const(5)
PAGE_CHANNELS = const(6)
PAGE_END = const(7)  # The channel after the last whose weights are at hand.
PACE = const(8)  # Which word has the units that fit a slice. The next is for reading its weights.
SLICE_US = const(9)  # 0 for no limit.
LEFT = const(10)
_END = const(11)
_END_CHANNEL = const(12)
_MARK = const(13)
WORDS = const(14)

WHOLE_SLICE = const(232)  # The rest is for getting in and out, and for misjudged parts.
_TOO_LITTLE = const(32)
_TELLING = const(80)  # A shorter part may be mostly overhead.
_PREPARING = const(3)  # Starting a strip costs about as much as this many channels.
_MOST = const(0x1FFFFF)  # Units or microseconds, so that products stay small integers.
_TICKS = const(0xFFFFFFF)
_ALL_CHANNELS = const(1 << 26)

_now = getattr(time, "ticks_us", None) or (lambda: time.perf_counter_ns() // 1000)


@viper
def _choose(words: object, room: int) -> int:
    """Set where the largest part within `room` ends, or else the smallest. Returns its units."""
    state = ptr32(words)
    zero = 0
    first = state[FIRST]
    items = state[LAST] - first
    weight = (items if items < state[STRIP] else state[STRIP]) + 1  # A channel has its overhead.
    channel = state[CHANNEL]
    start = channel if channel or state[CHANNELS] == 1 else 0 - _PREPARING
    whole = weight * (state[CHANNELS] - start)
    if room >= whole and channel == 0 and state[PAGE_CHANNELS] == state[CHANNELS]:
        strips = room // whole
        if strips * (weight - 1) < items:
            items = strips * (weight - 1)
        state[zero + _END] = first + items
        state[zero + _END_CHANNEL] = _ALL_CHANNELS
        return (items + items // (weight - 1)) * (state[CHANNELS] - start)
    end = start + room // weight
    end = channel + 1 if end <= channel else end if end < state[PAGE_END] else state[PAGE_END]
    state[zero + _END] = first + weight - 1
    state[zero + _END_CHANNEL] = end if end < state[CHANNELS] else _ALL_CHANNELS
    return weight * (end - start)


@viper
def _learn(words: object, pace: int, units: int) -> None:
    """Time the units that were just done."""
    state = ptr32(words)
    zero = 0
    now = int(_now()) & _TICKS
    took = (now - state[_MARK]) & _TICKS
    took = ((took if took < _MOST else _MOST) << 8) // state[SLICE_US] + 1
    state[zero + _MARK] = now
    left = state[LEFT] - took
    state[zero + LEFT] = left if left >= _TOO_LITTLE else 0
    known = state[pace]
    seen = ((units if units < _MOST else _MOST) << 8) // took
    if known == 0:
        seen = (seen + 3) >> 2  # The smallest part is a poor guide.
    elif took < _TELLING:
        seen = known if seen < known else seen
    elif seen > known:
        seen = known + ((seen - known + 3) >> 2)
    state[pace] = seen if seen < _MOST else _MOST


@viper
def run_parts(words: object, run_part: object, steps: object, spaces: object, load: object) -> bool:
    """True when the run of items is finished, and False when the slice is."""
    state = ptr32(words)
    zero = 0
    if state[LEFT] == WHOLE_SLICE:
        state[zero + _MARK] = int(_now()) & _TICKS
    while state[FIRST] < state[LAST]:
        channel = state[CHANNEL]
        turn = channel >= state[PAGE_END]
        pace = state[PACE] + int(turn)
        room = state[pace] * state[LEFT] >> 8 if state[SLICE_US] else _TICKS
        if turn:
            units = state[CHANNELS] - channel
            units = units if units < state[PAGE_CHANNELS] else state[PAGE_CHANNELS]
        else:
            units = int(_choose(words, room))
        if units > room and state[LEFT] < WHOLE_SLICE:
            state[zero + LEFT] = WHOLE_SLICE
            return False
        if turn:
            load(state[AT], channel)  # type: ignore[operator]
            state[zero + PAGE_END] = channel + units
        else:
            end = state[_END_CHANNEL]
            run_part(steps, state[AT], spaces, state[FIRST], state[_END], channel, end)  # type: ignore[operator]
            if end == _ALL_CHANNELS:
                state[zero + FIRST] = state[_END]
                end = 0
                if state[PAGE_CHANNELS] < state[CHANNELS]:
                    state[zero + PAGE_END] = 0
            state[zero + CHANNEL] = end
        if state[SLICE_US]:
            _learn(words, pace, units)
    return True
