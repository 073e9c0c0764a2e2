"""Proves, once, that a list of steps stays inside its spaces. The kernels check nothing."""

from .. import layout
from ..layout import SPACES, channel_bytes, kernel_depth, read_step, whole_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Small enough that no index overflows 32 bits in a kernel.
_MOST = 1 << 26


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(what)


def _in_int8(*values: int) -> bool:
    return min(values) >= -128 and max(values) <= 127


def _window_scratch(step: "Any", rows: int, reach_y: int, reach_x: int) -> int:
    depth = kernel_depth(step)
    # The input rows that one strip reads.
    lines = reach_y - (rows - min(step.strip, rows)) * step.stride_y
    padded = step.pad_y or step.pad_x or reach_y > step.height or reach_x > step.width
    if step.kind == layout.CONVOLUTION:
        _require(step.strip <= layout.MOST_STRIP_PIXELS, "strip")
        if step.strip > 2:
            return whole_words(step.strip) * 2 * whole_words(depth) + channel_bytes(step)
        return whole_words(depth) if padded or depth > step.channels else 0
    if step.kind == layout.NARROW_CONVOLUTION:
        line = whole_words(step.kernel_x * step.channels)
        lanes = whole_words(step.out_channels)
        _require(
            step.dilation_y == step.dilation_x == 1
            and line * step.kernel_y <= layout.MOST_NARROW_DEPTH
            and line * lines <= layout.MOST_NARROW_BYTES
            and lanes * step.strip <= layout.MOST_NARROW_SUMS,
            "narrow shape",
        )
        return lanes * 2 * line * step.kernel_y
    _require(step.out_channels % step.channels == 0, "channels")
    if step.kind == layout.DEPTHWISE:
        _require(step.plane or not padded, "padding")
        tables = 8 * depth + 8 * whole_words(step.strip * step.out_width)
        return tables + (4 * lines * reach_x if step.plane else 0)
    _require(step.out_channels == step.channels, "channels")
    # A pool has no weights to limit its window, and so its time.
    _require(step.kernel_y * step.kernel_x <= 4 * step.height * step.width + 4096, "window")
    return 0


def _window_needs(step: "Any") -> tuple[int, int, int, int]:
    geometry = step[11:24]  # From height to pad_x; only the padding may be zero.
    _require(min(geometry[:-2]) > 0 and min(geometry) >= 0 and max(geometry) < _MOST, "shape")
    pixels = step.items * (1 if step.kind == layout.CONVOLUTION else step.out_width)
    rows = (pixels - 1) // step.out_width + 1
    reach_y = (rows - 1) * step.stride_y + (step.kernel_y - 1) * step.dilation_y + 1
    reach_x = (step.out_width - 1) * step.stride_x + (step.kernel_x - 1) * step.dilation_x + 1
    far_y = reach_y + step.pad_y + step.stride_y + step.dilation_y
    far_x = reach_x + step.pad_x + step.stride_x + step.dilation_x + step.width
    _require(far_y * far_x * step.channels < 16 * _MOST - 1, "shape")
    _require(step.kind == layout.SUM or _in_int8(step.offset), "zero point")
    weights = step.out_channels * channel_bytes(step) if step.kind <= layout.DEPTHWISE else 0
    scratch = _window_scratch(step, rows, reach_y, reach_x)
    return step.height * step.width * step.channels, weights, pixels * step.out_channels, scratch


def _copy_reach(step: "Any", strides: "Any", sign: int) -> int:
    """How far a copy goes above (sign 1) or below (sign -1) its first byte."""
    counts = (step.items, step.count1, step.count2, step.count3)
    _require(max(strides) < _MOST and min(strides) > -_MOST and min(counts) > 0, "shape")
    return sum((counts[i] - 1) * max(sign * strides[i], 0) for i in range(4))


def needs(step: "Any") -> tuple[int, int, int, int]:
    """The bytes that a step touches from its source, other and result operands, and of scratch."""
    kind, items = step.kind, step.items
    _require(0 < step.strip <= items < _MOST, "size")
    if kind <= layout.MAXIMUM:
        _require(_in_int8(step.zero_point, step.low, step.high) and step.low <= step.high, "range")
        if kind <= layout.SUM:
            return _window_needs(step)
        _require(step.other_size > 0 and _in_int8(step.source_zero, step.other_zero), "operand")
        return items, step.other_size, items, 0
    if kind == layout.QUANTIZE or kind == layout.DEQUANTIZE:
        normal = step.mantissa >> 23 == 1 and 0 < step.exponent < 246
        _require(normal and _in_int8(step.zero_point), "scale")
        return (4 * items, 0, items, 0) if kind == layout.QUANTIZE else (items, 0, 4 * items, 0)
    if kind == layout.COPY:
        source, result = step[9:13], step[13:17]
        size = _copy_reach(step, result, 1) + 1
        _require(
            min(result) >= 0 and items * step.count1 * step.count2 * step.count3 <= size, "copy"
        )
        return _copy_reach(step, source, 1) + 1, 0, size, 0
    size = items * step.depth
    _require(step.depth > 0 and 0 <= step.entries <= 256, "size")
    if kind == layout.SOFTMAX:
        return size, 4 * step.entries, size, 0
    if kind == layout.ARG_MAX:
        return size, 0, 4 * items, 0
    _require(step.depth == 1 or kind == layout.SLIDE, "size")
    return size, 256 if kind == layout.LOOKUP else 0, size, 0


def check_steps(steps: "Any", sizes: "Any") -> None:
    """Raise ValueError unless the steps are safe to run on spaces of these sizes."""
    at = 0
    keep = None
    while at < len(steps):
        known = 0 <= steps[at] < len(layout.RECORDS)
        _require(known and at + layout.RECORDS[steps[at]][1] <= len(steps), "kind of step")
        step = read_step(steps, at)
        at += len(step)
        if step.kind == layout.KEEP:
            _require(keep is None and at < len(steps), "kept rows")
            keep = step
            continue
        touched = needs(step)
        for operand, size in zip((step.source, step.other, step.result), touched):  # noqa: B905
            space = operand % SPACES
            inside = operand >= 0 and operand // SPACES + size <= sizes[space]
            _require(inside and space < layout.SCRATCH, "operand")
        if step.kind == layout.COPY:
            _require(_copy_reach(step, step[9:13], -1) <= step.source // SPACES, "operand")
        _require(step.result % SPACES != layout.CONSTANTS, "result")
        in_arena = step.result % SPACES == layout.ARENA
        room = step.result // SPACES if in_arena else sizes[layout.ARENA]
        _require(touched[3] <= room, "scratch")
        if keep:
            _require(
                0 <= keep.first <= keep.last <= step.items
                and 0 < keep.rate <= step.items
                and keep.period > 0
                and 0 <= keep.item_bytes * keep.last <= touched[2]
                and step.kind != layout.SLIDE,
                "kept rows",
            )
        keep = None
