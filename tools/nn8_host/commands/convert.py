"""nn8 convert: compile a model to a .nn8 file."""

import argparse
import json
import math
from pathlib import Path

from nn8_host.audio.settings import LISTENER_OPTIONS, add_frontend_arguments, describe_audio
from nn8_host.budget.summary import summarise
from nn8_host.compiler import compile_graph
from nn8_host.errors import Refusal
from nn8_host.files import write_whole
from nn8_host.importers import import_model
from nn8_host.labels import read_labels
from nn8_host.models import add_model_argument, compiled_file, open_model
from nn8_host.normalization import add_normalization_arguments, describe_normalization

_OPTIONS = ("labels", "stream", "input_bias", "input_scale")
_AUDIO_OPTIONS = ("frontend", "step_ms", *LISTENER_OPTIONS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("-o", "--output", type=Path, help="default: MODEL's name with .nn8")
    parser.add_argument("--json", action="store_true", help="report as `nn8 info --json` does")
    add_conversion_arguments(parser)


def add_conversion_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--labels", metavar="A,B", help="a name for each score, or a text file with one a line"
    )
    parser.add_argument(
        "--stream",
        action="store_true",
        default=None,
        help="keep results between runs, so that a sliding window computes only its new rows",
    )
    add_normalization_arguments(parser)
    add_frontend_arguments(parser)


def convert(args: argparse.Namespace) -> bytes:
    compiled = compiled_file(args.model)
    if compiled is not None:
        if any(getattr(args, option) is not None for option in _OPTIONS + _AUDIO_OPTIONS):
            raise Refusal(f"{args.model} is compiled already; convert its source model instead")
        return compiled
    graph = import_model(args.model)
    describe_audio(graph, args)
    describe_normalization(graph, args)
    if args.labels is not None:
        shape = graph.outputs[0].shape or (1,)
        graph.meta["labels"] = labels = read_labels(args.labels)
        if len(labels) not in (shape[-1], math.prod(shape)):
            raise Refusal(
                f"there are {len(labels)} labels, starting with {labels[:3]},"
                f" but the model's output has shape {list(shape)}"
            )
    return compile_graph(graph, bool(args.stream))


def main(args: argparse.Namespace) -> None:
    source = Path(args.model)
    output = args.output or source.with_suffix(".nn8")
    if output.exists() and source.exists() and output.samefile(source):
        raise Refusal(f"{output} is the model itself: choose another name with -o")
    data = convert(args)
    summary = summarise(data)
    write_whole(output, data)
    if args.json:
        print(json.dumps(summary))
        return
    print(
        f"{output}: {summary['file_bytes']:,} bytes, {summary['ram_bytes']:,} bytes of RAM,"
        f" {summary['macs']:,} MACs"
    )
    if args.stream and not open_model(data).stream_stride:
        print("No result survives a slide of the window, so each run computes all of it.")
