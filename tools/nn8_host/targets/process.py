"""Targets that are a program on this machine, working in a temporary folder."""

import codecs
import os
import subprocess
import tempfile
import threading
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from nn8_host.targets.base import BoardError, Echo, Job, Result, Target
from nn8_host.targets.library import library_files

_TRACEBACK = "Traceback (most recent call last):"


class Transcript:
    """Collects a board's output as text with plain line ends, and passes it on as it comes."""

    def __init__(self, echo: Echo | None) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._echo = echo
        self._pieces: list[str] = []

    def add(self, data: bytes) -> None:
        piece = self._decoder.decode(data).replace("\r", "")
        self._pieces.append(piece)
        if self._echo:
            self._echo(piece)

    def __str__(self) -> str:
        return "".join(self._pieces)


def run_process(
    target: str,
    command: Sequence[str | Path],
    job: Job,
    cwd: Path,
    env: Mapping[str, str] | None = None,
) -> str:
    """Return what the command prints. If it fails, its standard error says why."""
    transcript = Transcript(job.echo)
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,  # Held open: its closing tells an emulator that we are gone.
            stdout=subprocess.PIPE,
            stderr=errors,
            bufsize=0,
        ) as process,
    ):
        assert process.stdout
        late = threading.Event()

        def give_up() -> None:
            late.set()
            process.kill()

        timer = threading.Timer(job.timeout or 0, give_up)
        if job.timeout:
            timer.start()
        try:
            while data := process.stdout.read(65536):
                transcript.add(data)
            status = process.wait()
        finally:
            timer.cancel()
            process.kill()
        errors.seek(0)
        detail = errors.read().decode(errors="replace").replace("\r", "").strip()
    stdout = str(transcript)
    if status == 0:
        return stdout
    if late.is_set():
        detail = f"it was still running after {job.timeout:g} seconds"
    elif not detail and _TRACEBACK in stdout:
        detail = stdout[stdout.rindex(_TRACEBACK) :]
    elif not detail:
        detail = f"it crashed with signal {-status}" if status < 0 else f"exit status {status}"
    raise BoardError(target, detail, stdout)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


class FolderTarget(Target):
    """A program that runs SCRIPT in its working folder, finding modules in ./lib."""

    environment: Mapping[str, str] = {}

    @abstractmethod
    def command(self, folder: Path) -> Sequence[str | Path]: ...

    def modules(self) -> dict[str, bytes]:
        return library_files(self.arch) | self.rig()

    def execute(self, job: Job) -> Result:
        with tempfile.TemporaryDirectory(prefix="nn8-") as scratch:
            folder = Path(scratch)
            write_files(folder / "lib", self.modules())
            write_files(folder, job.files_with_rom())
            stdout = run_process(self.name, self.command(folder), job, folder, self.environment)
            written = (name for name in job.fetch if (folder / name).is_file())
            return Result(stdout, {name: (folder / name).read_bytes() for name in written})
