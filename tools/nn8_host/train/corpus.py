"""Decoded recordings, packed into single arrays that worker processes can share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import tqdm

from nn8_host.audio import read_audio
from nn8_host.errors import Refusal
from nn8_host.train.dataset import SILENCE, UNKNOWN, Dataset, Recording
from nn8_host.train.sound import WINDOW, Sound, from_samples, spoken_span

Samples = NDArray[np.int16]

# Where there are real recordings as well, how often a synthetic one is drawn.
SYNTHETIC_WORD_SHARE, SYNTHETIC_OTHER_SHARE = 0.1, 0.35


class Shelf:
    """Sounds to draw from at random: by `weights`, or else by their length."""

    def __init__(self, sounds: Sequence[Samples], weights: Sequence[float] | None = None) -> None:
        lengths = [len(sound) for sound in sounds]
        self.samples = np.concatenate([np.zeros(0, np.int16), *sounds])
        self.starts = np.cumsum([0, *lengths])
        self.odds = np.cumsum(lengths if weights is None else weights)

    def __len__(self) -> int:
        return len(self.odds)

    def draw(self, rng: Generator) -> Sound:
        return from_samples(self._choose(rng))

    def excerpt(self, rng: Generator, length: int) -> Sound:
        """A random stretch. A sound that is too short is repeated."""
        samples = self._choose(rng)
        start = rng.integers(max(len(samples) - length, 0) + 1)
        return from_samples(np.resize(samples[start : start + length], length))

    def _choose(self, rng: Generator) -> Samples:
        index = np.searchsorted(self.odds, rng.random() * self.odds[-1])
        return np.asarray(self.samples[self.starts[index] : self.starts[index + 1]])


@dataclass
class Corpus:
    labels: list[str]
    words: dict[str, Shelf]
    others: Shelf
    noise: Shelf
    talk: Shelf


def load_corpus(dataset: Dataset, labels: list[str]) -> Corpus:
    clips = read_clips(dataset.training, labels, "Reading")
    groups: dict[str, list[tuple[Recording, Samples]]] = {label: [] for label in labels}
    for recording, clip in zip(dataset.training, clips, strict=True):
        groups[label_of(recording, labels)].append((recording, clip))
    del groups[SILENCE]
    others = _shelve(groups.pop(UNKNOWN), SYNTHETIC_OTHER_SHARE)
    words = {label: _shelve(group, SYNTHETIC_WORD_SHARE) for label, group in groups.items()}
    noise, talk = (
        Shelf(_read(paths, "Reading background")) for paths in (dataset.noise, dataset.talk)
    )
    return Corpus(labels, words, others, noise, talk)


def label_of(recording: Recording, labels: Sequence[str]) -> str:
    return recording.word if recording.word in labels else UNKNOWN


def read_clips(recordings: Sequence[Recording], labels: Sequence[str], title: str) -> list[Samples]:
    """At most a second of each recording, around its loudest utterance."""
    clips = _read([recording.path for recording in recordings], title)
    for index, (recording, clip) in enumerate(zip(recordings, clips, strict=True)):
        if label_of(recording, labels) != UNKNOWN and not clip.any():
            raise Refusal(f"{recording.path} is silent; remove it or record it again")
        if len(clip) > WINDOW:
            middle = sum(spoken_span(from_samples(clip))) // 2
            start = min(max(middle - WINDOW // 2, 0), len(clip) - WINDOW)
            clips[index] = clip[start : start + WINDOW].copy()
    return clips


def _read(paths: Sequence[Path], title: str) -> list[Samples]:
    sounds = Parallel(-1, prefer="threads", return_as="generator")(map(delayed(read_audio), paths))
    return list(tqdm(sounds, title, len(paths), leave=False, unit="file"))


def _shelve(group: list[tuple[Recording, Samples]], synthetic_share: float) -> Shelf:
    """A word is drawn by the square root of its count, so that rare ones are heard too."""
    counts = Counter((recording.word, recording.synthetic) for recording, _ in group)
    weights = np.array([counts[one.word, one.synthetic] ** -0.5 for one, _ in group])
    synthetic = np.array([recording.synthetic for recording, _ in group], bool)
    # A handful of recordings must not crowd out the many synthetic voices.
    share = max(synthetic_share, 20 / (20 + np.sum(~synthetic)))
    weights[synthetic] *= share / max(weights[synthetic].sum(), 1e-9)
    weights[~synthetic] *= (1 - share) / max(weights[~synthetic].sum(), 1e-9)
    return Shelf([clip for _, clip in group], weights.tolist())
