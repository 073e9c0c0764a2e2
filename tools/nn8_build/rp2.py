"""Building MicroPython's rp2 port, and the two firmwares that the Pico emulator boots."""

import struct
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile
from nn8_host.errors import Refusal
from nn8_host.targets.library import mpy_cross_binary

from nn8_build import micropython
from nn8_build.steps import JOBS, digest, once, run

_EMULATED = Path(__file__).with_name("emulated_pico")
PLAIN_MANIFEST = _EMULATED / "manifest.py"
_FLASH_START = "0x10000000"
_UF2_FAMILIES = {"rp2040": "0xe48bff56", "rp2350": "0xe48bff59"}


def emulator_firmware(romfs: bool) -> Path:
    """Pico firmware with nothing of ours: the stock board, or one that adds only a ROMFS."""
    source = micropython.source()
    board = _EMULATED if romfs else source / "ports/rp2/boards/RPI_PICO"

    def make(folder: Path) -> None:
        build(source, folder, board, "rp2040", f"-DMICROPY_FROZEN_MANIFEST={PLAIN_MANIFEST}")

    key = digest(micropython.VERSION, _EMULATED.glob("*.*"))
    return once("pico-romfs" if romfs else "pico-stock", key, make) / "firmware.bin"


def build(source: Path, folder: Path, board: Path, chip: str, *options: str) -> Path:
    """Build firmware.bin, .elf and .uf2 in `folder`, and return the UF2."""
    port = source / "ports/rp2"
    if (source / ".git").exists():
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
    _check_room(folder)
    uf2 = folder / "firmware.uf2"
    convert = ["-c", "-b", _FLASH_START, "-f", _UF2_FAMILIES[chip], "-o", str(uf2)]
    run(sys.executable, source / "tools/uf2conv.py", *convert, folder / "firmware.bin")
    return uf2


def _check_room(folder: Path) -> None:
    """The port's linker script lets code run on into the ROMFS, which would then overwrite it."""
    with (folder / "firmware.elf").open("rb") as stream:
        elf = ELFFile(stream)
        symbols = elf.get_section_by_name(".symtab")
        (device,) = symbols.get_symbol_by_name("rp2_flash_romfs_obj") or symbols.get_symbol_by_name(
            "rp2_flash_obj"
        )
        stream.seek(next(elf.address_offsets(device["st_value"])))
        _type, room = struct.unpack("<II", stream.read(8))
    size = (folder / "firmware.bin").stat().st_size
    if size > room:
        raise Refusal(
            f"the firmware takes {size} bytes and has room for {room}; "
            "lower MICROPY_HW_ROMFS_BYTES in the board's mpconfigboard.h"
        )
