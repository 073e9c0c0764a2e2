"""nn8 eval: a keyword model's accuracy and confusion matrix."""

import argparse
import json
from pathlib import Path

from nn8_host.audio.evaluation import evaluate
from nn8_host.audio.options import add_model_arguments
from nn8_host.errors import Refusal
from nn8_host.files import write_whole
from nn8_host.models import load_model

PICTURE_FORMATS = ("png", "svg", "pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="a subfolder for each label")
    parser.add_argument("--picture", type=Path, help="draw the matrix in a .png, .svg or .pdf file")


def main(args: argparse.Namespace) -> None:
    picture_format = args.picture.suffix[1:].lower() if args.picture else "png"
    if picture_format not in PICTURE_FORMATS:
        raise Refusal("--picture must end in .png, .svg or .pdf")
    confusion = evaluate(load_model(args.model), args.folder, args.labels, args.on)
    clips = int(confusion.counts.sum())
    if args.json:
        report = {
            "accuracy": confusion.accuracy,
            "recall": confusion.recall,
            "clips": clips,
            "labels": confusion.labels,
            "confusion": confusion.counts.tolist(),
            "counted_as_unknown": confusion.unknown_folders,
        }
        print(json.dumps(report, indent=2))
    else:
        print(f"{confusion.table()}\n\naccuracy {confusion.accuracy:.1%} on {clips} clips")
        if confusion.unknown_folders:
            print("counted as unknown:", ", ".join(confusion.unknown_folders))
    if args.picture:
        write_whole(args.picture, confusion.picture(picture_format))
