"""The `sim:pico` target: stock RP2040 firmware in rp2040js, booted afresh for every run."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nn8_host.errors import Refusal
from nn8_host.targets.base import BOARD_CODE, RUN_SCRIPT, Job, Result, Target, require_checkout
from nn8_host.targets.library import library_files
from nn8_host.targets.process import run_process

if TYPE_CHECKING:
    from nn8_build.pico_profile import Profile


class PicoTarget(Target):
    name = "sim:pico"
    unit = "cycles"
    arch = "armv6m"
    clock = BOARD_CODE / "clock_pico.py"

    def __init__(
        self,
        plugin: Path | None = None,
        plugin_options: Mapping[str, Any] | None = None,
        profiling: bool = False,
        rom_misalignment: int = 0,
        fast_core: bool = True,
    ) -> None:
        """`plugin` is a JavaScript module that wires things to the chip. Its default export is
        called with `(mcu, clock, plugin_options, rp2040js)`, and may return a function to call
        when the script ends. With `profiling`, `profile` says after each run where the cycles
        between `rig.start()` and `rig.stop()` went.
        """
        require_checkout(self.name)
        self.settings: dict[str, Any] = {
            "plugin": plugin and str(plugin.resolve()),
            "pluginOptions": plugin_options,
            "profile": profiling,
        }
        if not fast_core:
            self.settings["fastCore"] = None
        self.rom_misalignment = rom_misalignment
        self.profile: Profile | None = None

    def execute(self, job: Job) -> Result:
        from nn8_build import pico_flash, rp2

        modules = library_files(self.arch) | self.rig()
        files = {f"lib/{name}": data for name, data in modules.items()} | job.files
        firmware = rp2.emulator_firmware(romfs=bool(job.rom))
        layout = pico_flash.ROMFS if job.rom else pico_flash.STOCK
        flash = layout.image(firmware.read_bytes(), files, job.rom, self.rom_misalignment)
        with _prepared(flash, self.settings | {"command": RUN_SCRIPT}) as (command, folder):
            stdout = run_process(self.name, command, job, folder)
            if self.settings["profile"]:
                from nn8_build.pico_profile import Profile

                self.profile = Profile(folder, firmware.with_suffix(".elf"))
            return Result(stdout, layout.read((folder / "flash").read_bytes(), job.fetch))


@contextmanager
def serve_pico(
    firmware: Path | None = None, files: Mapping[str, bytes] | None = None
) -> Iterator[str]:
    """Run an emulated Pico with stock firmware, and give its address as an mpremote device."""
    require_checkout("sim:pico")
    from nn8_build import pico_flash, rp2

    firmware = firmware or rp2.emulator_firmware(romfs=False)
    flash = pico_flash.STOCK.image(firmware.read_bytes(), files or {})
    with (
        _prepared(flash, {}) as (command, folder),
        subprocess.Popen(
            command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as node,
    ):
        assert node.stdout
        try:
            port = node.stdout.readline().strip()
            if not port:
                raise Refusal("the Pico emulator did not start; run `make setup`")
            yield f"socket://127.0.0.1:{int(port)}"
        finally:
            node.kill()


@contextmanager
def _prepared(flash: bytes, settings: Mapping[str, Any]) -> Iterator[tuple[list[str], Path]]:
    """The emulator's command, and a folder to run it in."""
    from nn8_build import pico_emulator

    with tempfile.TemporaryDirectory(prefix="nn8-") as scratch:
        folder = Path(scratch)
        (folder / "flash").write_bytes(flash)
        settings = {**pico_emulator.parts(), "flash": "flash", **settings}
        (folder / "settings.json").write_text(json.dumps(settings))
        yield ["node", str(pico_emulator.SOURCES / "main.mjs"), "settings.json"], folder
