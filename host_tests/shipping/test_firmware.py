"""The user C module and the board folders."""

import re
import runpy
import shutil
import subprocess
import sys

import pytest
from nn8_build import firmware, micropython, native
from nn8_build.steps import BUILD, JOBS, ROOT, run
from nn8_host.cli import main
from nn8_host.models import load_model
from nn8_host.targets.pico import serve_pico
from nn8_host.targets.unix import UnixTarget
from support.probe import probe

ESP32_BOARDS = [name for name, board in firmware.BOARDS.items() if board.port == "esp32"]


@pytest.fixture
def source_model(tmp_path):
    (tmp_path / "net.tflite").write_bytes(probe().tflite)
    return tmp_path / "net.tflite"


@pytest.mark.slow
def test_the_user_c_module_builds_with_make(source_model):
    unix = UnixTarget(micropython.unix_port_with_user_modules())
    script = "import _nn8; print(hasattr(_nn8, '__file__'))" + probe().script("net.nn8")
    assert unix.run(script, {"net.nn8": load_model(source_model)}).stdout == "False\nnative True\n"


@pytest.mark.slow
def test_the_picos_firmware_boots_with_everything_built_in(source_model, capsys):
    rom = source_model.parent / "rom"
    rom.mkdir()
    (rom / "net.nn8").write_bytes(load_model(source_model))
    with serve_pico(firmware.build("PICO").with_suffix(".bin")) as device:
        assert main(["deploy", "--on", device, str(source_model)]) == 0
        assert "built in" in capsys.readouterr().out
        mpremote = [sys.executable, "-m", "mpremote", "connect", device]
        subprocess.run([*mpremote, "romfs", "deploy", rom], check=True, timeout=120)
        script = "import kws, machine, nn8_board\nmachine.Pin('LED')\n"
        script += "print(kws.LABELS[0], kws.model.backend, machine.freq() == nn8_board.CLOCK_HZ)"
        script += probe().script("/rom/net.nn8") + probe().script("net.nn8", "viper")
        stdout = subprocess.check_output([*mpremote, "exec", script], text=True, timeout=120)
    assert stdout.splitlines() == ["yes native True", "native True", "viper True"]
    symbols = run(native.tool("armv6m", "nm"), BUILD / "firmware/PICO/firmware.elf")
    frozen_viper = re.findall(r"(\w+) t fun_data_\w*viper", symbols)
    assert {int(address, 16) % 4 for address in frozen_viper} == {0}


@pytest.mark.slow
def test_the_pico_2s_firmware_builds_with_the_engine_inside():
    image = firmware.build("PICO2").with_suffix(".bin").read_bytes()
    assert b"_nn8\0" in image
    assert b"kws/__init__.py" in image


@pytest.mark.parametrize("name", ESP32_BOARDS)
def test_esp32_folders_name_files_that_the_port_has(name, tmp_path):
    """ESP-IDF is not installed, so CMake evaluates the board's settings as the port would."""
    port, folder = micropython.source() / "ports/esp32", ROOT / "boards" / name
    script = tmp_path / "board.cmake"
    script.write_text(f"""
        set(CMAKE_BINARY_DIR "{tmp_path}")
        include("{folder}/mpconfigboard.cmake")
        foreach(path ${{SDKCONFIG_DEFAULTS}})
            file(READ ${{path}} text)
            message("${{text}}")
        endforeach()
        message("IDF_TARGET=${{IDF_TARGET}}")
    """)
    done = subprocess.run(["cmake", "-P", script], cwd=port, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    settings = dict(re.findall(r'^(\w+)="?(.*?)"?$', done.stderr, re.MULTILINE))

    assert (settings["IDF_TARGET"] or "esp32") == firmware.BOARDS[name].chip
    megahertz = int(settings.get("CONFIG_ESP_DEFAULT_CPU_FREQ_MHZ", 160))
    assert runpy.run_path(folder / "nn8_board.py")["CLOCK_HZ"] == megahertz * 1_000_000
    table = (port / settings["CONFIG_PARTITION_TABLE_CUSTOM_FILENAME"]).read_text()
    assert re.search(r"^romfs,", table, re.MULTILINE)
    assert re.search(r"^vfs,.*fat, +0x200000,", table, re.MULTILINE)
    for header in re.findall(r'#include "(.*)"', (folder / "mpconfigboard.h").read_text()):
        assert (port / header).exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chip", "arch", "flags", "has_mac16"),
    [
        ("esp32", "xtensawin", "-mlongcalls", True),
        ("esp32s3", "xtensawin", "-mlongcalls", True),
        ("esp32s2", "xtensawin-s2", "-mlongcalls", False),
        ("esp32c3", "rv32imc", "-march=rv32imc -mabi=ilp32 -specs=picolibc.specs", False),
    ],
)
def test_the_user_c_modules_core_compiles_for_each_esp32(chip, arch, flags, has_mac16, tmp_path):
    """The project stands in for ESP-IDF's, giving micropython.cmake the little that it uses."""
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        set(CMAKE_SYSTEM_NAME Generic)
        set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
        set(CMAKE_C_COMPILER "{shutil.which(native.tool(arch, "gcc"))}")
        set(CMAKE_C_FLAGS "{flags}")
        set(CMAKE_ASM_FLAGS "{flags}")
        project(board C)
        set(IDF_TARGET {chip})
        macro(idf_build_get_property variable)
            set(${{variable}} -Os -Wall -Wextra -Werror)
        endmacro()
        add_library(usermod INTERFACE)
        include("{ROOT}/native_modules/micropython.cmake")
    """)
    run("cmake", ".", cwd=tmp_path)
    run("make", JOBS, cwd=tmp_path)
    listing = run(native.tool(arch, "objdump"), "-d", tmp_path / "libnn8_core.a")
    assert "<nn8_convolution>" in listing
    assert ("mula.dd" in listing) == has_mac16
