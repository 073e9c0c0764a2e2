"""Chosen cases. The engine's tests run random layers of every kind through the importer."""

import numpy as np
import pytest
from nn8_host.graph import Axis, Convolution, Copy, Depthwise, Lookup
from support.checks import exact_operations
from support.tflite_builder import TfliteBuilder
from support.tflite_writer import Tensor, constant, options

ALL_BYTES = bytes(range(256))
ALL = slice(None)


def kinds(operations):
    return [type(operation) for operation in operations]


@pytest.mark.parametrize(
    ("name", "scale", "out_scale"),
    [
        ("RELU", 0.0372, 0.0568),
        ("ABS", 0.0394, 0.0164),
        ("LEAKY_RELU", 0.0466, 0.036),
        ("HARD_SWISH", 0.0593, 0.0425),
    ],
)
def test_scales_at_which_single_precision_would_differ(name, scale, out_scale):
    net = TfliteBuilder()
    table = options("LeakyRelu", alpha=0.3) if name == "LEAKY_RELU" else None
    x = net.input((256,), scale=scale, zero_point=0)
    y = net.operator(name, [x], [Tensor((256,), "int8", out_scale)], table)
    exact_operations(net.build(y), ALL_BYTES)


def test_dense_multiplier_is_double_precision():
    """Sums on either side of a rounding threshold, so large that the 24th bit shows."""
    net, (scale, weight_scale, out_scale) = TfliteBuilder(), np.float32([0.0013, 0.0017, 7.1])
    threshold = round(100.5 * float(out_scale) / float(scale) / float(weight_scale))
    weights = constant(np.zeros((81, 1)), "int8", weight_scale)
    bias = constant(threshold + np.arange(-40, 41), scale=scale * weight_scale)
    x, y = net.input((1, 1), scale=scale, zero_point=0), Tensor((1, 81), "int8", out_scale)
    net.operator("FULLY_CONNECTED", [x, weights, bias], [y], options("FullyConnected"))
    exact_operations(net.build(y), b"\0")


@pytest.mark.parametrize("name", ["LOGISTIC", "TANH", "HARD_SWISH", "RELU6"])
def test_whole_tables(name):
    for seed in range(12):
        net = TfliteBuilder(seed)
        x = net.input((256,), scale=10 ** net.rng.uniform(-3, 0.5))
        exact_operations(net.build(net.activation(name, x)), ALL_BYTES)


def test_a_row_is_turned_and_its_causal_padding_folded():
    net = TfliteBuilder()
    padded = net.pad(net.input((1, 9, 3)), [(0, 0), (4, 0), (0, 0)])
    row = net.reshape(padded, (1, 1, 13, 3))
    y = net.convolution(row, 4, (1, 3), dilation=(1, 2), padding="VALID")
    (operation,) = exact_operations(net.build(y))
    assert (operation.window.y, operation.window.x) == (Axis(9, 9, 3, 1, 2, 4), Axis(1, 1))


def test_padding_with_another_value_is_not_folded():
    net = TfliteBuilder()
    x = net.input((1, 4, 4, 2), zero_point=5)
    margins, fill = constant([(0, 0), (1, 1), (1, 1), (0, 0)]), constant(90, "int8", x.scale, 5)
    padded = net.operator("PADV2", [x, margins, fill], [x.like((1, 6, 6, 2))])
    exact_operations(net.build(net.convolution(padded, 3, (3, 3), padding="VALID")))


@pytest.mark.parametrize(
    ("shape", "kernel"),
    [
        ((3, 1, 8, 2), (1, 3)),
        ((3, 8, 1, 2), (3, 1)),
        ((2, 5, 4, 2), (3, 2)),
        ((2, 3, 4, 2), (1, 3)),
    ],
)
def test_batches(shape, kernel):
    net = TfliteBuilder()
    x = net.depthwise(net.convolution(net.input(shape), 3, kernel), kernel=kernel)
    exact_operations(net.build(net.pool(x, "AVERAGE", kernel, padding="SAME")))


def test_transposed_convolution_multiplies_no_zeros():
    net = TfliteBuilder()
    y = net.transposed_convolution(net.input((1, 4, 5, 2)), 3, (3, 3), (2, 2))
    phases = [op for op in exact_operations(net.build(y)) if isinstance(op, Convolution)]
    assert sum(phase.weights.size for phase in phases) == 3 * 3 * 3 * 2


