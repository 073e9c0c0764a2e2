"""What every build step shares: where things go, running a tool, and doing work only once."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from filelock import FileLock
from nn8_host.errors import Refusal

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
JOBS = f"-j{os.cpu_count() or 1}"
_LOG_TAIL = 6000


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Run a tool quietly and return what it printed. A failure shows the end of that."""
    words = [str(word) for word in command]
    # MicroPython's build calls `python3`, which must be the one that has our packages.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    try:
        done = subprocess.run(
            words,
            cwd=cwd,
            env={**os.environ, "PATH": path, "MAKEFLAGS": "", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise Refusal(f"{words[0]} is not installed; run `make setup`") from None
    if done.returncode:
        raise Refusal(f"{' '.join(words)[:300]} failed:\n{done.stdout[-_LOG_TAIL:]}")
    return done.stdout


def digest(*parts: str | Path | Iterable[Path]) -> str:
    """A hash of strings, and of files' names and contents."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            total.update(part.encode())
            continue
        for file in [part] if isinstance(part, Path) else sorted(part):
            total.update(file.name.encode() + file.read_bytes().replace(b"\r\n", b"\n"))
    return total.hexdigest()[:16]


def lock(name: str) -> FileLock:
    """Keeps concurrent tests and commands from building the same thing at once."""
    (BUILD / "locks").mkdir(parents=True, exist_ok=True)
    return FileLock(BUILD / "locks" / name.replace("/", "-"))


def once(name: str, key: str, make: Callable[[Path], object], *, clean: bool = True) -> Path:
    """Return build/NAME, first calling `make` on it unless it was completed with the same key.

    `make` gets an empty folder, or with `clean=False` whatever the last call left there.
    """
    folder = BUILD / name
    stamp = folder / ".complete"
    with lock(name):
        if stamp.exists() and stamp.read_text() == key:
            return folder
        print(f"building {name}", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        if clean and folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        make(folder)
        stamp.write_text(key)
    return folder


def main(function: Callable[[], object]) -> None:
    """Run a build script, showing a refusal without a traceback."""
    try:
        function()
    except Refusal as refusal:
        sys.exit(str(refusal))
