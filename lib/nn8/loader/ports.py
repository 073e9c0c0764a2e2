"""A model's inputs and outputs."""

import struct

from .. import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The spaces that can hold each type of port, and the size of its items.
_TYPES = {
    "int8": ((layout.ARENA, layout.STATE), 1),
    "uint8": ((layout.UINT8S,), 1),
    "float32": ((layout.FLOATS,), 4),
    "int32": ((layout.INT32S,), 4),
}


class Port:
    """A real value is scale * (item - zero_point). Float ports hold real values already."""

    def __init__(self, entry: "Any", sizes: "Any") -> None:
        self.name, shape, self.type, scale_bits, self.zero_point, self.operand = entry
        self.shape = tuple(shape)
        self.scale = struct.unpack("<f", struct.pack("<I", scale_bits & 0xFFFFFFFF))[0]
        spaces, self.item_bytes = _TYPES[self.type]
        self.size = self.item_bytes
        for length in shape:
            self.size *= max(length, 0)
        offset, space = divmod(self.operand, layout.SPACES)
        whole = type(offset + self.size + self.zero_point) is int and offset % self.item_bytes == 0
        if not (whole and space in spaces and 0 <= offset < offset + self.size <= sizes[space]):
            raise ValueError("port")

    def view(self, spaces: "Any") -> memoryview:
        offset, space = divmod(self.operand, layout.SPACES)
        first = offset // self.item_bytes
        return memoryview(spaces[space])[first : first + self.size // self.item_bytes]

    def __repr__(self) -> str:
        return f"<{self.name} {self.type} {self.shape} scale {self.scale} zero {self.zero_point}>"
