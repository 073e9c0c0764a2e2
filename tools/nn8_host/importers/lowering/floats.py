"""QUANTIZE, DEQUANTIZE, and the float tensors between them, which stay int8 on the board."""

from collections.abc import Collection, Sequence

import numpy as np

from nn8_host.errors import Refusal
from nn8_host.importers.lowering.builder import Builder, Lowering
from nn8_host.importers.lowering.fixed_point import BYTES, dequantize, quantize, rescale, to_scale
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer, Quantization, Tensor


def find_wanted(
    layers: Sequence[Layer], moving: Collection[str]
) -> dict[Tensor, set[Quantization]]:
    """For each float tensor, how the QUANTIZE layers that its elements reach quantise them."""
    wanted: dict[Tensor, set[Quantization]] = {}
    for layer in reversed(layers):
        for source in (tensor for tensor in layer.inputs if tensor.type == "float32"):
            found = wanted.setdefault(source, set())
            for result in layer.outputs:
                if len(found) > 1:
                    break  # Two are as bad as more.
                if layer.operator == "QUANTIZE":
                    found.add(result.quantization)
                elif layer.operator in moving:
                    found |= wanted.get(result, set())
    return wanted


def only_wanted(builder: Builder, tensor: Tensor) -> Quantization:
    wanted = builder.wanted.get(tensor, set())
    if len(wanted) != 1:
        raise Refusal(
            f"the float tensor {tensor.name!r} is not quantised in exactly one way; "
            "export the model with int8 inputs and outputs"
        )
    return next(iter(wanted))


def hold_results(builder: Builder, layer: Layer) -> None:
    """Choose how to hold the float results of a layer that moves elements."""
    floats = [tensor for tensor in layer.inputs if tensor.type == "float32"]
    held = {builder.held[tensor] for tensor in floats if tensor in builder.held}
    has_constants = any(tensor not in builder.held for tensor in floats)
    for result in layer.outputs:
        if len(held) == 1 and not has_constants:
            builder.held[result] = next(iter(held))
        elif held:
            builder.held[result] = only_wanted(builder, result)


def as_held(builder: Builder, source: Tensor, result: Tensor) -> View:
    """The source, ready to become a part of the result."""
    if source.type != result.type:
        raise Refusal(f"it mixes {source.type} and {result.type}")
    if result in builder.held:
        return _quantized(builder, source, builder.held[result])
    if source.scales and result.scales and source.quantization != result.quantization:
        raise Refusal("its inputs and output must have the same scale and zero point")
    return builder.view(source)


def zero_of(builder: Builder, tensor: Tensor) -> View:
    if tensor in builder.held or tensor.type in ("int8", "uint8"):
        return View.of(np.int8((builder.held.get(tensor) or tensor.quantization).zero_point))
    return View.of(np.zeros((), tensor.type))


def quantize_layer(builder: Builder, layer: Layer) -> View:
    source, out = layer.inputs[0], layer.outputs[0].quantization
    if source.type == "float32":
        return _quantized(builder, source, out)
    held = source.quantization
    steps = rescale(BYTES - held.zero_point, to_scale(held.scale / out.scale))
    return builder.lookup(builder.view(source), steps + out.zero_point)


def dequantize_layer(builder: Builder, layer: Layer) -> View:
    builder.held[layer.outputs[0]] = layer.inputs[0].quantization
    return builder.view(layer.inputs[0])


def negate(builder: Builder, layer: Layer) -> View:
    """Keras writes PReLU with a float NEG. -(q - z) is ~q - ~z, so nothing is rounded."""
    scale, zero_point = builder.held[layer.inputs[0]]
    builder.held[layer.outputs[0]] = Quantization(scale, ~zero_point)
    return builder.lookup(builder.view(layer.inputs[0]), ~BYTES)


def _quantized(builder: Builder, source: Tensor, out: Quantization) -> View:
    if source not in builder.held:
        return View.of(quantize(builder.constant(source), out).astype(np.int8))
    reals = dequantize(BYTES, builder.held[source])
    return builder.lookup(builder.view(source), quantize(reals, out))


LOWERINGS: dict[str, Lowering] = {
    "QUANTIZE": quantize_layer,
    "DEQUANTIZE": dequantize_layer,
    "NEG": negate,
}
