"""nn8 features: the int8 frames that a model's front end makes from a recording."""

import argparse
import io
from pathlib import Path

import numpy as np

from nn8_host.audio import hearing, read_audio
from nn8_host.audio.options import add_model_arguments
from nn8_host.errors import Refusal
from nn8_host.files import write_whole
from nn8_host.models import load_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, reports=False)
    parser.add_argument("audio", metavar="AUDIO", type=Path, help="a recording in any usual format")
    parser.add_argument(
        "-o", "--output", required=True, type=Path, help="raw int8, frame after frame, or a .npy"
    )


def main(args: argparse.Namespace) -> None:
    for given in (args.audio, Path(args.model)):
        if args.output.exists() and given.exists() and args.output.samefile(given):
            raise Refusal(f"the output would overwrite {given}")
    samples = read_audio(args.audio)
    if len(samples) < hearing.WINDOW_SAMPLES:
        raise Refusal(f"{args.audio} is shorter than one frame, which takes 30 ms")
    [frames] = hearing.features(load_model(args.model), [samples], args.on)
    data = io.BytesIO()
    if args.output.suffix.lower() == ".npy":
        np.save(data, frames)
    else:
        data.write(frames.tobytes())
    write_whole(args.output, data.getvalue())
    print(f"{args.output}: {frames.shape[0]} frames of {frames.shape[1]}")
