"""Layers with weights."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.graph import Axis, Convolution, Depthwise, Int8s, Int32s, Requantize, Window
from nn8_host.importers.lowering.builder import Builder, Lowering
from nn8_host.importers.lowering.fixed_point import requantizer
from nn8_host.importers.lowering.view import View
from nn8_host.importers.lowering.windows import slide, window_axes
from nn8_host.importers.network import Layer, Tensor, check_shape


@dataclass(frozen=True)
class Filters:
    weights: NDArray[Any]  # out channels, kernel y, kernel x, in channels of a group
    bias: Int32s
    input_zero_point: int
    requantize: Requantize

    def part(self, channels: slice) -> "Filters":
        scales = self.requantize.scales
        requantize = replace(self.requantize, scales=scales[channels] if scales[1:] else scales)
        return Filters(
            self.weights[channels], self.bias[channels], self.input_zero_point, requantize
        )


def convolve(builder: Builder, source: View, y: Axis, x: Axis, filters: Filters) -> View:
    """Any number of groups, as the weights' shape implies."""
    channels, (count, _, _, depth) = source.shape[3], filters.weights.shape
    groups = channels // depth
    if channels % depth or count % groups:
        raise Refusal(f"its weights {list(filters.weights.shape)} do not fit {channels} channels")
    if filters.weights.dtype != np.int8:
        source, x, filters = _narrowed(source, x, filters)
    if groups > 1 and depth > 1:
        each, results = count // groups, []
        for group in range(groups):
            part = source.take(3, slice(group * depth, (group + 1) * depth))
            chosen = filters.part(slice(group * each, (group + 1) * each))
            results.append(convolve(builder, part, y, x, chosen))
        return builder.concatenate(results, 3)

    def emit(image: View, window: Window, is_turned: bool) -> View:
        weights = filters.weights.swapaxes(1, 2) if is_turned else filters.weights
        return builder.compute(
            Convolution if groups == 1 else Depthwise,
            image,
            (1, window.y.out, window.x.out, count),
            window,
            np.ascontiguousarray(weights if groups == 1 else weights[..., 0]),
            filters.bias,
            filters.input_zero_point,
            filters.requantize,
        )

    return slide(builder, source, y, x, emit)


