"""Operators that combine many elements into one, and softmax."""

import math

from nn8_host.errors import Refusal
from nn8_host.graph import ArgMax, Axis, Pool, Requantize, Scale, Softmax, Sum, Window
from nn8_host.importers.lowering.builder import Builder, Lowering
from nn8_host.importers.lowering.fixed_point import BYTES, fused_range, input_radius, to_scale
from nn8_host.importers.lowering.view import View, without_ones
from nn8_host.importers.lowering.windows import slide, window_axes
from nn8_host.importers.network import Layer, Shape

_SOFTMAX_INTEGER_BITS = 5
_DEEPEST_SOFTMAX = 4095  # TFLM's sum has 12 integer bits.


def pool(builder: Builder, layer: Layer) -> View:
    source = builder.view(layer.inputs[0])
    kernel = (layer.option("filter_height"), layer.option("filter_width"))
    y, x = window_axes(layer, source.shape, kernel)
    kind = "max" if layer.operator == "MAX_POOL_2D" else "average"

    def emit(image: View, window: Window, _: bool) -> View:
        shape = (1, window.y.out, window.x.out, window.channels)
        return builder.compute(Pool, image, shape, kind, window, *fused_range(layer))

    return slide(builder, source, y, x, emit)


def mean_or_sum(builder: Builder, layer: Layer) -> View:
    source, window, shape = _reduction(builder, layer)
    held, out = layer.inputs[0].quantization, layer.outputs[0].quantization
    count, scale = window.y.kernel * window.x.kernel, to_scale(held.scale / out.scale)
    if layer.operator == "MEAN":
        shift = min(count.bit_length() - 1, 31 + scale.shift)
        scale = Scale((scale.multiplier << shift) // count, scale.shift - shift)
    requantize = Requantize((scale,), out.zero_point)
    return builder.compute(Sum, source, shape, window, -held.zero_point * count, requantize)


def extreme(builder: Builder, layer: Layer) -> View:
    if layer.inputs[0].quantization != layer.outputs[0].quantization:
        raise Refusal("its input and output must have the same scale and zero point")
    source, window, shape = _reduction(builder, layer)
    order = BYTES if layer.operator == "REDUCE_MAX" else ~BYTES
    largest = builder.compute(Pool, builder.lookup(source, order), shape, "max", window)
    return builder.lookup(largest, order)


def arg_extreme(builder: Builder, layer: Layer) -> View:
    """The view has a last axis, of 4 bytes, that the int32 tensor lacks."""
    source, result = builder.view(layer.inputs[0]), layer.outputs[0]
    if result.type != "int32":
        raise Refusal(f"its result is {result.type}; export it with output_type=tf.int32")
    (axis,) = builder.integers(layer.inputs[1])
    order = list(range(len(source.shape)))
    order.append(order.pop(axis))
    source = builder.lookup(
        source.transposed(order), BYTES if layer.operator == "ARG_MAX" else ~BYTES
    )
    return builder.compute(ArgMax, source, (*source.shape[:-1], 4), source.shape[-1])


def softmax(builder: Builder, layer: Layer) -> View:
    source = builder.view(layer.inputs[0])
    if layer.outputs[0].quantization != (1 / 256, -128):
        raise Refusal("its output must have scale 1/256 and zero point -128")
    if source.shape[-1] > _DEEPEST_SOFTMAX:
        raise Refusal(f"it has {source.shape[-1]:,} classes; the limit is {_DEEPEST_SOFTMAX:,}")
    real = layer.option("beta") * layer.inputs[0].quantization.scale
    real = min(math.ldexp(real, 31 - _SOFTMAX_INTEGER_BITS), (1 << 31) - 1)
    if not real > 1:
        raise Refusal("its input's scale or its beta is too small; quantise the model again")
    quarter = to_scale(real / 4)  # Softmax alone may shift left by 31.
    scale = Scale(quarter.multiplier, quarter.shift + 2)
    least = -input_radius(_SOFTMAX_INTEGER_BITS, scale.shift)
    return builder.compute(Softmax, source, source.shape, source.shape[-1], scale, least)


def _reduction(builder: Builder, layer: Layer) -> tuple[View, Window, Shape]:
    """The source with its reduced axes side by side, a window over them, and the result's shape."""
    source = builder.view(layer.inputs[0])
    every = range(len(source.shape))
    chosen = {every[axis] for axis in builder.integers(layer.inputs[1])}
    kept = [axis for axis in every if layer.option("keep_dims") or axis not in chosen]
    shape = tuple(1 if axis in chosen else source.shape[axis] for axis in kept)
    reduced = [axis for axis in sorted(chosen) if source.shape[axis] > 1]
    before = list(range(reduced[0] if reduced else 0))
    after = [axis for axis in every if axis not in before + reduced]
    outer, channels = (math.prod(source.shape[axis] for axis in axes) for axes in (before, after))
    sizes = without_ones(tuple(source.shape[axis] for axis in reduced))
    if outer > 1:
        y, columns = Axis(outer, outer), math.prod(sizes)
    else:
        rows, columns = math.prod(sizes[:1]), math.prod(sizes[1:])
        y = Axis(rows, 1, rows)
    window = Window(y, Axis(columns, 1, columns), channels)
    return source.transposed(before + reduced + after), window, shape


LOWERINGS: dict[str, Lowering] = {
    "AVERAGE_POOL_2D": pool,
    "MAX_POOL_2D": pool,
    "MEAN": mean_or_sum,
    "SUM": mean_or_sum,
    "REDUCE_MAX": extreme,
    "REDUCE_MIN": extreme,
    "ARG_MAX": arg_extreme,
    "ARG_MIN": arg_extreme,
    "SOFTMAX": softmax,
}
