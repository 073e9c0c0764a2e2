"""Moving bytes."""

import struct
from binascii import crc32

from ..layout import SPACES
from .part import Part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _load(data: "Any", offset: int, size: int) -> bytes:
    return struct.unpack_from(f"{size}s", data, offset)[0]


def size_of(data: "Any") -> int:
    return len(bytes(memoryview(data)))


def holds_floats(data: "Any") -> bool:
    return isinstance(data[0], float)


def store(spaces: "Any", result: int, data: "Any", size: int, skip: int = 0) -> None:
    struct.pack_into(f"{size}s", spaces[result % SPACES], result // SPACES, _load(data, skip, size))


def move(spaces: "Any", result: int, source: int, size: int) -> None:
    store(spaces, result, spaces[source % SPACES], size, source // SPACES)


def same(spaces: "Any", one: int, other: int, size: int) -> bool:
    first, second = (_load(spaces[at % SPACES], at // SPACES, size) for at in (one, other))
    return first == second


def digest(page: "Any", size: int) -> int:
    return crc32(memoryview(page)[:size]) & 0x3FFFFFFF


def move_step(step: "Any", part: Part) -> None:
    skip = part.first * SPACES
    move(part.spaces, step.result + skip, step.source + skip, part.last - part.first)


def copy(step: "Any", part: Part) -> None:
    for i in range(part.first, part.last):
        for j in range(step.count1):
            for k in range(step.count2):
                source = i * step.source0 + j * step.source1 + k * step.source2
                result = i * step.result0 + j * step.result1 + k * step.result2
                for m in range(step.count3):
                    (value,) = part.read(step.source, source + m * step.source3, 1)
                    part.write(step.result, result + m * step.result3, value)
