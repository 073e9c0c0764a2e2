"""The first half of `make setup`: system packages and .venv. Uses only the standard library."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXTRAS = "dev,onnx,quantize,train"
# Debian's packages, by a command that shows we have them already, however it was installed.
PACKAGES = {
    "cc": ["build-essential"],
    "c++": ["build-essential"],
    "cmake": ["cmake"],
    "git": ["git"],
    "pkg-config": ["pkg-config"],
    "xz": ["xz-utils"],
    "node": ["nodejs"],
    "npm": ["npm"],
    "arm-none-eabi-gcc": ["gcc-arm-none-eabi"],
    "riscv64-unknown-elf-gcc": ["gcc-riscv64-unknown-elf"],
    "qemu-system-arm": ["qemu-system-arm"],
    "qemu-system-xtensa": ["qemu-system-misc"],
    "qemu-system-riscv32": ["qemu-system-misc"],
    "espeak-ng": ["espeak-ng"],
    "flite": ["flite"],
}
LIBRARIES = [
    "libnewlib-arm-none-eabi",
    "libstdc++-arm-none-eabi-newlib",
    "picolibc-riscv64-unknown-elf",
    "python3-venv",
]


def install_system_packages() -> None:
    commands = [command for command in PACKAGES if not shutil.which(command)]
    if not shutil.which("apt-get"):
        if commands:
            print(f"Install these yourself, as there is no apt here: {' '.join(commands)}")
        return
    missing = {package for command in commands for package in PACKAGES[command]}
    missing.update(package for package in LIBRARIES if not _installed(package))
    if not missing:
        return
    apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    print(f"installing with apt: {' '.join(sorted(missing))}", flush=True)
    subprocess.run([*apt, "-qq", "update"])  # One unreachable third-party source need not stop us.
    # Debian 13 moved RISC-V out of qemu-system-misc.
    if "qemu-system-riscv32" in commands and _candidate("qemu-system-riscv"):
        missing.add("qemu-system-riscv")
    subprocess.run([*apt, "-qq", "install", "--no-install-recommends", *missing], check=True)


def create_environment() -> None:
    python = ROOT / ".venv/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", ROOT / ".venv"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "uv"], check=True)
    install = ["pip", "install", "--quiet", "--python", str(python), "-e", f".[{EXTRAS}]"]
    subprocess.run([python, "-m", "uv", *install], cwd=ROOT, check=True)


def _installed(package: str) -> bool:
    return "ok installed" in _output("dpkg-query", "--show", "--showformat=${Status}", package)


def _candidate(package: str) -> bool:
    return f"Package: {package}\n" in _output("apt-cache", "show", package)


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


if __name__ == "__main__":
    try:
        install_system_packages()
        create_environment()
    except (subprocess.CalledProcessError, FileNotFoundError) as failure:
        sys.exit(f"make setup stopped: {failure}")
