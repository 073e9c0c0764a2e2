"""A model's memory, allocated once, with errors that give figures."""

import gc
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PIECE = 1024


def allocate(size: int, purpose: str, typecode: str = "") -> "Any":
    """`size` zeroed bytes: a bytearray, or an array of that type."""
    try:
        if not typecode:
            return bytearray(size)
        # Grown in pieces, because array(typecode, bytes(size)) needs the memory twice.
        block = array(typecode, bytes(size % _PIECE))
        if size >= _PIECE:
            piece = array(typecode, bytes(_PIECE))
            for _ in range(size // _PIECE):
                block.extend(piece)
        return block
    except MemoryError:
        block = None  # type: ignore[assignment]
    gc.collect()
    free = gc.mem_free() if hasattr(gc, "mem_free") else 0
    raise MemoryError(f"{purpose} needs {size} bytes in one piece, and {free} are free in all")


class Arena:
    """Working memory. Models that share one must not run at the same time."""

    def __init__(self, activations: int, scratch: int) -> None:
        self.activations = allocate(activations, "the arena", "b")
        self.scratch = allocate(scratch, "the arena's scratch")
