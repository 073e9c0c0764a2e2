"""Operators that only move elements. They serve int8, float islands and constants alike."""

import itertools
import math

import numpy as np

from nn8_host.errors import Refusal
from nn8_host.importers.lowering.builder import Builder, Lowering, Margins, Padding
from nn8_host.importers.lowering.floats import as_held, zero_of
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer, Shape, check_shape


def reshape(builder: Builder, layer: Layer) -> View:
    view = builder.view(layer.inputs[0])
    return builder.reshape(view, new_shape(builder, layer))


def new_shape(builder: Builder, layer: Layer) -> Shape:
    source, result, given = layer.inputs[0], layer.outputs[0], layer.optional_input(1)
    if not result.is_open:
        return result.shape
    stand_in = np.broadcast_to(0, source.shape)
    if layer.operator == "SQUEEZE":
        return stand_in.squeeze(layer.option("squeeze_dims") or None).shape
    sizes = builder.integers(given) if given else layer.option("new_shape", ())
    if layer.operator == "EXPAND_DIMS":
        return np.expand_dims(stand_in, sizes).shape
    return stand_in.reshape(sizes).shape


def transpose(builder: Builder, layer: Layer) -> View:
    return builder.transpose(builder.view(layer.inputs[0]), builder.integers(layer.inputs[1]))


def slice_(builder: Builder, layer: Layer) -> View:
    view = builder.view(layer.inputs[0])
    begins, sizes = map(builder.integers, layer.inputs[1:])
    for axis, (begin, size) in enumerate(zip(begins, sizes, strict=True)):
        view = view.take(axis, slice(begin, None if size == -1 else begin + size))
    return view


def strided_slice(builder: Builder, layer: Layer) -> View:
    view = builder.view(layer.inputs[0])
    begins, ends, steps = map(builder.integers, layer.inputs[1:])
    if layer.option("offset"):
        raise Refusal("its end is relative to its start; export it with fixed bounds")

    def is_set(mask: str, index: int) -> bool:
        return bool(layer.option(f"{mask}_mask") >> index & 1)

    axis = 0
    shape: list[int] = []
    for index, (begin, end, step) in enumerate(zip(begins, ends, steps, strict=True)):
        start = None if is_set("begin", index) else begin
        if is_set("ellipsis", index):
            later = sum(not is_set("new_axis", i) for i in range(index + 1, len(begins)))
            shape += view.shape[axis : (axis := len(view.shape) - later)]
        elif is_set("new_axis", index):
            shape.append(1)
        elif is_set("shrink_axis", index):
            view, axis = view.take(axis, [start or 0]), axis + 1
        else:
            view = view.take(axis, slice(start, None if is_set("end", index) else end, step))
            shape.append(view.shape[axis])
            axis += 1
    return builder.reshape(view, (*shape, *view.shape[axis:]))


def gather(builder: Builder, layer: Layer) -> View:
    if layer.option("batch_dims"):
        raise Refusal("it has batch dimensions; export it without them")
    (source, indices), axis = layer.inputs, layer.option("axis")
    view = builder.view(source).take(axis, builder.integers(indices))
    return builder.reshape(view, _replaced(source.shape, axis, indices.shape))


def reverse(builder: Builder, layer: Layer) -> View:
    view = builder.view(layer.inputs[0])
    for axis in builder.integers(layer.inputs[1]):
        view = view.take(axis, slice(None, None, -1))
    return view


def tile(builder: Builder, layer: Layer) -> View:
    view = builder.view(layer.inputs[0])
    times = builder.integers(layer.inputs[1])
    check_shape(tuple(n * size for n, size in zip(times, view.shape, strict=True)), "its result")
    for axis, size in enumerate(view.shape):
        view = view.take(axis, np.tile(np.arange(size), times[axis]))
    return view


def broadcast_to(builder: Builder, layer: Layer) -> View:
    return builder.view(layer.inputs[0]).broadcast(tuple(builder.integers(layer.inputs[1])))


