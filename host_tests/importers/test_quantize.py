import json
import re
import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest
from nn8_host.cli import main
from nn8_host.importers import import_model
from support.checks import exact_operations, run_graph
from support.gestures import GESTURES, recording
from support.onnx_models import OnnxBuilder, run_onnxruntime
from support.tflite_writer import Operator, Subgraph, Tensor, constant, options, serialize

MANUAL = Path(__file__).parents[2] / "docs/quantizing.md"


@pytest.fixture
def quantize(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["quantize", *map(str, arguments), "--json"])
        printed = capsys.readouterr()
        return json.loads(printed.out) if status == 0 else printed.err

    return run


def dense_tflite(*matrices):
    """A float model without a signature."""
    tensors = [Tensor((1, matrices[0].shape[1]), "float32")]
    tensors += [Tensor((1, len(matrix)), "float32") for matrix in matrices]
    operators = [
        Operator(
            "FULLY_CONNECTED", [x, constant(w, "float32"), None], [y], options("FullyConnected")
        )
        for x, w, y in zip(tensors, matrices, tensors[1:], strict=False)
    ]
    return serialize(Subgraph(tensors[:1], tensors[-1:], operators))


def dense_onnx(*matrices):
    net, x = OnnxBuilder((matrices[0].shape[1],)), "x"
    for matrix in matrices:
        x = net("Gemm", x, matrix, transB=1)
    return net.build(x).SerializeToString()


FORMATS = pytest.mark.parametrize(
    ("name", "make"), [("net.tflite", dense_tflite), ("net.onnx", dense_onnx)]
)


@FORMATS
def test_report_matches_the_engine_and_finds_the_lossy_layer(quantize, name, make):
    """The second layer's one large weight per row swamps the others, and meets only zeros."""
    rng = np.random.default_rng(0)
    matrices = [rng.normal(size=shape) for shape in ((8, 6), (8, 8), (4, 8))]
    matrices[0][0], matrices[1][:, 0] = 0, 60
    samples = rng.normal(size=(60, 6)).astype(np.float32)
    expected = samples @ (matrices[2] @ matrices[1] @ matrices[0]).T
    truth = expected.argmax(1)
    truth[:6] = (truth[:6] + 1) % 4
    Path(name).write_bytes(make(*matrices))
    np.save("x.npy", samples)
    np.save("y.npy", truth)

    report = quantize(name, "--data", "x.npy", "--truth", "y.npy")
    assert re.match("1 FULLY|Gemm Gemm_1", report["worst_layer"])
    assert report["float_accuracy"] == 0.9
    graph = import_model(report["output"])
    (source,), (result,) = graph.inputs, graph.outputs
    if source.type == "int8":
        samples = (np.rint(samples / source.scale) + source.zero_point).clip(-128, 127).astype("i1")
    ours = (
        np.frombuffer(run_graph(graph, samples.tobytes()), result.type).reshape(60, 4).astype(float)
    )
    ours = (ours - result.zero_point) * result.scale if result.type == "int8" else ours
    chosen = report["schemes"][report["scheme"]]
    error = np.linalg.norm(ours - expected) / np.linalg.norm(expected)
    assert chosen["error"] == pytest.approx(error, rel=0.1)
    assert chosen["accuracy"] == pytest.approx(np.mean(ours.argmax(1) == truth), abs=0.04)


@FORMATS
def test_schemes_differ_where_they_should(quantize, name, make):
    """Rows of unlike size favour scales by channel; data of one sign favours a zero point."""
    rng = np.random.default_rng(1)
    weights = rng.uniform(0, 1, (6, 6)) * [[1], [1], [1], [1], [1], [40]]
    weights[5, :5] = 0
    Path(name).write_bytes(make(weights))
    np.save("x.npy", rng.uniform(0, 1, (40, 6)) * [1, 1, 1, 1, 1, 0])
    report = quantize(name, "--data", "x.npy", "--scheme", "per-tensor,symmetric")
    errors = {scheme: result["error"] for scheme, result in report["schemes"].items()}
    assert errors["per-channel,asymmetric"] * 3 < errors["per-tensor,asymmetric"]
    assert errors["per-channel,asymmetric"] * 1.3 < errors["per-channel,symmetric"]
    assert import_model(report["output"]).inputs[0].zero_point == 0
    assert quantize(name, "--data", "x.npy")["scheme"] == "per-channel,asymmetric"


