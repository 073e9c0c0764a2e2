"""Measuring and altering sound. A Sound is float32 at 16 kHz, with full scale at 1."""

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from nn8_host.audio import SAMPLE_RATE

Sound = NDArray[np.float32]

RATE = SAMPLE_RATE
WINDOW = RATE  # What a model hears at once.
BLOCK = RATE // 100
FULL_SCALE = 32768


def block_power(sound: Sound) -> Sound:
    """Mean square of each 10 ms, after a tilt that lifts consonants and drops hum."""
    tilted = np.zeros(-(-len(sound) // BLOCK) * BLOCK, np.float32)
    tilted[1 : len(sound)] = sound[1:] - np.float32(0.9) * sound[:-1]
    return np.square(tilted).reshape(-1, BLOCK).mean(axis=1)


def spoken_span(sound: Sound) -> tuple[int, int]:
    """Where the loudest utterance starts and ends, in samples."""
    longest_pause = 20
    power = np.convolve(block_power(sound), np.ones(5))[2:-2]
    threshold = min(max(power.max() / 300, np.percentile(power, 10) * 4), power.max() / 4)
    loud = np.flatnonzero(power >= threshold)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > longest_pause) + 1)
    run = max(runs, key=lambda blocks: np.sqrt(power[blocks]).sum())
    return int(run[0]) * BLOCK, min(int(run[-1] + 1) * BLOCK, len(sound))


def level(sound: Sound) -> float:
    return float(np.sqrt(np.dot(sound, sound) / max(len(sound), 1))) + 1e-7


def decibels(gain: float) -> float:
    return float(10 ** (gain / 20))


def cut(sound: Sound, start: int, length: int) -> Sound:
    """A copy of this stretch, with zeros where it lies outside the sound."""
    piece = np.zeros(length, np.float32)
    inside = sound[max(start, 0) : max(start + length, 0)]
    piece[max(-start, 0) :][: len(inside)] = inside
    return piece


def faded(sound: Sound, length: int = BLOCK) -> Sound:
    """With soft ends, so that a cut makes no click."""
    distance = np.arange(len(sound), dtype=np.float32)
    return sound * np.minimum(np.minimum(distance, distance[::-1]) / length, 1)


def sped_up(sound: Sound, factor: float) -> Sound:
    """Faster and higher together, as from a smaller speaker."""
    return soxr.resample(sound, RATE * factor, RATE, quality="QQ")


def coloured(sound: Sound, rng: Generator, depth: float, echo: bool = False) -> Sound:
    """Through a random microphone whose response wanders by `depth` dB, perhaps in a room."""
    tail = RATE // 4
    size = -(-(len(sound) + tail) // 4096) * 4096
    knots = np.array([0, 150, 400, 800, 1500, 2500, 4000, 6000, 8000]) * size / RATE
    gains = 10 ** (rng.normal(0, depth, len(knots)) / 20)
    spectrum = np.fft.rfft(sound, size)
    spectrum *= np.interp(np.arange(len(spectrum)), knots, gains).astype(np.float32)
    if echo:
        decay = np.exp(np.arange(tail, dtype=np.float32) * (-6.9 / RATE / rng.uniform(0.1, 0.6)))
        room = rng.standard_normal(tail, np.float32) * decay
        room *= decibels(rng.uniform(-15, 3)) / np.linalg.norm(room)
        room[0] = 1
        spectrum *= np.fft.rfft(room / np.linalg.norm(room), size)
    return np.fft.irfft(spectrum)[: len(sound)].astype(np.float32)


def to_samples(sound: Sound) -> NDArray[np.int16]:
    return np.clip(np.rint(sound * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


def from_samples(samples: NDArray[np.int16]) -> Sound:
    return np.divide(samples, FULL_SCALE, dtype=np.float32)
