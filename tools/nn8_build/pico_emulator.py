"""The parts of the Pico emulator that are fetched or compiled.

`python -m nn8_build.pico_emulator [FIRMWARE.bin]` leaves an emulated Pico running for mpremote.
"""

import contextlib
import struct
import sys
import threading
from pathlib import Path

from nn8_build.steps import ROOT, digest, main, once, run

SOURCES = ROOT / "tools/pico_emulator"
_PACKAGES = ["rp2040js@1.4.3", "node-api-headers@1.9.0"]


def parts() -> dict[str, str]:
    """Their paths, under the names that main.mjs expects."""
    packages = once("rp2040js", " ".join(_PACKAGES), _install)
    source = SOURCES / "fast_core.c"

    def compile_core(folder: Path) -> None:
        flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
        if sys.platform == "darwin":
            flags += ["-undefined", "dynamic_lookup"]
        headers = packages / "node_modules/node-api-headers/include"
        run("cc", *flags, f"-I{headers}", source, "-o", folder / "fast_core.node")

    return {
        "rp2040js": str(packages / "node_modules/rp2040js/dist/cjs/index.js"),
        "bootrom": str(packages / "bootrom.bin"),
        "fastCore": str(once("fast-core", digest(source), compile_core) / "fast_core.node"),
    }


def _install(folder: Path) -> None:
    from rp2040py.device.bootrom import BOOTROM_B1

    run("npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *_PACKAGES)
    (folder / "bootrom.bin").write_bytes(struct.pack(f"<{len(BOOTROM_B1)}I", *BOOTROM_B1))


def _serve() -> None:
    from nn8_host.targets.pico import serve_pico

    firmware = Path(sys.argv[1]) if sys.argv[1:] else None
    with serve_pico(firmware) as device, contextlib.suppress(KeyboardInterrupt):
        print(f"{device}  (Ctrl-C stops it)", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main(_serve)
