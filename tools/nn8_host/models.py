"""From what a command's MODEL argument names to the bytes of a .nn8 file."""

import argparse
import importlib.resources
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nn8
from nn8 import layout
from nn8.loader.file import File

from nn8_host.errors import Refusal

BUNDLED = "kws"


@dataclass
class Layer:
    """One step of a model. `at` is where its record starts in the list of steps."""

    name: str
    at: int
    step: Any
    keep: Any

    @property
    def macs(self) -> int:
        step = self.step
        if step.kind > layout.DEPTHWISE:
            return 0
        pixels = step.items * (1 if step.kind == layout.CONVOLUTION else step.out_width)
        return pixels * step.out_channels * layout.kernel_depth(step)


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help=f"a .nn8, .tflite, .onnx or wake-word .json file, or {BUNDLED} for the bundled model",
    )


def open_model(data: bytes, name: str = "the model") -> nn8.Model:
    """The model as a board would load it, for its description."""
    try:
        return nn8.Model(data, backend="python")
    except ValueError as error:
        raise Refusal(f"{name}: {error}") from error


def layers(data: bytes) -> list[Layer]:
    file = File(data)
    try:
        names = [str(name) for name in json.loads(data[len(data) - file.header.notes_bytes :])]
    except (ValueError, TypeError, RecursionError):
        names = []
    found: list[Layer] = []
    at, keep = 0, None
    while at < len(file.run_steps):
        step = layout.read_step(file.run_steps, at)
        if step.kind != layout.KEEP:
            name = names[len(found)] if len(found) < len(names) else "?"
            found.append(Layer(name, at, step, keep))
        keep = step if step.kind == layout.KEEP else None
        at += len(step)
    return found


def compiled_file(spec: str | Path) -> bytes | None:
    """The checked bytes, if `spec` names a model that is compiled already."""
    if spec == BUNDLED:
        return (importlib.resources.files("kws") / "model.nn8").read_bytes()
    path = Path(spec)
    with path.open("rb") as file:
        if file.read(4) != layout.MAGIC and path.suffix.lower() != ".nn8":
            return None
    data = path.read_bytes()
    open_model(data, str(path))
    return data


def load_model(spec: str | Path, stream: bool | None = False) -> bytes:
    """A source model is converted. With `stream` None it is streamed if it listens to audio."""
    data = compiled_file(spec)
    if data is not None:
        return data
    # Compiling needs numpy, which a command that is given a .nn8 file should not wait for.
    from nn8_host.audio.settings import describe_audio
    from nn8_host.compiler import compile_graph
    from nn8_host.importers import import_model

    graph = import_model(Path(spec))
    describe_audio(graph)
    return compile_graph(graph, "frontend" in graph.meta if stream is None else stream)
