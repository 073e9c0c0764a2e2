"""The part of a step that a kernel is asked for, and its access to memory."""

import struct

from ..layout import SPACES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Part:
    def __init__(
        self, spaces: "Any", first: int, last: int, first_channel: int = 0, last_channel: int = 0
    ) -> None:
        self.spaces = spaces
        self.first, self.last = first, last
        self.first_channel, self.last_channel = first_channel, last_channel

    def channels(self, step: "Any") -> range:
        return range(self.first_channel, min(self.last_channel, step.out_channels))

    def strips(self, size: int) -> "Any":
        for first in range(self.first, self.last, size):
            yield range(first, min(first + size, self.last))

    def read(self, operand: int, offset: int, count: int, code: str = "b") -> "Any":
        """`count` values of a struct type, `offset` bytes into an operand."""
        at = operand // SPACES + offset
        form = "b" if count == 1 and code == "b" else f"<{count}{code}"
        return struct.unpack_from(form, self.spaces[operand % SPACES], at)

    def write(self, operand: int, offset: int, value: int, code: str = "b") -> None:
        at = operand // SPACES + offset
        struct.pack_into("<" + code, self.spaces[operand % SPACES], at, value)
