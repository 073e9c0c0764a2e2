"""Finds each step's kernel and runs it. nn8/walk.py has the same in plain Python."""

import micropython
from micropython import const

from ..layout import RECORDS
from ..plain import ptr8, ptr32
from .copy import move, move_bytes, same

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
    from typing import Any as object

_ITEMS = const(1)
_SOURCE = const(3)
_RESULT = const(5)
_FIRST = const(1)
_SOFTMAX = const(13)
_MOVE = const(17)
_SLIDE = const(19)
_KEEP = const(20)

_ALL_CHANNELS = const(1 << 26)
_WORK_BYTES = const(1552)

# Each kind's module, whose function has the same name unless another follows.
_HOMES = (
    "convolution,narrow,depthwise,pool,pool,pool,binary,binary,binary,binary,binary,binary,"
    "lookup,softmax,softmax arg_max,floats quantize,floats dequantize,copy move_step,strided,,"
)
_kernels: "list[Any]" = [None] * len(RECORDS)
_sliding: "Any" = None
_WORDS = bytes(words for _, words in RECORDS)

# Kernels up to SOFTMAX get a work area: 256 words for sums, then 132 for other uses. There is one
# for each of a Pico's cores, and any further thread waits its turn.
try:
    from _thread import allocate_lock

    _first_area: "Any" = allocate_lock(), bytearray(_WORK_BYTES)
    _second_area: "Any" = allocate_lock(), bytearray(_WORK_BYTES)
except ImportError:
    _first_area = None, bytearray(_WORK_BYTES)


def _load(kind: int) -> "Any":
    names = _HOMES.split(",")[kind].split()
    if names:
        module = __import__("nn8.viper." + names[0], None, None, ("",))
        _kernels[kind] = getattr(module, names[-1])
    return _kernels[kind]


def prepare(steps: "Any") -> None:
    global _sliding
    at = 0
    while at < len(steps):
        if steps[at] >= _SLIDE:
            _sliding = __import__("nn8.walk_viper", None, None, ("",))
        elif not _kernels[steps[at]]:
            _load(steps[at])
        at += _WORDS[steps[at]]


@micropython.viper
def _claim() -> object:
    lock = _first_area[0]
    if not lock or lock.acquire(0):
        return _first_area
    _second_area[0].acquire()
    return _second_area


@micropython.viper
def run_part(
    steps: object,
    at: int,
    spaces: object,
    first: object,
    last: object,
    channel: object,
    last_channel: object,
) -> object:
    kind = ptr32(steps)[at]
    kernel = _kernels[kind] or _load(kind)
    if kind > _SOFTMAX:
        kernel(steps, at, spaces, first, last)
        return
    lock, work = _claim()
    try:
        kernel(steps, at, spaces, first, last, channel, last_channel, work)
    finally:
        if lock:
            lock.release()


@micropython.viper
def _walk(
    step: ptr32, at: int, steps: object, spaces: object, frames: object, work: object
) -> object:
    """`at` starts as the number of words in the steps."""
    kernels, lengths, mover = _kernels, ptr8(_WORDS), move_bytes
    end = at
    at = head = kept = 0
    while at < end:
        kind, items = step[0], step[_ITEMS]
        if kind == _SLIDE:
            frames = _sliding.slide(steps, at, spaces, frames, same, move)
        elif kind == _KEEP:
            kept = int(_sliding.keep(steps, at, spaces, frames, move))
            head = step[_FIRST] if kept else 0
        elif kind == _MOVE and not kept:  # Stateful models are mostly these.
            source, result = step[_SOURCE], step[_RESULT]
            mover(spaces[result & 7], spaces[source & 7], result >> 3, source >> 3, items)
        else:
            kernel = kernels[kind]
            first, last = 0, head if kept else items
            while first < items:
                if kind > _SOFTMAX:
                    kernel(steps, at, spaces, first, last)
                else:
                    kernel(steps, at, spaces, first, last, 0, _ALL_CHANNELS, work)
                first = last + kept
                last = items
            head = kept = 0
        at += lengths[kind]
        step = ptr32(int(step) + 4 * lengths[kind])


@micropython.viper
def run(steps: object, spaces: object, frames: object) -> object:
    lock, work = _claim()
    try:
        _walk(steps, len(steps), steps, spaces, frames, work)
    finally:
        if lock:
            lock.release()
