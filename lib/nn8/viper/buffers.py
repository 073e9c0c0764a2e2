"""What a buffer holds. MicroPython tells only by raising an exception, which allocates unless the
heap is locked.
"""

from array import array
from struct import unpack_from

from micropython import heap_lock, heap_unlock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WIDE_INTEGERS = array("i"), array("l"), array("q")


def _holds(data: "Any", size: int) -> bool:
    try:
        heap_lock()
        unpack_from("", data, size)
        return True
    except ValueError:
        return False
    finally:
        heap_unlock()


def size_of(data: "Any") -> int:
    if type(data) is bytearray or type(data) is bytes:
        return len(data)
    unpack_from("", data)  # Raises TypeError unless it is a buffer.
    size = len(data)  # In items, or in rows.
    while _holds(data, size + 1):
        more = size or 1
        while not _holds(data, size + more):
            more >>= 1
        size += more
    return size


def holds_floats(data: "Any") -> bool:
    try:
        heap_lock()
        return type(data[0]) is float
    except MemoryError:  # A float or a large integer. Only like integers can be compared.
        for integers in _WIDE_INTEGERS:
            try:
                return integers == data
            except NotImplementedError:
                pass
        return True
    finally:
        heap_unlock()
