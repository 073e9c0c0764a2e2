"""What nn8.Model accepts, and what it says about the rest."""

import struct
import textwrap

import pytest
from nn8 import layout
from nn8.loader.file import HEADER_BYTES, File
from nn8_host.targets.pico import PicoTarget
from realtime.nets import files, image, small
from runtime.mutants import repaired

PRELUDE = """
import gc, micropython, sys, nn8
data, expected = open("in", "rb").read(), open("expected", "rb").read()

def is_right(model):
    model.run(data[: len(model.input)])
    return bytes(model.output) == expected[: len(model.output)]

def report(call, *arguments):
    try:
        call(*arguments)
        print("accepted")
    except Exception as error:
        print(type(error).__name__ + ":", error)
"""


def run(target, script, more=None, rom=None):
    given = files(small()) | (more or {})
    return target.run(PRELUDE + textwrap.dedent(script), given, rom).stdout.splitlines()


def with_word(data, at, value):
    return repaired(data[:at] + struct.pack("<i", value) + data[at + 4 :])


def header_word(name):
    return 4 * layout.Header._fields.index(name)


def bad_files():
    good = small().model
    pool = File(image().model).run_steps
    pool_at = HEADER_BYTES + 4 * (len(pool) - layout.RECORDS[layout.MAX_POOL][1])
    return [
        (b"", "not a .nn8 file"),
        (b"some text, and long enough to be a header " * 3, "not a .nn8 file"),
        (b"\x1c\0\0\0TFL3" + bytes(99), "nn8 convert"),
        (good[:20], "truncated"),
        (good[:-1], f"truncated, {len(good) - 1} of {len(good)}"),
        (good + b"\n", f"{len(good) + 1} of {len(good)}"),
        (good[:900] + bytes([good[900] ^ 4]) + good[901:], "wrong checksum"),
        (with_word(good, header_word("version"), layout.VERSION + 1), "update nn8"),
        (with_word(good, header_word("run_words"), 1 << 28), "(header)"),
        (with_word(good, header_word("arena"), 8), "(operand)"),
        (with_word(good, header_word("state"), -1), "(size)"),
        (with_word(good, HEADER_BYTES, 99), "(kind of step)"),
        (with_word(image().model, pool_at + 4 * 16, 1 << 15), "(window)"),
        (repaired(good.replace(b'"int8"', b'"int4"')), "(its description)"),
    ]


def test_a_bad_file_is_refused_with_its_cause(board):
    script = f"""
        for i in range({len(bad_files())}):
            report(nn8.Model, str(i))
            report(nn8.Model, open(str(i), "rb").read())
            report(lambda: nn8.Model(str(i), paged=True))
        report(nn8.Model, "missing.nn8")
        print(is_right(nn8.Model("model.nn8")))
    """
    *lines, missing, right = run(board, script, {str(i): f[0] for i, f in enumerate(bad_files())})
    causes = [cause for _, cause in bad_files() for _ in range(3)]
    for line, cause in zip(lines, causes, strict=True):
        assert line.startswith("ValueError: ") and cause in line
    assert missing.startswith("OSError") and "no file missing.nn8" in missing and right == "True"


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
def test_an_input_is_any_buffer_of_the_right_size(unix, backend):
    script = f"""
        from array import array
        model, record = nn8.Model("model.nn8", {backend!r}), data[:144]
        for wrong in b"", record[1:], record + b"0", array("h", range(144)), [0] * 144:
            report(model.run, wrong)
        report(model.push, record)
        for given in array("b", record), array("i", record), memoryview(b"0" + record)[1:]:
            model.run(bytes(144))
            model.run(given)
            print(bytes(model.output) == expected[:12])
    """
    lines = run(unix, script)
    for line, size in zip(lines[:4], (0, 143, 145, 288), strict=True):
        assert line.startswith("ValueError: the input takes 144 bytes") and line.endswith(
            f" {size}"
        )
    assert lines[4].startswith("TypeError") and "--stream" in lines[5] and lines[6:] == ["True"] * 3


