"""The `unix` target: MicroPython's Unix port, or this very Python where there is none."""

import functools
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from nn8_host.errors import Refusal
from nn8_host.targets.base import SCRIPT, Target, in_checkout
from nn8_host.targets.library import native_arch
from nn8_host.targets.process import FolderTarget

_HEAP = "512M"


class UnixTarget(FolderTarget):
    name = "unix"
    environment = {"MICROPYPATH": f"lib{os.pathsep}.frozen"}  # noqa: RUF012

    def __init__(self, program: str | Path) -> None:
        self.program = Path(program).absolute()
        probe = "import sys; print(getattr(sys.implementation, '_mpy', 0))"
        answer = subprocess.run([self.program, "-c", probe], capture_output=True, text=True).stdout
        if not answer.strip().isdigit() or int(answer) & 0xFF != 6:
            raise Refusal(f"{program} is not MicroPython 1.19 or a later 1.x")
        self.arch = native_arch(int(answer))

    def command(self, folder: Path) -> list[str | Path]:
        return [self.program, "-X", f"heapsize={_HEAP}", SCRIPT]


class CPythonTarget(FolderTarget):
    """The board's library is plain Python too, so only speed is lost."""

    name = "unix"
    environment = {"PYTHONPATH": "lib", "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}  # noqa: RUF012

    def command(self, folder: Path) -> list[str | Path]:
        return [sys.executable, SCRIPT]

    def modules(self) -> dict[str, bytes]:
        return self.rig()


def open_unix() -> Target:
    if chosen := os.environ.get("NN8_MICROPYTHON"):
        return UnixTarget(shutil.which(chosen) or chosen)
    if in_checkout() and all(map(shutil.which, ("make", "cc"))):
        from nn8_build import micropython

        # Only x86-64 can load a native .mpy. Elsewhere the modules are compiled in.
        if platform.machine() == "x86_64":
            return UnixTarget(micropython.unix_port())
        return UnixTarget(micropython.unix_port_with_user_modules())
    if installed := shutil.which("micropython"):
        return UnixTarget(installed)
    _advise()
    return CPythonTarget()


@functools.cache
def _advise() -> None:
    print(
        "note: no MicroPython was found, so this runs on the slow `python` back end. For the fast "
        "one, put `micropython` 1.23 or later on PATH (conda-forge and Homebrew have it; on "
        "Windows use WSL), or name it in NN8_MICROPYTHON.",
        file=sys.stderr,
    )
