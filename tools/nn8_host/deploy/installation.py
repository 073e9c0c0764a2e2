"""Puts files on a board without harming the user's, in a way that is safe to interrupt.

A record on the board lists the hash of each file that we wrote. A file that matches it is ours to
replace or remove, and any other belongs to the user.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from tqdm import tqdm

from nn8_host.errors import Refusal
from nn8_host.targets.connection import Connection
from nn8_host.targets.facts import Facts

RECORD = "lib/nn8-installed.json"
_PARTIAL = "lib/nn8-partial"
_SPARE_BLOCKS = 4  # The filesystem's own bookkeeping.
_SURVEY = """
def _survey(path):
    import hashlib
    try:
        status = os.stat(path)
    except OSError:
        return None
    if status[0] & 0x4000:
        return ("folder", 0)
    total = hashlib.sha256()
    with open(path, "rb") as file:
        while data := file.read(1024):
            total.update(data)
    return (binascii.hexlify(total.digest()[:6]).decode(), status[6])
"""


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


class Installation:
    """Paths are relative to the board's root. Nothing is changed before `apply`.

    A file in `diverted` is written to the path given there, for the caller to move into place.
    """

    def __init__(
        self,
        board: Connection,
        facts: Facts,
        files: Mapping[str, bytes],
        diverted: Mapping[str, str],
    ) -> None:
        self._board, self._facts, self._files, self._diverted = board, facts, files, diverted
        self._record = self._read_record()
        # A .py would be imported in place of our .mpy of the same name.
        shadows = {name.removesuffix(".mpy") + ".py" for name in files if name.endswith(".mpy")}
        leftovers = {name for name in self._record if name.startswith("lib/")}
        paths = map(PurePosixPath, [*files, *diverted.values()])
        folders = {str(parent) for path in paths for parent in path.parents} - {"."}
        found = self._survey({*files, *shadows, *leftovers, *folders})
        self._new_folders = folders - set(found)
        self._present = {name: found[name] for name in found if name not in folders}
        self._different = [name for name in files if self._hash_of(name) != _hash(files[name])]
        self._written = [name for name in files if name in self._different or name in diverted]
        self._obsolete = [
            name
            for name in self._present
            if name not in files and (name in shadows or self._is_ours(name))
        ]

    def check_ownership(self) -> None:
        touched = [name for name in self._different + self._obsolete if name in self._present]
        if foreign := sorted(name for name in touched if not self._is_ours(name)):
            more = f" and {len(foreign) - 5} more" if len(foreign) > 5 else ""
            raise Refusal(
                f"this would replace {', '.join(foreign[:5])}{more} on the board, which `nn8 "
                "deploy` did not put there. Save them with `mpremote cp`, then add --force"
            )

    def check_space(self) -> None:
        block = self._facts.block_bytes

        def rounded(size: int) -> int:
            return -(-size // block) * block

        def freed(name: str) -> int:
            size = self._present.get(name, ("", 0))[1]
            return rounded(size) if size > block // 4 else 0  # Small files share a block.

        # Each new file is written in full before the old one goes.
        used = -sum(map(freed, self._obsolete))
        peak = 0
        for name in self._written:
            used += rounded(len(self._files[name]))
            peak = max(peak, used)
            used -= freed(name)
        needed = peak + (2 * len(self._new_folders) + _SPARE_BLOCKS) * block
        if self._written and needed > self._facts.free_flash:
            raise Refusal(
                f"the files need {needed:,} bytes of the board's filesystem, and "
                f"{self._facts.free_flash:,} are free. Delete some with `mpremote rm`"
            )

    def apply(self) -> None:
        board = self._board
        # Until the end, both the old and the new contents of each file count as ours.
        during = dict(self._record)
        for name in self._written:
            old = [self._present[name][0]] if self._is_ours(name) else []
            during[name] = [*old, _hash(self._files[name])]
        self._write_record(during)
        for name in [*self._obsolete, *self._diverted]:
            board.remove(self._path(name))
        total = sum(len(self._files[name]) for name in self._written)
        with tqdm(total=total, desc="copying", unit="B", leave=False, disable=None) as progress:
            for name in self._written:
                board.write(self._path(_PARTIAL), self._files[name], progress.update)
                board.rename(self._path(_PARTIAL), self._path(self._diverted.get(name, name)))
        kept = {name: hashes for name, hashes in during.items() if not name.startswith("lib/")}
        self._write_record(kept | {name: [_hash(data)] for name, data in self._files.items()})

    def _path(self, name: str) -> str:
        return f"{self._facts.root}/{name}"

    def _hash_of(self, name: str) -> str | None:
        return self._present[name][0] if name in self._present else None

    def _is_ours(self, name: str) -> bool:
        return self._hash_of(name) in self._record.get(name, ())

    def _survey(self, names: Iterable[str]) -> dict[str, tuple[str, int]]:
        """The hash and size of those that exist."""
        self._board.execute(_SURVEY)
        names = sorted(names)
        answers = self._board.evaluate(f"list(map(_survey, {list(map(self._path, names))!r}))", 120)
        found = {name: answer for name, answer in zip(names, answers, strict=True) if answer}
        for name in self._files.keys() & found.keys():
            if found[name][0] == "folder":
                raise Refusal(f"{name} is a folder on the board; rename it, or the file")
        return found

    def _read_record(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads(self._board.read(self._path(RECORD)) or b"{}"))
        except (ValueError, TypeError):
            return {}  # Then nothing counts as ours, which is the safe side.

    def _write_record(self, record: dict[str, list[str]]) -> None:
        if record != self._record:
            self._board.write(self._path(_PARTIAL), json.dumps(record).encode())
            self._board.rename(self._path(_PARTIAL), self._path(RECORD))
            self._record = record
