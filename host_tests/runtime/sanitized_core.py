"""Stands in for the `_nn8` module under CPython, calling a sanitized build of the C core.

Each call copies the spaces to blocks of exactly their size, so that one byte too far is caught.
"""

import ctypes
import os
from ctypes import c_int32, c_size_t, c_void_p

from nn8 import layout
from nn8.python import digest, holds_floats, move, same, size_of, store  # noqa: F401

_core, _libc = ctypes.CDLL(os.environ["NN8_SANITIZED_CORE"]), ctypes.CDLL(None)
_libc.malloc.restype = c_void_p


class _Part(ctypes.Structure):
    _fields_ = [("operands", c_void_p * 4), ("range", c_int32 * 4)]


def _call(function, steps, spaces):
    """`function` gets the address of the steps, and a table of those of the spaces."""
    blocks = {}
    for buffer in (steps, *spaces):
        if buffer is not None and id(buffer) not in blocks:
            view = memoryview(buffer).cast("B")
            skew = 0
            if not view.readonly and len(view):
                skew = ctypes.addressof(ctypes.c_char.from_buffer(view)) % 4
            start = _libc.malloc(c_size_t(skew + len(view))) + skew
            ctypes.memmove(start, bytes(view), len(view))
            blocks[id(buffer)] = view, start, skew
    table = (None if space is None else blocks[id(space)][1] for space in spaces)
    function(blocks[id(steps)][1], (c_void_p * layout.SPACES)(*table))
    for key, (view, start, skew) in blocks.items():
        after = ctypes.string_at(start, len(view))
        if key in (id(steps), id(spaces[layout.CONSTANTS]), id(spaces[layout.PAGE])):
            assert after == view, "a kernel wrote to the model"
        else:
            view[:] = after
        _libc.free(c_void_p(start - skew))


def version():
    return layout.VERSION


def run(steps, spaces, frames):
    _call(lambda at, table: _core.nn8_run(c_void_p(at), len(steps), table, frames), steps, spaces)


def run_part(steps, at, spaces, *limits):
    part = ctypes.byref(_Part(range=limits))
    _call(
        lambda first, table: _core.nn8_run_part(c_void_p(first + 4 * at), table, part),
        steps,
        spaces,
    )
