"""Recordings made by text-to-speech, laid out as a data set like any other."""

import hashlib
import io
import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from tqdm import tqdm

from nn8_host.audio import read_audio
from nn8_host.errors import Refusal
from nn8_host.train.sound import RATE, WINDOW, Sound, from_samples, sped_up, spoken_span

ACCENTS = ("en-us", "en-us", "en-us-nyc", "en-gb", "en-gb-x-rp", "en-gb-scotland", "en-029")
# The espeak-ng variants that sound most like people.
VARIANTS = (
    *(f"m{number}" for number in range(1, 9)),
    *(f"f{number}" for number in range(1, 6)),
    *("klatt", "klatt2", "klatt3", "klatt4", "adam", "Alex", "Alicia", "Andrea", "Andy", "Annie"),
    *("aunty", "belinda", "benjamin", "caleb", "david", "Denis", "ed", "edward", "Gene", "grandma"),
    *("grandpa", "iven", "john", "Lee", "linda", "max", "Michael", "Mike", "norbert", "paul"),
    *("quincy", "rob", "robert", "shelby", "steph", "travis", "victor", "zac", "anika"),
)
FLITE_PITCHES = {"awb": 130, "kal16": 100, "rms": 100, "slt": 175}  # In hertz.
ENDINGS = (".", ".", "!", "?", ",")  # Each has its own tune.
OTHERS_PER_CLIP = 16  # Clips of other words, for each clip of one wanted word.
WORDS_PER_SENTENCE = 12
RECIPE_FILE = "recipe.json"


@dataclass(frozen=True)
class Recipe:
    """`confusers` are other words that matter more than most: the user recorded them."""

    words: Sequence[str]
    confusers: Sequence[str]
    clips: int
    voices: Sequence[str]

    def text(self) -> str:
        return json.dumps(asdict(self) | {"voices": [Path(voice).name for voice in self.voices]})


class Voice(Protocol):
    def say(self, text: str, rng: Generator) -> tuple[str, Sound]:
        """The speaker's name and the speech, a little different each time."""


class Espeak:
    def __init__(self) -> None:
        if not shutil.which("espeak-ng"):
            raise Refusal("--words needs the espeak-ng program; install it and put it on PATH")

    def say(self, text: str, rng: Generator) -> tuple[str, Sound]:
        variant = str(rng.choice(VARIANTS))
        voice = f"{rng.choice(ACCENTS)}+{variant}"
        speed, pitch = str(rng.integers(120, 200)), str(rng.integers(25, 80))
        wav = self._run(text, "-v", voice, "-s", speed, "-p", pitch, "--stdout")
        sound, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
        return variant, soxr.resample(sound, rate, RATE)

    def pronounce(self, words: Sequence[str]) -> list[str]:
        """Phonemes without stress marks, equal for words that sound alike."""
        lines = self._run("\n\n".join(words), "-v", "en-us", "-q", "-x").decode().splitlines()
        return ["".join(sign for sign in line if sign not in "', ") for line in lines if line]

    def _run(self, text: str, *options: str) -> bytes:
        return _call(["espeak-ng", "-b", "1", "--stdin", *options], text)


class Flite:
    def __init__(self, name: str) -> None:
        if not shutil.which("flite"):
            raise Refusal(
                f"the voice {name} needs the flite program; install it and put it on PATH"
            )
        self.name = name

    def say(self, text: str, rng: Generator) -> tuple[str, Sound]:
        size = _speaker_size(rng)
        settings = {
            "duration_stretch": size * rng.uniform(0.85, 1.35),
            "int_f0_target_mean": FLITE_PITCHES[self.name] * rng.uniform(0.8, 1.3),
        }
        options = [part for name in settings for part in ("--setf", f"{name}={settings[name]}")]
        with tempfile.TemporaryDirectory() as scratch:
            wav = Path(scratch, "speech.wav")
            _call(["flite", "-voice", self.name, *options, "-t", text, "-o", str(wav)])
            return self.name, sped_up(from_samples(read_audio(wav)), size)


