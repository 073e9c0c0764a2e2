"""Tensors from one buffer, with no heap traffic."""

from ..direct.operands import whole
from ..memory import allocate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Pool:
    """Hands out word-aligned views of one buffer, until `reset` takes them all back.

    `buffer` is an array or bytearray, whose type the views have, or a count of int8 values.
    """

    def __init__(self, buffer: "Any") -> None:
        if isinstance(buffer, int):
            buffer = allocate(whole(buffer, "the size"), "the pool", "b")
        if isinstance(buffer, memoryview):
            raise TypeError("give the pool a whole array, since a view may be unaligned")
        self._buffer = buffer
        self._view = memoryview(buffer)
        self._word = max(1, 4 // (len(bytes(self._view[:1])) or 1))
        # Making a view allocates, so each is kept for the next request of its place and size.
        self._views: dict[int, dict[int, memoryview]] = {}
        self.size = len(buffer)
        self.used = self.peak = 0

    def take(self, count: int) -> memoryview:
        """`count` items, holding whatever was there before."""
        start = self.used + self._word - 1 & -self._word
        if start + whole(count, "the count") > self.size:
            free = max(0, self.size - start)
            raise MemoryError(f"the pool has {free} of {self.size} items free, not {count}")
        if start not in self._views:
            self._views[start] = {}
        views = self._views[start]
        if count not in views:
            if len(views) > 7:
                views.clear()
            views[count] = self._view[start : start + count]
        self.used = start + count
        self.peak = max(self.peak, self.used)
        return views[count]

    def reset(self) -> None:
        self.used = 0
