"""Reads a .tflite flatbuffer into a Network, trusting nothing in it."""

import functools
import inspect
import math
import re
import struct
from collections.abc import Callable
from typing import Any

import flatbuffers
import numpy as np
import tflite

from nn8_host.errors import Refusal
from nn8_host.importers.network import ABSENT, MOST_LAYERS, Layer, Network, Tensor, check_shape


def _names(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if isinstance(code, int)}


_OPERATORS = _names(tflite.BuiltinOperator)
_OPTIONS = _names(tflite.BuiltinOptions)
_TYPES = {code: name.lower() for code, name in _names(tflite.TensorType).items()}
_ENUMERATED_OPTIONS: dict[str, dict[Any, Any]] = {
    "padding": _names(tflite.Padding),
    "fused_activation_function": _names(tflite.ActivationFunctionType),
    "mode": _names(tflite.MirrorPadMode),
}
_NUMPY_TYPES = {"int8", "uint8", "int16", "int32", "int64", "float16", "float32", "bool"}
_IDENTIFIER = b"TFL3"
_LONGEST_NAME = 200
_BUILTIN_CODE_SLOT = 10


def read_tflite(data: bytes) -> Network:
    if data.lstrip()[:1] == b"<" and data[4:8] != _IDENTIFIER:
        raise Refusal("it is a web page; download the raw file")
    if data.startswith(b"version https://git-lfs"):
        raise Refusal("it is a Git LFS pointer; fetch the model with `git lfs pull`")
    if data[4:8] != _IDENTIFIER:
        raise Refusal("not a .tflite model")
    try:
        return _Reader(data).network()
    except (struct.error, LookupError, ValueError, TypeError, AttributeError) as error:
        # The flatbuffers library has no verifier: a bad offset fails wherever it is followed.
        raise Refusal("the file is cut short or damaged; export or copy it again") from error


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.model = tflite.Model.GetRootAs(data)
        self.references = 0

    def network(self) -> Network:
        network = self.subgraph(0)
        calls = [layer for layer in network.layers if layer.operator == "CALL_ONCE"]
        for index in dict.fromkeys(call.option("init_subgraph_index") for call in calls):
            network.setup += self.subgraph(index).layers
        network.layers = [layer for layer in network.layers if layer.operator != "CALL_ONCE"]
        return network

    def subgraph(self, index: int) -> Network:
        graph = _item(self.model, "Subgraphs", index)
        if graph.OperatorsLength() > MOST_LAYERS:
            raise Refusal(
                f"it has {graph.OperatorsLength():,} layers; the limit is {MOST_LAYERS:,}"
            )

        @functools.cache
        def tensor(number: int) -> Tensor:
            return ABSENT if number == -1 else self.tensor(_item(graph, "Tensors", number))

        def tensors(table: Any, vector: str) -> list[Tensor]:
            return [tensor(number) for number in self.vector(table, vector)]

        layers = []
        for number in range(graph.OperatorsLength()):
            table = graph.Operators(number)
            operator = self.operator(table.OpcodeIndex())
            inputs, outputs = tensors(table, "Inputs"), tensors(table, "Outputs")
            layers.append(
                Layer(f"{number} {operator}", operator, inputs, outputs, self.options(table))
            )
        network = Network(tensors(graph, "Inputs"), tensors(graph, "Outputs"), layers)
        if index == 0 and self.model.SignatureDefsLength():
            self.name_edges(_item(self.model, "SignatureDefs", 0), tensor)
        return network

    def name_edges(self, signature: Any, tensor: Callable[[int], Tensor]) -> None:
        """The signature has the names that the author chose; tensors have the converter's."""
        if signature.SubgraphIndex() == 0:
            for vector in ("Outputs", "Inputs"):
                for index in range(getattr(signature, f"{vector}Length")()):
                    entry = _item(signature, vector, index)
                    tensor(entry.TensorIndex()).name = _text(entry.Name())

    def operator(self, index: int) -> str:
        table = _item(self.model, "OperatorCodes", index)
        # The library's BuiltinCode() prefers the old field, which ai-edge-quantizer leaves at 0.
        stored = table._tab.GetSlot(_BUILTIN_CODE_SLOT, 0, flatbuffers.number_types.Int32Flags)
        code = max(stored, table.DeprecatedBuiltinCode())
        if code == tflite.BuiltinOperator.CUSTOM:
            return f"custom operator {_text(table.CustomCode())!r}"
        return _OPERATORS.get(code, f"operator {code}")

    def tensor(self, table: Any) -> Tensor:
        name, shape = _text(table.Name()), self.vector(table, "Shape")
        check_shape(shape, f"tensor {name!r}")
        tensor = Tensor(name, shape, _TYPES.get(table.Type(), f"type {table.Type()}"))
        tensor.is_open = not shape or -1 in self.vector(table, "ShapeSignature")
        if quantization := table.Quantization():
            tensor.scales = self.vector(quantization, "Scale")
            tensor.zero_points = self.vector(quantization, "ZeroPoint")
        if table.Sparsity():
            tensor.type = f"sparse {tensor.type}"
        stored = self.stored(table.Buffer())
        if tensor.type in _NUMPY_TYPES and (len(stored) or math.prod(shape) == 0):
            element = np.dtype(tensor.type).newbyteorder("<")
            tensor.data = np.frombuffer(stored, element).reshape(shape)
        return tensor

    def options(self, operator: Any) -> dict[str, Any]:
        stored, kind = (
            operator.BuiltinOptions(),
            _OPTIONS.get(operator.BuiltinOptionsType(), "NONE"),
        )
        if stored is None or kind == "NONE":
            return {}
        table, options = getattr(tflite, kind)(), {}
        table.Init(stored.Bytes, stored.Pos)
        for name, field in _fields(kind).items():
            is_vector = hasattr(table, f"{field}AsNumpy")
            value = self.vector(table, field) if is_vector else getattr(table, field)()
            options[name] = _ENUMERATED_OPTIONS.get(name, {}).get(value, value)
        return options

    def stored(self, index: int) -> memoryview:
        table = _item(self.model, "Buffers", index)
        if table.Offset() > 1:  # Some exporters append the data after the flatbuffer.
            return memoryview(self.data)[table.Offset() : table.Offset() + table.Size()]
        return memoryview(table.DataAsNumpy() if table.DataLength() else b"")

    def vector(self, table: Any, name: str) -> tuple[Any, ...]:
        length = getattr(table, f"{name}Length")()
        # Tables can share one long vector, which would make a small file slow to read.
        self.references += length
        if self.references > len(self.data):
            raise ValueError("more numbers than bytes")
        return tuple(getattr(table, f"{name}AsNumpy")().tolist()) if length else ()


def _item(table: Any, vector: str, index: int) -> Any:
    if not 0 <= index < getattr(table, f"{vector}Length")():
        raise IndexError(index)
    return getattr(table, vector)(index)


def _text(stored: bytes | None) -> str:
    return (stored or b"")[:_LONGEST_NAME].decode(errors="replace")


@functools.cache
def _fields(kind: str) -> dict[str, str]:
    """An options table's accessors, by the schema's name for each field."""
    return {
        re.sub("(?<=.)([A-Z])", r"_\1", name).lower(): name
        for name, member in vars(getattr(tflite, kind)).items()
        if inspect.isfunction(member) and not name.endswith(("Init", "AsNumpy", "Length", "IsNone"))
    }
