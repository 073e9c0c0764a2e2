"""How readings become the real values of a model's first input: (reading + bias) * scale."""

import argparse
import math

from nn8_host.errors import Refusal
from nn8_host.graph import Graph


def add_normalization_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "normalisation", "recorded with the model, which takes (reading + bias) * scale"
    )
    group.add_argument(
        "--input-bias",
        metavar="B,B",
        help="one number, or one for each channel; negative ones as --input-bias=-1,2",
    )
    group.add_argument("--input-scale", metavar="S,S", help="one number, or one for each channel")


def describe_normalization(graph: Graph, args: argparse.Namespace) -> None:
    if args.input_bias is None and args.input_scale is None:
        return
    biases = _numbers("--input-bias", "0" if args.input_bias is None else args.input_bias)
    scales = _numbers("--input-scale", "1" if args.input_scale is None else args.input_scale)
    shape, channels = graph.inputs[0].shape, max(len(biases), len(scales))
    # Channels are the last axis, or the last few, unless the input is one flat row of frames.
    sizes = [math.prod(shape[axis:]) for axis in range(len(shape))]
    flat = math.prod(shape) in shape and math.prod(shape) % channels == 0
    if not (channels == 1 or flat or channels in sizes):
        raise Refusal(f"{channels} values do not fit the last axis of the input, {list(shape)}")
    if min(len(biases), len(scales)) not in (1, channels):
        raise Refusal(f"--input-bias has {len(biases)} values, and --input-scale {len(scales)}")
    graph.meta["normalization"] = {
        "bias": biases * (channels // len(biases)),
        "scale": scales * (channels // len(scales)),
    }


def _numbers(option: str, text: str) -> list[float]:
    try:
        numbers = [float(word) for word in text.split(",")]
    except ValueError:
        raise Refusal(f"{option} takes numbers with commas between them, not {text!r}") from None
    if not all(abs(number) < 1e38 for number in numbers):
        raise Refusal(f"{option} must be finite, and below 1e38")
    return numbers
