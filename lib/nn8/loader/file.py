"""Opens a .nn8 file: checks its header and checksum, and finds its sections."""

import json
import struct
from array import array
from binascii import crc32

from .. import layout
from ..memory import allocate, free_bytes
from .check import check_steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEADER_BYTES = 4 * layout.HEADER_WORDS
CHECKED_FROM = 12  # The checksum covers all that follows it.
SPARE_HEAP = 32 * 1024  # Left for the rest of the program.
WORTH_PAGING = 16 * 1024  # Fewer weights than this would take as much room as the pager.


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


def is_path(source: "Any") -> bool:
    return isinstance(source, str) or hasattr(source, "__fspath__")


def open_file(path: str) -> "Any":
    try:
        return open(path, "rb")
    except OSError as error:  # MicroPython's own names neither the file nor, often, the cause.
        if error.errno == 2:
            raise OSError(2, f"there is no file {path}")  # noqa: B904
        raise


def worth_paging(header: "Any") -> bool:
    return header.size - header.resident_bytes > WORTH_PAGING


def room_to_load_whole(header: "Any", has_arena: bool = False) -> int:
    return header.size + sum(header[-4 if has_arena else -5 :]) + SPARE_HEAP


def _read(path: str, paged: bool | None, has_arena: bool) -> "Any":
    """All of a file, or None if its weights are to stay where they are."""
    with open_file(path) as file:
        try:
            return memoryview(file)  # type: ignore[arg-type]  # Only in ROMFS.
        except TypeError:
            pass
        header = read_header(file.read(HEADER_BYTES), file.seek(0, 2))
        may_page = paged is None and worth_paging(header)
        if paged or (may_page and free_bytes() < room_to_load_whole(header, has_arena)):
            return None
        try:
            data = allocate(header.size, "the model's file")
        except MemoryError:
            if may_page:  # The heap is in pieces.
                return None
            raise
        file.seek(0)
        file.readinto(data)
        return data


class File:
    """A checked model: `data`, `header`, `meta`, the spaces' `sizes` and two lists of steps.

    If `stream` is an open file, `data` stops short of the weights.
    """

    def __init__(self, source: "Any", paged: bool | None = False, has_arena: bool = False) -> None:
        self.data = _read(source, paged, has_arena) if is_path(source) else source
        self.stream: Any = None
        if self.data is None and is_path(source):
            from ..realtime.paging import read_resident

            self.stream = open_file(source)
            self.data, header, checksum = read_resident(self.stream)
            view = memoryview(self.data)
        else:
            view = memoryview(self.data)
            header, checksum = read_header(view, len(view)), crc32(view[CHECKED_FROM:])
        if checksum & 0xFFFFFFFF != header.checksum:
            raise damaged("wrong checksum")
        self.header = header
        self.sizes = (header.size,) + tuple(header[-5:]) + (0, 0)  # noqa: RUF005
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
