"""Models larger than the heap, and models that share an arena."""

import struct
import zlib

import nn8
import pytest
from engine.cases import make_case
from nn8 import layout
from nn8.loader.file import CHECKED_FROM, File
from nn8.realtime import Job
from realtime.nets import files, heavy, image, small

LOAD = """
import gc, micropython, nn8
data, expected = open("in", "rb").read(), open("expected", "rb").read()

def attempt(**options):
    gc.collect()
    try:
        model = nn8.Model("model.nn8", **options)
    except MemoryError as error:
        return print(error)
    micropython.heap_lock()
    model.run(data)
    micropython.heap_unlock()
    gc.collect()
    print(model.paged, bytes(model.output) == expected, gc.mem_free() > 24 * 1024)
"""


def test_a_model_larger_than_the_heap_runs_unless_told_to_load_whole(pico):
    lines = pico.run(
        LOAD + "attempt()\nattempt(paged=False)", files(heavy(300))
    ).stdout.splitlines()
    assert lines[0] == "True True True"
    assert f"needs {len(heavy(300).model)} bytes" in lines[1]


@pytest.mark.parametrize("name", ["ad01_int8", "vww_96_int8"])
def test_published_models_run_on_stock_firmware(pico, shared, name):
    case = make_case(name, (shared / f"models/core/{name}.tflite").read_bytes(), records=1)
    assert pico.run(LOAD + "attempt()", files(case)).stdout.split() == ["True"] * 3


def test_a_model_is_paged_only_when_it_would_crowd_the_heap(pico):
    crowd = "gc.collect()\nballast = [bytearray(1008) for _ in range(gc.mem_free() // 1040 - 85)]\n"
    script = f"{LOAD}attempt()\nattempt(paged=True)\n{crowd}attempt()"
    lines = pico.run(script, files(heavy(70))).stdout.splitlines()
    assert lines == ["False True True", "True True True", "True True True"]


CHANGE = """
import os, nn8
data, expected = open("in", "rb").read(), open("expected", "rb").read()
model = nn8.Model("model.nn8", paged=True)
other = open("other.nn8", "rb").read()
os.remove("other.nn8")
for attempt in range(60):
    with open("model.nn8", MODE) as file:
        file.write(other[:SIZE])
    try:
        model.run(data)
    except OSError as error:
        print(error)
        break
    assert bytes(model.output) == expected
"""


@pytest.mark.parametrize("name", ["unix", "sim:pico"])
@pytest.mark.parametrize(("mode", "size"), [("wb", None), ("wb", 30000), ("r+b", None)])
def test_a_file_that_changes_gives_the_right_answer_or_an_error(target_named, name, mode, size):
    """Littlefs goes on reading the old blocks until it needs them for something else."""
    script = f"MODE, SIZE = {mode!r}, {size}\n{CHANGE}"
    given = files(heavy(60)) | {"other.nn8": heavy(60, seed=1).model}
    assert "file has changed" in target_named(name).run(script, given).stdout


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
def test_any_changed_bit_of_a_page_is_noticed(unix, backend):
    script = f"""
import nn8
kernels, page = nn8.backends.choose({backend!r})[1], bytearray(64)
digests = []
for bit in range(512):
    page[bit // 8] ^= 1 << bit % 8
    digests.append(kernels.digest(page, 64))
    page[(bit // 8 + 4) % 64] ^= 1 << bit % 8
    digests.append(kernels.digest(page, 64))
    page[:] = bytes(64)
print(len(digests), digests.count(kernels.digest(page, 64)))
"""
    assert unix.run(script).stdout.strip() == "1024 0"


def test_a_paged_model_works_again_when_its_file_is_put_back(tmp_path):
    case, path = heavy(20), tmp_path / "model.nn8"
    path.write_bytes(case.model)
    model = nn8.Model(path, paged=True)
    job = Job(model)
    path.write_bytes(heavy(20, seed=1).model)
    job.start(case.records)
    with pytest.raises(OSError, match="file has changed"):
        job.collect()
    with pytest.raises(OSError, match="file has changed"):
        model.run(case.records)
    path.write_bytes(case.model)
    model.run(case.records)
    assert bytes(model.output) == case.expected


def test_a_paged_file_is_checked_to_its_end(tmp_path):
    data = bytearray(heavy(20).model)
    data[-100] ^= 1
    (tmp_path / "model.nn8").write_bytes(data)
    with pytest.raises(ValueError, match="checksum"):
        nn8.Model(tmp_path / "model.nn8", paged=True)


def test_only_weights_may_lie_outside_the_resident_part(tmp_path):
    file, data = File(small().model), bytearray(small().model)
    source = 4 * (layout.HEADER_WORDS + 3)
    struct.pack_into("<i", data, source, file.header.resident_bytes * layout.SPACES)
    struct.pack_into("<I", data, CHECKED_FROM - 4, zlib.crc32(data[CHECKED_FROM:]))
    (tmp_path / "model.nn8").write_bytes(data)
    nn8.Model(tmp_path / "model.nn8", paged=False)
    with pytest.raises(ValueError, match="operand"):
        nn8.Model(tmp_path / "model.nn8", paged=True)


def test_models_take_turns_in_one_arena(board):
    script = """
import gc, micropython, nn8
names = ["a", "b", "c"]
arena = nn8.shared_arena(*names)
models = [nn8.Model(name, arena=arena, paged=name == "c") for name in names]
inputs = [open(name + ".in", "rb").read(len(model.input)) for name, model in zip(names, models)]
def main():
    for i in range(6):
        gc.collect()
        micropython.heap_lock()
        models[i % 3].input
        models[i % 3].run(inputs[i % 3])
        micropython.heap_unlock()
main()
print(len(arena.activations), *[bytes(model.output).hex() for model in models])
"""
    cases = {"a": image(), "b": small(), "c": heavy(20)}
    given = {name: case.model for name, case in cases.items()}
    given |= {name + ".in": case.records for name, case in cases.items()}
    size, *outputs = board.run(script, given).stdout.split()
    assert int(size) == max(File(case.model).header.arena for case in cases.values())
    assert outputs == [
        image().expected.hex(),
        small().expected[:12].hex(),
        heavy(20).expected.hex(),
    ]


def test_an_arena_that_is_too_small_is_refused():
    with pytest.raises(ValueError, match="arena is too small"):
        nn8.Model(image().model, arena=nn8.shared_arena(small().model))


def test_a_job_keeps_other_models_out_of_its_arena():
    arena = nn8.shared_arena(small().model, small(1).model)
    one, other = (nn8.Model(small(seed).model, arena=arena) for seed in (0, 1))
    other.run(small(1).records[:144])
    job = Job(one, 50)
    job.start(small().records[:144])
    for meddle in (other.run, Job(other).start, lambda: other.input):
        with pytest.raises(RuntimeError, match="another model on this arena"):
            meddle()
    assert bytes(other.output) == small(1).expected[:12]
    assert bytes(job.collect()) == small().expected[:12]
