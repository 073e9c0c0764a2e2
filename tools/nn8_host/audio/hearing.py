"""Having a target's own front end, model and listener hear recordings."""

import io
import json
import os
import wave
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import kws
import nn8
import numpy as np
from kws.decision import Decision
from numpy.typing import NDArray

from nn8_host.audio.reading import SAMPLE_RATE, Samples
from nn8_host.errors import Refusal
from nn8_host.labels import read_labels
from nn8_host.models import open_model
from nn8_host.targets import Target, open_target

BOARD_CODE = Path(__file__).with_name("board")
QUIET_MS = 1000
WINDOW_SAMPLES = 480
# How much audio goes to a target at a time. A Pico has 1.4 MB for files.
BATCH_SAMPLES = 2_000_000
BOARD_BATCH_SAMPLES = 300_000


class Trace(NamedTuple):
    """Each result of the listener's model, and when it came, from the start of the clip."""

    times_ms: NDArray[np.int64]
    scores: NDArray[np.int8 | np.uint8]


class Detection(NamedTuple):
    time: float
    label: str
    score: float


def inspect(model: bytes, labels: str | None = None) -> nn8.Model:
    """The model, for its descriptions. `labels` is as for --labels."""
    loaded = open_model(model)
    if "kind" not in loaded.meta.get("frontend", {}):
        raise Refusal(
            "the model names no audio front end, and its input is not one that nn8 recognises; "
            "convert it with --frontend micro or --frontend mfcc"
        )
    if labels:
        loaded.meta["labels"] = read_labels(labels)
    try:
        kws.labels_of(loaded)
    except ValueError as error:
        raise Refusal(f"{error} (it has {len(loaded.output)} scores)") from error
    return loaded


def features(
    model: bytes, clips: Iterable[Samples], on: str = "unix", **settings: Any
) -> list[NDArray[np.int8]]:
    """Each clip's frames, from a fresh state. `settings` go to kws.Frontend."""
    channels = inspect(model).meta["frontend"]["channels"]
    results = _run("features", model, clips, on, settings)
    return [np.frombuffer(result, np.int8).reshape(-1, channels) for result in results]


def trace(model: bytes, clips: Iterable[Samples], on: str = "unix") -> list[Trace]:
    """Each clip heard afresh by the listener at 20 Hz, with quiet before and after it."""
    loaded = inspect(model)
    row = np.dtype([("ms", "<u2"), ("scores", loaded.output_info[0].type, (len(loaded.output),))])
    tables = [
        np.frombuffer(result, row) for result in _run("trace", model, map(with_quiet, clips), on)
    ]
    return [Trace(rows["ms"].cumsum(dtype=int) - QUIET_MS, rows["scores"]) for rows in tables]


def replay(model: bytes | nn8.Model, heard: Trace, **settings: Any) -> list[Detection]:
    """What the listener makes of a trace. `settings` are its threshold, average or hold_off_ms."""
    loaded = inspect(model) if isinstance(model, bytes) else model
    labels, decision = kws.labels_of(loaded), Decision.for_model(loaded, **settings)
    detections = []
    spans = pairwise([-QUIET_MS, *heard.times_ms.tolist()])
    for (before, now), scores in zip(spans, heard.scores.tolist(), strict=True):
        if (index := decision.update(scores, now - before)) >= 0:
            detections.append(Detection(max(now, 0) / 1000, labels[index], decision.score))
    return detections


def classify(model: bytes, clips: Iterable[Samples], on: str = "unix") -> list[int]:
    """The top label's index for each clip, taken as one window from a fresh state."""
    loaded = inspect(model)
    settings = loaded.meta["frontend"]
    frames = len(loaded.input) // settings["channels"]
    length = WINDOW_SAMPLES + (frames - 1) * settings["step_ms"] * SAMPLE_RATE // 1000
    results = _run("scores", model, (_one_window(clip, length) for clip in clips), on)
    return [int(np.frombuffer(result, loaded.output_info[0].type).argmax()) for result in results]


def with_quiet(clip: Samples) -> Samples:
    # Not zeros, which no microphone gives, and after which any hiss would be a sudden sound.
    quiet = np.random.default_rng(0).normal(size=QUIET_MS * SAMPLE_RATE // 1000).round()
    return np.concatenate([quiet, clip, quiet], dtype=np.int16, casting="unsafe")


def wav_bytes(samples: Samples) -> bytes:
    data = io.BytesIO()
    with wave.open(data, "wb") as wav:
        wav.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        wav.writeframes(samples.tobytes())
    return data.getvalue()


def _one_window(clip: Samples, length: int) -> Samples:
    """Pad a short clip at its end. From one clearly too long, take the loudest part."""
    start = 0
    if len(clip) > length + WINDOW_SAMPLES:
        power = np.square(clip - clip.mean())
        totals = np.concatenate([[0], power.cumsum()])
        loudest = int((totals[length:] - totals[:-length]).argmax())
        weights = power[loudest : loudest + length] + 1e-9
        centre = loudest + round(np.average(np.arange(length), weights=weights))
        start = min(max(centre - length // 2, 0), len(clip) - length)
    window = clip[start : start + length]
    return np.pad(window, (0, length - len(window)))


def _run(
    task: str,
    model: bytes,
    clips: Iterable[Samples],
    on: str,
    settings: dict[str, Any] | None = None,
) -> list[bytes]:
    job = {"task": task, "settings": settings or {}}
    is_here = on == "unix"
    workers = (os.cpu_count() or 1) if is_here else 1
    batches = _batches(clips, BATCH_SAMPLES if is_here else BOARD_BATCH_SAMPLES)
    with open_target(on) as target, ThreadPoolExecutor(workers) as pool:
        hear = partial(_run_batch, target, job, model)
        # The first goes alone, since it may have the library to compile.
        results = hear(next(batches, []))
        while group := list(islice(batches, workers)):
            results += chain.from_iterable((pool.map if is_here else map)(hear, group))
    return results


def _run_batch(
    target: Target, job: dict[str, Any], model: bytes, batch: list[Samples]
) -> list[bytes]:
    files = {f"{index}.wav": wav_bytes(clip) for index, clip in enumerate(batch)}
    files["model.nn8"] = model
    files["job.json"] = json.dumps(job | {"clips": len(batch)}).encode()
    script = (BOARD_CODE / "hear.py").read_text()
    done = target.run(script, files, fetch=["results"], timeout=None)
    ends = pairwise([0, *map(int, done.stdout.split())])
    return [done.files["results"][start:end] for start, end in ends]


def _batches(clips: Iterable[Samples], limit: int) -> Iterator[list[Samples]]:
    batch: list[Samples] = []
    size = 0
    for clip in clips:
        if batch and size + len(clip) > limit:
            yield batch
            batch, size = [], 0
        batch.append(clip)
        size += len(clip)
    if batch:
        yield batch
