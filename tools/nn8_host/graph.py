"""The int8 graph that every importer builds and the compiler turns into steps.

A buffer is flat bytes and each operation carries its own geometry, so a reshape is nothing.
All arithmetic is already in integers: one kind of operation is one kernel.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Int8s = NDArray[np.int8]
Int32s = NDArray[np.int32]


@dataclass(eq=False)
class Buffer:
    """An activation, unless it has `data`: then a constant, or state with that initial value."""

    name: str
    size: int
    data: bytes | None = None
    is_state: bool = False


@dataclass
class Port:
    """An input or output as the source model declares it.

    Its buffer holds int8 with this scale and zero point whatever the type, and the runtime
    converts at the edge (uint8 is int8 plus 128). Only int32 is held as it is.
    """

    name: str
    shape: tuple[int, ...]
    type: Literal["int8", "uint8", "float32", "int32"]
    scale: float
    zero_point: int
    buffer: Buffer


@dataclass(frozen=True)
class Axis:
    """How a window slides along one axis. Padding after the end follows from `out`."""

    size: int
    out: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    pad: int = 0


@dataclass(frozen=True)
class Window:
    """A window over rows x columns x channels."""

    y: Axis
    x: Axis
    channels: int


@dataclass(frozen=True)
class Scale:
    """multiplier * 2**(shift - 31), applied as TFLM's MultiplyByQuantizedMultiplier does."""

    multiplier: int
    shift: int


@dataclass(frozen=True)
class Requantize:
    """From a 32-bit sum to int8. One scale for all channels, or one for each."""

    scales: tuple[Scale, ...]
    zero_point: int
    low: int = -128
    high: int = 127


@dataclass(eq=False)
class Operation:
    """`layer` says where it came from, for reports and refusals, such as "3 CONV_2D"."""

    layer: str
    source: Buffer
    result: Buffer


@dataclass(eq=False)
class Convolution(Operation):
    """Also dense, as a 1x1 window. Padding reads as the input's zero point."""

    window: Window
    weights: Int8s  # out channels, kernel y, kernel x, in channels
    bias: Int32s
    input_zero_point: int
    requantize: Requantize


@dataclass(eq=False)
class Depthwise(Operation):
    window: Window
    weights: Int8s  # out channels, kernel y, kernel x; out channel o reads o // multiplier
    bias: Int32s
    input_zero_point: int
    requantize: Requantize


@dataclass(eq=False)
class Pool(Operation):
    """Padding is left out of the window. An average rounds half away from zero."""

    kind: Literal["max", "average"]
    window: Window
    low: int = -128
    high: int = 127


@dataclass(eq=False)
class Sum(Operation):
    """requantize(bias + the sum of a window that has no padding): MEAN and SUM."""

    window: Window
    bias: int
    requantize: Requantize


@dataclass(eq=False)
class Binary(Operation):
    """Element by element. `other` may be shorter, by a whole factor, and then repeats.

    With a and b less their zero points:
      add, subtract:     requantize(scales[0](a << 20) +- scales[1](b << 20))
      multiply:          requantize(a * b)
      prelu:             requantize(a) if a >= 0, else the same with scales[0] on a * b
      minimum, maximum:  of the raw bytes
    """

    kind: Literal["add", "subtract", "multiply", "prelu", "minimum", "maximum"]
    other: Buffer
    zero_points: tuple[int, int]
    scales: tuple[Scale, ...]
    requantize: Requantize


@dataclass(eq=False)
class Lookup(Operation):
    table: Int8s  # 256 results, indexed by the input's byte read as unsigned


@dataclass(eq=False)
class Copy(Operation):
    """A strided copy of up to four dimensions, outermost first.

    Several copies may each fill a part of one result. Source strides may be zero or negative, so
    a one-byte constant fills. This is also the only operation that writes state.
    """

    counts: tuple[int, ...]
    source_offset: int
    source_strides: tuple[int, ...]
    result_offset: int
    result_strides: tuple[int, ...]


@dataclass(eq=False)
class Softmax(Operation):
    """Over each run of `depth` values, in TFLM's fixed point, to scale 1/256, zero point -128."""

    depth: int
    input_scale: Scale  # From PreprocessSoftmaxScaling, with 5 integer bits.
    least_difference: int  # TFLM's diff_min.


@dataclass(eq=False)
class ArgMax(Operation):
    """The first largest of each run of `depth` values, as a little-endian int32."""

    depth: int


@dataclass
class Graph:
    """Operations in running order. `meta` goes into the file as JSON: labels, front end, ..."""

    inputs: list[Port]
    outputs: list[Port]
    operations: list[Operation]
    meta: dict[str, Any] = field(default_factory=dict)
