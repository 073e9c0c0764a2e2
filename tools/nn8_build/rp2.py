"""Building MicroPython's rp2 port, and the two firmwares that the Pico emulator boots."""

import sys
from pathlib import Path

from nn8_host.targets.library import mpy_cross_binary

from nn8_build import micropython
from nn8_build.steps import JOBS, digest, once, run

_EMULATED = Path(__file__).with_name("emulated_pico")
_FLASH_START = "0x10000000"
_UF2_FAMILIES = {"rp2040": "0xe48bff56", "rp2350": "0xe48bff59"}


def emulator_firmware(romfs: bool) -> Path:
    """Pico firmware with nothing of ours: the stock board, or one that adds only a ROMFS."""
    board = _EMULATED if romfs else micropython.source() / "ports/rp2/boards/RPI_PICO"

    def make(folder: Path) -> None:
        build(folder, board, "rp2040", f"-DMICROPY_FROZEN_MANIFEST={_EMULATED / 'manifest.py'}")

    key = digest(micropython.VERSION, _EMULATED.glob("*.*"))
    return once("pico-romfs" if romfs else "pico-stock", key, make) / "firmware.bin"


def build(folder: Path, board: Path, chip: str, *options: str) -> Path:
    """Build firmware.bin, .elf and .uf2 in `folder`, and return the UF2."""
    source = micropython.source()
    port = source / "ports/rp2"
    if micropython.is_git_checkout():
        run("make", "-C", port, f"BOARD_DIR={board}", f"BUILD={folder}", "submodules")
    env = {"MICROPY_MPYCROSS": str(mpy_cross_binary())}
    options = (
        f"-DMICROPY_BOARD={board.name}",
        f"-DMICROPY_BOARD_DIR={board}",
        f"-DPython3_EXECUTABLE={sys.executable}",
        "-DPICO_BUILD_DOCS=0",
        "-DPICO_NO_PICOTOOL=1",
        *options,
    )
    run("cmake", "-S", port, "-B", folder, *options, env=env)
    run("make", JOBS, "-C", folder, env=env)
    uf2 = folder / "firmware.uf2"
    convert = ["-c", "-b", _FLASH_START, "-f", _UF2_FAMILIES[chip], "-o", str(uf2)]
    run(sys.executable, source / "tools/uf2conv.py", *convert, folder / "firmware.bin")
    return uf2
