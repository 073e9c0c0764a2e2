"""Any usual recording as the samples that a board's microphone would give."""

import os
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from nn8_host.errors import Refusal

SAMPLE_RATE = 16_000
LONGEST_HOURS = 6
SUFFIXES = {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".caf"}
# Recordings too, so a folder that has them is refused with the remedy and not read in part.
UNREADABLE_SUFFIXES = {".m4a", ".aac", ".wma", ".webm", ".amr", ".3gp"}

Samples = NDArray[np.int16]


def read_audio(path: Path | str) -> Samples:
    """16 kHz mono. Channels are averaged. A file that is so already comes back unchanged."""
    open(path, "rb").close()  # The system says more clearly than libsndfile why it cannot.
    if Path(path).suffix.lower() == ".raw":
        raise Refusal(f"{path} has no header to give its rate and format; save it as WAV")
    try:
        with soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path) as sound:
            if sound.frames > LONGEST_HOURS * 3600 * sound.samplerate:
                raise Refusal(f"{path} says that it is longer than {LONGEST_HOURS} hours; split it")
            samples = _resampled(sound)
    except soundfile.LibsndfileError as error:
        raise Refusal(
            f"{path} cannot be read as audio ({error.error_string.rstrip('.')}); "
            "use WAV, FLAC, Ogg, MP3 or AIFF"
        ) from error
    if not len(samples):
        raise Refusal(f"{path} holds no samples")
    return samples


def find_audio(folder: Path) -> list[Path]:
    """The recordings in a folder and below it, in order, without hidden files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES | UNREADABLE_SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _resampled(sound: soundfile.SoundFile) -> Samples:
    resampler = soxr.ResampleStream(sound.samplerate, SAMPLE_RATE, 1, dtype="float32")
    pieces = []
    while True:
        block = sound.read(1 << 18, dtype="float32", always_2d=True)
        mono = np.nan_to_num(block).clip(-1, 1).mean(axis=1)
        if sound.samplerate != SAMPLE_RATE:
            mono = resampler.resample_chunk(mono, last=not len(block))
        pieces.append(np.clip(np.rint(mono * 32768), -32768, 32767).astype(np.int16))
        if not len(block):
            return np.concatenate(pieces)
