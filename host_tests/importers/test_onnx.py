import numpy as np
import onnx
import pytest
from nn8_host.errors import Refusal
from nn8_host.graph import Convolution, Copy
from nn8_host.importers import import_model
from support.checks import run_graph
from support.onnx_models import OnnxBuilder, quantize_with_onnxruntime, run_onnxruntime

IMAGE, SERIES, VECTOR = (4, 7, 6), (3, 20), (11,)


def conv(n, x="x", *shape, **attributes):
    shape = shape or (5, 4, 3, 3)
    return n("Conv", x, n.weights(*shape), n.weights(shape[0]), **attributes)


def turned(n):
    """The input, stored channels last as it is after any convolution."""
    return n("MaxPool", "x", kernel_shape=[1, 2])


def view_as_rows(n, x):
    """x.view(x.size(0), -1), as PyTorch exports it."""
    batch = n("Unsqueeze", n("Gather", n("Shape", x), 0, axis=0), [0])
    return n("Reshape", x, n("Concat", batch, [-1], axis=0))


def pool(kind, **attributes):
    return lambda n: n(kind, "x", kernel_shape=[3, 3], strides=[2, 2], **attributes)


def unary(kind):
    return lambda n: n(kind, turned(n))


WEIGHTED = {
    "conv": (IMAGE, lambda n: n("Relu", conv(n, pads=[1, 0, 2, 1], strides=[2, 1]))),
    "dilated": (IMAGE, lambda n: conv(n, dilations=[2, 2], pads=[2, 2, 2, 2])),
    "same": (IMAGE, lambda n: conv(n, "x", 3, 4, 2, 4, auto_pad="SAME_LOWER", strides=[2, 1])),
    "depthwise": (IMAGE, lambda n: n("Clip", conv(n, "x", 8, 1, 3, 3, group=4), 0.0, 0.9)),
    "grouped": (IMAGE, lambda n: conv(n, "x", 6, 2, 3, 1, group=2)),
    "causal": (
        SERIES,
        lambda n: conv(n, n("Pad", "x", [0, 0, 4, 0, 0, 0]), 5, 3, 3, dilations=[2]),
    ),
    "transposed": (
        IMAGE,
        lambda n: n(
            "ConvTranspose",
            "x",
            n.weights(4, 3, 3, 3),
            n.weights(3),
            strides=[2, 2],
            pads=[1] * 4,
            output_padding=[1, 1],
        ),
    ),
    "gemm": (VECTOR, lambda n: n("Gemm", "x", n.weights(6, 11), n.weights(6), transB=1)),
    "matmul": (SERIES, lambda n: n("MatMul", "x", n.weights(20, 4))),
    "flatten": (IMAGE, lambda n: n("Gemm", n("Flatten", turned(n)), n.weights(140, 9))),
    "view": (IMAGE, lambda n: n("MatMul", view_as_rows(n, turned(n)), n.weights(140, 9))),
}
OTHERS = {
    "max_pool": (IMAGE, pool("MaxPool", pads=[1, 1, 1, 1], ceil_mode=1)),
    "average_pool": (IMAGE, pool("AveragePool")),
    "average_inside": (IMAGE, pool("AveragePool", pads=[1, 1, 1, 1])),
    "average_with_pad": (IMAGE, pool("AveragePool", pads=[1, 1, 1, 1], count_include_pad=1)),
    "pool_1d": (SERIES, lambda n: n("MaxPool", "x", kernel_shape=[3], strides=[3], ceil_mode=1)),
    "mean": (IMAGE, lambda n: n("ReduceMean", turned(n), axes=[-1, -2], keepdims=0)),
    "sum": (IMAGE, lambda n: n("ReduceSum", turned(n), [1])),
    "add": (IMAGE, lambda n: n("Add", turned(n), n("Slice", "x", [1], [99], [3]))),
    "sub": (IMAGE, lambda n: n("Sub", n.weights(4, 1, 1), turned(n))),
    "mul": (IMAGE, lambda n: n("Mul", turned(n), n("GlobalMaxPool", "x"))),
    "div": (VECTOR, lambda n: n("Div", "x", 3.0)),
    "div_each": (VECTOR, lambda n: n("Div", "x", np.linspace(1, 2, 11))),
    "max": (IMAGE, lambda n: n("Max", turned(n), n.weights(4, 1, 1))),
    "prelu": (IMAGE, lambda n: n("PRelu", turned(n), n.weights(4, 1, 1))),
    "normalization": (
        IMAGE,
        lambda n: n("BatchNormalization", "x", *n.weights(3, 4), np.abs(n.weights(4))),
    ),
    "softmax": (IMAGE, lambda n: n("Softmax", "x", axis=1)),
    "concat": (IMAGE, lambda n: n("Concat", turned(n), n("Tanh", turned(n)), axis=1)),
    "split": (IMAGE, lambda n: n("Add", *n("Split", turned(n), axis=1, outputs=2))),
    "pad": (IMAGE, lambda n: n("Pad", turned(n), [0, 1, 2, 0, 0, 0, 1, 3])),
    "reflect": (SERIES, lambda n: n("Pad", "x", [0, 0, 3, 0, 0, 2], mode="reflect")),
    "resize": (IMAGE, lambda n: n("Resize", turned(n), "", [1, 1, 2.0, 1.5])),
    "transpose": (IMAGE, lambda n: n("Squeeze", n("Transpose", turned(n), perm=[0, 3, 1, 2]), [0])),
    **{kind: (IMAGE, unary(kind)) for kind in ("Sigmoid", "Tanh", "LeakyRelu", "Elu", "Softplus")},
    **{kind: (IMAGE, unary(kind)) for kind in ("HardSwish", "HardSigmoid", "Abs", "Neg", "Exp")},
    "global_average": (IMAGE, unary("GlobalAveragePool")),
}
SIGNED, UNSIGNED = "QInt8", "QUInt8"


