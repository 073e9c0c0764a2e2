"""The geometry that convolutions and pools share."""

from collections.abc import Callable
from dataclasses import replace

from nn8_host.errors import Refusal
from nn8_host.graph import Axis, Window
from nn8_host.importers.lowering.builder import Builder
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer, Shape

# Emits one operation, given its source, its window and whether y and x changed places.
Slide = Callable[[View, Window, bool], View]


def window_axes(layer: Layer, shape: Shape, kernel: Shape) -> tuple[Axis, Axis]:
    """The option "padding" is SAME, VALID, or (before, after) for y and for x."""
    if len(shape) != 4:
        raise Refusal(f"its input has shape {list(shape)}, not batch, rows, columns, channels")
    padding, axes = layer.option("padding", "SAME"), []
    for index, letter in enumerate("hw"):
        size, stride = shape[1 + index], layer.option(f"stride_{letter}")
        dilation = layer.option(f"dilation_{letter}_factor", 1)
        if min(size, stride, dilation, kernel[index]) < 1:
            raise Refusal("its sizes, strides and dilations must be positive")
        reach = (kernel[index] - 1) * dilation + 1
        if padding == "SAME":
            out = -(-size // stride)
            before = max((out - 1) * stride + reach - size, 0) // 2
        else:
            before, after = (0, 0) if padding == "VALID" else padding[index]
            out = (size + before + after - reach) // stride + 1
        if out < 1:
            raise Refusal(f"its window of {reach} is larger than its input of {size}")
        axes.append(Axis(size, out, kernel[index], stride, dilation, before))
    return axes[0], axes[1]


def slide(builder: Builder, source: View, y: Axis, x: Axis, emit: Slide) -> View:
    """Apply a window to each image of a batch; the result is batch, rows, columns, channels."""
    batch, channels = source.shape[0], source.shape[3]
    y, x = _plain(y), _plain(x)
    if batch == 1 and y.size == y.out == 1 and x.size > 1:
        result = emit(source, Window(x, y, channels), True)
    elif batch == 1:
        result = emit(source, Window(y, x, channels), False)
    elif y == Axis(y.size, y.size):
        result = emit(source, Window(Axis(batch * y.size, batch * y.size), x, channels), False)
    elif x == Axis(1, 1):
        result = emit(source, Window(Axis(batch, batch), y, channels), True)
    else:
        images = (source.take(0, slice(index, index + 1)) for index in range(batch))
        result = builder.concatenate([slide(builder, image, y, x, emit) for image in images], 0)
    return builder.reshape(result, (batch, y.out, x.out, result.shape[-1]))


def _plain(axis: Axis) -> Axis:
    """Without a stride or dilation that has no effect."""
    stride = axis.stride if axis.out > 1 else 1
    return replace(axis, stride=stride, dilation=axis.dilation if axis.kernel > 1 else 1)
