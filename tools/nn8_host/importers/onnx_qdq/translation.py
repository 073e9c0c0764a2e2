"""The state of one ONNX import, and how a node becomes layers.

Every activation is an int8 tensor, whatever its type in ONNX, and keeps ONNX's order of axes.
Transposing a view is free, so the turns to and from channels last cancel between layers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.importers.lowering import add_layer
from nn8_host.importers.lowering.builder import Builder
from nn8_host.importers.lowering.fixed_point import quantize
from nn8_host.importers.network import Layer, Quantization, Tensor, constant

QUANTIZE_ALL = "quantise the float model with `nn8 quantize`, which covers every layer"


@dataclass
class Node:
    name: str
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes.get(name, default)

    def has_input(self, index: int) -> bool:
        return any(self.inputs[index : index + 1])


@dataclass
class Stored:
    """A dequantised constant: steps * scales, both of the same shape."""

    steps: NDArray[Any]
    scales: NDArray[Any]


class Translation:
    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.builder = Builder()
        self.values: dict[str, Tensor | Stored] = {}
        self.wanted: dict[str, Quantization] = {}
        self.node = Node("", "", [], [], {})

    def value(self, name: str) -> Tensor | Stored:
        if name not in self.values:
            raise Refusal(f"tensor {name!r} is read before anything writes it")
        return self.values[name]

    def is_constant(self, name: str) -> bool:
        value = self.value(name)
        return isinstance(value, Stored) or self.builder.view(value).is_constant

    def array(self, name: str) -> NDArray[Any]:
        """The real values of a constant."""
        value = self.value(name)
        if isinstance(value, Stored):
            self.builder.count_constant(value.steps.size)
            return value.steps * value.scales
        data = self.builder.constant(value)
        if value.scales:
            return (data.astype(np.int32) - value.zero_points[0]) * value.scales[0]
        return data

    def argument(self, index: int, attribute: str = "", default: Any = None) -> Any:
        """A constant input, which older opsets give as an attribute."""
        if self.node.has_input(index):
            return self.array(self.node.inputs[index]).tolist()
        return self.node.get(attribute, default)

    def input(self, index: int = 0) -> Tensor:
        value = self.value(self.node.inputs[index])
        if isinstance(value, Tensor):
            return value
        if value.scales.min() != value.scales.max():
            raise Refusal("only weights may have a scale for each channel")
        self.builder.count_constant(value.steps.size)
        zero_point = int(np.clip(0, -128 - value.steps.min(), 127 - value.steps.max()))
        data = (value.steps + zero_point).astype(np.int8)
        held = (float(value.scales.min()),), (zero_point,)
        return Tensor("constant", data.shape, "int8", *held, data)

    def out(self) -> Quantization:
        """How the model goes on to quantise this node's result."""
        if self.node.outputs[0] not in self.wanted:
            raise Refusal(f"its result stays float; {QUANTIZE_ALL}")
        return self.wanted[self.node.outputs[0]]

    def layer(
        self,
        operator: str,
        inputs: Sequence[Any],
        out: Quantization | None = None,
        /,
        **options: Any,
    ) -> Tensor:
        """Lower one layer. Without `out`, its result is held as its first input is."""
        tensors = [item if isinstance(item, Tensor) else constant(item, "int64") for item in inputs]
        result = activation(self.node.outputs[0], out) if out else tensors[0].like()
        add_layer(self.builder, Layer(self.node.name, operator, tensors, [result], options))
        return result

    def function(self, source: Tensor, function: Callable[[Any], Any], out: Quantization) -> Tensor:
        return self.layer("real function", [source], out, function=function)

    def requantized(self, source: Tensor, out: Quantization) -> Tensor:
        if not source.scales:
            data = quantize(self.builder.constant(source), out).astype(np.int8)
            return Tensor("constant", data.shape, "int8", (out.scale,), (out.zero_point,), data)
        if source.quantization == out:
            return source
        return self.as_stored([source], lambda x, _: self.function(x[0], np.positive, out))

    def transposed(self, source: Tensor, order: Sequence[int]) -> Tensor:
        return self.layer("TRANSPOSE", [source, order])

    def reshaped(self, source: Tensor, shape: Sequence[int]) -> Tensor:
        return self.layer("RESHAPE", [source, shape])

    def as_stored(
        self, sources: Sequence[Tensor], apply: Callable[[list[Tensor], list[int]], Tensor]
    ) -> Tensor:
        """Work in the order of axes that the bytes are in; `apply` is told that order."""
        rank = max(len(source.shape) for source in sources)
        sources = [self.reshaped(s, (1,) * (rank - len(s.shape)) + s.shape) for s in sources]
        order = list(range(rank))
        if any(not self.builder.view(source).is_contiguous for source in sources):
            turned = [*order[:1], *order[2:], *order[1:2]]
            if any(
                self.builder.view(source).transposed(turned).is_contiguous for source in sources
            ):
                order = turned
        result = apply([self.transposed(source, order) for source in sources], order)
        return self.transposed(result, np.argsort(order).tolist())


def activation(name: str, held: Quantization) -> Tensor:
    return Tensor(name, (), "int8", (held.scale,), (held.zero_point,), is_open=True)


Translator = Callable[[Translation], Tensor | Stored | list[Tensor]]
