import json
from pathlib import Path

import kws
import numpy as np
import pytest
from nn8_host.audio import hearing
from nn8_host.cli import main
from nn8_host.models import load_model
from nn8_host.targets import BoardError
from support.oracle import run_oracle

TFLITE = Path(__file__).parents[2] / "models/kws.tflite"
INFER = """
import gc, json, micropython, os, kws
if "other.nn8" in os.listdir():
    kws.load("other.nn8")
def infer(window):
    gc.collect()
    micropython.heap_lock()
    index = kws.infer(window)
    micropython.heap_unlock()
    return kws.LABELS[index], list(kws.scores)
with open("windows", "rb") as file:
    print(json.dumps([infer(file.read(1960)) for _ in range(4)]))
"""


def random_windows(count):
    return np.random.default_rng(0).integers(-128, 128, (count, 1960), np.int8).tobytes()


def oracle_scores(tflite, windows):
    scores = np.frombuffer(run_oracle(tflite.read_bytes(), windows), np.int8)
    return scores.reshape(len(windows) // 1960, -1).tolist()


def test_labels():
    assert " ".join(kws.LABELS) == "yes no unknown silence up down left right stop go"


def test_the_bundled_model_gives_the_oracles_scores(board, say):
    words = ["yes", "no", "left", "stop"]
    clips = [say(word)[13000:29000] for word in words]
    windows = np.stack(hearing.features(load_model("kws"), clips)).tobytes()
    answers = json.loads(board.run(INFER, {"windows": windows}).stdout)
    assert answers == [
        list(pair) for pair in zip(words, oracle_scores(TFLITE, windows), strict=True)
    ]


def test_micro_speech_replaces_it(board, shared, tmp_path):
    tflite, other = shared / "models/core/micro_speech_quantized.tflite", tmp_path / "other.nn8"
    assert not main(["convert", str(tflite), "-o", str(other), "--labels=silence,unknown,yes,no"])
    names = ["yes", "no", "noise", "silence"]
    windows = b"".join((shared / f"audio/features/{name}.49x40.i8").read_bytes() for name in names)
    files = {"windows": windows, "other.nn8": other.read_bytes()}
    labels, scores = zip(*json.loads(board.run(INFER, files).stdout), strict=True)
    assert labels == ("yes", "no", "silence", "silence")
    assert list(scores) == oracle_scores(tflite, windows)


def test_import_fits_beside_wifi(pico):
    script = "import gc; gc.collect(); before = gc.mem_alloc(); import kws; gc.collect()\n"
    assert int(pico.run(script + "print(gc.mem_alloc() - before)").stdout) <= 100_000


def test_any_buffer_will_do(unix):
    script = """
from array import array
import kws
data = open("window", "rb").read()
for buffer in data, bytearray(data), array("b", data), memoryview(b"x" + data)[1:]:
    kws.infer(buffer)
    print(list(kws.scores))
"""
    lines = unix.run(script, {"window": random_windows(1)}).stdout.splitlines()
    assert list(map(json.loads, lines)) == 4 * oracle_scores(TFLITE, random_windows(1))


def test_a_window_of_the_wrong_size_is_refused(unix):
    with pytest.raises(BoardError, match=r"ValueError: the input takes 1960 bytes.*not 1959"):
        unix.run("import kws; kws.infer(bytes(1959))")


@pytest.mark.parametrize("source", ["'missing.nn8'", "'cut.nn8'", "b'nonsense'"])
def test_a_refused_model_leaves_the_old_one(unix, source):
    script = f"""
import kws
try:
    kws.load({source})
except (OSError, ValueError):
    kws.infer(open("window", "rb").read())
    print(list(kws.scores))
"""
    files = {"window": random_windows(1), "cut.nn8": load_model("kws")[:-1]}
    assert [json.loads(unix.run(script, files).stdout)] == oracle_scores(TFLITE, files["window"])


def test_the_old_model_makes_way_in_a_full_heap(pico):
    script = """
import gc, kws
gc.collect()
ballast = [bytes(1000) for _ in range((gc.mem_free() - 75_000) // 1030)]
for _ in range(3):
    kws.load("lib/kws/model.nn8")
print(kws.model.paged, len(kws.LABELS))
"""
    assert pico.run(script).stdout == "False 10\n"
