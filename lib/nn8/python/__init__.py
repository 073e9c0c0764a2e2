"""The back end that runs anywhere. It is slow and allocates, and it is the one to read first."""

from .. import layout
from .convolution import convolution, depthwise
from .copy import copy, digest, holds_floats, move, move_step, same, size_of, store
from .elementwise import binary, lookup
from .floats import dequantize, quantize
from .part import Part
from .pool import pool
from .softmax import arg_max, softmax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["digest", "holds_floats", "move", "run_part", "same", "size_of", "store"]

_KERNELS = [convolution, convolution, depthwise] + [pool] * 3 + [binary] * 6
_KERNELS += [lookup, softmax, arg_max, quantize, dequantize, move_step, copy]


def run_part(
    steps: "Any", at: int, spaces: "Any", first: int, last: int, channel: int, last_channel: int
) -> None:
    step = layout.read_step(steps, at)
    _KERNELS[step.kind](step, Part(spaces, first, last, channel, last_channel))