def split(builder: Builder, layer: Layer) -> list[View]:
    source, where = layer.inputs[::-1] if layer.operator == "SPLIT" else layer.inputs[::2]
    view, (axis,) = builder.view(source), builder.integers(where)
    size, count = view.shape[axis], len(layer.outputs)
    sizes = [size // count] * count
    if layer.operator == "SPLIT_V":
        given = builder.integers(layer.inputs[1])
        sizes = [size - sum(given) - 1 if part == -1 else part for part in given]
    if sum(sizes) != size:
        raise Refusal(f"its parts do not add up to {size}")
    bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [view.take(axis, slice(begin, end)) for begin, end in bounds]


def unpack(builder: Builder, layer: Layer) -> list[View]:
    view, axis = builder.view(layer.inputs[0]), layer.option("axis")
    shape = _replaced(view.shape, axis, ())
    return [builder.reshape(view.take(axis, [i]), shape) for i in range(len(layer.outputs))]


def join(builder: Builder, layer: Layer) -> View:
    if layer.option("fused_activation_function", "NONE") != "NONE":
        raise Refusal("cannot fuse an activation; make it a layer of its own")
    result, axis = layer.outputs[0], layer.option("axis")
    views = [as_held(builder, source, result) for source in layer.inputs]
    if layer.operator == "PACK":
        shape = np.expand_dims(np.broadcast_to(0, views[0].shape), axis).shape
        views = [builder.reshape(view, shape) for view in views]
    return builder.concatenate(views, axis)


def pad(builder: Builder, layer: Layer) -> View:
    source, result, value = layer.inputs[0], layer.outputs[0], layer.optional_input(2)
    fill = as_held(builder, value, result) if value else zero_of(builder, result)
    return _padded(builder, builder.view(source), _margins(builder, layer, 1), fill)


def mirror_pad(builder: Builder, layer: Layer) -> View:
    view = builder.view(layer.inputs[0])
    for axis, margin in enumerate(_margins(builder, layer, 1)):
        if max(margin) > view.shape[axis]:
            raise Refusal("its padding is wider than its input")
        mode = layer.option("mode", "REFLECT").lower()
        view = view.take(axis, np.pad(np.arange(view.shape[axis]), margin, mode))
    return view


def resize_nearest(builder: Builder, layer: Layer) -> View:
    """Which neighbour is nearest is decided in single precision, as in TFLM."""
    view = builder.view(layer.inputs[0])
    corners = layer.option("align_corners")
    sizes = builder.integers(layer.inputs[1])
    check_shape(tuple(sizes), "its result")
    for axis, out in zip((1, 2), sizes, strict=True):
        size = view.shape[axis]
        ends = 1 if corners and out > 1 else 0
        places = np.arange(out, dtype=np.float32) + 0.5 * layer.option("half_pixel_centers")
        places = (places * (np.float32(size - ends) / np.float32(out - ends))).astype(np.float64)
        view = view.take(axis, np.minimum((places + 0.5 * corners).astype(np.int64), size - 1))
    return view


def depth_to_space(builder: Builder, layer: Layer) -> View:
    view, block = builder.view(layer.inputs[0]), layer.option("block_size")
    batch, rows, columns, channels = view.shape
    if layer.operator == "DEPTH_TO_SPACE":
        parts = (batch, rows, columns, block, block, channels // block**2)
        shape = (batch, rows * block, columns * block, parts[-1])
    else:
        parts = (batch, rows // block, block, columns // block, block, channels)
        shape = (batch, parts[1], parts[3], channels * block**2)
    view = builder.reshape(view, parts).transposed((0, 1, 3, 2, 4, 5))
    return builder.reshape(view, shape)


def space_to_batch(builder: Builder, layer: Layer) -> View:
    blocks = builder.integers(layer.inputs[1])
    margins = ((0, 0), *_margins(builder, layer, 2), (0, 0))
    view = _padded(
        builder, builder.view(layer.inputs[0]), margins, zero_of(builder, layer.outputs[0])
    )
    batch, *sizes, channels = view.shape
    parts = [n for size, block in zip(sizes, blocks, strict=True) for n in (size // block, block)]
    view, last = builder.reshape(view, (batch, *parts, channels)), len(parts) + 1
    view = view.transposed((*range(2, last, 2), 0, *range(1, last, 2), last))
    return builder.reshape(view, (batch * math.prod(blocks), *parts[::2], channels))


def batch_to_space(builder: Builder, layer: Layer) -> View:
    view, blocks = builder.view(layer.inputs[0]), builder.integers(layer.inputs[1])
    batch, count = view.shape[0] // math.prod(blocks), len(blocks)
    *sizes, channels = view.shape[1:]
    view = builder.reshape(view, (*blocks, batch, *sizes, channels))
    pairs = (axis for index in range(count) for axis in (count + 1 + index, index))
    view = view.transposed((count, *pairs, 2 * count + 1))
    sizes = [size * block for size, block in zip(sizes, blocks, strict=True)]
    view = builder.reshape(view, (batch, *sizes, channels))
    for axis, (before, after) in enumerate(_margins(builder, layer, 2), 1):
        view = view.take(axis, slice(before, view.shape[axis] - after))
    return view


def _replaced(shape: Shape, axis: int, sizes: Shape) -> Shape:
    axis = range(len(shape))[axis]
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def _margins(builder: Builder, layer: Layer, index: int) -> Margins:
    values = builder.integers(layer.inputs[index])
    if min(values, default=0) < 0:
        raise Refusal("its padding is negative; use a slice")
    return tuple(zip(values[::2], values[1::2], strict=True))


def _padded(builder: Builder, view: View, margins: Margins, fill: View) -> View:
    if not any(map(any, margins)):
        return view
    shape = tuple(size + sum(margin) for size, margin in zip(view.shape, margins, strict=True))
    fill = builder.reshape(fill, ())
    inner = [
        slice(before, size - after) for size, (before, after) in zip(shape, margins, strict=True)
    ]
    parts = [(view, inner)]
    for axis, (before, after) in enumerate(margins):
        for width, border in ((before, slice(before)), (after, slice(shape[axis] - after, None))):
            if width:
                sizes = (*view.shape[:axis], width, *shape[axis + 1 :])
                parts.append((fill.broadcast(sizes), [*inner[:axis], border]))
    result = builder.assemble(shape, parts)
    if fill.is_constant:
        builder.paddings[result] = Padding(view, margins, int(fill.values()))
    return result


LOWERINGS: dict[str, Lowering] = {
    "RESHAPE": reshape,
    "SQUEEZE": reshape,
    "EXPAND_DIMS": reshape,
    "TRANSPOSE": transpose,
    "SLICE": slice_,
    "STRIDED_SLICE": strided_slice,
    "GATHER": gather,
    "REVERSE_V2": reverse,
    "TILE": tile,
    "BROADCAST_TO": broadcast_to,
    "SPLIT": split,
    "SPLIT_V": split,
    "UNPACK": unpack,
    "CONCATENATION": join,
    "PACK": join,
    "PAD": pad,
    "PADV2": pad,
    "MIRROR_PAD": mirror_pad,
    "RESIZE_NEAREST_NEIGHBOR": resize_nearest,
    "DEPTH_TO_SPACE": depth_to_space,
    "SPACE_TO_DEPTH": depth_to_space,
    "SPACE_TO_BATCH_ND": space_to_batch,
    "BATCH_TO_SPACE_ND": batch_to_space,
}
