"""MicroPython for the chips that QEMU stands in for. The port is in tools/qemu_port."""

from pathlib import Path

from nn8_build import micropython, xtensa
from nn8_build.steps import JOBS, ROOT, digest, once, run

_PORT = ROOT / "tools/qemu_port"
# Chips with the same CPU share one build.
_CHIPS = {"xtensa": ("esp32", "esp32s2"), "rv32": ("esp32c3",), "m33": ("m33",)}
CHIPS = [chip for chips in _CHIPS.values() for chip in chips]


def firmware(chip: str) -> Path:
    """The ELF file for one of CHIPS, built if it is missing or stale."""
    cpu = next(cpu for cpu, chips in _CHIPS.items() if chip in chips)
    source = micropython.source()

    def make(folder: Path) -> None:
        settings = [f"MPY_DIR={source}", f"BUILD={folder}", f"CPU={cpu}"]
        settings.append(f"CROSS_COMPILE={_prefix(cpu)}")
        for each in _CHIPS[cpu]:
            run("make", JOBS, "-C", _PORT, *settings, f"CHIP={each}", folder / f"{each}.elf")

    files = [path for path in _PORT.rglob("*") if path.is_file()]
    return once(f"qemu/{cpu}", digest(files, micropython.VERSION), make) / f"{chip}.elf"


def setup() -> None:
    for chip in CHIPS:
        firmware(chip)


def _prefix(cpu: str) -> str:
    if cpu == "xtensa":
        return xtensa.debian_prefix("esp32")
    return {"rv32": "riscv64-unknown-elf-", "m33": "arm-none-eabi-"}[cpu]
