"""A model's memory, allocated once, with errors that give figures."""

import gc
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Blank:
    """MicroPython sizes an array by len() and leaves it zeroed, so no second copy is needed."""

    def __init__(self, length: int) -> None:
        self._length = length

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> "Any":
        return iter(())


def free_bytes() -> int:
    if not hasattr(gc, "mem_free"):
        return 1 << 29  # CPython.
    gc.collect()
    return gc.mem_free()


def allocate(size: int, purpose: str, typecode: str = "") -> "Any":
    """`size` zeroed bytes: a bytearray, or an array of that type."""
    try:
        if not typecode:
            return bytearray(size)
        width = 1 if typecode in "bB" else 4
        length = (size + width - 1) // width
        return array(typecode, _Blank(length)) or array(typecode, bytes(length * width))
    except MemoryError:
        pass
    raise MemoryError(
        f"{purpose} needs {size} bytes in one piece, and {free_bytes()} are free in all"
    )


class Arena:
    """Working memory. `busy` is the model that a Job is running in it, if any."""

    def __init__(self, size: int) -> None:
        self.activations = allocate(size, "the arena", "b")
        self.busy: Any = None
