"""Running a script on the emulated Pico while a recording plays into its microphone."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from nn8_host.audio.reading import SAMPLE_RATE, Samples
from nn8_host.targets.pico import PicoTarget
from numpy.typing import NDArray

from nn8_build.pico_emulator import SOURCES

I2S_PINS = (16, 17, 18)
ADC_PIN = 26


@dataclass
class Played:
    stdout: str
    files: dict[str, bytes]
    times: NDArray[np.float64]  # Seconds into the recording, every 10 ms.
    duties: NDArray[np.float64]  # At each of those times, for each watched pin.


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


def play(
    script: str,
    readings: NDArray[np.int32],
    files: Mapping[str, bytes] | None = None,
    fetch: Sequence[str] = (),
    adc: bool = False,
    watch: Sequence[int] = (),
    buttons: Mapping[int, float | None] | None = None,
) -> Played:
    """The recording starts when the microphone does, and its last reading then stays on the wire.

    `buttons` are pins that are high until so many seconds into the recording, or for ever.
    """
    with tempfile.TemporaryDirectory() as scratch:
        recording, log = Path(scratch, "readings"), Path(scratch, "log.json")
        recording.write_bytes(readings.astype("<i4").tobytes())
        options = {
            "readings": str(recording),
            "log": str(log),
            "watch": list(watch),
            "buttons": {pin: at and at * SAMPLE_RATE for pin, at in (buttons or {}).items()},
            **({"adc": ADC_PIN} if adc else {"i2s": I2S_PINS}),
        }
        with PicoTarget(SOURCES / "microphone.mjs", options) as pico:
            result = pico.run(script, files, fetch=fetch)
        rows = np.array(json.loads(log.read_text()), float)
    return Played(result.stdout, result.files, rows[:, 0] / SAMPLE_RATE, rows[:, 1:])
