"""Arithmetic on shapes, which are all fixed, so it is done here and never on the board."""

import math

import numpy as np

from nn8_host.importers.lowering.builder import Builder, Lowering
from nn8_host.importers.lowering.floats import zero_of
from nn8_host.importers.lowering.view import View
from nn8_host.importers.network import Layer

_FUNCTIONS = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "FLOOR_DIV": np.floor_divide,
    "FLOOR_MOD": np.mod,
    "CAST": np.positive,
}


def shape(_: Builder, layer: Layer) -> View:
    return View.of(np.array(layer.inputs[0].shape, layer.outputs[0].type))


def fill(builder: Builder, layer: Layer) -> View:
    return builder.view(layer.inputs[1]).broadcast(tuple(builder.integers(layer.inputs[0])))


def zeros_like(builder: Builder, layer: Layer) -> View:
    return zero_of(builder, layer.outputs[0]).broadcast(layer.inputs[0].shape)


def product(builder: Builder, layer: Layer) -> View:
    values, axes = builder.constant(layer.inputs[0]), builder.integers(layer.inputs[1])
    return View.of(
        np.prod(values, tuple(axes), values.dtype, keepdims=bool(layer.option("keep_dims")))
    )


def arithmetic(builder: Builder, layer: Layer) -> View:
    sizes = np.broadcast_shapes(*(source.shape for source in layer.inputs))
    builder.count_constant(math.prod(sizes))
    function = _FUNCTIONS[layer.operator]
    result = function(*map(builder.constant, layer.inputs[: function.nin]))
    return View.of(result.astype(layer.outputs[0].type))


LOWERINGS: dict[str, Lowering] = {"SHAPE": shape, "FILL": fill, "ZEROS_LIKE": zeros_like}
INTEGER_LOWERINGS: dict[str, Lowering] = {
    "REDUCE_PROD": product,
    **dict.fromkeys(_FUNCTIONS, arithmetic),
}