def test_too_little_memory_is_an_error_at_any_point(pico):
    script = """
        nn8.Model("model.nn8")
        report(nn8.Model, "greedy.nn8")
        ballast, model, refusals = None, None, 0
        gc.collect()
        try:
            while True:
                ballast = (ballast, bytes(200))
        except MemoryError:
            pass
        while not model:
            ballast = ballast[0]
            try:
                model = nn8.Model("model.nn8")
            except MemoryError:
                refusals += 1
        ballast = None
        print(refusals > 10, model.backend, is_right(model))
    """
    greedy = with_word(small().model, header_word("arena"), 300_000)
    refused, loaded = run(pico, script, {"greedy.nn8": greedy})
    assert refused.startswith("MemoryError: the arena needs 300000 bytes")
    assert loaded == "True native True"


@pytest.mark.parametrize("misalignment", range(4))
@pytest.mark.usefixtures("pico")
def test_romfs_is_read_in_place_at_any_alignment(misalignment):
    script = """
        import uctypes
        for backend in "native", "viper":
            model = nn8.Model("/rom/net.nn8", backend)
            gc.collect()
            print(uctypes.addressof(model.data) % 4, model.paged, is_right(model))
    """
    target = PicoTarget(rom_misalignment=misalignment)
    lines = run(target, script, rom={"net.nn8": small().model})
    assert lines == [f"{misalignment} False True"] * 2


def test_a_module_of_bytes_is_read_in_place(board):
    """Frozen bytes are the same to Python, but lie in flash as a file in ROMFS does."""
    script = """
        from net import MODEL
        one, other = nn8.Model(MODEL), nn8.Model(MODEL)
        print(one.data is other.data is MODEL, is_right(one), is_right(other))
    """
    assert run(board, script, {"net.py": b"MODEL = %r" % small().model}) == ["True True True"]


@pytest.mark.parametrize("backend", ["native", "viper"])
def test_a_model_keeps_its_memory_through_collections(board, backend):
    script = f"""
        def churn():
            gc.collect()
            return len([b"\\xff" * size for size in range(10, 600, 5)])

        def main():
            source = bytearray(3) + open("model.nn8", "rb").read()
            model = nn8.Model(memoryview(source)[3:], {backend!r})
            del source
            churn()
            model.input[:] = memoryview(data)[:144]
            churn()
            micropython.heap_lock()
            model.run()
            micropython.heap_unlock()
            output = model.output
            del model
            churn()
            print(bytes(output) == expected[:12])
        main()
    """
    assert run(board, script) == ["True"]


FOREIGN = b"M\x06\x1b\x1f" + bytes(40)  # The header of a module for the ARMv7E-M, without an FPU.


@pytest.mark.parametrize(
    ("broken", "backend", "reason"),
    [
        ({"_nn8.mpy": FOREIGN}, "viper", "ValueError: incompatible .mpy arch"),
        ({"_nn8.py": b"def version(): return 99"}, "viper", "another release"),
        ({"_nn8.py": b"bytearray(1 << 29)"}, "viper", "MemoryError"),
        ({"_nn8.py": b"import _absent", "lib/nn8/viper/walk.py": b"@"}, "python", "ImportError"),
    ],
)
def test_the_next_back_end_is_used_and_the_reason_kept(pico, broken, backend, reason):
    script = """
        model = nn8.Model("model.nn8")
        print(model.backend, is_right(model))
        print(nn8.unavailable["native"])
        report(nn8.Model, "model.nn8", "native")
        report(nn8.Model, "model.nn8", "fast")
    """
    used, kept, insisted, unknown = run(pico, script, broken)
    assert used == f"{backend} True" and reason in kept
    assert insisted.startswith("ImportError: the native back end") and reason in insisted
    assert "choose from native, viper, python" in unknown


def test_a_plain_model_imports_nothing_optional(unix):
    script = """
        is_right(nn8.Model("model.nn8"))
        print(*sorted(name[4:] for name in sys.modules if name.startswith("nn8.")))
    """
    needed = "backends layout loader loader.check loader.file loader.ports memory model"
    assert run(unix, script) == [needed]
