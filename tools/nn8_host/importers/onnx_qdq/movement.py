"""Nodes that only move elements, and those that make shapes."""

import itertools
import math
from collections.abc import Callable

import numpy as np
import onnx

from nn8_host.errors import Refusal
from nn8_host.importers.network import Tensor, check_shape, constant
from nn8_host.importers.onnx_qdq.translation import Stored, Translation, Translator

_PLACES = {
    "asymmetric": lambda i, scale, size, out: i / scale,
    "half_pixel": lambda i, scale, size, out: (i + 0.5) / scale - 0.5,
    "pytorch_half_pixel": lambda i, scale, size, out: ((i + 0.5) / scale - 0.5) * (out > 1),
    "tf_half_pixel_for_nn": lambda i, scale, size, out: (i + 0.5) / scale,
    "align_corners": lambda i, scale, size, out: i * (size - 1) / max(out - 1, 1),
}
_ROUNDINGS: dict[str, Callable[..., np.ndarray]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda place: np.ceil(place - 0.5),
    "round_prefer_ceil": lambda place: np.floor(place + 0.5),
}


def identity(state: Translation) -> Tensor | Stored:
    return state.value(state.node.inputs[0])


def reshape(state: Translation) -> Tensor:
    source = state.input()
    sizes = enumerate(state.argument(1))
    return state.reshaped(source, [size or source.shape[axis] for axis, size in sizes])


def flatten(state: Translation) -> Tensor:
    source = state.input()
    return state.reshaped(source, (math.prod(source.shape[: state.node.get("axis", 1)]), -1))


def squeeze(state: Translation) -> Tensor:
    return state.layer(
        "SQUEEZE", [state.input()], squeeze_dims=tuple(state.argument(1, "axes", ()))
    )


def unsqueeze(state: Translation) -> Tensor:
    return state.layer("EXPAND_DIMS", [state.input(), state.argument(1, "axes")])


def transpose(state: Translation) -> Tensor | Stored:
    value, order = state.value(state.node.inputs[0]), state.node.get("perm")
    if isinstance(value, Stored):
        return Stored(value.steps.transpose(order), value.scales.transpose(order))
    return state.transposed(value, order or range(len(value.shape))[::-1])


def concat(state: Translation) -> Tensor:
    parts = [state.input(index) for index in range(len(state.node.inputs))]
    if quantized := [part for part in parts if part.scales]:
        is_alike = all(p.scales and p.quantization == quantized[0].quantization for p in parts)
        parts = parts if is_alike else [state.requantized(part, state.out()) for part in parts]

    def apply(turned: list[Tensor], order: list[int]) -> Tensor:
        axis = order.index(range(len(order))[state.node.get("axis")])
        return state.layer("CONCATENATION", turned, axis=axis)

    return state.as_stored(parts, apply)


def slice_(state: Translation) -> Tensor:
    result, starts, ends = state.input(), state.argument(1, "starts"), state.argument(2, "ends")
    axes = state.argument(3, "axes", range(len(starts)))
    steps = state.argument(4, default=[1] * len(starts))
    for axis, *bounds in zip(axes, starts, ends, steps, strict=True):
        result = _sliced(state, result, axis, bounds)
    return result


def split(state: Translation) -> list[Tensor]:
    source, axis, count = state.input(), state.node.get("axis", 0), len(state.node.outputs)
    sizes = state.argument(1, "split", [-(-source.shape[axis] // count)] * count)
    bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [_sliced(state, source, axis, [begin, end, 1]) for begin, end in bounds]


def gather(state: Translation) -> Tensor:
    return state.layer("GATHER", [state.input(), state.input(1)], axis=state.node.get("axis", 0))


def pad(state: Translation) -> Tensor:
    source, mode = state.input(), state.node.get("mode", "constant")
    margins = np.zeros((len(source.shape), 2), np.int64)
    axes = state.argument(3, default=slice(None))
    margins[axes] = np.reshape(state.argument(1, "pads"), (2, -1)).T
    if mode != "constant":
        return state.layer("MIRROR_PAD", [source, margins], mode=mode)
    value = constant(state.argument(2, "value", 0), "float32")
    fill = state.requantized(value, source.quantization)
    return state.as_stored(
        [source], lambda x, order: state.layer("PADV2", [*x, margins[order], fill])
    )


def resize(state: Translation) -> Tensor:
    node, result = state.node, state.input()
    if node.get("mode", "nearest") != "nearest" or state.opset < 11:
        raise Refusal('only mode="nearest" is supported, from opset 11 on')
    place = _PLACES[node.get("coordinate_transformation_mode", "half_pixel")]
    rounding = _ROUNDINGS[node.get("nearest_mode", "round_prefer_floor")]
    scales, sizes = state.argument(2), state.argument(3)
    for index, axis in enumerate(node.get("axes", range(len(result.shape)))):
        size = result.shape[axis]
        out = sizes[index] if sizes else int(size * np.float32(scales[index]))
        check_shape((out,), "its result")
        scale = np.float32(out / size if sizes else scales[index])
        chosen = rounding(place(np.arange(out, dtype=np.float32), scale, size, out))
        result = state.layer("GATHER", [result, chosen.clip(0, size - 1)], axis=axis)
    return result


def shape(state: Translation) -> Tensor:
    return constant(state.input().shape[state.node.get("start") : state.node.get("end")], "int64")


def constant_of_shape(state: Translation) -> Tensor:
    value = np.reshape(state.node.get("value", np.float32(0)), ())
    return state.layer("BROADCAST_TO", [constant(value, value.dtype.name), state.argument(0)])


def cast(state: Translation) -> Tensor:
    type = onnx.helper.tensor_dtype_to_np_dtype(state.node.get("to"))
    return constant(state.array(state.node.inputs[0]), type.name)


def _sliced(state: Translation, source: Tensor, axis: int, bounds: list[int]) -> Tensor:
    rows = [[0, size, 1] for size in source.shape]
    rows[axis] = bounds
    return state.layer("STRIDED_SLICE", [source, *zip(*rows, strict=True)])


TRANSLATORS: dict[str, Translator] = {
    "Identity": identity,
    "Dropout": identity,
    "Reshape": reshape,
    "Flatten": flatten,
    "Squeeze": squeeze,
    "Unsqueeze": unsqueeze,
    "Transpose": transpose,
    "Concat": concat,
    "Slice": slice_,
    "Split": split,
    "Gather": gather,
    "Pad": pad,
    "Resize": resize,
}
SHAPE_TRANSLATORS: dict[str, Translator] = {
    "Shape": shape,
    "ConstantOfShape": constant_of_shape,
    "Cast": cast,
}
