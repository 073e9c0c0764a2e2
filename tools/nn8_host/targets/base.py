"""What all targets have in common."""

import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from nn8_host.errors import Refusal

BOARD_CODE = Path(__file__).with_name("board")
SCRIPT = "_script.py"
# For a board's REPL, where an uncaught SystemExit would restart the board and lose the status.
RUN_SCRIPT = f"""
try:
    execfile({SCRIPT!r})
except SystemExit as exit:
    if exit.value:
        raise RuntimeError("sys.exit(%r)" % exit.value)
"""

Echo = Callable[[str], object]
_Self = TypeVar("_Self", bound="Target")


class BoardError(Refusal):
    """A script raised, crashed or ran out of time. `detail` is the traceback or the cause."""

    def __init__(self, target: str, detail: str, stdout: str = "") -> None:
        super().__init__(f"the script failed on {target}:\n{detail.strip()}")
        self.detail = detail.strip()
        self.stdout = stdout


@dataclass
class Result:
    stdout: str
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass
class Job:
    """One call of `Target.run`. The script is among the files, under the name SCRIPT."""

    files: dict[str, bytes]
    rom: dict[str, bytes]
    fetch: list[str]
    timeout: float | None
    echo: Echo | None

    def files_with_rom(self) -> dict[str, bytes]:
        """For targets without a ROMFS, where `rig.rom` reads ordinary files."""
        return self.files | {f"rom/{name}": data for name, data in self.rom.items()}


class Target(ABC):
    name: str
    unit = "microseconds"  # What `rig.stop()` counts: this, "cycles" or "instructions".
    arch: str | None = None  # A key of library.ARCHS, or None where native code cannot load.
    clock = BOARD_CODE / "clock_time.py"  # Installed as `rig_clock`.

    def run(
        self,
        script: str,
        files: Mapping[str, bytes] | None = None,
        rom: Mapping[str, bytes] | None = None,
        fetch: Iterable[str] = (),
        timeout: float | None = 300,
        echo: Echo | None = None,
    ) -> Result:
        """Run `script` in a fresh interpreter that can import nn8, kws and rig.

        `files` are in its working folder, and those named in `fetch` are read back from there.
        `rig.rom(name)` gives the entries of `rom`, from flash where the target has a ROMFS.
        `echo` is called with output as it comes. `timeout` is in seconds of this machine's time.
        """
        all_files = {**(files or {}), SCRIPT: script.encode()}
        job = Job(all_files, dict(rom or {}), list(fetch), timeout, echo)
        result = self.execute(job)
        for name in job.fetch:
            if name not in result.files:
                raise BoardError(self.name, f"it did not write {name}", result.stdout)
        return result

    @abstractmethod
    def execute(self, job: Job) -> Result:
        """Do the job or raise BoardError. Leave out fetched files that do not exist."""

    def rig(self) -> dict[str, bytes]:
        """The modules that scripts get beside the library."""
        return {
            "rig.py": (BOARD_CODE / "rig.py").read_bytes(),
            "rig_clock.py": self.clock.read_bytes(),
        }

    def close(self) -> None:  # noqa: B027 - most targets hold nothing between runs.
        pass

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def in_checkout() -> bool:
    """Whether the build scripts are at hand, as they are in a checkout but not in a wheel."""
    return importlib.util.find_spec("nn8_build") is not None


def require_checkout(target: str) -> None:
    if not in_checkout():
        raise Refusal(
            f"{target} needs firmware and an emulator, which are built in a checkout: "
            "clone nn8, run `make setup` there, and use its .venv/bin/nn8"
        )