class Piper:
    def __init__(self, path: Path) -> None:
        try:
            import piper
        except ModuleNotFoundError as error:
            raise Refusal("a Piper voice needs nn8's [piper] extra") from error

        self.name = path.stem
        try:
            self.voice = piper.PiperVoice.load(path)
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise Refusal(f"cannot load the Piper voice {path}: {error}") from error

    def say(self, text: str, rng: Generator) -> tuple[str, Sound]:
        import piper

        speaker = int(rng.integers(self.voice.config.num_speakers))
        size = _speaker_size(rng)
        manner = piper.SynthesisConfig(
            speaker_id=speaker, length_scale=size * rng.uniform(0.85, 1.35), volume=0.7
        )
        chunks = [chunk.audio_float_array for chunk in self.voice.synthesize(text, manner)]
        sound = soxr.resample(np.concatenate(chunks), self.voice.config.sample_rate * size, RATE)
        return f"{self.name}-{speaker}", sound


def _speaker_size(rng: Generator) -> float:
    """Playing a voice this much faster makes another speaker of it."""
    return float(np.exp(rng.uniform(-0.14, 0.14)))


def _call(command: list[str], text: str = "") -> bytes:
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    if done.returncode:
        raise Refusal(f"{command[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _open_voice(name: str) -> Voice:
    if name in FLITE_PITCHES:
        return Flite(name)
    if not Path(name).is_file():
        raise Refusal(
            f"--voice {name} is neither a Piper file nor one of {', '.join(FLITE_PITCHES)}"
        )
    return Piper(Path(name))


def synthesise(recipe: Recipe, folder: Path) -> None:
    """Fill `folder`, unless it already holds the result of this recipe."""
    stamp = folder / RECIPE_FILE
    if stamp.is_file() and stamp.read_text(encoding="utf-8") == recipe.text():
        return
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(f"{folder} is not empty, and was not synthesised with these options")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch, "speech")
        _speak_all(recipe, partial)
        (partial / RECIPE_FILE).write_text(recipe.text(), encoding="utf-8")
        if folder.exists():
            folder.rmdir()
        partial.rename(folder)


def _speak_all(recipe: Recipe, folder: Path) -> None:
    espeak = Espeak()
    rng = np.random.default_rng(0)
    _check_words(recipe.words, espeak)
    voices: list[Voice] = [espeak, *map(_open_voice, recipe.voices)]
    script = _write_script(recipe, espeak, rng)
    for number, (subfolder, text) in enumerate(tqdm(script, desc="Synthesising", unit="clip")):
        speaker, sound = voices[rng.integers(len(voices))].say(text + rng.choice(ENDINGS), rng)
        name = hashlib.sha1(speaker.encode()).hexdigest()[:8]
        path = folder / subfolder / f"{name}_nohash_{number}.ogg"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, sound, RATE, subtype="OPUS")


def _check_words(words: Sequence[str], espeak: Espeak) -> None:
    heard: dict[str, str] = {}
    for word in words:
        phonemes = "".join(espeak.pronounce([word]))
        if not phonemes:
            raise Refusal(f"espeak-ng cannot pronounce {word!r}")
        if heard.setdefault(phonemes, word) != word:
            raise Refusal(f"{heard[phonemes]!r} and {word!r} sound the same")
        rng = np.random.default_rng(0)
        spans = [spoken_span(espeak.say(word, rng)[1]) for _ in range(5)]
        if min(end - start for start, end in spans) > WINDOW:
            raise Refusal(f"{word!r} takes longer to say than the one second that a model hears")


def _write_script(recipe: Recipe, espeak: Espeak, rng: Generator) -> list[tuple[str, str]]:
    """Each clip's subfolder and text."""
    wanted = {"".join(espeak.pronounce([word])) for word in recipe.words}
    common = Path(__file__).with_name("other_words.txt").read_text(encoding="utf-8").split()
    sounds = espeak.pronounce(common)
    others = [word for word, sound in zip(common, sounds, strict=True) if sound not in wanted]
    # A phrase must not answer to one of its own words.
    parts = [part for word in recipe.words if " " in word for part in word.split()]
    confusers = [
        word
        for word in (*recipe.confusers, *parts)
        if "".join(espeak.pronounce([word])) not in {"", *wanted}
    ]

    script = [(f"training/{word}", word) for word in recipe.words] * recipe.clips
    script += [("training/unknown", word) for word in confusers] * (recipe.clips // 4)
    singles = rng.choice(others, OTHERS_PER_CLIP * recipe.clips)
    script += [("training/unknown", str(word)) for word in singles]
    sentences = rng.choice(others, (recipe.clips // 2, WORDS_PER_SENTENCE))
    return script + [("talk", " ".join(sentence)) for sentence in sentences]
