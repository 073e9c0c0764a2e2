"""Operators on two tensors, element by element, with broadcasting."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nn8_host.graph import Axis, Binary, Requantize, Scale
from nn8_host.importers.lowering.builder import Builder, Lowering
from nn8_host.importers.lowering.convolutions import Filters, convolve
from nn8_host.importers.lowering.fixed_point import (
    BYTES,
    Integers,
    requantizer,
    rescale,
    to_scale,
)
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer, Shape, Tensor

_KINDS = {
    "ADD": "add",
    "SUB": "subtract",
    "MUL": "multiply",
    "PRELU": "prelu",
    "MINIMUM": "minimum",
    "MAXIMUM": "maximum",
}
_HEADROOM = 20


@dataclass(frozen=True)
class _Arithmetic:
    """The fields of a Binary that say what it does to each pair."""

    kind: str
    zero_points: tuple[int, int]
    scales: tuple[Scale, ...]
    requantize: Requantize

    def apply(self, first: Any, second: Any) -> Integers:
        if self.kind in ("minimum", "maximum"):
            return getattr(np, self.kind)(first, second)
        a, b = first - self.zero_points[0], second - self.zero_points[1]
        (scale,) = self.requantize.scales
        if self.kind == "multiply":
            steps = rescale(a * b, scale)
        elif self.kind == "prelu":
            steps = np.where(a >= 0, rescale(a, scale), rescale(a * b, self.scales[0]))
        else:
            a, b = rescale(a << _HEADROOM, self.scales[0]), rescale(b << _HEADROOM, self.scales[1])
            steps = rescale(a + b if self.kind == "add" else a - b, scale)
        return np.clip(
            steps + self.requantize.zero_point, self.requantize.low, self.requantize.high
        )


def binary(builder: Builder, layer: Layer) -> View:
    first, second = layer.inputs
    shape = np.broadcast_shapes(first.shape, second.shape)
    is_minor = (builder.view(first).is_constant, second.size) > (
        builder.view(second).is_constant,
        first.size,
    )
    if is_minor and layer.operator not in ("SUB", "PRELU"):
        first, second = second, first
    arithmetic = _arithmetic(layer, first, second)
    a, b = builder.view(first), builder.view(second)
    (root, a_table), (other_root, b_table) = builder.origin(a), builder.origin(b)
    if root.is_same(other_root):  # Such as swish, x * logistic(x).
        return builder.lookup(root, arithmetic.apply(a_table, b_table))
    if (value := _only_value(builder, second)) is not None:
        return builder.lookup(a, arithmetic.apply(BYTES, value)).broadcast(shape)
    if (value := _only_value(builder, first)) is not None:
        return builder.lookup(b, arithmetic.apply(value, BYTES)).broadcast(shape)
    a, b = a.broadcast(shape), _repeating(b, shape)
    if arithmetic.kind == "multiply" and b.is_constant and b.size == shape[-1] < a.size:
        factors = b.values().astype(np.int64) - arithmetic.zero_points[1]
        if (factors == factors.astype(np.int8)).all():
            return _scale_channels(builder, a, factors, arithmetic)
    fields = (arithmetic.zero_points, arithmetic.scales, arithmetic.requantize)
    return builder.compute(Binary, a, shape, arithmetic.kind, builder.buffer(b), *fields)


def _arithmetic(layer: Layer, first: Tensor, second: Tensor) -> _Arithmetic:
    kind = _KINDS[layer.operator]
    if kind in ("minimum", "maximum"):
        return _Arithmetic(kind, (0, 0), (), Requantize((to_scale(1),), 0))
    a, b, out = first.quantization, second.quantization, layer.outputs[0].quantization
    scales: tuple[float, ...] = ()
    if kind == "multiply":
        real = a.scale * b.scale / out.scale
    elif kind == "prelu":
        real, scales = a.scale / out.scale, (a.scale * b.scale / out.scale,)
    else:
        common = 2 * max(a.scale, b.scale)
        real = common / (out.scale * (1 << _HEADROOM))
        scales = (a.scale / common, b.scale / common)
    zero_points = (a.zero_point, b.zero_point)
    return _Arithmetic(kind, zero_points, tuple(map(to_scale, scales)), requantizer(layer, real))


def _only_value(builder: Builder, tensor: Tensor) -> int | None:
    """The value of a constant whose elements are all the same."""
    if not builder.view(tensor).is_constant:
        return None
    values = builder.constant(tensor)
    return int(values.min()) if values.min() == values.max() else None


def _repeating(view: View, shape: Shape) -> View:
    """The shortest view that gives the broadcast one when it is repeated."""
    sizes = (1,) * (len(shape) - len(view.shape)) + view.shape
    leading = next((axis for axis, size in enumerate(sizes) if size > 1), len(sizes))
    return view.broadcast(sizes[:leading] + shape[leading:])


def _scale_channels(
    builder: Builder, view: View, factors: Integers, arithmetic: _Arithmetic
) -> View:
    """As a 1x1 depthwise convolution, whose kernel is the faster one."""
    channels = factors.size
    rows = next(size for size in view.shape if size > 1)
    columns = view.size // channels // rows
    weights = factors.astype(np.int8).reshape(channels, 1, 1, 1)
    bias = np.zeros(channels, np.int32)
    filters = Filters(weights, bias, arithmetic.zero_points[0], arithmetic.requantize)
    image = builder.reshape(view, (1, rows, columns, channels))
    result = convolve(builder, image, Axis(rows, rows), Axis(columns, columns), filters)
    return builder.reshape(result, view.shape)


LOWERINGS: dict[str, Lowering] = dict.fromkeys(_KINDS, binary)
