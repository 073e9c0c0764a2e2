"""How far a quantised model is from the float one, at its outputs and at every layer."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.quantizer.model import FloatModel, Tensors


@dataclass
class LayerError:
    """Errors are RMS, as fractions of the float values' RMS."""

    layer: str
    error: float
    added: float  # The part that its inputs did not have already.


@dataclass
class Measurement:
    error: float = 0.0
    largest_error: float = 0.0
    answers: list[int] = field(default_factory=list)
    layers: list[LayerError] = field(default_factory=list)


def class_count(model: FloatModel, sample: Tensors) -> int:
    """A model with a single output value chooses between two classes."""
    return max(model.tracer(model.data)(sample)[model.outputs[0]].size, 2)


def measure(
    model: FloatModel, candidates: Sequence[bytes], samples: Sequence[Tensors]
) -> tuple[list[int], list[Measurement]]:
    """The float model's answers, and a measurement for each candidate."""
    reference, tracers = model.tracer(model.data), [model.tracer(data) for data in candidates]
    answers, results = [], [Measurement() for _ in candidates]
    signal: dict[str, float] = defaultdict(float)
    noises: list[dict[str, float]] = [defaultdict(float) for _ in candidates]
    for sample in samples:
        exact = reference(sample)
        answers.append(_answer(exact[model.outputs[0]]))
        for name, values in exact.items():
            signal[name] += _energy(values)
        for trace, result, noise in zip(tracers, results, noises, strict=True):
            rounded = trace(sample)
            result.answers.append(_answer(rounded[model.outputs[0]]))
            for name in exact.keys() & rounded.keys():
                difference = exact[name] - rounded[name]
                noise[name] += _energy(difference)
                if name in model.outputs:
                    result.largest_error = max(result.largest_error, float(abs(difference).max()))
    if not math.isfinite(sum(signal.values())):
        raise Refusal("the float model overflows on these samples; are they scaled as in training?")
    for result, noise in zip(results, noises, strict=True):
        errors = {name: math.sqrt(noise[name] / (signal[name] or 1)) for name in noise}
        result.error = max(errors[name] for name in model.outputs)
        result.layers = _layer_errors(model, errors)
    return answers, results


def agreement(answers: Sequence[int], others: Sequence[int]) -> float:
    return float(np.mean(np.equal(answers, others)))


def _layer_errors(model: FloatModel, errors: dict[str, float]) -> list[LayerError]:
    rows = [LayerError(f"input {name}", errors[name], errors[name]) for name in model.inputs]
    # A layer whose result is never rounded, such as a Conv before a Relu, joins the next one.
    merged: dict[str, tuple[str, float]] = {}
    for stage in model.stages:
        prefix = "".join(merged[name][0] for name in stage.inputs if name in merged)
        before = [
            merged[name][1] if name in merged else errors.get(name, 0) for name in stage.inputs
        ]
        inherited = max(before, default=0)
        if after := [errors[name] for name in stage.outputs if name in errors]:
            # A slice can have more error than the whole, without having lost anything.
            is_lossless = stage.only_moves and not prefix
            added = 0 if is_lossless else math.sqrt(max(max(after) ** 2 - inherited**2, 0))
            rows.append(LayerError(prefix + stage.name, max(after), added))
        else:
            merged |= dict.fromkeys(stage.outputs, (f"{stage.name} + ", inherited))
    return rows


def _energy(values: NDArray[Any]) -> float:
    return float(np.square(values, dtype=np.float64).sum())


def _answer(output: NDArray[Any]) -> int:
    if output.size > 1:
        return int(output.argmax())
    return int(output.item() if output.dtype.kind == "i" else output.item() > 0.5)
