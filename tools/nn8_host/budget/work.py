"""Counts how often each loop of the native kernels runs for a step.

The counts follow native_modules/engine, and are the same for every CPU. Only their prices differ.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from nn8 import layout
from nn8.layout import kernel_depth, whole_words

from nn8_host.budget.summary import KIND_NAMES
from nn8_host.compiler.cost import slides_3x3

Counts = Iterator[tuple[str, float]]

_SMALL_SHIFT = -9  # With less of a right shift, sums mostly fit 16 bits and are scaled faster.
_SHORT_LINE = 24
_POOL_SUMS = 256


def _ceiling(count: int, size: int) -> int:
    return -(-count // size)


def _strips(step: Any, items: int) -> Iterator[tuple[int, int]]:
    """Each length of strip, and how many have it."""
    whole, rest = divmod(items, step.strip)
    yield from ((length, times) for length, times in ((step.strip, whole), (rest, 1)) if length)


def _requantize(step: Any, outputs: float) -> Counts:
    sign = "rectified" if step.low >= step.zero_point else "signed"
    yield f"{sign} {'small' if step.shift > _SMALL_SHIFT else 'large'} sum", outputs


def _clear_share(size: int, out: int, kernel: int, stride: int, dilation: int, pad: int) -> float:
    """The share of an axis's windows that see no padding."""
    last = min((size - 1 - (kernel - 1) * dilation + pad) // stride, out - 1)
    return max(last - _ceiling(pad, stride) + 1, 0) / out


def _clear_shares(step: Any) -> tuple[float, float]:
    rows = _ceiling(step.items, step.out_width) if step.kind == layout.CONVOLUTION else step.items
    down = step.height, rows, step.kernel_y, step.stride_y, step.dilation_y, step.pad_y
    across = step.width, step.out_width, step.kernel_x, step.stride_x, step.dilation_x, step.pad_x
    return _clear_share(*down), _clear_share(*across)


def _move_lines(lines: float, size: int, aligned: bool) -> Counts:
    way = "aligned" if aligned and size > 4 else "short" if size <= _SHORT_LINE else "unaligned"
    way = "long" if way == "aligned" and size >= 48 else way
    yield f"{way} line", lines
    yield f"{way} line's byte", lines * size


def _dense(step: Any, pixels: int) -> Counts:
    depth, outputs = kernel_depth(step), pixels * step.out_channels
    yield "dense pixel", pixels
    yield "dense input", pixels * depth * _ceiling(step.out_channels, 128)
    yield "dense MAC", outputs * whole_words(depth)
    yield "dense output", outputs
    yield "dense output's further chunk", outputs * ((depth - 1) // 128)
    yield "dense output's scale", outputs * step.per_channel


def _stage_windows(step: Any, in_panel: int, alone: int) -> Counts:
    line, lines = step.kernel_x * step.channels, step.kernel_y
    down, across = _clear_shares(step)
    clear = down * across * (step.dilation_x == 1)
    padded = (in_panel + alone) * (1 - clear)
    aligned = step.channels % 4 == 0
    yield "padded window", padded
    yield "padded window's byte", padded * line * lines
    if step.dilation_x > 1:
        yield from _move_lines(padded * lines * step.kernel_x, step.channels, aligned)
    else:
        yield from _move_lines(padded * lines, line, aligned)
    if step.kernel_x == step.width and step.dilation_y == 1:
        line, lines = line * lines, 1
    if lines > 1:
        staged = clear * (alone + (in_panel if line % 4 else 0))
        yield "staged window", staged
        yield from _move_lines(staged * lines, line, aligned)
    direct = 0 if lines > 1 and line % 4 else clear * in_panel
    yield "widened line", direct * lines
    yield "unaligned widened byte", 0 if aligned else direct * line * lines


def _convolution(step: Any, items: int) -> Counts:
    depth, channels = whole_words(kernel_depth(step)), step.out_channels
    yield "dense step" if step.items == 1 else "convolution step", 1
    for length, times in _strips(step, items):
        lanes = length if length % 4 == 3 else length & -4
        yield from _stage_windows(step, lanes * times, (length - lanes) * times)
        yield from _dense(step, (length - lanes) * times)
        if lanes:
            yield "panel", times
            yield "lane", times * lanes
            yield "widened byte", times * lanes * depth
            yield "panel's channel", times * channels
            yield "panel's weight", times * channels * depth
            yield "panel's output", times * channels * whole_words(lanes)
            yield "panel MAC", times * channels * whole_words(lanes) * depth
    yield from _requantize(step, items * channels)


def _narrow(step: Any, items: int) -> Counts:
    line = whole_words(step.kernel_x * step.channels)
    depth, lanes = line * step.kernel_y, whole_words(step.out_channels)
    yield "narrow step", 1
    yield "narrow lane", step.out_channels
    yield "narrow weight", step.out_channels * depth
    for rows, times in _strips(step, items):
        columns, lines = times * step.out_width, (rows - 1) * step.stride_y + step.kernel_y
        yield "column", columns
        yield "column's channel", columns * step.out_channels
        yield "column's line", columns * lines
        yield "column's byte", columns * lines * line
        padded = columns * (1 - _clear_shares(step)[1])
        yield "padded column", padded
        yield from _move_lines(padded * lines, line, step.channels % 4 == 0)
    pixels = items * step.out_width
    yield "narrow pixel", pixels
    yield "narrow pixel's byte", pixels * depth
    yield "narrow output", pixels * lanes
    yield "narrow MAC", pixels * lanes * depth
    yield from _requantize(step, pixels * step.out_channels)


def _filters(step: Any, filters: int, pixels: int) -> Counts:
    """Some CPUs have a faster loop for each of these shapes."""
    taps, in_rows = kernel_depth(step), step.plane and step.dilation_x == 1
    if pixels == 1:
        way = "batched" if not step.plane and step.channels == step.out_channels else "lone"
    elif step.out_width == step.kernel_x == step.stride_y == step.dilation_y == 1:
        way = "sliding plane" if step.plane else "sliding"
    else:
        way = "row" if in_rows else "scattered"
    yield f"{way} filter", filters
    yield f"{way} filter's tap", filters * taps
    if pixels > 1:
        outputs = filters * whole_words(pixels)
        yield f"{way} filter's output", outputs
        yield f"{way} filter MAC", outputs * taps
        if way == "row":
            adjoin = step.out_width == step.dilation_y == 1
            yield "row filter's row", outputs * (1 if adjoin else step.kernel_y)


def _depthwise(step: Any, items: int) -> Counts:
    taps = kernel_depth(step)
    yield "depthwise step", 1
    for rows, times in _strips(step, items):
        pixels, filters = rows * step.out_width, times * step.out_channels
        yield "depthwise strip", times
        if step.plane:
            height = (rows - 1) * step.stride_y + (step.kernel_y - 1) * step.dilation_y + 1
            width = (step.out_width - 1) * step.stride_x + (step.kernel_x - 1) * step.dilation_x + 1
            inside = min(height, step.height), min(width, step.width)
            yield "plane's word", times * height * width
            yield "plane", times * step.channels
            yield "gathered run", times * step.channels * min(inside)
            yield "gathered byte", times * step.channels * inside[0] * inside[1]
        if step.plane and slides_3x3(step):
            yield "3x3 filter", filters
            yield "3x3 run", filters * min(rows, step.out_width)
            yield "3x3 output", filters * pixels
        else:
            yield "filter's place", times * (pixels + taps)
            yield from _filters(step, filters, pixels)
    yield from _requantize(step, items * step.out_width * step.out_channels)


def _pool(step: Any, items: int) -> Counts:
    name = "max" if step.kind == layout.MAX_POOL else "sum"
    pixels, (down, across) = items * step.out_width, _clear_shares(step)
    length, clear = (step.strip, down) if step.out_width == 1 else (step.out_width, across)
    together = max(_POOL_SUMS // step.channels, 1)
    runs = pixels * (1 - clear + _ceiling(round(length * clear), together) / length)
    taps = min(step.kernel_y, step.height) * min(step.kernel_x, step.width)
    outputs, folds = pixels * step.channels, _ceiling(taps, 4)
    way = f"{name} of {'bytes' if step.channels % 4 else 'words'}"
    yield "pool step", 1
    yield f"{name} run", runs
    yield "pool run's tap", runs * taps
    yield f"{way}, pixel", pixels * folds
    yield f"{way}, fold", outputs * folds
    yield f"{way}, tap", outputs * taps
    yield f"{name} output", outputs
    if step.kind == layout.SUM:
        yield from _requantize(step, outputs)
    else:
        yield "clamped output", outputs * (step.high - step.low < 255)
        if step.kind == layout.AVERAGE_POOL:
            yield "average", outputs


def _binary(step: Any, items: int) -> Counts:
    alike = {layout.SUBTRACT: layout.ADD, layout.MAXIMUM: layout.MINIMUM}
    name = KIND_NAMES[alike.get(step.kind, step.kind)]
    yield f"{name} step", 1
    yield f"{name} element", items
    if step.other_size < items:
        yield "repeated operand", 1
    if step.kind == layout.PRELU:
        yield "PReLU value", min(items / 4, 127 - step.source_zero)
    elif step.kind == layout.MULTIPLY:
        yield from _requantize(step, items)


def _copy(step: Any, items: int) -> Counts:
    groups = items * step.count1
    lines, size = groups * step.count2, step.count3
    yield "copy step", 1
    yield "copy's group", groups
    if step.source3 == step.result3 == 1:
        places = (step.source | step.result) // layout.SPACES | step.source2 | step.result2 | size
        yield from _move_lines(lines, size, places % 4 == 0)
    else:
        way = "filled" if (step.source3, step.result3) == (0, 1) else "scattered"
        yield f"{way} line", lines
        yield f"{way} byte", lines * size


def moved(size: int, offsets: int) -> Counts:
    """`offsets` is those of both ends, or'ed together."""
    yield f"moved {'unaligned' if offsets % 4 else 'aligned'} byte", size


def _simple(step: Any, items: int) -> Counts:
    if step.kind == layout.MOVE:
        yield "move step", 1
        yield from moved(items, (step.source | step.result) // layout.SPACES)
        return
    name, depth = KIND_NAMES[step.kind], getattr(step, "depth", 1)
    yield f"{name} step", 1
    yield f"{name} element", items * depth
    if step.kind in (layout.SOFTMAX, layout.ARG_MAX):
        yield f"{name} run", items


_COUNTERS = {
    layout.CONVOLUTION: _convolution,
    layout.NARROW_CONVOLUTION: _narrow,
    layout.DEPTHWISE: _depthwise,
    layout.COPY: _copy,
    **dict.fromkeys(range(layout.MAX_POOL, layout.SUM + 1), _pool),
    **dict.fromkeys(range(layout.ADD, layout.MAXIMUM + 1), _binary),
}


def step_work(step: Any, items: int) -> Counts:
    """For one run of that many of its items."""
    return _COUNTERS.get(step.kind, _simple)(step, items)


def total(counts: Counts) -> Counter[str]:
    summed: Any = Counter()
    for name, count in counts:
        summed[name] += count
    return +summed
