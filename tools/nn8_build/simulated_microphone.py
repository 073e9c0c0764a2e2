"""Running a script on the emulated Pico while a recording plays into its microphone."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from nn8_host.audio.reading import SAMPLE_RATE, Samples
from nn8_host.targets.pico import PicoTarget
from numpy.typing import NDArray

from nn8_build.pico_emulator import SOURCES

I2S_PINS = (16, 17, 18)
ADC_PIN = 26


def i2s_readings(samples: Samples, gain: float = 16, offset: float = 0) -> NDArray[np.int32]:
    """24 bits, left aligned, as from a microphone that needs `gain` to give the samples back.

    `offset` is a share of full scale. A little noise is added, as no microphone is without.
    """
    noise = np.random.default_rng(0).integers(-8, 9, len(samples))
    readings = np.rint(samples * (256 / gain) + offset * 2**23) + noise
    return readings.clip(-(2**23), 2**23 - 1).astype(np.int32) << 8


def adc_readings(samples: Samples, offset: float = 0) -> NDArray[np.int32]:
    noise = np.random.default_rng(0).uniform(-0.7, 0.7, len(samples))
    return np.rint(samples / 16 + 2048 * (1 + offset) + noise).clip(0, 4095).astype(np.int32)


class WiredPico(PicoTarget):
    """The recording starts when the microphone does, and its last reading then stays on the wire.

    `buttons` are pins that are high until so many seconds into the recording, or for ever.
    """

    def __init__(
        self,
        readings: NDArray[np.int32],
        adc: bool = False,
        watch: Sequence[int] = (),
        buttons: Mapping[int, float | None] | None = None,
    ) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        recording, self._log = Path(self._scratch.name, "readings"), Path(self._scratch.name, "log")
        recording.write_bytes(readings.astype("<i4").tobytes())
        options = {
            "readings": str(recording),
            "log": str(self._log),
            "watch": list(watch),
            "buttons": {pin: at and at * SAMPLE_RATE for pin, at in (buttons or {}).items()},
            **({"adc": ADC_PIN} if adc else {"i2s": I2S_PINS}),
        }
        super().__init__(SOURCES / "microphone.mjs", options)

    def duties(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Seconds into the recording, every 10 ms of the last run, and each watched pin's duty."""
        rows = np.array(json.loads(self._log.read_text()), float)
        return rows[:, 0] / SAMPLE_RATE, rows[:, 1:]

    def close(self) -> None:
        self._scratch.cleanup()
