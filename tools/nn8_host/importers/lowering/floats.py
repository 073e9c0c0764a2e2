"""QUANTIZE, DEQUANTIZE, and the float tensors between them, which stay int8 on the board."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from nn8_host.errors import Refusal
from nn8_host.importers.lowering.builder import Builder, Lowering
from nn8_host.importers.lowering.fixed_point import BYTES, dequantize, quantize, rescale, to_scale
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer, Network, Quantization, Tensor

FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "NEG": np.negative,
    "EXP": np.exp,
    "ELU": lambda x: np.where(x < 0, np.expm1(x), x),
}
_UNROUNDED = Quantization(0.0, 0)


def find_wanted(network: Network, moving: Collection[str]) -> dict[Tensor, set[Quantization]]:
    """For each float tensor, how the QUANTIZE layers that its elements reach quantise them."""
    wanted = {tensor: {_UNROUNDED} for tensor in network.outputs}
    for layer in reversed(network.layers):
        for source in (tensor for tensor in layer.inputs if tensor.type == "float32"):
            found = wanted.setdefault(source, set())
            for result in layer.outputs:
                if len(found) > 1:
                    break  # Two are as bad as more.
                if layer.operator == "QUANTIZE":
                    found.add(result.quantization)
                elif layer.operator in moving:
                    found |= wanted.get(result, set())
                elif layer.operator != "SHAPE":
                    found.add(_UNROUNDED)
    return wanted


def only_wanted(builder: Builder, tensor: Tensor) -> Quantization:
    wanted = builder.wanted.get(tensor, set())
    if len(wanted) != 1 or _UNROUNDED in wanted:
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
    layer.outputs[0].is_open |= source.is_open  # Quantisers add these layers without saying so.
    if source.type == "float32":
        return _quantized(builder, source, out)
    held = source.quantization
    steps = rescale(BYTES - held.zero_point, to_scale(held.scale / out.scale))
    return builder.lookup(builder.view(source), steps + out.zero_point)


def dequantize_layer(builder: Builder, layer: Layer) -> View:
    builder.held[layer.outputs[0]] = layer.inputs[0].quantization
    layer.outputs[0].is_open |= layer.inputs[0].is_open
    return builder.view(layer.inputs[0])


def function(builder: Builder, layer: Layer) -> View:
    """The converter leaves these in float; between DEQUANTIZE and QUANTIZE they are a table."""
    source, result = layer.inputs[0], layer.outputs[0]
    builder.held[result] = only_wanted(builder, result)
    reals = FUNCTIONS[layer.operator](dequantize(BYTES, builder.held[source]).astype(np.float64))
    return builder.lookup(builder.view(source), quantize(reals, builder.held[result]))


def _quantized(builder: Builder, source: Tensor, out: Quantization) -> View:
    if source not in builder.held:
        return View.of(quantize(builder.constant(source), out).astype(np.int8))
    reals = dequantize(BYTES, builder.held[source])
    return builder.lookup(builder.view(source), quantize(reals, out))


LOWERINGS: dict[str, Lowering] = {
    "QUANTIZE": quantize_layer,
    "DEQUANTIZE": dequantize_layer,
    **dict.fromkeys(FUNCTIONS, function),
}
