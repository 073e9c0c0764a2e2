"""The .nn8 format's constants and records. The C core's layout.h is generated from this file."""

from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAGIC = b"\x89NN8"
VERSION = 1

# Spaces. An operand is offset * SPACES + space. A file may name those below SCRATCH.
CONSTANTS = 0  # The file itself.
ARENA = 1  # Dead between runs, so models can share it.
STATE = 2
UINT8S = 3  # MicroPython cannot cast a view, so each type of port has a space.
FLOATS = 4
INT32S = 5
SCRATCH = 6  # For a model this is the arena again: a step takes what it needs from the start.
PAGE = 7  # Weights that were just read from a file too large to load.
SPACES = 8

# Kinds of step.
CONVOLUTION = 0
NARROW_CONVOLUTION = 1
DEPTHWISE = 2
MAX_POOL = 3
AVERAGE_POOL = 4
SUM = 5
ADD = 6
SUBTRACT = 7
MULTIPLY = 8
PRELU = 9
MINIMUM = 10
MAXIMUM = 11
LOOKUP = 12
SOFTMAX = 13
ARG_MAX = 14
QUANTIZE = 15
DEQUANTIZE = 16
MOVE = 17
COPY = 18
SLIDE = 19
KEEP = 20

# Limits that keep the kernels' tables on the stack.
MOST_STRIP_PIXELS = 64
MOST_NARROW_DEPTH = 96
MOST_NARROW_BYTES = 512
MOST_NARROW_SUMS = 256


def _record(name: str, fields: str) -> "Any":
    return namedtuple(name, fields), fields.count(" ") + 1


Header, HEADER_WORDS = _record(
    "Header",
    "magic version checksum size run_words reset_words meta_bytes resident_bytes notes_bytes"
    " arena state uint8s floats int32s",
)

# A step's work is `items` things, done in order, `strip` at a time.
_STEP = "kind items strip source other result"
_OUTPUT = " zero_point low high multiplier shift"
_WINDOW = _record(
    "Window",
    _STEP + _OUTPUT + " height width channels out_width out_channels kernel_y kernel_x stride_y"
    " stride_x dilation_y dilation_x pad_y pad_x offset per_channel extreme plane",
)
_BINARY = _record(
    "Binary",
    _STEP + _OUTPUT + " other_size source_zero other_zero source_multiplier source_shift"
    " other_multiplier other_shift",
)
_RUNS = _record("Runs", _STEP + " depth entries")
_FLOATS = _record("Floats", _STEP + " zero_point mantissa exponent")
_COPY = _record(
    "Copy",
    _STEP + " count1 count2 count3 source0 source1 source2 source3 result0 result1 result2 result3",
)
_KEEP = _record("Keep", "kind first last period rate item_bytes")

# The record type and its length in words, for each kind.
RECORDS = [_WINDOW] * 6 + [_BINARY] * 6 + [_RUNS] * 3 + [_FLOATS] * 2 + [_RUNS, _COPY, _RUNS, _KEEP]


def read_step(steps: "Any", at: int) -> "Any":
    record, words = RECORDS[steps[at]]
    return record(*steps[at : at + words])


def whole_words(size: int) -> int:
    """Round a size up to a multiple of four."""
    return (size + 3) & -4


def kernel_depth(step: "Any") -> int:
    """How many weights each output channel has."""
    return step.kernel_y * step.kernel_x * (1 if step.kind == DEPTHWISE else step.channels)


def channel_bytes(step: "Any") -> int:
    """An output channel's record: its own multiplier and shift if any, bias, weights."""
    return (12 if step.per_channel else 4) + whole_words(kernel_depth(step))
