"""Writes an export into a folder that may hold other models, and files of the user's own.

A record there lists the hash of each file that we wrote. Only a file that matches it is replaced.
"""

import hashlib
import json
from pathlib import Path

from nn8_host.errors import Refusal
from nn8_host.export.library import ENGINE_FOLDER
from nn8_host.files import write_whole

RECORD = f"{ENGINE_FOLDER}/exported.json"


def update_folder(folder: Path, files: dict[str, bytes], force: bool) -> None:
    record = _read_record(folder / RECORD)
    _check_names(folder, files)

    def is_ours(name: str) -> bool:
        present = _hash((folder / name).read_bytes())
        return present == record.get(name) or (name in files and present == _hash(files[name]))

    # Another release's engine may have left a source that would now define something twice.
    engine = (path.relative_to(folder).as_posix() for path in (folder / ENGINE_FOLDER).rglob("*"))
    stale = [name for name in engine if name in record and name not in files]
    foreign = [name for name in [*files, *stale] if (folder / name).exists() and not is_ours(name)]
    if foreign and not force:
        raise Refusal(
            f"this would replace {', '.join(foreign[:5])} in {folder}, which `nn8 export` did not "
            "write or which changed since. Choose another folder, or add --force"
        )
    for parent in {(folder / name).parent for name in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != data:  # An untouched file is not rebuilt.
            write_whole(path, data)
        record[name] = _hash(data)
    for name in stale:
        (folder / name).unlink()
        del record[name]
    write_whole(folder / RECORD, json.dumps(record, indent=2, sort_keys=True).encode() + b"\n")


def _check_names(folder: Path, files: dict[str, bytes]) -> None:
    """Names that differ only in case are one file on some systems, and share their macros."""
    wanted = {name.casefold(): name for name in files}
    for path in folder.glob("*"):
        if (name := wanted.get(path.name.casefold(), path.name)) != path.name:
            raise Refusal(f"{name} would clash with {path}: choose another name or folder")


def _hash(data: bytes) -> str:
    """Git may have changed the line ends."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _read_record(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}  # Then nothing counts as ours, which is the safe side.
