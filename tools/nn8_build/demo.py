"""`make demo`: firmware/demo hears synthesised speech, on the Unix port and the emulated Pico."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from nn8_host.audio import SAMPLE_RATE, read_audio
from nn8_host.audio.hearing import wav_bytes
from nn8_host.audio.reading import Samples
from nn8_host.targets import open_target

from nn8_build.steps import BUILD, ROOT, main, run

SCRIPT = ROOT / "firmware/demo/demo.py"
# The bundled model knows all but one of these.
WORDS = ("yes", "go", "left", "window", "right", "stop", "no")
SECONDS_A_WORD = 1.5
TARGETS = {"unix": "MicroPython's Unix port", "sim:pico": "an emulated Pico with stock firmware"}


def say(words: tuple[str, ...]) -> Samples:
    """A second of a quiet room, then a word every SECONDS_A_WORD."""
    slot = round(SECONDS_A_WORD * SAMPLE_RATE)
    speech = np.random.default_rng(0).normal(0, 10, SAMPLE_RATE + slot * len(words))
    with tempfile.TemporaryDirectory() as scratch:
        wav = Path(scratch, "word.wav")
        for index, word in enumerate(words):
            run("espeak-ng", "-v", "en-us", "-s", "150", "-a", "60", "-w", wav, word)
            samples = read_audio(wav)[:slot]
            speech[SAMPLE_RATE + index * slot :][: len(samples)] += samples
    return np.rint(speech).astype(np.int16)


def _show() -> None:
    wav = BUILD / "speech.wav"
    wav.write_bytes(wav_bytes(say(WORDS)))
    print(f"{wav.relative_to(ROOT)} says: {', '.join(WORDS)}. 'window' is no keyword.")
    for name, description in TARGETS.items():
        print(f"\n{SCRIPT.relative_to(ROOT)} on {description}:", flush=True)
        with open_target(name) as target:
            echo = partial(print, end="", flush=True)
            target.run(SCRIPT.read_text(), {wav.name: wav.read_bytes()}, echo=echo)


if __name__ == "__main__":
    main(_show)
