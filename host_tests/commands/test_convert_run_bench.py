"""convert, run and bench, as a user calls them."""

import json
import subprocess
import sys

import nn8
import numpy as np
import pytest
from nn8_host.cli import main
from support.oracle import random_records, run_oracle
from support.tflite_builder import TfliteBuilder

LABELS = ["idle", "wave hand", "größer"]


@pytest.fixture(autouse=True)
def tflite(tmp_path, monkeypatch):
    net = TfliteBuilder(1)
    data = net.build(net.dense(net.convolution(net.input((1, 5, 4, 2)), 4, kernel=(3, 3)), 3))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.tflite").write_bytes(data)
    return data


@pytest.fixture
def refusal(capsys, tmp_path):
    """Runs a command that must fail and write nothing, and gives its message."""

    def run(*arguments):
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        assert main(list(arguments)) == 1
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        return capsys.readouterr().err

    return run


def two_way_model():
    net = TfliteBuilder(2)
    a, b = net.input((1, 6), "float32"), net.input((1, 6), "uint8", 0.02, 120)
    total = net.binary("ADD", net.convert(a, "int8", 0.03), net.convert(b, "int8", 0.02, -8))
    return net.build(net.convert(total, "float32"), net.dense(total, 2))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labels.txt", "idle\nwave hand\ngrößer"),
        ("labels.txt", "\ufeffidle \r\n\r\nwave hand\r\ngrößer\r\n\r\n"),
        ("LABELS.TXT", "idle, wave hand, größer\n"),
        ("labels.csv", '"idle","wave hand","größer"\r\n,,\r\n'),
        ("labels.csv", "idle;wave hand;größer\r\n"),
        ("labels.csv", "idle\nwave hand\ngrößer\n"),
        ("labels.txt", "idle\twave hand\tgrößer"),
        ("labels.txt", "0 idle\n1 wave hand\n2 größer\n"),
        ("labels.csv", "2,größer\n0,idle\n1,wave hand\n"),
        ("labels.csv", '"0";"idle"\n"1";"wave hand"\n"2";"größer"\n'),
        ("labels.json", json.dumps(LABELS)),
        ("labels.json", json.dumps({"größer": 2, "idle": 0, "wave hand": 1})),
        ("labels.json", json.dumps({"1": "wave hand", "0": "idle", "2": "größer"})),
    ],
)
def test_labels_come_from_files_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert main(["convert", "net.tflite", "--labels", name]) == 0
    assert nn8.Model("net.nn8").meta["labels"] == LABELS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"label\nidle\nwave\npunch\n", "4 labels, starting with ['label'"),
        ("idle\nwave\ngrößer".encode("cp1252"), "UTF-8"),
        ("idle\nwave\npunch".encode("utf-16"), "UTF-8"),
        (b"", "0 labels"),
    ],
)
def test_unclear_labels_are_refused(tmp_path, refusal, data, cause):
    (tmp_path / "labels.txt").write_bytes(data)
    assert cause in refusal("convert", "net.tflite", "--labels", "labels.txt")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("convert absent.tflite", "absent.tflite: No such file"),
        ("convert net.tflite -o net.tflite", "the model itself"),
        ("convert net.tflite --labels a,,b", "empty"),
        ("convert kws --stream -o kws.nn8", "compiled already"),
        ("run net.tflite --input short.bin --output out.bin", "39 bytes, but each record takes 40"),
        ("run net.tflite --input floats.npy --output out.bin", "round(value /"),
        ("run net.tflite --input turned.npy --output out.bin", "shape [2, 5, 4]"),
        ("run net.tflite --input good.bin --output good.bin", "would destroy it"),
        ("run cut.nn8 --input good.bin --output out.bin", "truncated"),
        ("bench net.tflite --on sim:toaster", "sim:pico"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(tmp_path, refusal, arguments, cause):
    (tmp_path / "short.bin").write_bytes(bytes(39))
    (tmp_path / "good.bin").write_bytes(bytes(40))
    np.save("floats.npy", np.full((5, 4, 2), 0.5))
    np.save("turned.npy", np.zeros((2, 5, 4), "int8"))
    main(["convert", "net.tflite", "-o", "cut.nn8"])
    (tmp_path / "cut.nn8").write_bytes((tmp_path / "cut.nn8").read_bytes()[:-9])
    assert cause in refusal(*arguments.split())


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
def test_run_takes_raw_records_of_several_tensors(unix, tmp_path, backend):
    tflite = two_way_model()
    records = random_records(tflite, 5)
    (tmp_path / "two.tflite").write_bytes(tflite)
    (tmp_path / "in").write_bytes(records)
    assert main(f"run two.tflite --input in --output out --backend {backend}".split()) == 0
    assert (tmp_path / "out").read_bytes() == run_oracle(tflite, records)


@pytest.mark.parametrize("shape", [(3, 5, 4, 2), (3, 1, 5, 4, 2), (3, 40), (120,)])
@pytest.mark.parametrize("dtype", ["int8", ">i4"])
def test_run_takes_and_gives_npy(tflite, shape, dtype):
    records = random_records(tflite, 3)
    np.save("in.npy", np.asfortranarray(np.frombuffer(records, "int8").reshape(shape), dtype))
    assert main(["run", "net.tflite", "--input", "in.npy", "--output", "out.npy"]) == 0
    results = np.load("out.npy")
    assert (results.shape, results.dtype) == ((3, 3), np.int8)
    assert results.tobytes() == run_oracle(tflite, records)


def test_run_takes_and_gives_npz(tmp_path):
    tflite = two_way_model()
    (tmp_path / "two.tflite").write_bytes(tflite)
    a, b = np.linspace(-2, 2, 6, dtype="float32"), np.arange(100, 160, 10, dtype="uint8")
    np.savez("in.npz", a, b)
    assert main(["run", "two.tflite", "--input", "in.npz", "--output", "out.npz"]) == 0
    results = b"".join(array.tobytes() for array in np.load("out.npz").values())
    assert results == run_oracle(tflite, a.tobytes() + b.tobytes())


@pytest.mark.parametrize(
    ("target", "unit"),
    [("unix", "microseconds"), ("sim:pico", "cycles"), ("sim:esp32", "instructions")],
)
def test_bench_reports_the_whole_and_each_layer(target_named, capsys, target, unit):
    target_named(target)
    assert main(["bench", "net.tflite", "--on", target, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    weighted = [layer for layer in report["layers"] if layer["macs"]]
    assert [layer["macs"] for layer in weighted] == [5 * 4 * 4 * 18, 80 * 3]
    assert (report["backend"], report["macs"]) == ("native", 1680)
    if target != "unix":  # No CPU here does more than one MAC an instruction, or two a cycle.
        assert report[unit] > weighted[0][unit] > 1440 / 2
    assert unit in report and ("flash_cache_misses" in report) == (target == "sim:pico")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "nn8_host", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "convert" in done.stdout and "argparse" in done.stderr
    assert "numpy" not in done.stderr
