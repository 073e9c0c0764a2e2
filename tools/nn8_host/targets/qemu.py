"""The ESP32 family and the Cortex-M33: MicroPython under QEMU, with an exact instruction count."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from littlefs import LittleFSError

from nn8_host.errors import Refusal
from nn8_host.targets.base import BOARD_CODE, Job, Result, Target, require_checkout
from nn8_host.targets.disk_image import pack, unpack
from nn8_host.targets.library import library_files
from nn8_host.targets.process import run_process

# As in tools/qemu_port.
_DISK_FILE = "disk.img"
_DISK_BYTES = 8 << 20


class _Machine(NamedTuple):
    arch: str
    program: str
    options: str
    disk_address: int
    clock_shift: int  # An instruction takes 2^shift ns. The firmware's counter relies on it.


_XTENSA = "-M sim -cpu de233_fpu -m 64M"
_MACHINES = {
    "esp32": _Machine("xtensawin", "qemu-system-xtensa", _XTENSA, 0x01000000, 5),
    "esp32s2": _Machine("xtensawin-s2", "qemu-system-xtensa", _XTENSA, 0x01000000, 5),
    "esp32c3": _Machine(
        "rv32imc", "qemu-system-riscv32", "-M virt -cpu sifive-e31 -bios none -m 64M", 0x81000000, 0
    ),
    "m33": _Machine("armv7emsp", "qemu-system-arm", "-M mps2-an505", 0x80000000, 6),
}


class QemuTarget(Target):
    unit = "instructions"
    clock = BOARD_CODE / "clock_qemu.py"

    def __init__(self, name: str) -> None:
        require_checkout(name)
        from nn8_build.qemu import firmware

        chip = name.removeprefix("sim:")
        self.name = name
        self._machine = _MACHINES[chip]
        self.arch = self._machine.arch
        if not shutil.which(self._machine.program):
            raise Refusal(f"{name} needs {self._machine.program}; run `make setup`")
        self._firmware = firmware(chip)

    def execute(self, job: Job) -> Result:
        modules = library_files(self.arch) | self.rig()
        files = {f"lib/{name}": data for name, data in modules.items()} | job.files_with_rom()
        with tempfile.TemporaryDirectory(prefix="nn8-") as scratch:
            disk = Path(scratch, _DISK_FILE)
            disk.write_bytes(_disk_holding(files))
            stdout = run_process(self.name, self._command(), job, Path(scratch))
            return Result(stdout, unpack(disk.read_bytes(), job.fetch))

    def _command(self) -> list[str | Path]:
        machine = self._machine
        return [
            machine.program,
            *machine.options.split(),
            *("-display", "none", "-monitor", "none", "-serial", "none", "-semihosting"),
            *("-icount", f"shift={machine.clock_shift},sleep=off"),
            *self._load_firmware(),
            *("-device", f"loader,file={_DISK_FILE},addr={machine.disk_address:#x},force-raw=on"),
        ]

    def _load_firmware(self) -> list[str | Path]:
        if not self._machine.arch.startswith("xtensa"):
            return ["-kernel", self._firmware]
        # On this machine -kernel leaves the CPU at its reset vector. QEMU reads ",," as a comma.
        return ["-device", f"loader,file={str(self._firmware).replace(',', ',,')},cpu-num=0"]


def _disk_holding(files: dict[str, bytes]) -> bytes:
    try:
        return pack(files, _DISK_BYTES)
    except LittleFSError as error:
        total = sum(map(len, files.values()))
        raise Refusal(
            f"cannot put files of {total:,} bytes on the emulator's disk of {_DISK_BYTES:,}: "
            f"{error}"
        ) from None
