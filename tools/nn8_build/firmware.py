"""Build a board's firmware with nn8 inside: python -m nn8_build.firmware BOARD"""

import argparse
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from nn8_host.errors import Refusal
from nn8_host.targets.library import mpy_cross_binary, package_sources
from nn8_host.targets.process import write_files

from nn8_build import micropython, rp2
from nn8_build.steps import BUILD, ROOT, lock, main, run


@dataclass(frozen=True)
class Board:
    port: str
    stock: str  # MicroPython's own board, which ours extends.
    chip: str
    needs_git_checkout: bool = True  # Debian lacks some submodule that it uses.


BOARDS = {
    "PICO": Board("rp2", "RPI_PICO", "rp2040", needs_git_checkout=False),
    "PICO_W": Board("rp2", "RPI_PICO_W", "rp2040"),
    "PICO2": Board("rp2", "RPI_PICO2", "rp2350", needs_git_checkout=False),
    "ESP32": Board("esp32", "ESP32_GENERIC", "esp32"),
    "ESP32_S3": Board("esp32", "ESP32_GENERIC_S3", "esp32s3"),
    "ESP32_C3": Board("esp32", "ESP32_GENERIC_C3", "esp32c3"),
}
_FALLBACKS = ("nn8/viper/", "nn8/fixed/viper", "nn8/layers/sums_viper", "kws/kernels_viper")


def build(name: str) -> Path:
    """Return the image to flash."""
    board, folder = BOARDS[name], BUILD / "firmware" / name
    if board.port == "esp32" and not shutil.which("idf.py"):
        raise Refusal(f"{name} needs ESP-IDF 5.2 to 5.4: install it and source its export.sh")
    if board.needs_git_checkout and "MICROPY_DIR" not in os.environ:
        source = micropython.git_checkout()
    else:
        source = micropython.source()
    with lock(f"firmware-{name}"):
        options = [
            f"-DUSER_C_MODULES={ROOT / 'native_modules/micropython.cmake'}",
            f"-DMICROPY_FROZEN_MANIFEST={ROOT / 'boards/manifest.py'}",
            f"-DMICROPY_MANIFEST_STOCK={_stock_manifest(source, board)}",
            f"-DMICROPY_MANIFEST_LIBRARY={_stage_library(folder / 'library', board)}",
        ]
        if board.port == "rp2":
            return rp2.build(source, folder, ROOT / "boards" / name, board.chip, *options)
        return _build_esp32(source, folder, ROOT / "boards" / name, options)


def _stock_manifest(source: Path, board: Board) -> Path:
    if not (source / ".git").exists():
        return rp2.PLAIN_MANIFEST
    boards = source / "ports" / board.port / "boards"
    own = boards / board.stock / "manifest.py"
    return own if own.exists() else boards / "manifest.py"


def _stage_library(folder: Path, board: Board) -> Path:
    """Only Python can be frozen, so the bundled model becomes a module."""
    files = package_sources()
    if board.port == "esp32":  # Its partition is tight, and native code is built in.
        files = {name: data for name, data in files.items() if not name.startswith(_FALLBACKS)}
    if model := files.pop("kws/model.nn8", None):
        files["kws/frozen_model.py"] = f"DATA = {model!r}\n".encode()
    shutil.rmtree(folder, ignore_errors=True)
    write_files(folder, files)
    return folder


def _build_esp32(source: Path, folder: Path, board: Path, options: list[str]) -> Path:
    make = ["make", "-C", f"{source}/ports/esp32", f"BOARD_DIR={board}", f"BUILD={folder / 'idf'}"]
    # idf.py must run under ESP-IDF's own Python, so ours is kept off the PATH.
    env = {"PATH": os.environ["PATH"], "MICROPY_MPYCROSS": str(mpy_cross_binary())}
    run(*make, "submodules", env=env)
    run(*make, f"CMAKE_ARGS={shlex.join(options)}", env=env)
    return Path(shutil.copy(folder / "idf/firmware.bin", folder))


def _command_line() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=lambda name: name.upper().replace("-", "_"), choices=BOARDS)
    name = parser.parse_args().board
    print(f"building {name}; the first time takes some minutes")
    print(build(name))


if __name__ == "__main__":
    main(_command_line)
