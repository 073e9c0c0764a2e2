"""ONNX in QDQ form: float operators between DequantizeLinear and QuantizeLinear nodes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from nn8_host.errors import Refusal
from nn8_host.graph import Graph, Port
from nn8_host.importers.lowering import add_input, blaming, finish
from nn8_host.importers.lowering.support import FLOAT_MODEL, Problems, refuse, unsupported
from nn8_host.importers.network import MOST_LAYERS, Shape, Tensor, check_shape
from nn8_host.importers.onnx_qdq import arithmetic, movement, quantizers, windows
from nn8_host.importers.onnx_qdq.translation import Node, Translation, activation

TRANSLATORS = {
    **quantizers.TRANSLATORS,
    **windows.TRANSLATORS,
    **arithmetic.TRANSLATORS,
    **movement.TRANSLATORS,
    **movement.SHAPE_TRANSLATORS,
}
# Quantising before one of these gives the same as quantising after it.
_COMMUTING = {*movement.TRANSLATORS, "Relu", "Clip", "MaxPool", "GlobalMaxPool", "ReduceMax"}
_EDGE_TYPES: dict[int, Any] = {
    onnx.TensorProto.FLOAT: "float32",
    onnx.TensorProto.INT8: "int8",
    onnx.TensorProto.UINT8: "uint8",
}
_STANDARD_DOMAINS = ("", "ai.onnx")


def load_onnx(path: Path) -> onnx.ModelProto:
    try:
        return onnx.load(path, format="protobuf")
    except DecodeError as error:
        raise Refusal("the file is cut short or damaged; export or copy it again") from error
    except (onnx.checker.ValidationError, ValueError, TypeError) as error:
        raise Refusal(f"cannot read the weights that it keeps in another file: {error}") from error


def check_operators(model: onnx.ModelProto) -> None:
    """Refuse with every operator that cannot be imported."""
    if len(model.graph.node) > MOST_LAYERS:
        raise Refusal(f"it has {len(model.graph.node):,} nodes; the limit is {MOST_LAYERS:,}")
    problems: Problems = {}
    for number, node in enumerate(model.graph.node):
        operator = _operator(node)
        if operator not in TRANSLATORS and operator != "Constant":
            problems.setdefault(unsupported(operator), []).append(f"{number} {operator}")
    refuse(problems)


def model_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """Older exporters list the weights as inputs too."""
    stored = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in stored]


def input_shape(value: onnx.ValueInfoProto) -> Shape:
    """An open batch is taken as 1."""
    sizes = [dimension.dim_value for dimension in value.type.tensor_type.shape.dim]
    shape = tuple(size if size > 0 else -1 if axis else 1 for axis, size in enumerate(sizes))
    check_shape(shape, f"input {value.name!r}")
    return shape


def import_onnx(model: onnx.ModelProto) -> Graph:
    check_operators(model)
    if not any(node.op_type == "DequantizeLinear" for node in model.graph.node):
        raise Refusal("; ".join(FLOAT_MODEL))
    opsets = [entry.version for entry in model.opset_import if entry.domain in _STANDARD_DOMAINS]
    state = Translation(max(opsets, default=0))
    nodes = _read(state, model.graph)
    quantizers.find_wanted(state, nodes, _COMMUTING)
    inputs = [_input(state, nodes, value) for value in model_inputs(model)]
    for state.node in nodes:
        with blaming(state.node.name):
            results: Any = TRANSLATORS[state.node.operator](state)
            results = results if isinstance(results, list) else [results]
            state.values.update(zip(state.node.outputs, results, strict=False))
    graph = finish(state.builder, inputs, [_output(state, value) for value in model.graph.output])
    for port, value in zip(graph.outputs, model.graph.output, strict=True):
        port.name = str(value.name)
        if port.type != "int32":
            port.type = _edge_type(value)
    return graph


def _operator(node: onnx.NodeProto) -> str:
    is_standard = node.domain in _STANDARD_DOMAINS or node.op_type in quantizers.TRANSLATORS
    return str(node.op_type) if is_standard else f"custom operator {node.op_type!r}"


def _read(state: Translation, graph: onnx.GraphProto) -> list[Node]:
    """Store the constants, and give the other nodes."""
    for stored in graph.initializer:
        with blaming(repr(stored.name)):
            state.values[stored.name] = _constant(stored.name, _plain(stored))
    nodes = []
    for number, node in enumerate(graph.node):
        with blaming(name := f"{number} {node.op_type}"):
            attributes = {
                a.name: _plain(onnx.helper.get_attribute_value(a)) for a in node.attribute
            }
            if node.op_type == "Constant":
                (value,) = attributes.values()
                state.values[node.output[0]] = _constant(node.output[0], np.asarray(value))
            elif node.op_type == "Identity" and node.input[0] in state.values:
                state.values[node.output[0]] = state.values[node.input[0]]
            else:
                nodes.append(Node(name, node.op_type, [*node.input], [*node.output], attributes))
    return nodes


def _plain(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        check_shape(tuple(value.dims), "a constant")
        if onnx.external_data_helper.uses_external_data(value):
            raise Refusal("its values are in another file, which was not loaded")
        return onnx.numpy_helper.to_array(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _constant(name: str, data: Any) -> Tensor:
    return Tensor(name, data.shape, data.dtype.name, data=data)


def _edge_type(value: onnx.ValueInfoProto) -> Any:
    type = _EDGE_TYPES.get(value.type.tensor_type.elem_type)
    if type is None:
        raise Refusal(f"{value.name!r} must be float32, int8 or uint8")
    return type


def _input(state: Translation, nodes: list[Node], value: onnx.ValueInfoProto) -> Port:
    type = _edge_type(value)
    held = quantizers.input_quantization(state, nodes, value.name, type)
    tensor = state.values[value.name] = activation(str(value.name), held)
    tensor.shape = input_shape(value)
    return replace(add_input(state.builder, tensor), type=type)


def _output(state: Translation, value: onnx.ValueInfoProto) -> Tensor:
    tensor = state.value(value.name)
    if not isinstance(tensor, Tensor) or state.is_constant(value.name):
        raise Refusal(f"output {value.name!r} does not depend on the input")
    return tensor