def test_convolutional_onnx_with_batch_normalization(quantize):
    n = OnnxBuilder((3, 16), opset=11)
    x = n("Conv", "x", n.weights(6, 3, 3), n.weights(6))
    x = n("Relu", n("BatchNormalization", x, *n.weights(3, 6), np.abs(n.weights(6)) + 0.5))
    x = n(
        "ReduceMean",
        n("Tanh", n("MaxPool", x, kernel_shape=[2], strides=[2])),
        axes=[2],
        keepdims=0,
    )
    onnx.save(n.build(n("Add", n("MatMul", x, n.weights(6, 4)), n.weights(4))), "net.onnx")
    np.save("x.npy", samples := n.samples(30))
    report = quantize("net.onnx", "--data", "x.npy")
    assert any(re.match(r"Conv.* \+ Relu", layer["layer"]) for layer in report["layers"])
    ours = np.frombuffer(run_graph(import_model("net_int8.onnx"), samples.tobytes()), np.float32)
    expected = run_onnxruntime("net.onnx", samples).ravel()
    assert np.linalg.norm(ours - expected) < 0.03 * np.linalg.norm(expected)


@pytest.mark.parametrize("name", ["activations", "arithmetic", "causal"])
def test_keras_operators_that_the_library_skips(quantize, keras_folder, name):
    shapes = {"activations": [(50, 6)], "arithmetic": [(7, 4)] * 2, "causal": [(22, 3)]}[name]
    rng = np.random.default_rng(0)
    np.savez("x.npz", **{"ab"[i]: rng.normal(size=(9, *shape)) for i, shape in enumerate(shapes)})
    report = quantize(keras_folder / f"{name}_float.tflite", "--data", "x.npz", "-o", "q.tflite")
    assert report["schemes"][report["scheme"]]["error"] < 0.05
    if name != "causal":  # TFLM cannot run it with an open batch.
        exact_operations(Path("q.tflite").read_bytes())


def test_published_float_models(quantize, shared):
    rng = np.random.default_rng(0)
    for name, samples in {
        "hello_world_float": np.linspace(0, 6.28, 50),
        "pretrainedResnet": rng.integers(0, 256, (4, 32, 32, 3), np.uint8),
        "kws_ref_model_float32": rng.normal(size=(4, 49, 10)),
    }.items():
        np.save("x.npy", samples)
        report = quantize(shared / f"models/float/{name}.tflite", "--data", "x.npy", "-o", "q.nn8")
        assert report["schemes"][report["scheme"]]["error"] < 0.1, name


def test_the_manuals_gesture_model(quantize, keras_folder, unix):
    """Recordings to board script, with the manual's own command and code."""
    for seed, gesture in enumerate(GESTURES):
        rows = [
            f"{20 * i},{x:.3f},{y:.3f},{z:.3f}"
            for i, (x, y, z) in enumerate(recording(gesture, 10, seed))
        ]
        Path(f"{gesture}.csv").write_text("\n".join(["timestamp,ax,ay,az", *rows]))
    Path("gesture.tflite").write_bytes((keras_folder / "gesture_float.tflite").read_bytes())
    section = MANUAL.read_text().partition("## A gesture model from CSV")[2]
    command = re.search(r"nn8 quantize (.*)", section.replace("\\\n", ""))[1]
    report = quantize(*shlex.split(command))
    assert report["samples"] == 30
    assert report["schemes"][report["scheme"]]["accuracy"] == 1

    script = re.findall(r"(?s)```python\n(.*?)```", section)[-1]
    readings = [row for gesture in GESTURES for row in recording(gesture, 1, 9).tolist()]
    sensor = f"rows = iter({readings})\ndef read():\n    return next(rows)\n"
    files = {"gesture.nn8": Path("gesture.nn8").read_bytes(), "imu.py": sensor.encode()}
    script += "for _ in range(3):\n    print(classify())\n"
    assert unix.run(script, files).stdout.split() == list(GESTURES)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "net.tflite"], "overwrite"),
        (["-o", "net.onnx"], "must end in .nn8 or .tflite"),
        (["--labels", "a,b"], "2 names, but the model has 3"),
        (["--data", "missing.csv"], "missing.csv: No such file"),
    ],
)
def test_mistakes_write_nothing(quantize, tmp_path, arguments, words):
    Path("net.tflite").write_bytes(model := dense_tflite(np.eye(3)))
    np.save("x.npy", np.eye(3))
    assert words in quantize("net.tflite", "--data", "x.npy", *arguments)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["net.tflite", "x.npy"]
    assert Path("net.tflite").read_bytes() == model


@FORMATS
def test_an_int8_model_is_pointed_to_convert(quantize, name, make):
    Path(name).write_bytes(make(np.eye(3)))
    np.save("x.npy", np.eye(3))
    once = quantize(name, "--data", "x.npy")["output"]
    assert "nn8 convert" in quantize(once, "--data", "x.npy")
