"""What `Target.run` promises, on each kind of target."""

import pytest
from nn8_host.cli import main
from nn8_host.errors import Refusal
from nn8_host.targets import BoardError, open_target
from nn8_host.targets.library import native_arch
from nn8_host.targets.pico import serve_pico
from nn8_host.targets.unix import CPythonTarget

EVERY_BYTE = bytes(range(256)) * 20


@pytest.fixture(scope="module", params=["unix", "cpython", "sim:pico", "sim:esp32", "mpremote"])
def target(request, target_named):
    if request.param == "mpremote":
        with serve_pico() as device, open_target(device) as opened:
            yield opened
    else:
        yield CPythonTarget() if request.param == "cpython" else target_named(request.param)


def test_files_go_in_and_come_back(target):
    script = """
import nn8, rig
with open("in", "rb") as source, open("out", "wb") as copy:
    copy.write(source.read() + bytes(rig.rom("tail")))
print("déjà", __name__)
"""
    echoed = []
    result = target.run(script, {"in": EVERY_BYTE}, {"tail": b"end"}, ["out"], echo=echoed.append)
    assert result.files == {"out": EVERY_BYTE + b"end"}
    assert result.stdout == "".join(echoed) == "déjà __main__\n"


def test_an_exception_brings_its_traceback(target):
    with pytest.raises(BoardError, match=r"(?s)line 2.*KeyError") as failure:
        target.run("print('before')\n{}[1]")
    assert failure.value.stdout == "before\n"


def test_the_exit_status_counts(target):
    assert target.run("import sys; print(1); sys.exit(0)").stdout == "1\n"
    with pytest.raises(BoardError, match="3"):
        target.run("import sys; sys.exit(3)")


def test_a_run_does_not_see_the_files_of_the_last(target):
    target.run("pass", {"out": b"stale"})
    with pytest.raises(BoardError, match="did not write out"):
        target.run("pass", fetch=["out"])


def test_an_endless_script_is_stopped_and_the_target_still_works(target):
    with pytest.raises(BoardError, match=r"still running after 0\.5 seconds"):
        target.run("while True: pass", timeout=0.5)
    assert target.run("print(2)").stdout == "2\n"


def test_the_stopwatch_counts_work_and_does_not_allocate(board):
    script = """
import micropython, rig
def timed(count):
    rig.start()
    for _ in range(count):
        pass
    return rig.stop()
few = many = None
micropython.heap_lock()
few, many = timed(10), timed(50000)
micropython.heap_unlock()
print(many > few >= 0)
"""
    assert board.run(script).stdout == "True\n"


def test_a_device_keeps_its_own_files():
    with serve_pico(files={"main.py": b"print(1)", "in": b"theirs"}) as device:
        with open_target(device) as target:
            target.run("pass", {"in": b"ours"})
        with open_target(device) as target:
            script = "import os; print(os.listdir('/'), open('/in').read())"
            assert target.run(script).stdout == "['.nn8-scratch', 'in', 'main.py'] theirs\n"


def test_exec_passes_on_output_and_failure(tmp_path, capsys):
    script, data = tmp_path / "my script.py", tmp_path / "data.txt"
    script.write_bytes("\ufeffprint(open('data.txt').read())\r\nraise ValueError('no')".encode())
    data.write_text("hello")
    assert main(["exec", str(script), str(data)]) == 1
    output = capsys.readouterr()
    assert output.out == "hello\n"
    assert '"my script.py", line 2' in output.err
    assert "ValueError: no" in output.err


def test_an_unknown_emulator_is_refused():
    with pytest.raises(Refusal, match="choose from sim:pico"):
        open_target("sim:pico3")


@pytest.mark.parametrize(
    ("number", "machine", "arch"),
    [
        (4, "Raspberry Pi Pico W with RP2040", "armv6m"),
        (7, "Raspberry Pi Pico2 with RP2350", "armv7emsp"),
        (11, "Raspberry Pi Pico2 with RP2350-RISCV", "rv32imc"),
        (10, "Generic ESP32 module with SPIRAM with ESP32", "xtensawin"),
        (10, "Generic ESP32S3 module with Octal-SPIRAM with ESP32S3", "xtensawin"),
        (10, "TinyS3 with ESP32-S3", "xtensawin"),
        (10, "Generic ESP32S2 module with ESP32S2", "xtensawin-s2"),
        (10, "LOLIN_S2_MINI with ESP32-S2FN4R2", "xtensawin-s2"),
        (10, "LOLIN_S3 with ESP32-S3-FN8", "xtensawin"),
        (10, "TinyPICO with ESP32-PICO-D4", "xtensawin"),
        (10, "a board we never heard of", "xtensawin-s2"),
        (9, "ESP module with ESP8266", None),
    ],
)
def test_the_build_suits_the_chip(number, machine, arch):
    assert native_arch(6 | 3 << 8 | number << 10, machine) == arch
    assert native_arch(6 | 2 << 8 | number << 10, machine) is None
