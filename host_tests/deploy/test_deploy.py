"""`nn8 deploy` on an emulated Pico with stock firmware, through mpremote."""

import contextlib
import json
import os
import subprocess
import sys

import pytest
import serial
from nn8_host.cli import main
from nn8_host.targets import library
from nn8_host.targets.connection import Connection
from nn8_host.targets.pico import serve_pico
from support.probe import probe
from support.tflite_builder import TfliteBuilder

# Stands in for other firmware: boot.py replaces what `sys` says about the version.
OTHER_FIRMWARE = """
import sys as real
class implementation:
    _machine, version, _mpy = real.implementation._machine, {version}, {mpy}
class sys:
    path, platform, modules = real.path, real.platform, real.modules
    implementation = implementation
real.modules["sys"] = sys
"""
FAULTING_MODULE = b"""
@micropython.viper
def fault():
    ptr32(0x20000001)[0]
fault()
"""


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "net.tflite"
    path.write_bytes(probe().tflite)
    return str(path)


def pico_with_library(files=None, arch="armv6m"):
    """The packages are there already, which saves the time of copying them."""
    packages = {f"lib/{name}": data for name, data in library.package_files(arch).items()}
    return serve_pico(files=packages | (files or {}))


def on_board(device, script):
    command = [sys.executable, "-m", "mpremote", "connect", device, "exec", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def deployed(capsys, device, *arguments):
    assert main(["deploy", "--json", "--on", device, *arguments]) == 0, capsys.readouterr().err
    return json.loads(capsys.readouterr().out)


def refusal(capsys, device, *arguments):
    assert main(["deploy", "--on", device, *arguments]) == 1
    return capsys.readouterr().err


def test_an_interrupted_deploy_to_a_bare_pico_can_be_run_again(model, capsys, monkeypatch):
    with serve_pico(files={"main.py": b"# mine"}) as device:
        with monkeypatch.context() as patch:
            write, written = Connection.write, []

            def interrupted_write(board, path, data, progress=None):
                written.append(path)
                write(board, path, data if len(written) < 9 else data[:99], progress)
                if len(written) == 9:
                    raise KeyboardInterrupt

            patch.setattr(Connection, "write", interrupted_write)
            assert main(["deploy", "--on", device, model]) == 130

        report = deployed(capsys, device, model)
        assert {outcome["backend"] for outcome in report["outcomes"]} == {"native"}
        assert all(outcome["microseconds"] > 0 for outcome in report["outcomes"])
        assert on_board(device, probe().script("net.nn8")) == "native True"
        assert on_board(device, "print(open('main.py').read())") == "# mine"
        watchdog_enabled = "import machine; print(machine.mem32[0x40058000] >> 30 & 1)"
        assert on_board(device, watchdog_enabled) == "0"


def test_a_running_program_with_a_watchdog_is_replaced(tmp_path, capsys):
    (tmp_path / "main.py").write_text("import helper")
    (tmp_path / "helper.py").write_text("NAME = 'new'")
    running = b"import machine, time\ndog = machine.WDT(timeout=1000)\n"
    running += b"while True: dog.feed(); time.sleep_ms(50)"
    with pico_with_library({"main.py": running}) as device:
        deployed(capsys, device, "--main", str(tmp_path), "--force")
        assert on_board(device, "import main; print(main.helper.NAME)") == "new"


def test_only_its_own_files_are_replaced_unasked(tmp_path, model, capsys):
    script = tmp_path / "robot.py"
    script.write_text("# one")
    theirs = {"main.py": b"# mine", "net.nn8": b"mine", "lib/nn8/model.py": b"# mine"}
    with pico_with_library(theirs) as device:
        message = refusal(capsys, device, model, "--main", str(script))
        assert all(word in message for word in [*theirs, "--force"])
        assert on_board(device, "print(open('main.py').read())") == "# mine"

        deployed(capsys, device, model, "--main", str(script), "--force")
        script.write_text("# two")
        deployed(capsys, device, "--main", str(script))
        assert on_board(device, "print(open('main.py').read())") == "# two"
        assert on_board(device, probe().script("net.nn8")) == "native True"

        on_board(device, "f = open('main.py', 'a'); f.write('edited'); f.close()")
        assert "main.py" in refusal(capsys, device, "--main", str(script))


@pytest.mark.parametrize(
    ("module", "source", "cause"),
    [
        ("_nn8.py", FAULTING_MODULE, "hung"),
        ("_kws.py", b"def state_words(): return 999\ndef feed(*_): return 1", "wrong answer"),
    ],
    ids=["hangs", "is wrong"],
)
def test_bad_native_code_leaves_the_board_on_viper(
    module, source, cause, model, capsys, monkeypatch
):
    real = library.native_files
    monkeypatch.setattr(
        library, "native_files", lambda arch: {module: source} if arch == "armv6m" else real(arch)
    )
    with pico_with_library() as device:
        report = deployed(capsys, device, model)
        assert cause in report["notes"][0]
        assert {outcome["backend"] for outcome in report["outcomes"]} == {"viper"}
        assert on_board(device, probe().script("net.nn8")) == "viper True"


def test_an_esp32_with_psram_is_warned_of_early_chips(model, capsys):
    boot = OTHER_FIRMWARE.format(version=(1, 25, 0), mpy=6 | 0 << 8 | 4 << 10)
    boot += "implementation._machine = 'RP2040 posing as a module with SPIRAM with ESP32'"
    with pico_with_library({"boot.py": boot.encode()}, arch=None) as device:
        assert "lose writes to PSRAM" in deployed(capsys, device, model)["notes"][-1]


def test_another_native_abi_falls_back_and_says_what_to_do(model, capsys):
    boot = OTHER_FIRMWARE.format(version=(1, 40, 0), mpy=6 | 0 << 8 | 4 << 10).encode()
    with pico_with_library({"boot.py": boot}, arch=None) as device:
        report = deployed(capsys, device, model)
    assert "native ABI 6.0" in report["notes"][0]
    assert "Update nn8" in report["notes"][0]
    assert {outcome["backend"] for outcome in report["outcomes"]} == {"viper"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"boot.py": OTHER_FIRMWARE.format(version=(1, 22, 2), mpy=6).encode()}, "Flash a newer"),
        ({"boot.py": OTHER_FIRMWARE.format(version=(2, 0, 0), mpy=7).encode()}, ".mpy version 7"),
        ({"log.csv": bytes(1_350_000)}, "are free. Delete some"),
        ({"kws.py": b""}, "kws.py on the board would be imported"),
    ],
    ids=["old firmware", "new format", "full", "hidden"],
)
def test_an_unsuitable_board_is_refused_and_left_alone(files, message, capsys):
    with serve_pico(files=files) as device:
        assert message in refusal(capsys, device)
        assert on_board(device, "import os; print(os.listdir())") == str(list(files))


def test_a_model_too_large_for_the_heap_is_refused_with_figures(tmp_path, capsys):
    net = TfliteBuilder(0)
    path = tmp_path / "large.tflite"
    path.write_bytes(net.build(net.pool(net.input((1, 256, 256, 4)), "MAX", (8, 8), (8, 8))))
    message = refusal(capsys, "sim:pico", str(path))
    assert "large.nn8 needs about" in message
    assert "free" in message


def test_no_board(tmp_path, capsys):
    assert "Plug the board in" in refusal(capsys, str(tmp_path / "no-such-port"))


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_busy_port(capsys):
    ends = os.openpty()
    with contextlib.closing(serial.Serial(os.ttyname(ends[1]), exclusive=True)) as other_program:
        assert "is busy. Close Thonny" in refusal(capsys, other_program.port)
    for end in ends:
        os.close(end)
