"""Runs a model whose weights stay in its file, reading a page of whole channels at a time."""

from array import array
from binascii import crc32

from ..layout import (
    CONSTANTS,
    DEPTHWISE,
    KEEP,
    NARROW_CONVOLUTION,
    PAGE,
    SPACES,
    channel_bytes,
    read_step,
)
from ..loader.check import check_steps, needs
from ..loader.file import CHECKED_FROM, HEADER_BYTES, damaged, read_header
from ..memory import allocate
from .cursor import Cursor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PAGE_BYTES = 8 * 1024
_UNREADABLE = "the model's file has changed or cannot be read: load it again"


def read_resident(stream: "Any") -> "tuple[Any, Any, int]":
    """The part of a file that must be in RAM, its header, and the checksum of all of it."""
    header = read_header(stream.read(HEADER_BYTES), stream.seek(0, 2))
    data = allocate(header.resident_bytes, "the model without its weights")
    stream.seek(0)
    stream.readinto(data)
    checksum = crc32(memoryview(data)[CHECKED_FROM:])
    piece = memoryview(bytearray(1024))
    while size := stream.readinto(piece):
        checksum = crc32(piece[:size], checksum)
    return data, header, checksum


def page_channels(step: "Any") -> int:
    """How many of a step's channels make a page. All its pages but the last are alike."""
    if step.kind == NARROW_CONVOLUTION:
        return step.out_channels
    most = max(PAGE_BYTES // channel_bytes(step), 1)
    pages = -(-step.out_channels // most)
    return -(-step.out_channels // pages)


def paged_steps(file: "Any") -> "Any":
    """Yield the place and record of each step whose weights lie past the resident part."""
    steps, resident, at = file.run_steps, file.header.resident_bytes, 0
    while at < len(steps):
        step = read_step(steps, at)
        if step.kind != KEEP:
            source, other = (
                operand % SPACES == CONSTANTS and operand // SPACES + size > resident
                for operand, size in zip((step.source, step.other), needs(step))  # noqa: B905
            )
            if source or (other and step.kind > DEPTHWISE):
                raise damaged("operand")
            if other:
                yield at, step
        at += len(step)


class Weights:
    """One step's weights in the file, and each page's digest as it was at loading."""

    def __init__(self, step: "Any") -> None:
        self.offset = step.other // SPACES
        self.record_bytes = channel_bytes(step)
        self.channels = step.out_channels
        self.each_page = page_channels(step)
        self.digests = array("i")

    def page_bytes(self, channel: int) -> int:
        left = self.channels - channel
        return (left if left < self.each_page else self.each_page) * self.record_bytes


class Pager:
    """`weights` has an entry for each paged step, by its place in the list of steps."""

    def __init__(self, file: "Any", backend: "Any", spaces: "Any") -> None:
        try:
            check_steps(file.reset_steps, (len(file.data),) + file.sizes[1:])  # noqa: RUF005
        except ValueError as error:
            raise damaged(error)  # noqa: B904  # MicroPython has no chaining.
        self._stream, self._steps, self._backend = file.stream, file.run_steps, backend
        self.weights = {at: Weights(step) for at, step in paged_steps(file)}
        largest = max([4] + [weights.page_bytes(0) for weights in self.weights.values()])
        page = spaces[PAGE] = allocate(largest, "a page of weights")
        self._views: dict[int, memoryview] = {}
        for weights in self.weights.values():
            for channel in range(0, weights.channels, weights.each_page):
                size = weights.page_bytes(channel)
                self._views[size] = memoryview(page)[:size]
                weights.digests.append(self._read(weights, channel))
            if min(weights.digests) < 0:
                raise OSError(_UNREADABLE)
        self._cursor = Cursor(backend, self._steps, spaces, self, 0)

    def _read(self, weights: Weights, channel: int) -> int:
        """Read a page, and return its digest."""
        self._stream.seek(weights.offset + channel * weights.record_bytes)
        view = self._views[weights.page_bytes(channel)]
        return self._backend.digest(view, len(view)) if self._fill(view) else -1

    def _fill(self, view: memoryview) -> bool:
        try:
            return self._stream.readinto(view) == len(view)
        except OSError:  # Littlefs has given the blocks of a replaced file to another.
            return False

    def load(self, at: int, channel: int) -> None:
        """Read the page that starts with this channel, and point the step at it."""
        weights = self.weights[at]
        if self._read(weights, channel) != weights.digests[channel // weights.each_page]:
            raise OSError(_UNREADABLE)
        self._steps[at + 4] = PAGE - channel * weights.record_bytes * SPACES

    def run(self, steps: "Any", spaces: "Any", frames: int) -> None:
        self._cursor.begin(frames)
        self._cursor.resume()
