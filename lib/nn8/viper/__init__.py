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
- Viper has one type, `object`, for all that is not a number or a pointer. To mypy it is Any.
- A constant is inlined only in its own module, so each one repeats the positions of the fields that
  it reads. A test holds them equal to layout.py.
"""

from .buffers import holds_floats, size_of
from .copy import digest, move, same, store
from .walk import prepare, run, run_part

__all__ = [
    "digest",
    "holds_floats",
    "move",
    "prepare",
    "run",
    "run_part",
    "same",
    "size_of",
    "store",
]