def quantized(tmp_path, shape, layers, activations=SIGNED, weights=SIGNED, per_channel=True):
    """onnxruntime skips some operators, so the layers go between two that it does quantise."""
    net, path = OnnxBuilder(shape), tmp_path / "model.onnx"
    scaled = net("Mul", "x", 1.0)
    result = layers(net)
    for node in net.nodes[1:]:
        node.input[:] = [scaled if name == "x" else name for name in node.input]
    model = net.build(net("Mul", result, 1.0))
    quantize_with_onnxruntime(model, net.samples(8), path, activations, weights, per_channel)
    # Cut the last one off again: a finer scale there would magnify a single step.
    model = onnx.load(path)
    model.graph.output[0].name = [n for n in model.graph.node if n.op_type == "Mul"][-1].input[0]
    onnx.save(model, path)
    return path, net.samples(3)


def steps_apart(path, samples):
    graph, expected = import_model(path), run_onnxruntime(path, samples)
    (port,) = graph.outputs
    assert port.shape == expected.shape[1:]
    assert len(np.unique(expected)) > 4
    ours = np.frombuffer(run_graph(graph, samples.tobytes()), port.type)
    return np.rint(np.abs(ours.astype(float) - expected.ravel()).max() / port.scale)


@pytest.mark.parametrize("name", WEIGHTED)
@pytest.mark.parametrize(
    "form", [(SIGNED, SIGNED, True), (UNSIGNED, SIGNED, False), (UNSIGNED, UNSIGNED, False)]
)
def test_weighted_layer_is_within_a_step(tmp_path, name, form):
    assert steps_apart(*quantized(tmp_path, *WEIGHTED[name], *form)) <= 1


@pytest.mark.parametrize("name", OTHERS)
def test_layer_is_within_a_step(tmp_path, name):
    assert steps_apart(*quantized(tmp_path, *OTHERS[name], per_channel=False)) <= 1


def test_channels_are_turned_only_at_the_input(tmp_path):
    def residual(n):
        first = n("Relu", conv(n, "x", 4, 4, 3, 3, pads=[1] * 4))
        padded = n("Pad", n("Sigmoid", first), [0, 0, 1, 1, 0, 0, 1, 1])
        return n("GlobalAveragePool", n("Add", first, conv(n, padded, 4, 4, 3, 3)))

    operations = import_model(quantized(tmp_path, IMAGE, residual)[0]).operations
    assert sum(isinstance(operation, Copy) for operation in operations) == 1
    assert sum(isinstance(operation, Convolution) for operation in operations) == 2


def test_fake_quantised_export_with_uint8_input(tmp_path):
    """Training-aware exports keep float weights and bias, and a Relu ahead of QuantizeLinear."""
    n, path = OnnxBuilder(VECTOR), tmp_path / "model.onnx"
    each = (np.linspace(0.01, 0.02, 6), np.zeros(6, np.int8))
    weights = n("QuantizeLinear", n.weights(6, 11), *each, axis=0)
    weights = n("Transpose", n("DequantizeLinear", weights, *each, axis=0))
    x = n("DequantizeLinear", "x", 0.02, np.uint8(120))
    y = n("QuantizeLinear", n("Relu", n("Gemm", x, weights, n.weights(6))), 0.03, np.uint8(9))
    onnx.save(n.build(y, onnx.TensorProto.UINT8), path)
    samples = n.rng.integers(0, 256, (8, 1, 11), np.uint8)
    ours = np.frombuffer(run_graph(import_model(path), samples.tobytes()), np.uint8)
    assert np.abs(ours.astype(int) - run_onnxruntime(path, samples).ravel()).max() <= 1
    assert ours.min() == 9


def test_arg_max_gives_int32(tmp_path):
    n, path = OnnxBuilder(SERIES), tmp_path / "model.onnx"
    x = n("DequantizeLinear", n("QuantizeLinear", "x", 0.03, np.int8(0)), 0.03, np.int8(0))
    onnx.save(n.build(n("ArgMax", x, axis=1)), path)
    samples = n.samples(2)
    expected = run_onnxruntime(path, samples).astype("<i4").tobytes()
    assert run_graph(import_model(path), samples.tobytes()) == expected


def test_float_model_is_pointed_to_quantize(tmp_path):
    n, path = OnnxBuilder(IMAGE), tmp_path / "model.onnx"
    onnx.save(n.build(conv(n)), path)
    with pytest.raises(Refusal, match=r"float.*nn8 quantize"):
        import_model(path)


def test_all_unsupported_operators_are_named(tmp_path):
    n, path = OnnxBuilder(SERIES), tmp_path / "model.onnx"
    y = n("GRU", n("Erf", "x"), n.weights(1, 6, 20), n.weights(1, 6, 2), hidden_size=2)
    onnx.save(n.build(y), path)
    with pytest.raises(Refusal, match=r"(?s)layer 0 Erf.*layer 1 GRU.*unroll"):
        import_model(path)
