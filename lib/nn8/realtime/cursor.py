"""Walks a list of steps as walk.run does, but can pause, and read weights on the way."""

from array import array

from ..layout import CONVOLUTION, DEPTHWISE, KEEP, MOVE, NARROW_CONVOLUTION, RECORDS, SLIDE, SUM
from ..walk import keep, slide

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import parts
else:
    try:
        from . import parts_viper as parts
    except (ImportError, ValueError, SyntaxError):
        from . import parts

_OUT_WIDTH, _OUT_CHANNELS, _EXTREME = 14, 15, 26  # Places in a Window record.


class Cursor:
    """After begin(), each resume(None) works for up to `slice_us`, and is True at the end."""

    def __init__(
        self, backend: "Any", steps: "Any", spaces: "Any", pager: "Any", slice_us: int
    ) -> None:
        self._backend, self._steps, self._spaces, self._pager = backend, steps, spaces, pager
        at = count = 0
        while at < len(steps):
            at, count = at + RECORDS[steps[at]][1], count + 1
        # Each step has a word for the pace of its own work, and one for reading its weights.
        self._state = array("i", bytes(4 * (parts.WORDS + 2 * count)))
        self._state[parts.SLICE_US] = slice_us
        self._rewind()

    def _rewind(self) -> None:
        # A generator keeps its place without allocating.
        self.resume = self._walk().send
        self.resume(None)

    def begin(self, frames: int) -> None:
        """`frames` is how far the window has slid. It allocates if the last run was cut short."""
        if not self._between_runs:
            self._rewind()
        self._frames, self._between_runs = frames, False
        self._state[parts.LEFT] = parts.WHOLE_SLICE

    def _enter(self, at: int, kind: int) -> None:
        """Describe a step, and all of its items."""
        state, steps = self._state, self._steps
        items, strip, channels = steps[at + 1], steps[at + 2], 1
        if kind == CONVOLUTION or kind == DEPTHWISE:
            channels = steps[at + _OUT_CHANNELS]
        elif kind == NARROW_CONVOLUTION:
            channels = 1
        elif kind == MOVE:
            strip = items  # It may overlap itself.
        elif kind == SLIDE or kind == KEEP:
            items = strip = 1
        elif kind > SUM and items >= 64:
            strip = 4  # Whole words are fastest.
        state[parts.AT], state[parts.FIRST], state[parts.LAST] = at, 0, items
        state[parts.STRIP], state[parts.CHANNELS], state[parts.CHANNEL] = strip, channels, 0
        state[parts.PAGE_CHANNELS] = state[parts.PAGE_END] = channels
        if self._pager and at in self._pager.weights:
            state[parts.PAGE_END] = 0
            if kind != NARROW_CONVOLUTION:
                state[parts.PAGE_CHANNELS] = self._pager.weights[at].each_page

    def _slide_or_keep(
        self, steps: "Any", at: int, spaces: "Any", _first: int, _last: int, _low: int, _high: int
    ) -> None:
        if steps[at] == SLIDE:
            self._frames = slide(self._backend, steps, at, spaces, self._frames)
        else:
            self._kept = keep(self._backend, steps, at, spaces, self._frames)
            self._head = steps[at + 1]

    def _walk(self) -> "Any":
        steps, spaces, state, run_parts = self._steps, self._spaces, self._state, parts.run_parts
        run_part, slide_or_keep = self._backend.run_part, self._slide_or_keep
        load = self._pager and self._pager.load
        while True:
            self._between_runs = True
            at = self._head = self._kept = 0
            yield True
            state[parts.PACE] = parts.WORDS
            while at < len(steps):
                kind = steps[at]
                self._enter(at, kind)
                if self._kept:
                    state[parts.LAST] = self._head
                    while not run_parts(state, run_part, steps, spaces, load):
                        yield False
                    state[parts.FIRST], state[parts.LAST] = self._head + self._kept, steps[at + 1]
                    self._kept = 0
                work = slide_or_keep if kind == SLIDE or kind == KEEP else run_part
                while not run_parts(state, work, steps, spaces, load):
                    yield False
                at += RECORDS[kind][1]
                state[parts.PACE] += 2
