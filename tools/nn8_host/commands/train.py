"""nn8 train: a keyword model from folders of recordings, or from text alone."""

import argparse
import json
import os
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from nn8_host.audio import find_audio
from nn8_host.audio.settings import add_listener_arguments, listener_options
from nn8_host.errors import Refusal
from nn8_host.train import dataset as datasets
from nn8_host.train.dataset import SILENCE, UNKNOWN, Dataset
from nn8_host.train.synthesis import Recipe, synthesise

PRESETS = ("separable", "tiny_conv")
LIMITS = {
    "clips": (10, 10_000),
    "examples": (100, 10_000_000),
    "epochs": (0, 10_000),
    "favour_words": (-5, 5),
    "seed": (0, 2**31 - 1),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="holds a subfolder of recordings for each word")
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        help="a .nn8 (an int8 .tflite is written beside it), or a .keras to stop before quantising",
    )
    add("--labels", type=_names, help="the labels in order; other subfolders count as unknown")
    add("--noise", type=Path, help="a folder of background recordings")
    add("--talk", type=Path, help="a folder of running speech that has none of the words")
    add("--json", action="store_true", help="print the report as JSON")

    add = parser.add_argument_group("text-to-speech").add_argument
    add("--words", type=_names, help="synthesise these words, and many others to ignore")
    add("--voice", action="append", default=[], help="a Flite voice or a Piper .onnx; repeatable")
    add("--clips", type=int, default=200, help="synthetic clips of each word (default: 200)")
    add("--keep-speech", type=Path, help="keep the clips in this folder, and reuse them next time")

    add = parser.add_argument_group("training").add_argument
    add("--preset", choices=PRESETS, default="separable", help="the network")
    add("--examples", type=int, default=50_000, help="augmented clips to make (default: 50000)")
    add("--epochs", type=int, default=12, help="passes over them (default: 12)")
    add("--start-from", type=Path, help="a .keras to go on with; --epochs 0 only quantises it")
    add(
        "--favour-words",
        type=float,
        default=0,
        metavar="LOGITS",
        help="take this off unknown's score, to miss fewer words and accept more others",
    )
    add("--seed", type=int, default=0)
    add_listener_arguments(parser.add_argument_group("listener"))


def main(args: argparse.Namespace) -> None:
    _check(args)
    dataset = datasets.scan(args.folder) if args.folder else Dataset()
    dataset.noise += _recordings(args.noise)
    dataset.talk += _recordings(args.talk)
    words, recorded = args.words or [], dataset.words()
    labels = datasets.choose_labels(
        args.labels or words or [word for word in recorded if word != UNKNOWN], [*recorded, *words]
    )
    if unlisted := [word for word in words if word not in labels]:
        raise Refusal(f"{unlisted[0]!r} is in --words but not in --labels")

    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    try:
        from nn8_host.train.trainer import train
    except ModuleNotFoundError as error:
        raise Refusal(f"{error.name} is missing: install nn8 with its [train] extra") from error

    with tempfile.TemporaryDirectory() as scratch:
        if words:
            folder = args.keep_speech or Path(scratch, "speech")
            confusers = [word for word in recorded if word not in labels]
            synthesise(Recipe(words, confusers, args.clips, args.voice), folder)
            synthetic = datasets.scan(folder, synthetic=True)
            dataset.training += synthetic.training
            dataset.talk += synthetic.talk
        held_out = datasets.hold_out(dataset, labels)
        report = train(dataset, labels, args)

    report |= {
        "labels": labels,
        "held_out": held_out,
        "training_clips": len(dataset.training),
        "validation_clips": len(dataset.validation),
        "warnings": _warnings(dataset, labels),
    }
    print(json.dumps(report) if args.json else _describe(report))


def _names(text: str) -> list[str]:
    return [name for part in text.split(",") if (name := datasets.plain(part))]


def _check(args: argparse.Namespace) -> None:
    """Everything that can be refused before minutes are spent."""
    if not args.folder and not args.words:
        raise Refusal("give a folder of recordings, or --words to synthesise them")
    if not args.words and (args.voice or args.keep_speech):
        raise Refusal("--voice and --keep-speech need --words")
    for word, count in Counter(args.words).items():
        if not re.fullmatch(r"\w[\w' -]{0,39}", word) or word in (UNKNOWN, SILENCE) or count > 1:
            raise Refusal(f"{word!r} will not do: --words takes distinct words or short phrases")
    for name, (least, most) in LIMITS.items():
        if not least <= getattr(args, name) <= most:
            raise Refusal(f"--{name.replace('_', '-')} must be from {least} to {most}")
    if not args.epochs and not args.start_from:
        raise Refusal("--epochs 0 needs --start-from")
    if args.output.suffix not in (".nn8", ".keras"):
        raise Refusal(f"{args.output} must end in .nn8 or .keras")
    if args.output.is_dir() or not os.access(args.output.parent, os.W_OK):
        raise Refusal(f"cannot write {args.output}: it needs a file name in a writable folder")
    listener_options(args)


def _recordings(folder: Path | None) -> list[Path]:
    paths = find_audio(folder) if folder else []
    if folder and not paths:
        raise Refusal(f"{folder} is not a folder with recordings in it")
    return paths


def _warnings(dataset: Dataset, labels: list[str]) -> list[str]:
    warnings = []
    if all(one.word in labels and one.word != UNKNOWN for one in dataset.training):
        warnings.append("It has heard no other words. Add an `unknown` subfolder, or use --words.")
    if not dataset.talk:
        warnings.append("It has heard no conversation, and will raise false alarms. Add --talk.")
    checked = {UNKNOWN, SILENCE, *(one.word for one in dataset.validation)}
    if unchecked := [label for label in labels if label not in checked]:
        warnings.append(f"There were no recordings to test it on for: {', '.join(unchecked)}.")
    return warnings


def _describe(report: dict[str, Any]) -> str:
    kinds = [kind for kind in ("float", "int8") if kind in report]
    width = max(len(label) for label in report["labels"])
    rows = {"": [f"{kind:>7}" for kind in kinds]}
    for label in report["float"]["recall"]:
        rows[label] = [f"{report[kind]['recall'][label]:7.1%}" for kind in kinds]
    table = [f"{label:{width}} {' '.join(cells)}" for label, cells in rows.items()]
    overall = " ".join(f"{report[kind]['accuracy']:7.1%}" for kind in kinds)
    return "\n".join(
        [
            f"Trained on {report['training_clips']} clips.",
            f"Accuracy on {report['validation_clips']} clips from {report['held_out']}:",
            *table,
            f"{'(all)':{width}} {overall}",
            f"Labels: {', '.join(report['labels'])}",
            *(f"Wrote {path} ({size:,} bytes)" for path, size in report["files"].items()),
            *report["warnings"],
        ]
    )
