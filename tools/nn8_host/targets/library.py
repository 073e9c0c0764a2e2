"""The files that make up the library on a board: nn8 and kws precompiled, and native modules."""

import functools
import hashlib
import importlib.util
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import mpy_cross
import platformdirs

from nn8_host.errors import Refusal
from nn8_host.files import write_whole
from nn8_host.targets.base import in_checkout

PACKAGES = ("nn8", "kws")
# Our builds, and MicroPython's name for each one's architecture.
ARCHS = {
    "x64": "x64",
    "armv6m": "armv6m",
    "armv7emsp": "armv7emsp",
    "rv32imc": "rv32imc",
    "xtensawin": "xtensawin",
    "xtensawin-s2": "xtensawin",
}
ABI = (6, 3)
# By the architecture number in sys.implementation._mpy. Any Thumb CPU runs armv6m code.
_ARCH_BY_NUMBER = {
    2: "x64",
    4: "armv6m",
    5: "armv6m",
    6: "armv6m",
    7: "armv7emsp",
    8: "armv7emsp",
    10: "xtensawin",
    11: "rv32imc",
}
_VIPER_MARK = re.compile(rb"^@viper\b", re.MULTILINE)
_PREBUILT = Path(__file__).parents[1] / "native"  # Only in a wheel.


def abi(mpy: int) -> tuple[int, int]:
    """The .mpy version and its native sub-version, from `sys.implementation._mpy`."""
    return mpy & 0xFF, mpy >> 8 & 3


def native_arch(mpy: int, machine: str = "") -> str | None:
    """The build for a board with this `sys.implementation._mpy` and `._machine`, if we have one."""
    arch = _ARCH_BY_NUMBER.get(mpy >> 10 & 15) if abi(mpy) == ABI else None
    chip = machine.rpartition(" with ")[2].upper().replace("-", "")
    # An S2 would crash on MAC16 instructions, and so might a chip that does not say what it is.
    if arch == "xtensawin" and not re.match("ESP32(?!S2)", chip):
        return "xtensawin-s2"
    return arch


def library_files(arch: str | None) -> dict[str, bytes]:
    """Everything for a board's /lib, by path."""
    return package_files(arch) | native_files(arch)


def package_sources(viper: bool = True) -> dict[str, bytes]:
    """The packages' files by path. A module X that marks functions `@viper` is plain Python, and
    gains a twin X_viper in which MicroPython compiles those functions to machine code.
    """
    sources = {}
    for package in PACKAGES:
        spec = importlib.util.find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for file in sorted(folder.rglob("*")):
            if file.suffix not in (".py", ".nn8"):
                continue
            name = file.relative_to(folder.parent).as_posix()
            sources[name] = data = file.read_bytes()
            if viper and file.suffix == ".py" and _VIPER_MARK.search(data):
                twin = name.removesuffix(".py") + "_viper.py"
                data = data.replace(b" -> None:", b":")  # Viper has no name for that type.
                sources[twin] = _VIPER_MARK.sub(b"@micropython.viper", data)
    return sources


def package_files(arch: str | None) -> dict[str, bytes]:
    files = {}
    for name, data in package_sources().items():
        compiled = precompile(name, data, arch) if name.endswith(".py") else None
        # What we cannot compile, such as viper for an unknown CPU, is left to the board to try.
        files[name.removesuffix(".py") + ".mpy" if compiled else name] = compiled or data
    return files


def native_files(arch: str | None) -> dict[str, bytes]:
    """The shipped native modules, or in a checkout ones built from the present source."""
    if arch is None:
        return {}
    if not in_checkout():
        return {file.name: file.read_bytes() for file in (_PREBUILT / arch).glob("*.mpy")}
    from nn8_build import native

    files = {}
    for module in native.modules():
        try:
            files[f"{module}.mpy"] = native.build(module, arch).read_bytes()
        except Refusal as failure:
            message = f"{module} did not build for {arch}: {failure}"
            _warn_once(message)
            files[f"{module}.py"] = f"raise ImportError({message[-600:]!r})".encode()
    return files


def precompile(name: str, source: bytes, arch: str | None) -> bytes | None:
    options = ["-s", name] + ([f"-march={ARCHS[arch]}"] if arch else [])
    compiler = mpy_cross_binary()
    key = hashlib.sha256(f"{compiler.stat().st_size} {options}".encode() + source).hexdigest()
    cached = platformdirs.user_cache_path("nn8", ensure_exists=True) / f"{key[:24]}.mpy"
    if not cached.exists():
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "in.py").write_bytes(source)
            command = [str(compiler), *options, "-o", "out.mpy", "in.py"]
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
            if done.returncode:
                if arch:
                    _warn_once(f"{name} does not compile for {arch}:\n{done.stderr}")
                return None
            write_whole(cached, Path(scratch, "out.mpy").read_bytes())
    return cached.read_bytes()


def mpy_cross_binary() -> Path:
    mpy_cross.fix_perms()
    return Path(mpy_cross.mpy_cross)


@functools.cache
def _warn_once(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
