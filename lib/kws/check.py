"""Is the microphone wired, loud enough and not clipping?"""

import math
from array import array
from time import sleep_ms, ticks_diff, ticks_ms  # type: ignore[attr-defined]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kws.microphone import Microphone

_SETTLING_MS = 400  # An INMP441 sleeps for its first 256 ms.
_QUIET_PEAK_DB = -30
_WANTED_PEAK_DB = -12


class Report:
    """level_db and peak_db: RMS and peak after the gain, where 0 is full scale.

    offset: as the microphone's. clipped: a share of the samples. lost: a number of samples.
    problems: what to do about them, in words; empty if all is well.
    """

    def __init__(self, microphone: "Microphone", seconds: float) -> None:
        samples = array("h", bytes(2 * microphone.capacity))
        _measure(microphone, samples, _SETTLING_MS)
        clipped, lost = microphone.clipped, microphone.lost
        count, peak, power = _measure(microphone, samples, round(1000 * seconds))
        self.level_db = _decibels(math.sqrt(power))
        self.peak_db = _decibels(peak)
        self.offset = microphone.offset
        self.clipped = (microphone.clipped - clipped) / max(count, 1)
        self.lost = microphone.lost - lost

        self.problems = []
        if microphone.flat >= count:
            self.problems.append("no signal: check the wiring and power, and that L/R is low")
        elif self.clipped > 0.001:
            self.problems.append("clipping: lower the gain, or speak from further away")
        elif self.peak_db < _QUIET_PEAK_DB:
            gain = min(64, microphone.gain * 10 ** ((_WANTED_PEAK_DB - self.peak_db) / 20))
            self.problems.append(f"too quiet: speak up, or try gain={gain:.0f}")
        if abs(self.offset) > 0.5:
            self.problems.append("large offset: check the microphone's bias voltage")
        if self.lost:
            self.problems.append("audio was lost: raise buffer_ms")

    def __repr__(self) -> str:
        figures = (
            f"level {self.level_db:.1f} dBFS, peak {self.peak_db:.1f} dBFS, "
            + f"offset {self.offset:.1%}, clipped {self.clipped:.2%}, lost {self.lost}"
        )
        return "\n".join([figures] + (self.problems or ["the signal is good"]))


def _measure(microphone: "Microphone", samples: "array[int]", ms: int) -> "tuple[int, int, float]":
    """The number of samples, their peak and their mean square."""
    total = peak = squared = 0
    power = 0.0
    start = ticks_ms()
    while ticks_diff(ticks_ms(), start) < ms:
        sleep_ms(10)
        count = microphone.readinto(samples)
        if count:
            block = memoryview(samples)[:count]
            total += count
            peak = max(peak, max(block), -min(block))
            # Every seventh sample, as bytecode could not keep up with all.
            picks = range(0, count, 7)
            power += sum(float(block[i] * block[i]) for i in picks)
            squared += len(picks)
    return total, peak, power / max(squared, 1)


def _decibels(amplitude: float) -> float:
    return 20 * math.log(max(amplitude, 0.1) / 32768) / math.log(10)
