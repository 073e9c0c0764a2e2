"""QuantizeLinear and DequantizeLinear."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.importers.lowering import blaming
from nn8_host.importers.network import Quantization, Tensor, constant
from nn8_host.importers.onnx_qdq.translation import Node, Stored, Translation, Translator

_ONNX_INT8 = 3


def find_wanted(state: Translation, nodes: list[Node], commuting: Collection[str]) -> None:
    """Carry each quantisation back through the nodes that give the same before or after it."""
    passed_back: dict[str, Quantization] = {}
    for state.node in reversed(nodes):
        node = state.node
        with blaming(node.name):
            if node.operator == "QuantizeLinear" and not _has_many_scales(state):
                state.wanted[node.inputs[0]] = _quantization(state)
            elif node.operator in commuting:
                later = state.wanted.get(node.outputs[0]) or passed_back.get(node.outputs[0])
                for name in node.inputs if node.operator == "Concat" else node.inputs[:1]:
                    if later:
                        passed_back[name] = later
    state.wanted = passed_back | state.wanted


def input_quantization(state: Translation, nodes: list[Node], name: str, type: str) -> Quantization:
    """How the first layers quantise a float input, or dequantise an integer one."""
    if name in state.wanted:
        return state.wanted[name]
    names = {name}
    for state.node in nodes if type != "float32" else []:
        if names & set(state.node.inputs[:1]):
            if state.node.operator == "DequantizeLinear":
                with blaming(state.node.name):
                    return _quantization(state, type)
            names.update(state.node.outputs)
    raise Refusal(f"input {name!r} is not quantised before use; quantise it with `nn8 quantize`")


def quantize_linear(state: Translation) -> Tensor:
    if not state.is_constant(state.node.inputs[0]):
        return state.requantized(state.input(), _quantization(state))
    reals = state.array(state.node.inputs[0])
    scales, zero_points = _parameters(state, reals.shape)
    limits = np.iinfo(zero_points.dtype)
    steps = np.clip(np.rint(reals / scales) + zero_points, limits.min, limits.max)
    return constant(steps, zero_points.dtype.name)


def dequantize_linear(state: Translation) -> Tensor | Stored:
    source = state.input()
    if state.is_constant(state.node.inputs[0]):
        stored = state.builder.constant(source)
        scales, zero_points = _parameters(state, stored.shape, source.type)
        return Stored(stored.astype(np.int64) - zero_points, np.broadcast_to(scales, stored.shape))
    if state.node.has_input(2):
        return state.layer("EXPAND_DIMS", [source, []], _quantization(state))
    scale, zero_point = _quantization(state).scale, source.quantization.zero_point
    return state.layer("EXPAND_DIMS", [source, []], Quantization(scale, zero_point))


def _has_many_scales(state: Translation) -> bool:
    return state.array(state.node.inputs[1]).size > 1


def _parameters(
    state: Translation, shape: tuple[int, ...], type: str = ""
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Scales and zero points that broadcast to this shape."""
    node = state.node
    if node.get("block_size"):
        raise Refusal("it quantises in blocks; use one scale, or one for each channel")
    scales = state.array(node.inputs[1]).astype(np.float64)
    type = type or ("int8" if node.get("output_dtype") == _ONNX_INT8 else "uint8")
    zero_points = state.array(node.inputs[2]) if node.has_input(2) else np.zeros(scales.shape, type)
    sizes = [1] * len(shape)
    if scales.size > 1:
        sizes[node.get("axis", 1)] = shape[node.get("axis", 1)]
    return scales.reshape(sizes), zero_points.reshape(sizes)


def _quantization(state: Translation, type: str = "") -> Quantization:
    if _has_many_scales(state):
        raise Refusal("only weights may have a scale for each channel")
    scale, zero_point = _parameters(state, (), type)
    if zero_point.dtype not in (np.int8, np.uint8):
        raise Refusal(f"it quantises to {zero_point.dtype}; use int8 or uint8")
    held = (float(scale),), (int(zero_point),)
    return Tensor(state.node.inputs[0], (), zero_point.dtype.name, *held).quantization


TRANSLATORS: dict[str, Translator] = {
    "QuantizeLinear": quantize_linear,
    "DequantizeLinear": dequantize_linear,
}
