"""nn8 quantize: a float model to int8, and what that costs."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from nn8_host.audio.settings import describe_audio
from nn8_host.compiler import compile_graph
from nn8_host.errors import Refusal
from nn8_host.files import write_whole
from nn8_host.quantizer import open_float_model
from nn8_host.quantizer.measure import agreement, class_count, measure
from nn8_host.quantizer.model import SCHEMES
from nn8_host.quantizer.samples import read_samples, read_truth, to_classes

CALIBRATION_SAMPLES = 500
MEASURED_SAMPLES = 2000
_LAYERS_SHOWN = 5

Item = TypeVar("Item")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a float .tflite or .onnx")
    add(
        "--data",
        metavar="FILE",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        help="sample inputs, scaled as in training: .npy, .npz or CSV",
    )
    add("-o", "--output", type=Path, help="a .nn8, or the model's format; default: MODEL_int8.*")
    add("--labels", type=_names, default=[], help="the classes' names, in the outputs' order")
    add("--truth", metavar="FILE", type=Path, help="each sample's class, for accuracy")
    add("--columns", type=_names, default=[], help="the CSV columns to use: headings or numbers")
    add("--label-column", metavar="COLUMN", help="the CSV column that has the class")
    add(
        "--scheme",
        choices=[str(scheme) for scheme in SCHEMES],
        metavar="WEIGHTS,ACTIVATIONS",
        help="such as per-tensor,symmetric; default: the one with the least error",
    )
    add("--json", action="store_true", help="report as JSON")


def main(args: argparse.Namespace) -> None:
    model = open_float_model(args.model)
    output = args.output or args.model.with_name(f"{args.model.stem}_int8{model.suffix}")
    if output.suffix.lower() not in (".nn8", model.suffix):
        raise Refusal(f"--output must end in .nn8 or {model.suffix}")
    if output.exists() and output.samefile(args.model):
        raise Refusal("--output would overwrite the float model")
    samples = read_samples(args.data, model.inputs, args.labels, args.columns, args.label_column)
    classes = class_count(model, samples.inputs[0])
    if args.labels and len(args.labels) != classes:
        raise Refusal(f"--labels has {len(args.labels)} names, but the model has {classes} classes")
    labels = read_truth(args.truth, len(samples.inputs)) if args.truth else samples.labels
    truth = to_classes(_some(labels, MEASURED_SAMPLES), args.labels, classes)

    model.calibrate(_some(samples.inputs, CALIBRATION_SAMPLES))
    candidates = [model.quantize(scheme) for scheme in SCHEMES]
    answers, results = measure(model, candidates, _some(samples.inputs, MEASURED_SAMPLES))
    names = [str(scheme) for scheme in SCHEMES]
    chosen = names.index(args.scheme) if args.scheme else np.argmin([r.error for r in results])

    # Compiling proves that the result will run, whichever file is wanted.
    graph = model.to_graph(candidates[chosen])
    if len(args.labels) == graph.outputs[0].buffer.size:
        graph.meta["labels"] = args.labels
    describe_audio(graph)
    compiled = compile_graph(graph)
    write_whole(output, compiled if output.suffix.lower() == ".nn8" else candidates[chosen])

    layers = results[chosen].layers
    report = {
        "output": str(output),
        "samples": len(answers),
        "notes": samples.notes,
        "scheme": names[chosen],
        "float_accuracy": truth and agreement(answers, truth),
        "schemes": {
            name: {
                "error": result.error,
                "largest_error": result.largest_error,
                "agreement": agreement(result.answers, answers),
                "accuracy": truth and agreement(result.answers, truth),
            }
            for name, result in zip(names, results, strict=True)
        },
        "layers": [asdict(layer) for layer in layers],
        "worst_layer": max(layers, key=lambda layer: layer.added).layer,
    }
    print(json.dumps(report, indent=2) if args.json else _text(report))


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _some(items: Sequence[Item], most: int) -> list[Item]:
    """The same choice each time, from all over: files are often sorted by class."""
    chosen = np.random.default_rng(0).permutation(len(items))[:most]
    return [items[index] for index in sorted(chosen)]


def _text(report: dict[str, Any]) -> str:
    def percent(value: float | None) -> str:
        return "-" if value is None else f"{value:.1%}"

    row = "{:<26}{:>8}{:>10}{:>13}{:>10}".format
    lines = [*report["notes"], f"Measured on {report['samples']} samples:", ""]
    lines.append(row("  weights,activations", "error", "largest", "same answer", "accuracy"))
    lines.append(row("  float", "", "", "", percent(report["float_accuracy"])))
    for name, result in report["schemes"].items():
        errors = f"{result['error']:.2%}", f"{result['largest_error']:.3g}"
        shares = percent(result["agreement"]), percent(result["accuracy"])
        lines.append(row(f"{'*' if name == report['scheme'] else ' '} {name}", *errors, *shares))
    lines += ["", "Layers that lose most:", "", f"{'added':>9}{'error':>9}"]
    for layer in sorted(report["layers"], key=lambda layer: -layer["added"])[:_LAYERS_SHOWN]:
        lines.append(f"{layer['added']:>9.2%}{layer['error']:>9.2%}  {layer['layer']}")
    return "\n".join([*lines, "", f"Wrote {report['output']} ({report['scheme']})."])