def test_functions_of_one_tensor_become_one_table():
    net = TfliteBuilder()
    x = net.input((256,))
    swish = net.binary("MUL", x, net.activation("LOGISTIC", x))
    y = net.activation("TANH", net.binary("SUB", constant([100], "int8", 0.01), swish))
    assert kinds(exact_operations(net.build(y), ALL_BYTES)) == [Lookup]


def test_a_clip_joins_the_layer_before_and_dead_layers_go():
    net = TfliteBuilder()
    x = net.input((1, 4, 4, 2), scale=0.3)
    net.depthwise(x)
    y = net.activation("RELU6", net.convolution(x, 3))
    assert kinds(exact_operations(net.build(y))) == [Convolution]


def test_a_gain_for_each_channel_is_a_depthwise_convolution():
    net = TfliteBuilder()
    y = net.binary("MUL", net.input((1, 5, 3)), constant([-128, 3, 127], "int8", 0.01))
    assert kinds(exact_operations(net.build(y))) == [Depthwise]


def test_moves_compose_into_one_copy():
    net = TfliteBuilder()
    x = net.slice(net.input((1, 6, 5, 4)), ALL, slice(1, None), slice(None, None, -2), ALL)
    x = net.operator("TRANSPOSE", [x, constant([0, 3, 1, 2])], [x.like((1, 4, 5, 3))])
    y = net.slice(x, ALL, slice(1, 3), ALL, ALL)
    assert kinds(exact_operations(net.build(y))) == [Copy]


@pytest.mark.parametrize(
    ("name", "arguments", "shape", "table"),
    [
        ("DEPTH_TO_SPACE", [], (1, 8, 12, 2), options("DepthToSpace", blockSize=2)),
        ("SPACE_TO_DEPTH", [], (1, 2, 3, 32), options("SpaceToDepth", blockSize=2)),
        ("REVERSE_V2", [[1, 2]], (1, 4, 6, 8), None),
        ("GATHER", [[5, 0, 1, 2, 2]], (1, 4, 5, 8), options("Gather", axis=2)),
        ("SPACE_TO_BATCH_ND", [[2, 3], [[0, 0], [0, 0]]], (6, 2, 2, 8), None),
        (
            "MIRROR_PAD",
            [[[0, 0], [2, 1], [0, 3], [0, 0]]],
            (1, 7, 9, 8),
            options("MirrorPad", mode=1),
        ),
        ("BROADCAST_TO", [[3, 4, 6, 8]], (3, 4, 6, 8), None),
        ("SLICE", [[0, 1, 2, 0], [1, -1, 3, 5]], (1, 3, 3, 5), None),
        ("SQUEEZE", [], (4, 6, 8), options("Squeeze", squeezeDims=[0])),
    ],
)
def test_moves(name, arguments, shape, table):
    net = TfliteBuilder()
    x = net.input((1, 4, 6, 8))
    y = net.operator(name, [x, *map(constant, arguments)], [x.like(shape)], table)
    exact_operations(net.build(y))


def test_more_axes_than_one_copy_has():
    net, shape, order = TfliteBuilder(), (2, 3, 4, 2, 3), [4, 2, 0, 3, 1]
    x = net.input(shape)
    y = net.operator("TRANSPOSE", [x, constant(order)], [x.like(shape[i] for i in order)])
    assert all(len(copy.counts) <= 4 for copy in exact_operations(net.build(y)))


def test_float_islands_that_split_and_join():
    net = TfliteBuilder()
    a, b = (net.convert(net.input((1, 64, 2)), "float32") for _ in range(2))
    halves = [Tensor((1, 64, 1), "float32") for _ in range(2)]
    net.operator("SPLIT", [constant(2), a], halves, options("Split", numSplits=2))
    joined = Tensor((1, 64, 3), "float32")
    net.operator("CONCATENATION", [halves[0], b], [joined], options("Concatenation", axis=2))
    outputs = net.convert(joined, "int8", 0.07, 3), net.convert(halves[1], "int8", 0.02, -9)
    exact_operations(net.build(*outputs))


@pytest.mark.parametrize("edge", ["uint8", "float32"])
def test_edges(edge):
    net = TfliteBuilder()
    y = net.dense(net.convert(net.input((1, 9), edge), "int8", 0.05, -7), 5)
    scale = y.scale * 1.1 if edge == "uint8" else None
    exact_operations(net.build(net.convert(y, edge, scale, 120)))


def test_an_input_may_also_be_an_output():
    net = TfliteBuilder()
    x = net.input((1, 6))
    exact_operations(net.build(net.reshape(x, (2, 3)), net.dense(x, 2), net.reshape(x, (6,))))
