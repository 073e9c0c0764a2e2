"""A streamed model gives the bytes of a whole inference on the same window."""

import random

import nn8
import numpy as np
import pytest
from engine.cases import compile_any_way
from nn8_host.models import BUNDLED, layers, load_model, open_model
from support.oracle import run_oracle
from support.random_models import random_windowed_graph
from support.tflite_builder import TfliteBuilder

SCRIPT = """
import gc, json, sys, nn8
if sys.implementation.name == "micropython" and BACKEND != "python":
    from micropython import heap_lock, heap_unlock
else:
    heap_lock = heap_unlock = lambda: None

def main(results):
    for number, (frame, pushes) in enumerate(json.load(open("plan"))):
        model = nn8.Model("%d.nn8" % number, BACKEND)
        with open("%d.in" % number, "rb") as source:
            for counts in pushes:
                parts = [source.read(count * frame) for count in counts]
                heap_lock()
                for part in parts:
                    model.push(part)
                model.run()
                heap_unlock()
                for tensor in model.outputs:
                    results.write(tensor)

with open("out", "wb") as results:
    main(results)
"""


class Feed:
    """Pushes of mixed sizes, and the window that each run should see."""

    def __init__(self, tflite, model, runs, seed):
        rng, loaded = random.Random(seed), open_model(model)
        port, stride = loaded.input_info[0], loaded.stream_stride or 1
        self.model, self.frame = model, loaded._frame
        sizes = [stride] * 5 + [2 * stride] * 2 + [3 * stride, 0, 1, 3, port.size // self.frame + 1]
        self.pushes = [rng.choices(sizes, k=rng.choice([1, 1, 1, 2])) for _ in range(runs)]
        ends = np.cumsum([sum(counts) for counts in self.pushes]) * self.frame
        self.frames = rng.randbytes(int(ends[-1]))
        stream = bytes([port.zero_point & 255]) * port.size + self.frames
        self.expected = run_oracle(tflite, b"".join(stream[end : end + port.size] for end in ends))


def wrong_feeds(target, backend, feeds):
    plan = str([[feed.frame, feed.pushes] for feed in feeds]).encode()
    files = {f"{i}.nn8": feed.model for i, feed in enumerate(feeds)}
    files |= {f"{i}.in": feed.frames for i, feed in enumerate(feeds)}
    script = f"BACKEND = {backend!r}\n{SCRIPT}"
    results = target.run(script, files | {"plan": plan}, fetch=["out"]).files["out"]
    wrong = []
    for i, feed in enumerate(feeds):
        if results[: len(feed.expected)] != feed.expected:
            wrong.append(i)
        results = results[len(feed.expected) :]
    return wrong


def random_feeds(count, runs):
    graphs = [random_windowed_graph(seed) for seed in range(count)]
    feeds = [
        Feed(graph, compile_any_way(graph, seed, stream=True), runs, seed)
        for seed, graph in enumerate(graphs)
    ]
    assert sum(bool(open_model(feed.model).stream_stride) for feed in feeds) > count / 2
    return feeds


@pytest.mark.parametrize(
    ("backend", "count", "runs"), [("native", 100, 40), ("viper", 30, 30), ("python", 8, 8)]
)
def test_random_graphs(unix, backend, count, runs):
    assert wrong_feeds(unix, backend, random_feeds(count, runs)) == []


@pytest.mark.parametrize("backend", ["native", "viper"])
def test_random_graphs_on_a_board(board, backend):
    assert wrong_feeds(board, backend, random_feeds(10, 12)) == []


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("name", ["micro_speech_quantized", "kws_ref_model"])
def test_audio_models(unix, shared, name, stream):
    path = shared / "models" / "core" / f"{name}.tflite"
    feed = Feed(path.read_bytes(), load_model(path, stream), 1000 if stream else 30, 1)
    assert wrong_feeds(unix, "native", [feed]) == []


def test_str_ww(unix, shared):
    path = shared / "models" / "core" / "str_ww_ref_model.tflite"
    feed = Feed(path.read_bytes(), load_model(path, True), 1000, 2)
    assert wrong_feeds(unix, "native", [feed]) == []


def test_bundled_model(unix, pytestconfig):
    tflite = (pytestconfig.rootpath / "models" / "kws.tflite").read_bytes()
    assert wrong_feeds(unix, "native", [Feed(tflite, load_model(BUNDLED), 1000, 3)]) == []


@pytest.fixture(scope="module")
def residual():
    """Behind a flat input: a padded block with a branch, then a stride of two."""
    net = TfliteBuilder(5)
    x = net.convolution(net.reshape(net.input((1, 20 * 3)), (1, 20, 1, 3)), 4, kernel=(3, 1))
    x = net.binary("ADD", x, net.convolution(net.depthwise(x, kernel=(3, 1)), 4))
    x = net.convolution(x, 4, kernel=(2, 1), stride=(2, 1), padding="VALID")
    tflite = net.build(net.dense(x, 5))
    return tflite, compile_any_way(tflite, 0, stream=True)


def test_only_rows_that_are_new_or_see_padding_are_computed(residual):
    kept = []
    for layer in layers(residual[1]):
        if layer.keep:
            row = layer.step.items // (10 if layer.keep.period == 2 else 20)
            kept.append((layer.keep.first // row, layer.keep.last // row))
    assert kept[:4] == [(1, 19), (2, 18), (2, 18), (2, 18)]


def test_a_window_that_was_written_between_pushes_is_computed_whole(residual):
    tflite, data = residual
    model, rng = nn8.Model(data), random.Random(0)
    for change in ("nothing", "byte", "run", "nothing", "reset", "byte"):
        if change == "byte":
            model.input[30] ^= 85
        elif change == "run":
            model.run(rng.randbytes(60))
        elif change == "reset":
            model.reset()
        model.push(rng.randbytes(6))
        model.run()
        assert bytes(model.output) == run_oracle(tflite, bytes(model.input))


def test_push_takes_whole_frames(residual):
    model = nn8.Model(residual[1])
    before = bytes(model.input)
    for frames, count in ((bytes(4), -1), (bytes(6), 3)):
        with pytest.raises(ValueError, match="a frame is 3 bytes"):
            model.push(frames, count)
    assert bytes(model.input) == before
