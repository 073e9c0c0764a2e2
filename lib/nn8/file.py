"""Opens a .nn8 file: checks its header and checksum, and finds its sections."""

import json
import struct
from array import array
from binascii import crc32

from . import layout
from .check import check_steps
from .memory import allocate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEADER_BYTES = 4 * layout.HEADER_WORDS
CHECKED_FROM = 12  # The checksum covers all that follows it.


def damaged(what: object) -> ValueError:
    return ValueError("damaged .nn8 file (" + str(what) + "): convert or copy it again")


def read_header(start: "Any", size: int) -> "Any":
    """The header of a file of `size` bytes that begins with `start`."""
    start = bytes(start[:HEADER_BYTES])
    if start[4:8] == b"TFL3":
        raise ValueError("this is a .tflite file: compile it with `nn8 convert` first")
    if start[:4] != layout.MAGIC:
        raise ValueError("not a .nn8 file")
    if len(start) < HEADER_BYTES:
        raise damaged("truncated")
    header = layout.Header(*struct.unpack("<" + "I" * layout.HEADER_WORDS, start))
    if header.version > layout.VERSION:
        raise ValueError(
            f"this .nn8 file has format {header.version}, newer than {layout.VERSION}: update nn8"
        )
    if size != header.size:
        raise damaged(("truncated, " if size < header.size else "") + f"{size} of {header.size} B")
    meta_end = HEADER_BYTES + 4 * (header.run_words + header.reset_words) + header.meta_bytes
    if not header.version or not meta_end <= header.resident_bytes <= size - header.notes_bytes:
        raise damaged("header")
    return header


def _read(path: str) -> "Any":
    with open(path, "rb") as file:
        try:
            return memoryview(file)  # type: ignore[arg-type]  # Only in ROMFS.
        except TypeError:
            pass
        start = file.read(HEADER_BYTES)
        header = read_header(start, file.seek(0, 2))
        data = allocate(header.size, "the model's file")
        file.seek(0)
        file.readinto(data)
        return data


class File:
    """A checked model: `data`, `header`, `meta`, the spaces' `sizes` and two lists of steps."""

    def __init__(self, source: "Any") -> None:
        is_path = isinstance(source, str) or hasattr(source, "__fspath__")
        self.data = _read(source) if is_path else source
        view = memoryview(self.data)
        self.header = header = read_header(view, len(view))
        if crc32(view[CHECKED_FROM:]) & 0xFFFFFFFF != header.checksum:
            raise damaged("wrong checksum")
        self.sizes = (header.size,) + tuple(header[-6:]) + (0,)  # noqa: RUF005
        reset_at = HEADER_BYTES + 4 * header.run_words
        meta_at = reset_at + 4 * header.reset_words
        self.run_steps = array("i", bytes(view[HEADER_BYTES:reset_at]))
        self.reset_steps = array("i", bytes(view[reset_at:meta_at]))
        try:
            if max(self.sizes) >> 26:
                raise ValueError("size")
            check_steps(self.run_steps, self.sizes)
            check_steps(self.reset_steps, self.sizes)
            self.meta = json.loads(bytes(view[meta_at : meta_at + header.meta_bytes]))
        except (ValueError, RuntimeError) as error:  # RuntimeError is JSON nested too deep.
            raise damaged(error)  # noqa: B904  # MicroPython has no chaining.
