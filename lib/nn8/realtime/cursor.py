"""Walks a list of steps as walk.run does, but can pause, and read weights on the way."""

from array import array

from ..layout import CONVOLUTION, DEPTHWISE, KEEP, MOVE, NARROW_CONVOLUTION, SLIDE, SUM, read_step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .. import walk
    from . import parts
else:
    try:
        from .. import walk_viper as walk
        from . import parts_viper as parts
    except (ImportError, ValueError, SyntaxError):
        from .. import walk
        from . import parts

_WHOLE = 1 << 26


def _cuts(step: "Any") -> tuple[int, int]:
    """Where a step can be cut: after so many items, and into so many channels of those."""
    if step.kind == CONVOLUTION or step.kind == DEPTHWISE:
        return step.strip, step.out_channels
    if step.kind == NARROW_CONVOLUTION:
        return step.strip, step.out_width
    if step.kind <= SUM:
        return step.strip, 1
    if step.kind in (MOVE, SLIDE, KEEP):
        return _WHOLE, 1  # These overlap themselves.
    return 4 if step.items >= 64 else step.strip, 1  # Whole words are fastest.


class Cursor:
    """After begin(frames), each resume() works for up to `slice_us`, and is True at the end."""

    def __init__(
        self, backend: "Any", steps: "Any", spaces: "Any", pager: "Any", slice_us: int
    ) -> None:
        self.state = state = array("i", [0] * parts.WORDS)
        at = 0
        while at < len(steps):
            step = read_step(steps, at)
            strip, channels = _cuts(step)
            page = 0
            if pager and at in pager.weights:
                page = channels if step.kind == NARROW_CONVOLUTION else pager.weights[at].each_page
            state.extend(array("i", (at, strip, channels, page, 0, 0)))
            at += len(step)
        state[parts.SLICE_US], state[parts.PLAN_END] = slice_us, len(state)
        self.work = backend.run_part, steps, spaces, pager and pager.load
        self.sliding = walk.slide, walk.keep, backend.same, backend.move, steps, spaces

    begin, resume = parts.begin, parts.resume
