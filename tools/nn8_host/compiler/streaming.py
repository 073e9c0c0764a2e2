"""Works out which results survive when the input window slides, and so need no computing."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from nn8 import layout

from nn8_host.compiler import cost
from nn8_host.compiler.steps import Step, make_record
from nn8_host.errors import Refusal
from nn8_host.graph import Buffer, Graph

# Deep layers with a long time stride are run whole if the others make up this much of the work.
_WORTH_STREAMING = 0.85


@dataclass(frozen=True)
class Timeline:
    """Each `period` frames, a buffer's bytes from `start` to `end` move up by `shift`."""

    period: int
    shift: int
    start: int
    end: int

    def in_whole(self, size: int) -> "Timeline":
        """The same, with a period long enough that it shifts by a multiple of `size`."""
        return self.every(self.period * size // math.gcd(self.shift, size))

    def every(self, period: int) -> "Timeline":
        return Timeline(period, self.shift * period // self.period, self.start, self.end)


@dataclass
class Window:
    """What a model that keeps its input window needs."""

    frame: int
    buffers: set[Buffer]
    stride: int = 0
    slide: Step | None = None


def _frame_bytes(graph: Graph, steps: list[Step]) -> int:
    """A frame is a row of the first window to see the input, however it was reshaped."""
    port = graph.inputs[0]
    if "frontend" in graph.meta:
        return graph.meta["frontend"]["channels"] * port.buffer.size // math.prod(port.shape)
    lengths = [length for length in port.shape if length > 1]
    if len(lengths) > 1:
        return port.buffer.size // lengths[0]
    carried = {port.buffer}
    for step in steps:
        record = step.record
        if step.source in carried:
            if record.kind <= layout.SUM and record.height > 1:
                return port.buffer.size // record.height
            if layout.SUM < record.kind <= layout.LOOKUP or record.kind == layout.QUANTIZE:
                carried.add(step.result)
    return port.buffer.size // math.prod(port.shape)


def _through_window(step: Any, line: Timeline) -> Timeline:
    row, out_row = step.width * step.channels, step.out_width * step.out_channels
    rows = step.items // step.out_width if step.kind == layout.CONVOLUTION else step.items
    line = line.in_whole(row * step.stride_y)
    span = (step.kernel_y - 1) * step.dilation_y + 1
    first = -(-(-(-line.start // row) + step.pad_y) // step.stride_y)
    last = min(rows, (line.end // row + step.pad_y - span) // step.stride_y + 1)
    shift = line.shift // (row * step.stride_y)
    return Timeline(line.period, shift * out_row, first * out_row, last * out_row)


def _through_binary(step: Step, lines: dict[Buffer, Timeline]) -> Timeline | None:
    assert step.other is not None
    line = lines[step.source]
    if step.other.data is not None and not step.other.is_state:
        return line.in_whole(step.other.size)
    if step.other not in lines or step.other.size != step.source.size:
        return None
    period = math.lcm(line.period, lines[step.other].period)
    line, other = line.every(period), lines[step.other].every(period)
    if line.shift != other.shift:
        return None
    return Timeline(period, line.shift, max(line.start, other.start), min(line.end, other.end))


def _copy_axes(record: Any) -> list[tuple[int, int, int]]:
    if record.kind == layout.MOVE:
        return [(record.items, 1, 1)]
    counts = (record.items, record.count1, record.count2, record.count3)
    axes = zip(counts, record[9:13], record[13:17], strict=True)
    return [axis for axis in axes if axis[0] > 1] or [(1, 1, 1)]


def _through_copies(copies: list[Step], lines: dict[Buffer, Timeline]) -> Timeline | None:
    """Guess the shift from one copy's strides, then test it on every byte of the result."""
    timed = [copy for copy in copies if copy.source in lines]
    if not timed:
        return None
    _, source_stride, result_stride = _copy_axes(timed[0].record)[0]
    if source_stride <= 0:
        return None
    periods = [lines[copy.source].period for copy in timed]
    period = math.lcm(*periods, lines[timed[0].source].in_whole(source_stride).period)
    shift = lines[timed[0].source].every(period).shift // source_stride * result_stride
    # Each byte is named by where it comes from, now and after a slide; negative means unknown.
    now, later = np.full(copies[0].result.size, -1), np.full(copies[0].result.size, -2)
    for copy in copies:
        source, result = np.array([copy.record.source]), np.array([copy.record.result])
        for count, source_step, result_step in _copy_axes(copy.record):
            source = np.add.outer(source, np.arange(count) * source_step).ravel()
            result = np.add.outer(result, np.arange(count) * result_step).ravel()
        if copy.source in lines:
            line = lines[copy.source].every(period)
            name = source + ([c.source for c in timed].index(copy.source) + 1 << 32)
            moves = (source >= line.start) & (source < line.end)
            now[result] = np.where(moves, name, -1)
            later[result] = np.where(moves, name + line.shift, -2)
        elif copy.source.data is not None and not copy.source.is_state:
            now[result] = later[result] = np.frombuffer(copy.source.data, np.uint8)[source]
        else:
            now[result], later[result] = -1, -2
    if not 0 < shift < len(now):
        return None
    breaks = np.flatnonzero(np.r_[True, later[:-shift] != now[shift:], True])
    longest = np.diff(breaks).argmax()
    return Timeline(period, shift, int(breaks[longest]), int(breaks[longest + 1]) - 1 + shift)


def _timelines(steps: list[Step], window: Buffer, frame: int) -> dict[Buffer, Timeline]:
    lines = {window: Timeline(1, frame, 0, window.size)}
    writers = defaultdict(list)
    for step in steps:
        writers[step.result].append(step)
    for step in steps:
        kind, line = step.record.kind, None
        if step.result.is_state or step is not writers[step.result][-1]:
            continue
        if kind >= layout.MOVE:
            line = _through_copies(writers[step.result], lines)
        elif step.source not in lines:
            continue
        elif kind <= layout.SUM:
            line = _through_window(step.record, lines[step.source])
        elif kind <= layout.MAXIMUM:
            line = _through_binary(step, lines)
        elif kind == layout.LOOKUP:
            line = lines[step.source]
        elif kind == layout.QUANTIZE:
            floats = lines[step.source]
            line = Timeline(floats.period, floats.shift // 4, floats.start // 4, floats.end // 4)
        if line and line.end - line.start > line.shift:
            lines[step.result] = line
    return lines


def _choose_stride(steps: list[Step], lines: dict[Buffer, Timeline]) -> int:
    work: dict[int, float] = defaultdict(float)
    for step in steps:
        work[lines[step.result].period] += cost.cycles(step.record)
    for stride in sorted({*work, math.lcm(*work)}):
        covered = sum(cycles for period, cycles in work.items() if stride % period == 0)
        if covered >= _WORTH_STREAMING * sum(work.values()):
            break
    return stride


def _reads_only_new(reader: Step, writer: Step) -> bool:
    """Whether the reader needs just the items that the writer computes on the same run."""
    one, other, record = reader.keep, writer.keep, reader.record
    if not one or one.period != other.period:
        return False
    if record.kind <= layout.SUM:
        geometry = (record.kernel_y, record.stride_y, record.pad_y + 1)
        rows = reader.result.size // (record.out_width * record.out_channels)
        if geometry != (1, 1, 1) or rows != record.height:
            return False
    return all(
        getattr(one, name) * writer.record.items == getattr(other, name) * record.items
        for name in ("first", "last", "rate")
    )


def _stream(graph: Graph, steps: list[Step], window: Window) -> None:
    source = graph.inputs[0].buffer
    lines = _timelines(steps, source, window.frame)
    outputs = {port.buffer for port in graph.outputs}
    timed = [step for step in steps if step.result in lines and step.result not in outputs]
    timed = [step for step in timed if step.record.kind < layout.MOVE]
    if not timed:
        return
    window.stride = _choose_stride(timed, lines)
    timed = [step for step in timed if window.stride % lines[step.result].period == 0]
    for step in timed:
        line, item = lines[step.result], step.result.size // step.record.items
        fields = {"first": line.start // item, "last": line.end // item, "rate": line.shift // item}
        step.keep = make_record(layout.KEEP, period=line.period, **fields)
    readers = defaultdict(list)
    for step in steps:
        for buffer in step.reads:
            readers[buffer].append(step)
    for step in timed:
        if not all(_reads_only_new(reader, step) for reader in readers[step.result]):
            step.keep = step.keep._replace(item_bytes=step.result.size // step.record.items)
            window.buffers.add(step.result)
    before = Buffer("the window at the last run", source.size)
    record = make_record(
        layout.SLIDE, items=source.size // window.frame, strip=1, depth=window.frame
    )
    window.slide = Step("slide", record, source, before)
    window.buffers.add(before)


def find_window(graph: Graph, steps: list[Step], stream: bool) -> Window | None:
    """Audio and streamed models keep a window. Steps that can reuse results get their `keep`."""
    if not stream and "frontend" not in graph.meta:
        return None
    if len(graph.inputs) > 1:
        raise Refusal("a model that keeps a window must have one input: leave out --stream")
    window = Window(_frame_bytes(graph, steps), {graph.inputs[0].buffer})
    if stream:
        _stream(graph, steps, window)
    return window
