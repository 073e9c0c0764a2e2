"""An altered file with a repaired checksum is refused, or runs inside its own memory."""

import json
import random
from collections import Counter

import pytest
from engine.cases import make_case
from nn8 import layout
from nn8_host.targets import QEMU_TARGETS, BoardError
from runtime.mutants import SCRIPT, mutants, originals
from support.tflite_builder import TfliteBuilder


def outcomes(target, backend, chosen, paging=True):
    files = {name: originals()[name] for name, _ in chosen}
    files["plan"] = "\n".join(map(json.dumps, chosen)).encode()
    files["noise"] = random.Random(0).randbytes(4096)
    script = f"BACKEND, PAGING = {backend!r}, {paging}\n{SCRIPT}"
    try:
        lines = target.run(script, files, timeout=60 + len(chosen) // 50).stdout.splitlines()
    except BoardError as error:
        last = [line for line in error.stdout.splitlines() if line.startswith("[")][-1:]
        pytest.fail(f"{last}\n{error.detail[:3000]}", pytrace=False)
    assert len(lines) == len(chosen)
    assert [line for line in lines if line.endswith("ESCAPED")] == []
    return Counter(line.split()[-1] for line in lines)


def test_a_write_outside_would_be_noticed(unix):
    """With the loader's checks off, a header that gives the state too little room is believed."""
    unchecked = "import nn8.loader.file\nnn8.loader.file.check_steps = lambda *_: None\n"
    net = TfliteBuilder(0)
    model = make_case("", net.build(net.dense(net.input((1, 4)), 8))).model
    model = model.replace(b"[1,8]", b"[1,4]")
    plan = ["model", [[4 * layout.Header._fields.index("state"), [4]]]]
    files = {"model": model, "plan": json.dumps(plan).encode(), "noise": bytes(4)}
    script = f"BACKEND, PAGING = 'native', False\n{SCRIPT}"
    assert unix.run(script, files).stdout.split()[-1] == "refused"
    assert unix.run(unchecked + script, files).stdout.split()[-1] == "ESCAPED"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("backend", "count"), [("native", 2000), ("viper", 2000), ("python", 200), slow("viper", 10000)]
)
def test_on_the_host(unix, backend, count):
    seen = outcomes(unix, backend, mutants(count, seed=count))
    assert min(seen["ran"], seen["refused"]) > count / 5


@pytest.mark.parametrize("count", [1000, slow(10000)])
def test_under_sanitizers(sanitized, count):
    assert outcomes(sanitized, "native", mutants(count, count, True))["ran"] > 0.9 * count


@pytest.mark.parametrize(
    ("backend", "count"), [("native", 60), slow("native", 400), slow("viper", 200)]
)
def test_on_a_board(board, backend, count):
    """Here integers have 32 bits, and on a Pico an unaligned access is a fault."""
    seen = outcomes(board, backend, mutants(count, count, True), paging=False)
    assert seen["ran"] > 0.8 * count


@pytest.mark.slow
@pytest.mark.parametrize("name", QEMU_TARGETS)
def test_on_other_cpus(target_named, name):
    seen = outcomes(target_named(name), "native", mutants(500, name, True), paging=False)
    assert seen["ran"] > 400
