"""Training examples: a sound is staged in a random room, and the front end hears it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import tqdm

from nn8_host.train.corpus import Corpus
from nn8_host.train.dataset import SILENCE, UNKNOWN
from nn8_host.train.features import CHANNELS, FRAMES, STEP_MS, Features, features
from nn8_host.train.sound import (
    BLOCK,
    RATE,
    WINDOW,
    Sound,
    block_power,
    coloured,
    cut,
    decibels,
    faded,
    level,
    sped_up,
    spoken_span,
    to_samples,
)

STEP = RATE * STEP_MS // 1000
CHUNK = 1000
# A listener judges 72,000 windows of conversation an hour, and may be wrong about a handful.
CONVERSATION_ODDS, CONVERSATION_WINDOWS, CONVERSATION_WEIGHT = 0.04, 8, 4
CONVERSATION_HOP = 15  # In frames.


class Examples(NamedTuple):
    inputs: Features
    answers: NDArray[np.int32]
    weights: NDArray[np.float32]


def make_examples(corpus: Corpus, count: int, seed: int) -> Examples:
    """The same for a seed however many cores make them."""
    starts = range(0, count, CHUNK)
    jobs = (delayed(_make_chunk)(corpus, min(CHUNK, count - at), (seed, at)) for at in starts)
    # A worker takes as long to start as several chunks take to make.
    workers = Parallel(-1 if len(starts) > 8 else 1, return_as="generator")
    examples = _blank(count)
    with tqdm(desc="Augmenting", total=count, unit="clip", mininterval=1) as progress:
        for start, chunk in zip(starts, workers(jobs), strict=True):
            at = slice(start, start + CHUNK)
            examples.inputs[at], examples.answers[at], examples.weights[at] = chunk
            progress.update(len(chunk.answers))
    return examples


def _blank(count: int) -> Examples:
    inputs = np.empty((count, FRAMES, CHANNELS), np.int8)
    return Examples(inputs, np.empty(count, np.int32), np.empty(count, np.float32))


def _make_chunk(corpus: Corpus, count: int, seed: tuple[int, int]) -> Examples:
    chunk, windows = _blank(count), Stage(corpus, np.random.default_rng(seed)).windows()
    for index in range(count):
        chunk.inputs[index], label, chunk.weights[index] = next(windows)
        chunk.answers[index] = corpus.labels.index(label)
    return chunk


class Stage:
    """A scene's last second is the example. What comes before lets the front end settle."""

    def __init__(self, corpus: Corpus, rng: Generator) -> None:
        self.corpus, self.rng = corpus, rng
        self.words = list(corpus.words)
        has_others, has_talk = bool(corpus.others), bool(corpus.talk)
        acts: list[tuple[float, str | None, Callable[[int], Sound]]] = [
            (0.56, None, self._silence),
            (0.05, SILENCE, self._silence),
            (0.17 * has_others, UNKNOWN, self._other_word),
            (0.03 * has_talk, UNKNOWN, self._talk),
            (0.06 * has_talk, UNKNOWN, self._isolated_talk),
            (0.04 * has_others, UNKNOWN, self._spliced_words),
            (0.01 if has_others else 0.1, UNKNOWN, self._reversed_word),
            (0.03, UNKNOWN, self._passing_word),
        ]
        self.acts = [(label, act) for _, label, act in acts]
        shares = np.array([share for share, _, _ in acts])
        self.shares = shares / shares.sum()

    def windows(self) -> Iterator[tuple[Features, str, float]]:
        """Endless examples, each with its label and weight."""
        while True:
            if self.corpus.talk and self._chance(CONVERSATION_ODDS):
                yield from ((one, UNKNOWN, CONVERSATION_WEIGHT) for one in self._conversation())
            else:
                sound, label = self._scene()
                yield features(to_samples(sound))[-FRAMES:], label, 1

    def _conversation(self) -> list[Features]:
        """Once adapted to speech, the front end passes only syllables that look like lone words."""
        hops = [CONVERSATION_HOP * index for index in range(CONVERSATION_WINDOWS)]
        sound = self._running_speech(3 * WINDOW + STEP * hops[-1])
        frames = features(to_samples(self._in_room(sound, True) if self._chance(0.7) else sound))
        return [frames[: len(frames) - hop][-FRAMES:] for hop in hops]

    def _running_speech(self, length: int) -> Sound:
        return cut(self._voiced(self.corpus.talk.excerpt(self.rng, length * 5 // 4)), 0, length)

    def _scene(self) -> tuple[Sound, str]:
        # `nn8 eval` starts the front end afresh; a listener's has adapted to the room.
        length = WINDOW + (STEP * int(self.rng.integers(20, 70)) if self._chance(0.5) else 0)
        label, act = self.acts[self.rng.choice(len(self.acts), p=self.shares)]
        if label is None:
            label = self.words[self.rng.integers(len(self.words))]
            sound = self._place(self._voiced(self.corpus.words[label].draw(self.rng)), length)
        else:
            sound = act(length)
        return self._in_room(sound, label != SILENCE), label

    def _chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def _voiced(self, sound: Sound) -> Sound:
        if self._chance(0.2) or len(sound) < BLOCK:
            return sound
        return sped_up(sound, float(np.exp(np.clip(self.rng.normal(0, 0.09), -0.2, 0.2))))

    def _any_word(self) -> Sound:
        word = self.words[self.rng.integers(len(self.words))]
        return self.corpus.words[word].draw(self.rng)

    def _place(self, clip: Sound, length: int) -> Sound:
        """With the utterance somewhere in the window, more often near the middle."""
        start, end = spoken_span(clip)
        begin = length - WINDOW + int((WINDOW - (end - start)) * self.rng.beta(1.4, 1.4))
        sound = cut(clip, start - begin, length)
        ambience = max(clip[: max(start - 6 * BLOCK, 0)], clip[end + 10 * BLOCK :], key=len)
        if len(ambience) > 5 * BLOCK and self._chance(0.8):
            # Otherwise the recording's own hiss would start and stop around the word.
            hiss = np.resize(np.concatenate([ambience, ambience[::-1]]), length)
            hiss[max(begin - start, 0) : begin - start + len(clip)] = 0
            sound += hiss
        if length > WINDOW and self._chance(0.2):
            earlier = self._any_word()
            pause = int(self.rng.uniform(0.3, 0.8) * RATE)
            ends_at = min(begin - pause, length - WINDOW + 8 * BLOCK)
            loudness = np.float32(level(clip) / level(earlier))
            sound += cut(faded(earlier), spoken_span(earlier)[1] - ends_at, length) * loudness
        return sound

    def _silence(self, length: int) -> Sound:
        return np.zeros(length, np.float32)

    def _other_word(self, length: int) -> Sound:
        return self._place(self._voiced(self.corpus.others.draw(self.rng)), length)

    def _reversed_word(self, length: int) -> Sound:
        return self._place(self._voiced(self._any_word()[::-1].copy()), length)

    def _talk(self, length: int) -> Sound:
        """Running speech, which sometimes starts or stops within the window."""
        sound = self._running_speech(length)
        if self._chance(0.6):
            edge = length - int(self.rng.uniform(0.25, 0.75) * WINDOW)
            start, end = (0, edge) if self._chance(0.5) else (edge, length)
            sound = cut(faded(sound[start:end], 3 * BLOCK), -start, length)
        return sound

    def _isolated_talk(self, length: int) -> Sound:
        """A syllable or two, cut at dips in loudness and slowed as a word said alone is."""
        sound = self.corpus.talk.excerpt(self.rng, WINDOW)
        power = block_power(sound)
        start = int(np.argmin(power[:30]))
        end = start + 22 + int(np.argmin(power[start + 22 : start + 60]))
        piece = faded(sound[start * BLOCK : end * BLOCK], 2 * BLOCK)
        piece = sped_up(piece, self.rng.uniform(0.8, 1.05))
        return self._place(np.pad(piece, 5 * BLOCK), length)

    def _spliced_words(self, length: int) -> Sound:
        """Half of a wanted word and half of another: a near miss."""
        clips = [self._any_word(), self.corpus.others.draw(self.rng)]
        if self._chance(0.5):
            clips.reverse()
        first, second = (clip / np.float32(level(clip) / level(clips[0])) for clip in clips)
        end, start = (
            int(np.interp(self.rng.uniform(0.35, 0.6), (0, 1), spoken_span(clip)))
            for clip in (first, second)
        )
        size = end + len(second) - start
        joined = cut(faded(first[: end + BLOCK]), 0, size)
        joined += cut(faded(second[start:]), -end, size)
        return self._place(self._voiced(joined), length)

    def _passing_word(self, length: int) -> Sound:
        """A word that is mostly outside the window: the end of "stop" is no "up"."""
        clip = self._voiced(self._any_word())
        energy = np.cumsum(np.sqrt(block_power(clip)))
        inside = self.rng.uniform(0.15, 0.45)
        share, edge = (inside, length) if self._chance(0.5) else (1 - inside, length - WINDOW)
        return cut(clip, int(np.searchsorted(energy, share * energy[-1])) * BLOCK - edge, length)

    def _in_room(self, sound: Sound, spoken: bool) -> Sound:
        rng = self.rng
        if not spoken:
            loudness = decibels(rng.uniform(-90, -15))
            return self._noise(len(sound)) * np.float32(loudness * self._chance(0.97))
        if self._chance(0.7):
            sound = coloured(sound, rng, depth=4, echo=self._chance(0.35))
        speech = float(np.abs(sound).max()) / 5  # About its level while it is being spoken.
        if self._chance(0.7):
            sound += self._noise(len(sound)) * np.float32(speech * decibels(-rng.uniform(3, 40)))
        if self._chance(0.5):
            return sound * np.float32(decibels(rng.uniform(-8, 4)))
        return sound * np.float32(decibels(rng.uniform(-44, -10)) / (speech + 1e-4))

    def _noise(self, length: int) -> Sound:
        """At a level of 1: recorded, or else hiss, rumble and knocks."""
        rng = self.rng
        if self.corpus.noise and self._chance(0.7):
            noise = self.corpus.noise.excerpt(rng, length)
            if self._chance(0.4):
                noise = coloured(noise, rng, depth=8)
        else:
            noise = rng.standard_normal(length, np.float32)
            for _ in range(rng.poisson(0.4)):
                knock = noise[rng.integers(length) :]
                decay = np.exp(np.arange(len(knock)) / -rng.uniform(50, 1500))
                knock *= 1 + decay.astype(np.float32) * rng.uniform(3, 30)
            noise = coloured(noise, rng, depth=10)
        return noise / np.float32(level(noise))
