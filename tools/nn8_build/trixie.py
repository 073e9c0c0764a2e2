"""Unpack packages of Debian 13 (trixie) on any Debian, leaving the system's apt state alone."""

import functools
import platform
import shutil
import tempfile
from pathlib import Path

from nn8_host.errors import Refusal

from nn8_build.steps import BUILD, once, run

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def available() -> bool:
    return shutil.which("apt-get") is not None and _mirror() is not None


def unpack_binaries(packages: list[str], folder: Path) -> None:
    """Unpack binary packages, without their dependencies, so that `folder` holds usr/ and so on."""
    with tempfile.TemporaryDirectory(dir=_state()) as scratch:
        _apt_get(_state(), "download", *packages, cwd=Path(scratch))
        for archive in Path(scratch).glob("*.deb"):
            run("dpkg-deb", "--extract", archive, folder)


def unpack_source(package: str, folder: Path, members: list[str] | None = None) -> None:
    """Unpack a source package's upstream archive, or only the members that match tar wildcards."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_state()) as scratch:
        _apt_get(_state(), "source", "--download-only", package, cwd=Path(scratch))
        (archive,) = (path for path in Path(scratch).glob("*.orig.tar.*") if path.suffix != ".asc")
        wanted = ["--wildcards", *members] if members else []
        run("tar", "-xf", archive, "--no-same-owner", "--strip-components=1", "-C", folder, *wanted)


def _apt_get(state: Path, *words: str, cwd: Path = BUILD) -> None:
    options = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": state / "lists",
        "Dir::State::Status": state / "status",
        "Dir::Cache": state / "cache",
        "Acquire::Retries": 3,
    }
    run("apt-get", *(f"-o{name}={value}" for name, value in options.items()), *words, cwd=cwd)


def _state() -> Path:
    def make(state: Path) -> None:
        if not available():
            raise Refusal(
                "this step takes its sources from Debian, and apt knows no Debian mirror here; "
                "see 'Other systems' in docs/development.md"
            )
        (state / "lists/partial").mkdir(parents=True)
        (state / "cache/archives/partial").mkdir(parents=True)
        (state / "status").touch()
        source = f"[signed-by={_KEYRING}] {_mirror()} trixie main\n"
        (state / "sources.list").write_text(f"deb {source}deb-src {source}")
        _apt_get(state, "update", "--error-on=any")

    return once("apt", "trixie", make)


@functools.cache
def _mirror() -> str | None:
    """The Debian mirror that this machine already uses."""
    system = platform.freedesktop_os_release()
    if system["ID"] != "debian":
        return None
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = run(*listing, f"Release: {system.get('VERSION_CODENAME')}", "Component: main").split()
    # Other publishers' archives may use the same release name, but seldom Debian's folder name.
    return max(mirrors, key=lambda mirror: mirror.endswith("/debian/"), default=None)
