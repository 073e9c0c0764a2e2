"""Between real values and int8: real = scale * (value - zero_point)."""

import struct
from array import array

from .. import layout
from ..direct.operands import Signature, each, listed, whole
from ..direct.program import RESULT, SMALLEST_SCALE, SOURCE, SPARE, Program, after, copy, float_step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _split(shape: "Any", axis: int | None) -> "Any":
    """How many items lie before the channel axis, along it and after it."""
    sizes = [whole(size, "a dimension") for size in listed(shape)]
    if axis is not None:
        axis = whole(axis, "axis", -len(sizes), len(sizes) - 1) % len(sizes)
    parts = [1, 1, 1]
    for i, size in enumerate(sizes):
        parts[2 if axis is None or i > axis else int(i == axis)] *= size
    return parts


def _ranges(values: "Any", shape: "Any", axis: int | None) -> "Any":
    """Each channel's least and greatest value, widened to take in zero."""
    outer, channels, inner = _split(len(values) if shape is None else shape, axis)
    if len(values) != outer * channels * inner:
        raise ValueError(f"{len(values)} values do not have the shape {shape}")
    ranges = [[0.0, 0.0] for _ in range(channels)]
    for i, value in enumerate(values):
        if value - value != 0:
            raise ValueError(f"value {i} is {value}")
        ends = ranges[i // inner % channels]
        ends[0], ends[1] = min(ends[0], value), max(ends[1], value)
    return ranges


def _usable(scale: float) -> float:
    """Rounded to a float32, as the kernels hold it. All zeros fit any scale."""
    return array("f", (max(scale, SMALLEST_SCALE) if scale else 1,))[0]


def symmetric(values: "Any", shape: "Any" = None, axis: int | None = None) -> "Any":
    """The scale that maps the largest size to 127. With an axis, a list: one for each channel."""
    scales = [_usable(max(-low, high) / 127) for low, high in _ranges(values, shape, axis)]
    return scales[0] if axis is None else scales


def asymmetric(values: "Any", shape: "Any" = None, axis: int | None = None) -> "Any":
    """The scale and zero point that map the range onto -128 to 127. With an axis, two lists."""
    scales, zeros = [], []
    for low, high in _ranges(values, shape, axis):
        scales.append(_usable(high / 255 - low / 255))
        zeros.append(min(127, int(0.5 - low / scales[-1]) - 128))
    return (scales[0], zeros[0]) if axis is None else (scales, zeros)


class _Converter:
    _KIND: int
    _TYPES: str  # Of the source and the result.

    def __init__(
        self,
        shape: "Any",
        scale: "Any",
        zero_point: "Any" = 0,
        axis: int | None = None,
        backend: str | None = None,
    ) -> None:
        outer, channels, inner = _split(shape, axis)
        self.size = size = outer * channels * inner
        if axis is None and len(listed(scale)) + len(listed(zero_point)) > 2:
            raise ValueError("give the axis that has a scale for each channel")
        scales, zeros = each(scale, channels, "scale"), each(zero_point, channels, "zero_point")
        reads, writes = (struct.calcsize(code) for code in self._TYPES)
        run = outer * inner
        # The kernel takes a channel in one piece, so scattered channels are gathered first.
        scattered = outer > 1 and channels > 1
        steps = []
        for i in range(channels):
            source, result = after(SOURCE, i * inner * reads), after(RESULT, i * inner * writes)
            start, end = (SPARE, after(SPARE, run * reads)) if scattered else (source, result)
            if scattered:
                line = inner * reads
                steps.append(_lines(outer, line, source, channels * line, start, line))
            steps.append(float_step(self._KIND, run, start, end, scales[i], zeros[i]))
            if scattered:
                line = inner * writes
                steps.append(_lines(outer, line, end, line, result, channels * line))
        spare = run * (reads + writes) if scattered else 0
        signature = Signature(
            ("the input", size, self._TYPES[0]), None, ("the output", size, self._TYPES[1])
        )
        self._program = Program(backend, steps, signature, spare=spare)
        self.backend = self._program.backend

    def __call__(self, source: "Any", result: "Any") -> "Any":
        return self._program.run(source, None, result)


def _lines(count: int, size: int, source: int, pitch: int, result: int, result_pitch: int) -> "Any":
    return copy((1, 1, count, size), source, (0, 0, pitch, 1), result, (0, 0, result_pitch, 1))


class Quantize(_Converter):
    """From float32 to int8. Halves round away from zero, and values out of range are clipped."""

    _KIND, _TYPES = layout.QUANTIZE, "fb"


class Dequantize(_Converter):
    """From int8 to the nearest float32."""

    _KIND, _TYPES = layout.DEQUANTIZE, "bf"
