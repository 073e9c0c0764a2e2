"""Operators on one element at a time: each is a table of 256 results."""

from collections.abc import Callable

import numpy as np

from nn8_host.errors import Refusal
from nn8_host.importers.lowering import fixed_point
from nn8_host.importers.lowering.builder import Builder, Lowering
from nn8_host.importers.lowering.fixed_point import (
    BYTES,
    Integers,
    dequantize,
    high_product,
    quantize,
    rescale,
    shift_left,
    shift_right,
    to_scale,
)
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer, Quantization

Table = Callable[[Layer, Quantization, Quantization], Integers]


def _relu(_: Layer, held: Quantization, out: Quantization) -> Integers:
    steps = rescale(BYTES - held.zero_point, to_scale(held.scale / out.scale))
    return np.maximum(steps, 0) + out.zero_point


def _absolute(_: Layer, held: Quantization, out: Quantization) -> Integers:
    scale = to_scale(held.scale / out.scale)
    return rescale(np.abs(BYTES - held.zero_point), scale) + out.zero_point


def _relu6(_: Layer, held: Quantization, __: Quantization) -> Integers:
    """TFLM clips the bytes and takes no notice of the output's scale."""
    return np.clip(BYTES, held.zero_point, quantize(6, held))


def _leaky_relu(layer: Layer, held: Quantization, out: Quantization) -> Integers:
    values, alpha = BYTES - held.zero_point, layer.option("alpha")
    above = rescale(values, to_scale(held.scale / out.scale))
    below = rescale(values, to_scale(held.scale * abs(alpha) / out.scale))
    return np.where(values >= 0, above, below if alpha >= 0 else -below) + out.zero_point


def _sigmoid(layer: Layer, held: Quantization, _: Quantization) -> Integers:
    """The output's scale is fixed: 1/256 for LOGISTIC and 1/128 for TANH."""
    values, scale = BYTES - held.zero_point, to_scale(held.scale * (1 << 27))
    radius = fixed_point.input_radius(4, scale.shift)
    argument = rescale(np.clip(values, -radius, radius), scale)
    if layer.operator == "LOGISTIC":
        result = shift_right(fixed_point.logistic(argument), 23) - 128
    else:
        result = shift_right(fixed_point.tanh(argument), 24)
    return np.where(values <= -radius, -128, np.where(values >= radius, 127, result))


def _hard_swish(_: Layer, held: Quantization, out: Quantization) -> Integers:
    """x * clip(x / 3, -1, 1) moved to 0..1, all in 16 bits."""

    def narrow(real: float) -> tuple[int, int]:
        scale = to_scale(real)
        return min((scale.multiplier + (1 << 15)) >> 16, (1 << 15) - 1), scale.shift

    values, fine = (BYTES - held.zero_point) << 7, held.scale / 128
    multiplier, shift = narrow(fine / out.scale)
    if shift > 0:
        raise Refusal("its output's scale is too fine for its input's; quantise the model again")
    gate_multiplier, gate_shift = narrow(fine / (3 / 32768))
    gate = high_product(shift_left(values, max(gate_shift - 1, 0), 15), gate_multiplier, 15)
    gate = shift_left(gate, 1, 15) if gate_shift > 0 else shift_right(gate, -gate_shift)
    product = ((gate + (1 << 15)) >> 1) * high_product(values, multiplier, 15)
    return shift_right(np.sign(product) * (np.abs(product) >> 15), -shift) + out.zero_point


def _real_function(layer: Layer, held: Quantization, out: Quantization) -> Integers:
    """An operator that TFLM has no integers for: the option "function" maps real values."""
    return quantize(layer.option("function")(dequantize(BYTES, held)), out)


def _lowering(table: Table) -> Lowering:
    def lower(builder: Builder, layer: Layer) -> View:
        source, result = layer.inputs[0], layer.outputs[0]
        entries = table(layer, source.quantization, result.quantization)
        return builder.lookup(builder.view(source), entries)

    return lower


LOWERINGS: dict[str, Lowering] = {
    "RELU": _lowering(_relu),
    "RELU6": _lowering(_relu6),
    "ABS": _lowering(_absolute),
    "LEAKY_RELU": _lowering(_leaky_relu),
    "LOGISTIC": _lowering(_sigmoid),
    "TANH": _lowering(_sigmoid),
    "HARD_SWISH": _lowering(_hard_swish),
    "real function": _lowering(_real_function),
}
