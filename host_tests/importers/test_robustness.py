import cProfile
import os
import pstats
import subprocess
import sys
from pathlib import Path

from nn8_host.compiler import compile_graph
from nn8_host.importers import import_bytes
from support import random_models
from support.onnx_models import OnnxBuilder, quantize_with_onnxruntime
from support.tflite_builder import TfliteBuilder
from support.tflite_writer import Operator


def test_altered_files_are_refused_or_convert(tmp_path, keras_folder):
    (tmp_path / "graph.tflite").write_bytes(random_models.random_graph(1))
    (tmp_path / "state.tflite").write_bytes(random_models.random_stateful_graph(1))
    n = OnnxBuilder((2, 6, 6))
    x = n("Conv", "x", n.weights(2, 2, 3, 3), n.weights(2), pads=[1] * 4, strides=[2, 2])
    x = n("Concat", x, n("MaxPool", "x", kernel_shape=[2, 2], strides=[2, 2]), axis=1)
    model = n.build(n("Softmax", n("Gemm", n("Reshape", x, [1, -1]), n.weights(36, 2))))
    quantize_with_onnxruntime(model, n.samples(2), tmp_path / "net.onnx", "QUInt8", "QInt8", True)
    files = [
        *tmp_path.iterdir(),
        *(keras_folder / f"{n}_open.tflite" for n in ("causal", "movement")),
    ]
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), "120", *files]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout[-60:] + result.stderr[-3000:]
    assert result.stdout.count("refused") > 100 and result.stdout.count("converted") > 30


def repeated_blocks(count):
    net = TfliteBuilder()
    x = first = net.input((1, 8, 8, 4))
    last = net.binary("ADD", x, net.convolution(net.depthwise(x, kernel=(3, 3)), 4))
    block, net.main.operators = net.main.operators, []
    for _ in range(count):
        new = {first: x} | {op.outputs[0]: op.outputs[0].like(x.shape) for op in block}
        for op in block:
            inputs = [new.get(tensor, tensor) for tensor in op.inputs]
            net.main.operators.append(Operator(op.name, inputs, [new[op.outputs[0]]], op.options))
        x = new[last]
    return net.build(x)


def test_ten_times_the_layers_take_about_ten_times_the_work():
    """Calls are counted, since they repeat exactly and seconds do not."""

    def calls(tflite):
        with cProfile.Profile() as profile:
            compile_graph(import_bytes(tflite))
        return pstats.Stats(profile).total_calls

    calls(repeated_blocks(1))  # Fills caches.
    assert calls(repeated_blocks(100)) < 13 * calls(repeated_blocks(10))
