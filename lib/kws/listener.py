"""From a source of audio to words.

What runs in each tick, here and below, is in small functions. MicroPython takes the frame of one
with more than 11 arguments, locals and temporaries from the heap, which can cost a millisecond.
"""

from array import array

from nn8.plain import const

import kws
from kws.decision import Decision
from kws.frontend import Frontend
from kws.loan import borrow_model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nn8 import Model

    from kws.source import Source

# So that a loop that polls fast does not run the model on nearly the same window.
_LEAST_HOP_MS = const(40)
_ASYNC_PERIOD_MS = const(20)
_SMALL_INT = const(0x1FFFFFFF)


class Listener:
    """Listens with the model that kws has loaded, or with `model`, which nothing else may use.

    Settings left out come from the model's file. Only a window's new part is computed, if the
    model was converted for streaming.
    """

    def __init__(
        self,
        source: "Source",
        model: "Model | None" = None,
        threshold: "float | None" = None,
        average: "int | None" = None,
        hold_off_ms: "int | None" = None,
    ) -> None:
        self.source = source
        self.model = model = model or borrow_model(source)
        self.labels = kws.labels_of(model)
        self.frontend = frontend = Frontend.for_model(model)
        self.decision = Decision.for_model(model, threshold, average, hold_off_ms)

        self._window = len(model.input) // frontend.channels
        self._stateful = kws.is_stateful(model)
        if self._stateful:
            self._stride = self._least = self._window
        else:
            self._stride = model.stream_stride or 1
            self._least = -(-_LEAST_HOP_MS // (frontend.step_ms * self._stride)) * self._stride
        self._samples = array("h", bytes(2 * source.capacity))
        most = self._least + source.capacity // (16 * frontend.step_ms) + 1
        self._frames = bytearray(most * frontend.channels)
        self.reset()

    def reset(self) -> None:
        """Start afresh, as if all had been quiet."""
        self.model.reset()
        self.decision.reset()
        self.frontend.reset()
        self.frames = self._pending = self._start = 0
        if not self._stateful:
            # MFCCs of silence are far from the zero point that a fresh window holds.
            self._samples[0] = 0
            while not self.frontend.feed(self._samples, self._frames, 0, 1):
                pass
            for _ in range(self._window):
                self.model.push(self._frames, 1)
            self.model.run()
            self.frontend.reset()

    def poll(self) -> "str | None":
        """Deal with the audio that has arrived, without waiting or allocating.

        Returns a label once for each spoken word, and otherwise None.
        """
        count = self.source.readinto(self._samples)
        self._start, word = 0, None
        while ready := self._frames_to_run(count):
            self._feed_until(self._start + self.frontend.samples_for(ready - self._pending))
            word = self._run(ready) or word
        self._feed_until(count)
        return word

    def _frames_to_run(self, count: int) -> int:
        ready = self._pending + self.frontend.frames_from(count - self._start)
        if ready < self._least:
            return 0
        # A window takes any backlog in one step, so a late poll costs no extra inference.
        return self._stride if self._stateful else ready - ready % self._stride

    def _feed_until(self, stop: int) -> None:
        if stop > self._start:
            made = self.frontend.feed(self._samples, self._frames, self._start, stop, self._pending)
            self._pending += made
            self._start = stop

    def _run(self, frames: int) -> "str | None":
        self._pending = 0
        self.model.push(self._frames, frames)
        self.model.run()
        self.frames = (self.frames + frames) & _SMALL_INT
        index = self.decision.update(self.model.output, frames * self.frontend.step_ms)
        return self.labels[index] if index >= 0 else None

    @property
    def score(self) -> float:
        """The mean score of the last word."""
        return self.decision.score

    @property
    def time_ms(self) -> int:
        """How much audio the model has heard."""
        return self.frames * self.frontend.step_ms

    async def next_word(self) -> "str | None":
        """Wait for a word while other tasks run. Returns None when the source has finished."""
        import asyncio

        while not self.source.finished:
            word = self.poll()
            if word is not None:
                return word
            await asyncio.sleep_ms(_ASYNC_PERIOD_MS)  # type: ignore[attr-defined]
        return None

    def __aiter__(self) -> "Listener":
        return self

    async def __anext__(self) -> str:
        word = await self.next_word()
        if word is None:
            raise StopAsyncIteration
        return word
