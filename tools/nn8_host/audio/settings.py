"""Which front end and listener settings go into a model's file."""

import argparse
import math
from typing import Any

from nn8_host.errors import Refusal
from nn8_host.graph import Graph

CHANNELS = {"micro": 40, "mfcc": 10}
# The microfrontend's features run from 0 to about 26, over the 256 steps of an int8.
MICRO_SCALE = 26 / 256
DS_CNN_SHAPE = [49, 10]
LISTENER_OPTIONS = ("threshold", "average", "hold_off_ms")


def add_frontend_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("audio models")
    group.add_argument(
        "--frontend",
        choices=[*CHANNELS, "none"],
        help="the features that the model was trained on: TensorFlow's microfrontend or MLPerf's "
        "MFCCs (default: recognised from the input's shape and quantisation)",
    )
    group.add_argument("--step-ms", type=int, choices=[10, 20], help="time between frames")
    add_listener_arguments(group)


def add_listener_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--threshold", type=float, help="the mean score that makes a detection")
    parser.add_argument("--average", type=int, help="how many results that mean is taken over")
    parser.add_argument("--hold-off-ms", type=int, help="the least time between detections")


def listener_options(args: argparse.Namespace | None) -> dict[str, Any]:
    """The listener's settings that were given on the command line."""
    given = {
        name: value for name in LISTENER_OPTIONS if (value := getattr(args, name, None)) is not None
    }
    if not 0 < given.get("threshold", 1) <= 1:
        raise Refusal("--threshold is a probability: above 0 and at most 1")
    if not 1 <= given.get("average", 1) <= 100:
        raise Refusal("--average must be from 1 to 100")
    if not 0 <= given.get("hold_off_ms", 0) <= 3_600_000:
        raise Refusal("--hold-off-ms must be from 0 to 3600000")
    return given


def describe_audio(graph: Graph, args: argparse.Namespace | None = None) -> None:
    """Fill `graph.meta` from the options, else from what it holds, else from the input."""
    known = graph.meta.get("frontend", {})
    kind = getattr(args, "frontend", None) or known.get("kind") or _recognise(graph)
    step_ms = getattr(args, "step_ms", None)
    listener = listener_options(args)
    if kind in (None, "none"):
        if step_ms or listener:
            raise Refusal("audio options need a front end: add --frontend micro or mfcc")
        graph.meta.pop("frontend", None)
        graph.meta.pop("listener", None)
        return

    channels = CHANNELS[kind]
    size = math.prod(graph.inputs[0].shape)
    if len(graph.inputs) != 1 or size % channels:
        shapes = ", ".join(str(list(port.shape)) for port in graph.inputs)
        raise Refusal(
            f"the {kind} front end feeds one input with frames of {channels} values, "
            f"but the model takes {shapes}"
        )
    # The front end makes int8, and on a board a float score would allocate.
    graph.inputs[0].type = "int8"
    if graph.outputs[0].type == "float32":
        graph.outputs[0].type = "int8"
    stateful = any(operation.result.is_state for operation in graph.operations)
    # microWakeWord's models take one frame of 20 ms, or in version 2 several of 10 ms.
    usual_step_ms = 10 if stateful and size > channels else 20
    graph.meta["frontend"] = {
        "kind": kind,
        "channels": channels,
        "step_ms": step_ms or known.get("step_ms", usual_step_ms),
    }
    if stateful:
        listener["stateful"] = True
    if listener:
        graph.meta["listener"] = graph.meta.get("listener", {}) | listener


def _recognise(graph: Graph) -> str | None:
    port = graph.inputs[0]
    if len(graph.inputs) > 1 or port.type != "int8" or "8" not in graph.outputs[0].type:
        return None
    shape = [size for size in port.shape if size != 1]
    if shape == DS_CNN_SHAPE and 0.3 < port.scale < 1.5:
        return "mfcc"
    in_frames = shape[-1:] == [CHANNELS["micro"]] or shape == [49 * CHANNELS["micro"]]
    if in_frames and port.zero_point == -128 and abs(port.scale / MICRO_SCALE - 1) < 0.03:
        return "micro"
    return None
