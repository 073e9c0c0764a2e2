"""Inference that does not block: in slices of bounded length, or on the second core."""

from ..model import WHOLE_WINDOW
from .cursor import Cursor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..model import Model


class Job:
    """Runs a model a slice at a time, or on `core`, a SecondCore. It can be started many times."""

    def __init__(self, model: "Model", slice_us: int = 2000, core: "Any" = None) -> None:
        if type(slice_us) is not int or not 0 < slice_us <= 1_000_000:
            raise ValueError("slice_us must be a whole number from 1 to 1000000")
        if core and model.paged:
            raise ValueError("the second core cannot read files: load the model with paged=False")
        if core and model.backend == "python":
            raise ValueError("the python back end allocates, which the second core must not do")
        self.model, self._core = model, core
        self._cursor = Cursor(model._kernels, model._steps, model._spaces, model._pager, slice_us)
        self._finished = self.running = False
        model._guard_views()

    def start(self, data: "Any" = None) -> None:
        """Begin what model.run(data) does. `data` is copied, and nothing is computed yet."""
        model = self.model
        model.require_idle()
        if self._core:
            self._core.require_idle()
        if data is not None:
            if model._kernels.size_of(data) != model._only_input_size:
                raise model._wrong_input(data)
            model._kernels.store(model._spaces, model._input_at, data, model._input_size)
        self._cursor.begin(model._pushed)
        model._pushed = WHOLE_WINDOW
        self._finished, self.running, model._arena.busy = False, True, model
        if self._core:
            self._core.begin(self)

    def _end(self, finished: bool) -> None:
        if finished:
            self.model._pushed = 0
        self._finished, self.running, self.model._arena.busy = finished, False, None

    def advance(self) -> bool:
        """Compute for one slice, unless the second core is doing it. True once it has finished."""
        if self.running:
            try:
                if not (self._core.finished() if self._core else self._cursor.resume()):
                    return False
            except BaseException:
                self.cancel()
                raise
            self._end(True)
        elif not self._finished:
            raise RuntimeError("this job is not running: call start() first")
        return True

    def done(self) -> bool:
        """Whether the outputs are ready. It computes nothing, and never waits."""
        return self.advance() if self.running and self._core else self._finished

    def collect(self) -> memoryview:
        """Finish the inference, however long that takes, and return model.output."""
        while not self.advance():
            if self._core:
                self._core.wait()
        return self.model.output

    def cancel(self) -> None:
        """Abandon the inference. A stateful model is left part way through: reset() it."""
        if self.running:
            if self._core:
                self._core.abandon()
            self._end(False)

    async def run(self, data: "Any" = None) -> memoryview:
        """start() and collect(), letting asyncio's other tasks run after each slice."""
        import asyncio

        sleep_ms = getattr(asyncio, "sleep_ms", None) or (lambda ms: asyncio.sleep(ms / 1000))
        self.start(data)
        try:
            while not self.advance():
                await sleep_ms(1 if self._core else 0)
        finally:
            self.cancel()
        return self.model.output
