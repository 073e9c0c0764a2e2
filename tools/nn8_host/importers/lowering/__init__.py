"""From a Network's many operators to the graph's few kinds of operation."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from nn8_host.errors import Refusal
from nn8_host.graph import Buffer, Graph, Port
from nn8_host.importers.lowering import floats, movement
from nn8_host.importers.lowering.builder import Builder
from nn8_host.importers.lowering.dilation import restore_dilations
from nn8_host.importers.lowering.simplify import simplify
from nn8_host.importers.lowering.support import check_supported, lowering_for
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer, Network, Quantization, Tensor

_RESHAPES = ("RESHAPE", "SQUEEZE", "EXPAND_DIMS")


def lower(network: Network) -> Graph:
    check_supported(network)
    builder = Builder()
    builder.is_setup = True
    builder.wanted = floats.find_wanted(network, movement.LOWERINGS)
    inputs = [add_input(builder, tensor) for tensor in network.inputs]
    for layer in network.setup:
        with blaming(layer.name):
            add_layer(builder, layer)
    builder.is_setup = False
    for layer in restore_dilations(network.layers):
        with blaming(layer.name):
            add_layer(builder, layer)
    return finish(builder, inputs, network.outputs)


def finish(builder: Builder, inputs: list[Port], outputs: list[Tensor]) -> Graph:
    if not inputs or not outputs:
        raise Refusal("the model has no input or no output")
    taken = {port.buffer for port in inputs}
    graph = Graph(inputs, [_output(builder, t, taken) for t in outputs], builder.operations)
    simplify(graph)
    return graph


@contextmanager
def blaming(layer: str) -> Iterator[None]:
    """Whatever goes wrong inside becomes a refusal that names this layer."""
    try:
        with np.errstate(all="ignore"):  # Overflow gives infinity, as it does in TFLM.
            yield
    except Refusal as refusal:
        raise Refusal(f"layer {layer}: {refusal}") from refusal
    except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError) as error:
        # Its shapes, axes and options come from the file, and can contradict in many ways.
        raise Refusal(f"layer {layer} is malformed ({error}); export it again") from error


def add_layer(builder: Builder, layer: Layer) -> None:
    builder.layer = layer.name
    if any(_holds_indices(builder, tensor) for tensor in layer.inputs):
        if layer.operator not in _RESHAPES:
            raise Refusal("it reads int32 values that depend on the input; end the model before it")
        result = layer.outputs[0]
        result.shape = movement.new_shape(builder, layer)
        builder.views[result] = builder.reshape(builder.view(layer.inputs[0]), (result.size, 4))
        return
    if layer.operator in movement.LOWERINGS:
        floats.hold_results(builder, layer)
    lowering = lowering_for(layer)
    assert lowering
    results = lowering(builder, layer)
    views = [results] if isinstance(results, View) else results
    for tensor, view in zip(layer.outputs, views, strict=True):
        if layer.operator.startswith("ARG_"):
            tensor.shape = view.shape[:-1]
            builder.views[tensor] = view
        elif tensor.type in ("int32", "int64") and not view.is_constant:
            raise Refusal(f"its result cannot be {tensor.type}")
        else:
            builder.define(tensor, view)


def _holds_indices(builder: Builder, tensor: Tensor) -> bool:
    view = builder.views.get(tensor)
    return tensor.type == "int32" and view is not None and not view.is_constant


def add_input(builder: Builder, tensor: Tensor) -> Port:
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
