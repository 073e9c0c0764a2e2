"""Networks from the real Keras converter."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from nn8_host.compiler import compile_graph
from nn8_host.graph import Convolution, Copy
from nn8_host.importers import import_model
from nn8_host.importers.tflite_file import read_tflite
from nn8_host.running import run_records
from support.checks import run_graph
from support.oracle import random_records, run_oracle

NETWORKS = ["mobile", "activations", "arithmetic", "movement", "decoder", "causal", "recurrent"]
# This converter spells PRELU out with RELU, NEG and MUL; the random layers cover the fused one.
OPERATORS = """
    MEAN SUM REDUCE_MAX MUL SUB MINIMUM MAXIMUM RELU RELU6 LEAKY_RELU LOGISTIC TANH HARD_SWISH
    PAD CONCATENATION SLICE STRIDED_SLICE SPLIT SPLIT_V PACK UNPACK TRANSPOSE SQUEEZE EXPAND_DIMS
    TRANSPOSE_CONV RESIZE_NEAREST_NEIGHBOR ARG_MAX QUANTIZE DEQUANTIZE SHAPE
"""


def test_the_networks_cover_the_operators(keras_folder):
    networks = [read_tflite(path.read_bytes()) for path in keras_folder.glob("*.tflite")]
    found = {layer.operator for network in networks for layer in network.layers}
    assert set(OPERATORS.split()) - found == set()


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
@pytest.mark.parametrize("name", NETWORKS)
def test_equal_to_the_oracle(keras_folder, unix, name, backend):
    path = keras_folder / f"{name}.tflite"
    records = random_records(path.read_bytes(), 4)
    model = compile_graph(import_model(path))
    assert run_records(model, records, unix, backend) == run_oracle(path.read_bytes(), records)


@pytest.mark.parametrize("name", ["mobile", "activations", "movement", "decoder", "causal"])
def test_an_open_batch_gives_the_same(keras_folder, name):
    fixed = (keras_folder / f"{name}.tflite").read_bytes()
    graph, records = import_model(keras_folder / f"{name}_open.tflite"), random_records(fixed, 2)
    assert run_graph(graph, records) == run_oracle(fixed, records)


def test_dilated_convolutions_are_put_together_again(keras_folder):
    operations = import_model(keras_folder / "causal_open.tflite").operations
    windows = [op.window.y for op in operations if isinstance(op, Convolution)]
    assert [(y.dilation, y.pad) for y in windows[1:4]] == [(1, 2), (2, 4), (4, 8)]
    assert {op.layer.split()[1] for op in operations if isinstance(op, Copy)} == {"TRANSPOSE_CONV"}


@pytest.mark.parametrize(("name", "steps"), [("upsampling_open", 0), ("recurrent_open", 3)])
def test_what_tflm_cannot_run_is_close_to_litert(keras_folder, name, steps):
    """TFLM has no TILE, and no FILL of a computed shape. LiteRT rounds dense layers otherwise."""
    path = keras_folder / f"{name}.tflite"
    graph = import_model(path)
    litert = Interpreter(
        str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    )
    litert.allocate_tensors()
    (source,) = graph.inputs
    steps_in = np.random.default_rng(0).integers(-100, 100, source.shape)
    values = (steps_in * (source.scale if source.type == "float32" else 1)).astype(source.type)
    litert.set_tensor(litert.get_input_details()[0]["index"], values)
    litert.invoke()
    layout = np.dtype([(port.name, port.type, port.shape) for port in graph.outputs])
    (ours,) = np.frombuffer(run_graph(graph, values.tobytes()), layout)
    for port, detail in zip(graph.outputs, litert.get_output_details(), strict=True):
        expected = litert.get_tensor(detail["index"])
        np.testing.assert_allclose(ours[port.name], expected, atol=steps * port.scale * 1.01)
