"""The back end for boards without the native module: Python that viper compiles to machine code.

These rules keep it right on every port, and free of allocation:
- Words have 32 bits on a board and 64 on a desktop, where loads do not extend the sign. `spare` is
  the number of extra bits, and `word << spare >> spare` is a word's signed value on both.
- An argument of 2^30 or more would allocate. So an address travels as a buffer and an offset, and a
  sum in a buffer.
- Only a function's first two arguments are held in registers, so they are reused for the hottest
  values.
- MicroPython 1.25 miscompiles a store to a constant index other than 0 on Xtensa, and cannot jump
  over more than 2 KB on a Cortex-M0+.
- A constant is inlined only in its own module, so each one repeats the positions of the fields that
  it reads. A test holds them equal to layout.py.
"""

import micropython
from micropython import const

from ..layout import RECORDS
from ..plain import ptr32
from .buffers import holds_floats, size_of
from .copy import digest, move, same, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["digest", "holds_floats", "move", "prepare", "run_part", "same", "size_of", "store"]

_SOFTMAX = const(13)
_WORK_BYTES = const(1552)

# Each kind's module, whose function has the same name unless another follows.
_HOMES = (
    "convolution,narrow,depthwise,pool,pool,pool,binary,binary,binary,binary,binary,binary,"
    "lookup,softmax,softmax arg_max,floats quantize,floats dequantize,copy move_step,strided,,"
)
_kernels: "list[Any]" = [None] * len(RECORDS)

# Kernels keep their sums in a work area: 256 words, then 132 for other uses. There is one for each
# of a Pico's cores, and any further thread waits its turn.
try:
    from _thread import allocate_lock

    _first: "Any" = allocate_lock(), bytearray(_WORK_BYTES)
    _second: "Any" = allocate_lock(), bytearray(_WORK_BYTES)
except ImportError:
    _first = None, bytearray(_WORK_BYTES)


def _load(kind: int) -> "Any":
    names = _HOMES.split(",")[kind].split()
    if names and not _kernels[kind]:
        module = __import__("nn8.viper." + names[0], None, None, ("",))
        _kernels[kind] = getattr(module, names[-1])
    return _kernels[kind]


def prepare(steps: "Any") -> None:
    """Load the kernels that these steps need, so that running them allocates nothing."""
    at = 0
    while at < len(steps):
        _load(steps[at])
        at += RECORDS[steps[at]][1]


@micropython.viper
def run_part(steps, at: int, spaces, first, last, channel, last_channel):
    kind = ptr32(steps)[at]
    kernel = _kernels[kind]
    if not kernel:
        kernel = _load(kind)
    if kind > _SOFTMAX:
        kernel(steps, at, spaces, first, last)
        return
    lock, work = _first
    if lock and not lock.acquire(0):
        lock, work = _second
        lock.acquire()
    try:
        kernel(steps, at, spaces, first, last, channel, last_channel, work)
    finally:
        if lock:
            lock.release()
