"""Readings into a model's input and real values out of its output, against numpy's float32."""

import functools

import numpy as np
import pytest
from layers.calls import Call, check_refusals, dequantized, everywhere, quantized, wrong_calls
from nn8_host.cli import main
from nn8_host.compiler import compile_graph
from nn8_host.importers import import_bytes
from support.tflite_builder import TfliteBuilder

SHAPE, SCALE, ZERO = (1, 50, 3), 0.037, -9
TYPES = {"int8": "b", "uint8": "B", "float32": "f"}
SETUP = """
import nn8
from nn8.readings import InputQuantizer, OutputDequantizer
models = {name: nn8.Model(name, BACKEND) for name in ("int8", "uint8", "float32")}
def floats(data):
    return array("f", data)
def reader(name):
    model = models[name]
    read = OutputDequantizer(model)
    return lambda data, out: model.run(data) or read(out)
"""


def passing_through(type):
    """A model whose output is its input, with ports of that type."""
    net = TfliteBuilder()
    zero = ZERO + 128 * (type == "uint8")
    x = net.input(SHAPE, type, SCALE, zero)
    if type == "int8":
        return net.build(net.reshape(x, (1, 150)))
    return net.build(net.convert(net.convert(x, "int8", SCALE, ZERO), type, SCALE, zero))


@functools.cache
def models():
    return {type: compile_graph(import_bytes(passing_through(type))) for type in TYPES}


def as_port(values, type):
    return (values.astype(int) + 128).astype("B") if type == "uint8" else values


def filling(rng, type):
    channels, raw = rng.choice([1, 3]), rng.random() < 0.3
    readings = rng.normal(size=(rng.choice([1, 50, 99]), 3)) * 10 ** rng.uniform(-3, 5)
    readings = readings.astype("i" if raw else "f")
    # Adding the negated first row cancels its digits, which is the hard case for rounding.
    bias = np.float32(-readings[0, :channels] * rng.choice([0, 1, 1.0001, 1e-7, -3]))
    shift = int(rng.choice([0, 12]))
    scale = np.float32(rng.normal(size=channels) * 3 * 2**shift / (1e-3 + abs(readings).max()))
    reals = (readings.astype("f") + bias) * (scale / np.float32(2**shift))
    expected = reals if type == "float32" else as_port(quantized(reals, SCALE, ZERO), type)
    settings = f"floats({bias.tobytes()}), floats({scale.tobytes()}), {shift}"
    return Call(f"InputQuantizer(models[{type!r}], {settings})", [readings], expected)


@everywhere
def test_readings_are_exact_and_allocate_nothing(target_named, place, backend, count):
    calls = [filling(np.random.default_rng(seed), type) for seed in range(count) for type in TYPES]
    edges = np.float32([0, 0.5, -0.5, 1.5, 136.49, 136.5, -119.5, 1e30, np.inf, -np.inf])
    edges *= np.float32(SCALE)
    calls.append(Call("InputQuantizer(models['int8'])", [edges], quantized(edges, SCALE, ZERO)))
    expected = quantized(edges * -2, SCALE, ZERO)
    calls.append(Call("InputQuantizer(models['int8'], 0, -2)", [edges], expected))
    values = np.linspace(-128, 127, 150).astype("b")
    reals = dequantized(values, SCALE, ZERO)
    for type in TYPES:
        data = reals if type == "float32" else as_port(values, type)
        calls.append(Call(f"reader({type!r})", [data], reals))
    assert wrong_calls(target_named(place), backend, SETUP, calls, models()) == []


def test_a_model_carries_the_normalisation_that_it_was_converted_with(board, tmp_path):
    (tmp_path / "net.tflite").write_bytes(passing_through("int8"))
    options = ["--input-bias=-10,0,2.5", "--input-scale", "0.5"]
    assert main(["convert", str(tmp_path / "net.tflite"), *options]) == 0
    script = """
import nn8
from nn8.readings import InputQuantizer, OutputDequantizer
model = nn8.Model("net.nn8")
InputQuantizer(model)([12, -4.0, 900] * 50)
model.run()
print(*OutputDequantizer(model)()[-3:])
"""
    stdout = board.run(script, {"net.nn8": (tmp_path / "net.nn8").read_bytes()}).stdout
    expected = dequantized(quantized([1, -2, 451.25], SCALE, ZERO), SCALE, ZERO)
    assert list(map(float, stdout.split())) == pytest.approx(expected, 1e-6)


@pytest.mark.parametrize(
    ("option", "words"),
    [("1,2", "2 values"), ("1,nan,3", "finite"), ("1;2", "numbers"), ("1e39", "finite")],
)
def test_convert_refuses_a_bad_normalisation(tmp_path, capsys, option, words):
    (tmp_path / "net.tflite").write_bytes(passing_through("int8"))
    assert main(["convert", str(tmp_path / "net.tflite"), "--input-scale", option]) == 1
    assert words in capsys.readouterr().err
    assert not (tmp_path / "net.nn8").exists()


def test_bad_readings_are_refused(unix):
    setup = (
        f"BACKEND = None\n{SETUP}model = models['int8']\nfill = InputQuantizer(model, [1, 2, 3])"
    )
    value, kind = "ValueError", "TypeError"
    cases = [
        ("fill([0.0] * 149)", value, "takes 150 readings, not 149"),
        ("fill([0.0] * 8, out)", value, "3 channels"),
        ("fill([0.0] * 9, out)", value, "must hold 9"),
        ("InputQuantizer(model)([0.0] * 7 + [None], out)", kind, "float"),
        ("InputQuantizer(model, [1, 2, 3, 4])", value, "4 channels do not fit"),
        ("InputQuantizer(model, [1, 2, 3], [1, 2])", value, "scale has 2 values"),
        ("InputQuantizer(model, float('nan'))", value, "finite"),
        ("InputQuantizer(model, shift=-1)", value, "a shift"),
        ("OutputDequantizer(model)([0.0] * 4)", value, "must hold 150"),
        ("OutputDequantizer(model)(sums)", kind, "array('f')"),
    ]
    check_refusals(unix, setup, cases, models())
