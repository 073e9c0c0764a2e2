"""`nn8 info --board`: its estimate and its sizes are held to the emulators, and its sums add up."""

import json

import numpy as np
import pytest
from engine.cases import random_cases
from nn8_build.breadth import network_paths
from nn8_build.simulated_microphone import WiredPico
from nn8_host.benchmark import benchmark
from nn8_host.budget import memory, picture
from nn8_host.budget.boards import BOARDS
from nn8_host.budget.estimate import ERROR, estimate
from nn8_host.budget.verdict import Use, budget
from nn8_host.cli import main
from nn8_host.compiler import compile_graph
from nn8_host.importers import import_bytes
from nn8_host.models import load_model
from nn8_host.targets import EMULATORS
from realtime.nets import files, heavy, image, small
from support.tflite_builder import TfliteBuilder

PICO = BOARDS["pico"]
REFIT = "after changing a kernel, run python -m nn8_build.estimate_fit"


def assert_close(target, data):
    report = benchmark(data, target, "native")
    assert sum(estimate(data, target.name)) == pytest.approx(report[target.unit], ERROR), REFIT
    if hop := report.get("hop"):
        guess = sum(estimate(data, target.name, hop["frames"]))
        assert guess == pytest.approx(hop[target.unit], ERROR), REFIT


@pytest.mark.parametrize("name", EMULATORS)
def test_the_estimate_is_close_on_models_it_was_not_fitted_to(target_named, name):
    for data in (small().model, image().model, load_model("kws")):
        assert_close(target_named(name), data)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sim:pico", "sim:esp32"])
def test_and_on_the_benchmark_networks(target_named, name):
    for path in network_paths():
        assert_close(target_named(name), load_model(path))


def test_every_kind_of_work_has_a_price():
    for case in random_cases(4):
        assert all(sum(estimate(case.model, name)) > 0 for name in EMULATORS)


MEASURE = """
import gc, os, rig
gc.collect()
free, disk = gc.mem_free(), os.statvfs("/")
import nn8
%s
gc.collect()
used, given = free - gc.mem_free(), bytes(len(model.input))
rig.start()
model.run(given)
print(rig.stop(), free, used, disk[0] * (disk[2] - disk[3]))
"""


@pytest.mark.parametrize(("make", "place"), [(image, "ram"), (lambda: heavy(300), "file")])
def test_sizes_and_paging_agree_with_the_emulated_pico(pico, make, place):
    script = MEASURE % f"model = nn8.Model('model.nn8')\nassert model.paged == {place == 'file'}"
    cycles, free, heap, flash = map(int, pico.run(script, files(make())).stdout.split())
    planned = budget(make().model, PICO, Use())
    times = planned["time"]["needs"]
    assert planned["weights"] == place
    assert (times["inference"] + times.get("paging", 0)) * 125_000 == pytest.approx(cycles, ERROR)
    assert 0.97 * free < PICO.heap <= free
    assert heap <= planned["ram"]["total"] < 1.1 * heap
    assert planned["flash"]["total"] == pytest.approx(flash, 0.1)


@pytest.mark.usefixtures("pico")
def test_a_listener_takes_the_heap_that_is_allowed_for_it():
    listen = "import kws\nmodel = kws.model\nears = kws.Listener(kws.I2SMicrophone(16, 17, 18))"
    with WiredPico(np.zeros(100, np.int32)) as pico:
        heap = int(pico.run(MEASURE % listen, timeout=60).stdout.split()[2])
    assert heap <= budget(load_model("kws"), PICO, Use())["ram"]["total"] < 1.1 * heap


@pytest.fixture
def info(tmp_path, capsys):
    def run(data, *options):
        (tmp_path / "model.nn8").write_bytes(data)
        status = main(["info", str(tmp_path / "model.nn8"), *map(str, options)])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in options else "".join(printed)

    return run


def test_other_work_decides_the_verdict(info):
    base = "--board", "pico", "--rate", 10
    status, report = info(image().model, *base, "--json")
    spare = {line: report["budget"][line]["headroom"] for line in ("flash", "ram", "time")}
    assert status == 0 and report["budget"]["verdict"] == "fits"
    assert spare["time"] == pytest.approx(100 - report["budget"]["cycles"] / 125_000, abs=0.001)
    for option, line, title in [("ms", "time", "time"), ("ram", "ram", "RAM"), ("flash",) * 3]:
        assert info(image().model, *base, f"--other-{option}", spare[line] - 1)[0] == 0
        status, text = info(image().model, *base, f"--other-{option}", spare[line] + 1)
        assert status == 3 and f"Short of {title}" in text and "verdict: does not fit" in text
    assert (
        "less than the estimate's error"
        in info(image().model, *base, "--other-ms", spare["time"] - 1)[1]
    )


def test_weights_in_flash_save_ram_and_cost_an_allowance():
    in_ram, in_rom = (budget(heavy(100).model, PICO, Use(weights=at)) for at in ("ram", "rom"))
    assert in_ram["ram"]["total"] - in_rom["ram"]["total"] == len(heavy(100).model)
    allowance = 100 * (1024 + 4) * 64e-6
    assert in_rom["time"]["total"] - in_ram["time"]["total"] == pytest.approx(allowance)
    assert memory.bytes_from_flash(heavy(100).model, "ram", 0) == 0


def test_a_tick_of_audio_takes_the_frames_that_arrive_in_it(shared):
    """At 20 Hz that is 2.5 frames of 20 ms, or 5 of 10 ms."""
    streamed = budget(load_model(shared / "models/core/kws_ref_model.tflite", True), PICO, Use(20))
    stateful = budget(load_model(shared / "models/stateful/okay_nabu.json"), PICO, Use(20))
    assert (streamed["runs"], streamed["frames"], streamed["fits"]) == (1, 4, True)
    assert (stateful["runs"], stateful["frames"]) == (2, 0)
    assert stateful["time"]["needs"]["front end"] == pytest.approx(5 * 0.8)


@pytest.mark.parametrize(
    ("name", "title"), [("ESP32_S3", "ESP32-S3"), ("Pico W", "Pico W"), ("sim:m33", "Pico 2")]
)
def test_a_board_may_be_spelt_in_many_ways(info, name, title):
    assert f"{title} at 200 MHz" in info(small().model, "--board", name, "--mhz", 200)[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--rate 20", "--rate needs --board"),
        ("--board pico --frames 2", "--stream"),
        ("--picture out.bmp", ".png"),
    ],
)
def test_refusals(info, options, cause):
    status, text = info(small().model, *options.split())
    assert status == 1 and cause in text


@pytest.mark.parametrize("options", ["--rate 0", "--rate nan", "--other-ms -1", "--board uno"])
def test_senseless_options(info, options):
    with pytest.raises(SystemExit, match="2"):
        info(small().model, "--board", "pico", *options.split())


def test_a_picture_is_written(info, tmp_path):
    assert info(image().model, "--picture", tmp_path / "net.PNG")[0] == 0
    assert (tmp_path / "net.PNG").read_bytes().startswith(b"\x89PNG")


def test_the_picture_shows_a_branch_waiting():
    net = TfliteBuilder(0)
    x = net.input((1, 40))
    data = compile_graph(
        import_bytes(net.build(net.binary("ADD", x, net.dense(net.dense(x, 8), 40))))
    )
    counts = [np.bincount(row, minlength=6) for row in picture.arena_uses(data)]
    dense = [list(row[[picture.WAITING, picture.READ, picture.WRITTEN]]) for row in counts]
    assert [40, 8, 40] in dense and dense[-1] == [0, 80, 0]
