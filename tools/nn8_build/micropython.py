"""MicroPython's source tree, and the Unix port built from it."""

import os
import shutil
from pathlib import Path

from nn8_build import trixie
from nn8_build.steps import JOBS, ROOT, digest, once, run

VERSION = "1.25.0"
_UPSTREAM = "https://github.com/micropython/micropython"
# These features need git submodules, which Debian's source package leaves out.
_UNIX_OPTIONS = [
    "FROZEN_MANIFEST=",
    "MICROPY_PY_BTREE=0",
    "MICROPY_PY_SSL=0",
    "MICROPY_PY_FFI=0",
]


def source() -> Path:
    """The tree named by $MICROPY_DIR, or else a copy of the release in build/micropython."""
    if "MICROPY_DIR" in os.environ:
        return Path(os.environ["MICROPY_DIR"]).resolve()
    return once("micropython", VERSION, _from_debian) if trixie.available() else git_checkout()


def git_checkout() -> Path:
    """The release from upstream, in which the ports can fetch their submodules."""

    def clone(folder: Path) -> None:
        run("git", "clone", "--depth=1", f"--branch=v{VERSION}", _UPSTREAM, folder)

    return once("micropython-git", VERSION, clone)


def unix_port() -> Path:
    """A MicroPython for this machine with nothing of ours in it."""
    return once("unix", VERSION, _make_unix_port) / "micropython"


def unix_port_with_user_modules() -> Path:
    """The same with native_modules/ compiled in, which also works on Arm hosts."""
    modules = ROOT / "native_modules"
    key = digest(file for file in modules.rglob("*") if file.is_file())

    def make(folder: Path) -> None:
        _make_unix_port(folder, f"USER_C_MODULES={modules}")

    return once("unix-user-modules", key, make, clean=False) / "micropython"


def _make_unix_port(folder: Path, *options: str) -> None:
    run("make", JOBS, "-C", source() / "ports/unix", f"BUILD={folder}", *_UNIX_OPTIONS, *options)


def _from_debian(folder: Path) -> None:
    """Debian's source package, with other packages standing in for the rp2 port's submodules."""
    trixie.unpack_source("micropython", folder)
    trixie.unpack_source("mbedtls", folder / "lib/mbedtls")
    trixie.unpack_binaries(["pico-sdk-source", "tinyusb-source"], folder / "debian")
    for name in ("pico-sdk", "tinyusb"):
        (folder / "lib" / name).rmdir()
        (folder / "debian/usr/src" / name).rename(folder / "lib" / name)
    shutil.rmtree(folder / "debian")
    (folder / "lib/micropython-lib/README.md").touch()  # The build takes this to mean "present".
