import pytest
from nn8_host.errors import Refusal
from nn8_host.importers import import_bytes, import_model
from support.tflite_builder import TfliteBuilder
from support.tflite_writer import Tensor, constant, options


def refusal(tflite):
    with pytest.raises(Refusal) as caught:
        import_bytes(tflite)
    return str(caught.value)


def test_one_message_names_every_unsupported_layer_and_its_remedy():
    net = TfliteBuilder()
    x = net.input((1, 4))
    for name in ("UNIDIRECTIONAL_SEQUENCE_LSTM", "TANH", "SVDF", "FlexErf", "MyOp", "SVDF"):
        x = net.operator(name, [x], [x.like(x.shape)])
    _, lstm, svdf, flex, custom = refusal(net.build(x)).splitlines()
    assert "layer 0 UNIDIRECTIONAL_SEQUENCE_LSTM" in lstm and "unroll=True" in lstm
    assert "layers 2 SVDF, 5 SVDF" in svdf and "depthwise" in svdf
    assert "'FlexErf'" in flex and "SELECT_TF_OPS" in flex
    assert "'MyOp'" in custom and "your own code" in custom


@pytest.mark.parametrize(
    ("type", "words"),
    [("float32", "nn8 quantize"), ("int16", "BUILTINS_INT8"), ("uint8", "BUILTINS_INT8")],
)
def test_other_types(type, words):
    net, scale = TfliteBuilder(), None if type == "float32" else 0.1
    net.main.inputs.append(x := Tensor((1, 4), type, scale))
    message = refusal(net.build(net.operator("TANH", [x], [x.like(x.shape)])))
    assert "layer 0 TANH" in message and words in message


def test_published_models_that_cannot_run(shared):
    for path in (shared / "models/float").iterdir():
        assert "nn8 quantize" in refusal(path.read_bytes())
    for path in (shared / "models/recurrent").iterdir():
        assert ("LSTM" if "lstm" in path.name else "SVDF") in refusal(path.read_bytes())


def test_a_cycle():
    net = TfliteBuilder()
    x = net.input((1, 4))
    a, b = x.like(x.shape), x.like(x.shape)
    net.operator("ADD", [x, b], [a], options("Add"))
    net.operator("TANH", [a], [b])
    assert "layer 0 ADD: tensor 't1' is read before" in refusal(net.build(b))


@pytest.mark.parametrize(
    ("shape", "words"),
    [((1, 1 << 30, 1 << 30), "limit"), ((1, -1), "fixed sizes"), ((1, 0), "empty")],
)
def test_absurd_sizes(shape, words):
    net = TfliteBuilder()
    net.main.inputs.append(x := Tensor(shape, "int8", 0.1))
    assert words in refusal(net.build(net.activation("TANH", x)))


def test_a_result_of_the_wrong_shape():
    net = TfliteBuilder()
    y = net.convolution(net.input((1, 4, 4, 1)), 2)
    y.shape = (1, 4, 5, 2)
    assert "layer 0 CONV_2D: its result has shape [1, 4, 4, 2]" in refusal(net.build(y))


def test_weights_that_are_computed():
    net = TfliteBuilder()
    x, weights = net.input((1, 4)), net.input((2, 4), zero_point=0)
    y = net.operator("FULLY_CONNECTED", [x, weights], [x.like((1, 2))])
    assert "must be a constant" in refusal(net.build(y))


def test_a_float_island_that_would_be_rounded_twice():
    net = TfliteBuilder()
    x = net.convert(net.input((1, 4)), "float32")
    for name in ("EXP", "NEG"):
        x = net.operator(name, [x], [x.like(x.shape)])
    assert "layer 1 EXP" in refusal(net.build(net.convert(x, "int8", 0.1)))


def test_int64_indices():
    net = TfliteBuilder()
    y = net.operator("ARG_MAX", [net.input((1, 4)), constant(1)], [Tensor((1,), "int64")])
    assert "output_type=tf.int32" in refusal(net.build(y))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("model.keras", b"PK", "TFLiteConverter"),
        ("model.PT", b"PK", "torch.onnx.export"),
        ("model.tflite", b"", "not a .tflite"),
        ("model.tflite", b"version https://git-lfs", "Git LFS"),
        ("model.tflite", b"\n<!DOCTYPE html>", "web page"),
        ("model.onnx", b"\xff" * 9, "damaged"),
    ],
)
def test_other_files(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refusal, match=f"{name}.*{words}"):
        import_model(tmp_path / name)