def _narrowed(source: View, x: Axis, filters: Filters) -> tuple[View, Axis, Filters]:
    """Asymmetric weights need nine bits: repeat each column, and share out its weights."""
    weights = filters.weights
    repeats = max(-(int(weights.min()) // 128), -(-int(weights.max()) // 127), 1)
    if repeats > 1:
        count, rows, columns, depth = weights.shape
        width = ((columns - 1) * x.dilation + 1) * repeats
        check_shape((count, rows, width, depth), "its kernel")
        weights = np.zeros((count, rows, width, depth), np.int8)
        for repeat in range(repeats):
            weights[:, :, repeat :: x.dilation * repeats] = (filters.weights + repeat) // repeats
        source = source.take(2, np.arange(x.size * repeats) // repeats)
        x = Axis(x.size * repeats, x.out, width, x.stride * repeats, pad=x.pad * repeats)
    return source, x, replace(filters, weights=weights.astype(np.int8))


def convolution(builder: Builder, layer: Layer) -> View:
    weights = _weights(builder, layer.inputs[1], 4)
    if layer.operator == "DEPTHWISE_CONV_2D":
        weights = weights.swapaxes(0, 3)
    filters = _filters(builder, layer, layer.inputs[0], weights, layer.optional_input(2))
    source = builder.view(layer.inputs[0])
    y, x = window_axes(layer, source.shape, weights.shape[1:3])
    padding = builder.paddings.get(source)
    if padding and padding.fill == filters.input_zero_point:
        batch, rows, columns, channels = padding.margins
        inner_y, inner_x = _unpadded(y, rows), _unpadded(x, columns)
        if inner_y and inner_x and batch == channels == (0, 0):
            source, y, x = padding.inner, inner_y, inner_x
    return convolve(builder, source, y, x, filters)


def fully_connected(builder: Builder, layer: Layer) -> View:
    if layer.option("weights_format"):
        raise Refusal("its weights are shuffled; export it with the standard converter")
    source, stored = layer.inputs[:2]
    weights = _weights(builder, stored, 2)[:, None, None, :]
    filters = _filters(builder, layer, source, weights, layer.optional_input(2))
    rows = source.size // weights.shape[3]
    view = builder.reshape(builder.view(source), (1, rows, 1, weights.shape[3]))
    result = convolve(builder, view, Axis(rows, rows), Axis(1, 1), filters)
    leading = source.shape[:-1] if layer.option("keep_num_dims") else (rows,)
    shape = (*leading, len(weights)) if layer.outputs[0].is_open else layer.outputs[0].shape
    return builder.reshape(result, shape)


def transposed_convolution(builder: Builder, layer: Layer) -> View:
    """Outputs a stride apart meet the same taps, so each such phase is a plain convolution."""
    weights = _weights(builder, layer.inputs[1], 4)
    filters = _filters(builder, layer, layer.inputs[2], weights, layer.optional_input(3))
    source, shape = builder.view(layer.inputs[2]), tuple(builder.integers(layer.inputs[0]))
    check_shape(shape, "its result")
    # It is the gradient of a convolution from our result to our source, and has its padding.
    y, x = window_axes(layer, shape, weights.shape[1:3])
    if (y.out, x.out) != source.shape[1:3]:
        raise Refusal(f"its input {list(source.shape)} cannot give the shape {list(shape)}")
    source = View.whole(builder.buffer(source), source.shape)
    with_zero_tap = np.pad(weights, ((0, 0), (0, 1), (0, 1), (0, 0)))
    parts = []
    for row, column in itertools.product(*(range(min(a.stride, a.size)) for a in (y, x))):
        (phase_y, taps_y), (phase_x, taps_x) = _phase(y, row), _phase(x, column)
        phase = replace(filters, weights=with_zero_tap[:, taps_y][:, :, taps_x])
        builder.count_constant(phase.weights.size)
        region = (slice(None), slice(row, None, y.stride), slice(column, None, x.stride))
        parts.append((convolve(builder, source, phase_y, phase_x, phase), region))
    return builder.assemble(shape, parts) if parts[1:] else parts[0][0]


def _phase(axis: Axis, phase: int) -> tuple[Axis, list[int]]:
    """The window of one phase, and the tap at each of its places; -1 is a zero."""
    last, first_tap = divmod(phase + axis.pad, axis.stride)
    taps = list(range(first_tap, axis.kernel, axis.stride))[::-1]
    taps = [-1] * (last + 1 - len(taps)) + taps
    out = math.ceil((axis.size - phase) / axis.stride)
    return Axis(axis.out, out, len(taps), pad=len(taps) - 1 - last), taps


def _unpadded(axis: Axis, margins: tuple[int, int]) -> Axis | None:
    """The same window over the input before it was padded, unless some would see only padding."""
    inner = replace(axis, size=axis.size - sum(margins), pad=axis.pad + margins[0])
    last_start = (inner.out - 1) * inner.stride - inner.pad
    fits = inner.pad <= (inner.kernel - 1) * inner.dilation and last_start < inner.size
    return inner if fits else None


def _weights(builder: Builder, tensor: Tensor, axes: int) -> Int8s:
    if len(tensor.shape) != axes or not tensor.size:
        raise Refusal(f"its weights have shape {list(tensor.shape)}, where {axes} axes belong")
    if any(tensor.zero_points):
        raise Refusal("its weights have a zero point; quantise weights symmetrically")
    return builder.constant(tensor)


def _filters(
    builder: Builder, layer: Layer, source: Tensor, weights: Int8s, bias: Tensor | None
) -> Filters:
    count, scales = len(weights), layer.inputs[1].scales
    if len(scales) not in (1, count) or min(scales) < 0:
        raise Refusal(f"its weights need one positive scale, or one for each of {count} channels")
    if bias and (bias.type != "int32" or bias.size != count):
        raise Refusal(f"its bias must be {count} int32 values")
    held, out = source.quantization, layer.outputs[0].quantization
    return Filters(
        weights,
        builder.constant(bias).ravel() if bias else np.zeros(count, np.int32),
        held.zero_point,
        requantizer(layer, *(held.scale * scale / out.scale for scale in scales)),
    )


LOWERINGS: dict[str, Lowering] = {
    "CONV_2D": convolution,
    "DEPTHWISE_CONV_2D": convolution,
    "FULLY_CONNECTED": fully_connected,
    "TRANSPOSE_CONV": transposed_convolution,
}
