"""From a Network's many operators to the graph's few kinds of operation."""

from typing import Any, cast

import numpy as np

from nn8_host.errors import Refusal
from nn8_host.graph import Buffer, Graph, Port
from nn8_host.importers.lowering import floats, movement
from nn8_host.importers.lowering.builder import Builder
from nn8_host.importers.lowering.simplify import simplify
from nn8_host.importers.lowering.support import check_supported, lowering_for
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer, Network, Quantization, Tensor

_RESHAPES = ("RESHAPE", "SQUEEZE", "EXPAND_DIMS")


def lower(network: Network) -> Graph:
    check_supported(network)
    if not network.inputs or not network.outputs:
        raise Refusal("the model has no input or no output")
    builder = Builder()
    builder.wanted = floats.find_wanted(network.layers, movement.LOWERINGS)
    inputs = [_input(builder, tensor) for tensor in network.inputs]
    for builder.is_setup, layers in ((True, network.setup), (False, network.layers)):
        for layer in layers:
            _lower_or_refuse(builder, layer)
    taken = {port.buffer for port in inputs}
    outputs = [_output(builder, tensor, taken) for tensor in network.outputs]
    graph = Graph(inputs, outputs, builder.operations)
    simplify(graph)
    return graph


def _lower_or_refuse(builder: Builder, layer: Layer) -> None:
    builder.layer = layer.name
    try:
        with np.errstate(all="ignore"):  # Overflow gives infinity, as it does in TFLM.
            _lower_layer(builder, layer)
    except Refusal as refusal:
        raise Refusal(f"layer {layer.name}: {refusal}") from refusal
    except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError) as error:
        # Its shapes, axes and options come from the file, and can contradict in many ways.
        raise Refusal(f"layer {layer.name} is malformed ({error}); export it again") from error


def _lower_layer(builder: Builder, layer: Layer) -> None:
    if any(_holds_indices(builder, tensor) for tensor in layer.inputs):
        if layer.operator not in _RESHAPES or layer.inputs[0].size != layer.outputs[0].size:
            raise Refusal("it reads int32 values that depend on the input; end the model before it")
        builder.views[layer.outputs[0]] = builder.view(layer.inputs[0])
        return
    if layer.operator in movement.LOWERINGS:
        floats.hold_results(builder, layer)
    lowering = lowering_for(layer)
    assert lowering
    results = lowering(builder, layer)
    views = [results] if isinstance(results, View) else results
    for tensor, view in zip(layer.outputs, views, strict=True):
        if layer.operator.startswith("ARG_"):
            builder.views[tensor] = builder.reshape(view, (tensor.size, 4))
        elif tensor.type in ("int32", "int64") and not view.is_constant:
            raise Refusal(f"its result cannot be {tensor.type}")
        else:
            builder.define(tensor, view)


def _holds_indices(builder: Builder, tensor: Tensor) -> bool:
    view = builder.views.get(tensor)
    return tensor.type == "int32" and view is not None and not view.is_constant


def _input(builder: Builder, tensor: Tensor) -> Port:
    if tensor.type not in ("int8", "uint8", "float32"):
        raise Refusal(f"input {tensor.name!r} is {tensor.type}; export it as int8, uint8 or float")
    if tensor.type == "float32":
        builder.held[tensor] = floats.only_wanted(builder, tensor)
    builder.layer = tensor.name
    builder.define(tensor, builder.blank(tensor.shape))
    return _port(builder, tensor, builder.buffer(builder.view(tensor)))


def _output(builder: Builder, tensor: Tensor, taken: set[Buffer]) -> Port:
    """Each output gets an activation of its own, even if it only repeats an input or a constant."""
    is_quantized = tensor.type in ("int8", "uint8") or tensor in builder.held
    if not is_quantized and not _holds_indices(builder, tensor):
        raise Refusal(f"output {tensor.name!r} is {tensor.type}; export it as int8, uint8 or float")
    view = builder.view(tensor)
    buffer = builder.buffer(view)
    if buffer in taken or buffer.data is not None:
        result = builder.blank(view.shape)
        builder.copy(view, result)
        buffer = builder.buffer(result)
    taken.add(buffer)
    return _port(builder, tensor, buffer)


def _port(builder: Builder, tensor: Tensor, buffer: Buffer) -> Port:
    plain = Quantization(1.0, 0)
    held = plain if tensor.type == "int32" else builder.held.get(tensor) or tensor.quantization
    return Port(tensor.name, tensor.shape, cast(Any, tensor.type), *held, buffer)
