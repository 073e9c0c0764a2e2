"""What all microphones share: gain, offset, and counting what is lost or clipped."""

from array import array
from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

from nn8.plain import const

from kws.backends import load_kernels
from kws.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kws.check import Report

# Words of the conditioner: kws_conditioner in native_modules/frontend.
_MASK = const(1)
_OFFSET = const(4)
_CLIPPED = const(5)
_CHANGES = const(6)
_MOST_COUNTED = const(0x3F000000)  # Larger integers would allocate.


class Microphone(Source):
    """A subclass captures 32-bit words, each with a reading of `bits` bits above `shift` others.

    clipped: how many samples have been at the limit, before or after the gain.
    flat: how many have arrived since the reading last changed. Even silence is noisy, so this
    grows only when the microphone is disconnected or starting up.
    """

    def __init__(self, bits: int, shift: int, signed: bool, gain: float, buffer_ms: int) -> None:
        if not 0.25 <= gain <= 64 or not 20 <= buffer_ms <= 2000:
            raise ValueError("gain must be from 0.25 to 64, and buffer_ms from 20 to 2000")
        super().__init__(16 * buffer_ms)
        self.gain, self._buffer_ms = gain, buffer_ms
        self.clipped = self.flat = 0
        self.words = array("I", bytes(4 * self.capacity))
        flip = 1 << (bits - 1) if signed else 0
        multiplier = round(gain * (1 << (24 - bits)))
        self._conditioner = array("i", (shift, (1 << bits) - 1, flip, multiplier, 0, 0, 0))
        self._condition = load_kernels()[1].condition
        self._awake = False
        self._last_read: int | None = None

    def capture(self) -> int:
        """Put all that has arrived into `self.words`, and return how many that is."""
        raise NotImplementedError

    def readinto(self, samples: "array[int]") -> int:
        if len(samples) < self.capacity or not isinstance(samples, array):
            raise ValueError('samples must be an array("h") as long as capacity')
        if self.finished:
            return 0
        now, last_read = ticks_ms(), self._last_read
        self._last_read = now
        count = self.capture()
        if last_read is None:
            return 0  # Whatever came before anyone listened is stale.
        self._count_lost(ticks_diff(now, last_read), count)
        if count:
            self._convert(count, samples)
        return count if self._awake else 0

    def _count_lost(self, elapsed_ms: int, captured: int) -> None:
        """Drivers drop audio without a word, so only the clock can tell."""
        if elapsed_ms > self._buffer_ms:
            spoken = 16 * min(elapsed_ms, 600_000)
            self.lost = min(self.lost + max(spoken - captured, 0), _MOST_COUNTED)

    def _convert(self, count: int, samples: "array[int]") -> None:
        conditioner = self._conditioner
        self._condition(conditioner, self.words, count, samples)
        if conditioner[_CLIPPED]:
            self.clipped = min(self.clipped + conditioner[_CLIPPED], _MOST_COUNTED)
        if conditioner[_CHANGES]:
            self.flat, self._awake = 0, True
        else:
            self.flat = min(self.flat + count, _MOST_COUNTED)

    @property
    def offset(self) -> float:
        """The constant that is being removed, from -1 to 1 of the microphone's full scale."""
        return self._conditioner[_OFFSET] / 512 / (self._conditioner[_MASK] + 1) - 1

    def check(self, seconds: float = 3) -> "Report":
        """Listen for a while, during which someone should speak, and report on the signal."""
        from kws.check import Report

        return Report(self, seconds)
