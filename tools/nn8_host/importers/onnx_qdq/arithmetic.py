"""Element-wise nodes and reductions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nn8_host.errors import Refusal
from nn8_host.importers.lowering import add_layer
from nn8_host.importers.network import Layer, Quantization, Tensor, constant
from nn8_host.importers.onnx_qdq.translation import Node, Translation, Translator

_PROBABILITY = Quantization(1 / 256, -128)
_OWN_RANGES = {"Sigmoid": _PROBABILITY, "Tanh": Quantization(1 / 128, 0)}

_FUNCTIONS: dict[str, Callable[[Any, Node], Any]] = {
    "Abs": lambda x, _: np.abs(x),
    "Neg": lambda x, _: -x,
    "Exp": lambda x, _: np.exp(x),
    "Sigmoid": lambda x, _: 1 / (1 + np.exp(-x)),
    "Tanh": lambda x, _: np.tanh(x),
    "Softplus": lambda x, _: np.logaddexp(x, 0),
    "LeakyRelu": lambda x, node: np.where(x < 0, x * node.get("alpha", 0.01), x),
    "Elu": lambda x, node: np.where(x < 0, np.expm1(x) * node.get("alpha", 1), x),
    "HardSigmoid": lambda x, node: np.clip(
        x * node.get("alpha", 0.2) + node.get("beta", 0.5), 0, 1
    ),
    "HardSwish": lambda x, _: x * np.clip(x / 6 + 0.5, 0, 1),
}
_BINARIES: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "Add": ("ADD", np.add),
    "Sub": ("SUB", np.subtract),
    "Mul": ("MUL", np.multiply),
    "Div": ("MUL", np.divide),
    "PRelu": ("PRELU", lambda x, slope: np.where(x < 0, x * slope, x)),
    "Min": ("MINIMUM", np.minimum),
    "Max": ("MAXIMUM", np.maximum),
}
_REDUCTIONS = {
    "GlobalAveragePool": "MEAN",
    "GlobalMaxPool": "REDUCE_MAX",
    "ReduceMean": "MEAN",
    "ReduceSum": "SUM",
    "ReduceMax": "REDUCE_MAX",
    "ReduceMin": "REDUCE_MIN",
}


def function(state: Translation) -> Tensor:
    node = state.node
    out = state.wanted.get(node.outputs[0]) or _OWN_RANGES.get(node.operator) or state.out()
    return _table(state, state.input(), lambda x: _FUNCTIONS[node.operator](x, node), out)


def clip(state: Translation) -> Tensor:
    source, low, high = state.input(), 0, math.inf
    if state.node.operator == "Clip":
        low, high = state.argument(1, "min", -math.inf), state.argument(2, "max", math.inf)
    out = state.wanted.get(state.node.outputs[0], source.quantization)
    return _table(state, source, lambda x: np.clip(x, low, high), out)


def binary(state: Translation) -> Tensor:
    (operator, real), (first, second) = _BINARIES[state.node.operator], state.node.inputs
    a, b = state.input(0), state.input(1)
    if state.is_constant(first) and state.is_constant(second):
        state.builder.count_constant(math.prod(np.broadcast_shapes(a.shape, b.shape)))
        values = state.array(first)
        return constant(real(values, state.array(second)), values.dtype.name)
    if state.is_constant(second) and b.size == 1 and len(b.shape) <= len(a.shape):
        return _table(state, a, lambda x: real(x, state.array(second).item()), state.out())
    if state.is_constant(first) and a.size == 1 and len(a.shape) <= len(b.shape):
        return _table(state, b, lambda x: real(state.array(first).item(), x), state.out())
    if state.node.operator == "Div":
        b = constant(1 / state.array(second), "float32")
    if operator in ("MINIMUM", "MAXIMUM"):
        a, b = (state.requantized(operand, state.out()) for operand in (a, b))
    a, b = (operand if operand.scales else _fitted(state, operand) for operand in (a, b))
    return state.as_stored([a, b], lambda pair, _: state.layer(operator, pair, state.out()))


def reduce(state: Translation) -> Tensor:
    node, source = state.node, state.input()
    operator, every = _REDUCTIONS[node.operator], range(len(source.shape))
    default = every[2:] if node.operator.startswith("Global") else every
    given = state.argument(1, "axes")
    if not given and node.get("noop_with_empty_axes"):
        return source
    axes = [every[axis] for axis in given or default]
    out = state.out() if operator == "SUM" else None
    if operator == "MEAN":
        out = state.wanted.get(node.outputs[0])

    def apply(sources: list[Tensor], order: list[int]) -> Tensor:
        chosen = [order.index(axis) for axis in axes]
        return state.layer(operator, [*sources, chosen], out, keep_dims=True)

    result = state.as_stored([source], apply)
    return (
        result
        if node.get("keepdims", 1)
        else state.layer("SQUEEZE", [result], squeeze_dims=tuple(axes))
    )


def softmax(state: Translation) -> Tensor:
    source = state.input()
    if state.opset < 13:  # Until then it covered all axes from the given one on.
        rows = state.reshaped(source, (math.prod(source.shape[: state.node.get("axis", 1)]), -1))
        return state.reshaped(state.layer("SOFTMAX", [rows], _PROBABILITY, beta=1), source.shape)
    order = list(range(len(source.shape)))
    order.append(order.pop(state.node.get("axis", -1)))
    result = state.layer("SOFTMAX", [state.transposed(source, order)], _PROBABILITY, beta=1)
    return state.transposed(result, np.argsort(order).tolist())


def arg_max(state: Translation) -> Tensor:
    node, source = state.node, state.input()
    if node.get("select_last_index"):
        raise Refusal("select_last_index is not supported")
    result, axis = Tensor(node.outputs[0], (), "int32"), node.get("axis", 0)
    add_layer(state.builder, Layer(node.name, "ARG_MAX", [source, constant(axis)], [result]))
    return state.layer("EXPAND_DIMS", [result, axis]) if node.get("keepdims", 1) else result


def _fitted(state: Translation, floats: Tensor) -> Tensor:
    """onnxruntime leaves the constants of Sub, Div and PRelu in float."""
    values = state.builder.constant(floats)
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    scale = (high - low) / 254 or 1.0
    return state.requantized(floats, Quantization(scale, -128 - math.floor(low / scale)))


def _table(
    state: Translation, source: Tensor, real: Callable[[Any], Any], out: Quantization
) -> Tensor:
    return state.as_stored([source], lambda sources, _: state.function(sources[0], real, out))


TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(_FUNCTIONS, function),
    **dict.fromkeys(_BINARIES, binary),
    **dict.fromkeys(_REDUCTIONS, reduce),
    "Relu": clip,
    "Clip": clip,
    "Softmax": softmax,
    "ArgMax": arg_max,
}
