"""Turns each operation into a step: a record of the file format, still without its places."""

import struct
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np
from nn8 import layout

from nn8_host import graph
from nn8_host.compiler.edges import FloatEdge
from nn8_host.compiler.exponentials import exponentials
from nn8_host.errors import Refusal
from nn8_host.graph import Buffer, Operation, Requantize, Window

_POOL_STRIP_BYTES = 128
_SHORT_LINE_BYTES = 256


@dataclass(eq=False)
class Step:
    """The record's operands are offsets within their buffers until the writer places them."""

    layer: str
    record: Any
    source: Buffer
    result: Buffer
    other: Buffer | None = None
    keep: Any = None

    @property
    def reads(self) -> list[Buffer]:
        return [self.source] if self.other is None else [self.source, self.other]


def make_record(kind: int, **fields: int) -> Any:
    record = layout.RECORDS[kind][0]
    blank = record(*[0] * len(record._fields))
    return blank._replace(kind=kind, **{name: int(value) for name, value in fields.items()})


def _step(operation: Operation, kind: int, other: Buffer | None = None, **fields: int) -> Step:
    record = make_record(kind, **{"strip": 1, **fields})
    return Step(operation.layer, record, operation.source, operation.result, other)


def _constant(data: bytes) -> Buffer:
    return Buffer("", len(data), data)


def _output_fields(requantize: Requantize) -> dict[str, int]:
    fields = {"zero_point": requantize.zero_point, "low": requantize.low, "high": requantize.high}
    if requantize.scales:
        fields |= vars(requantize.scales[0])
    return fields


def _window_fields(window: Window) -> dict[str, int]:
    fields = {"items": window.y.out, "channels": window.channels, "out_channels": window.channels}
    fields |= {"height": window.y.size, "width": window.x.size, "out_width": window.x.out}
    for name, axis in (("y", window.y), ("x", window.x)):
        fields[f"kernel_{name}"] = axis.kernel
        fields[f"stride_{name}"] = axis.stride
        fields[f"dilation_{name}"] = axis.dilation if axis.kernel > 1 else 1
        fields[f"pad_{name}"] = axis.pad
    return fields


def _pool_fields(window: Window) -> dict[str, int]:
    """The kernel works along rows, or else down a strip of them."""
    rows = max(_POOL_STRIP_BYTES // window.channels, 1) if window.x.out == 1 else 1
    return _window_fields(window) | {"strip": min(rows, window.y.out)}


@singledispatch
def lower(operation: Operation) -> Step:
    raise NotImplementedError(type(operation))


@lower.register(graph.Convolution)
@lower.register(graph.Depthwise)
def _weighted(operation: graph.Convolution | graph.Depthwise) -> Step:
    weights = operation.weights.reshape(len(operation.weights), -1)
    count, depth = weights.shape
    bias = operation.bias - operation.input_zero_point * weights.sum(1, dtype=np.int64)
    scales = operation.requantize.scales
    per_channel = len(set(scales)) > 1
    heads = bias.reshape(-1, 1)
    if per_channel:
        heads = np.hstack([[(scale.multiplier, scale.shift) for scale in scales], heads])
    stored = np.full((count, layout.whole_words(depth)), 128, np.uint8)
    stored[:, :depth] ^= weights.view(np.uint8)
    channels = _constant(np.hstack([heads.astype("<i4").view(np.uint8), stored]).tobytes())

    window = operation.window
    fields = _window_fields(window) | _output_fields(operation.requantize)
    fields |= {"out_channels": count, "offset": operation.input_zero_point}
    fields |= {"per_channel": per_channel, "extreme": (weights == -128).sum(1).max() > 1}
    if isinstance(operation, graph.Depthwise):
        return _step(operation, layout.DEPTHWISE, channels, **fields)
    fields["items"] = window.y.out * window.x.out
    return _step(operation, layout.CONVOLUTION, channels, **fields)


@lower.register
def _pool(pool: graph.Pool) -> Step:
    kind = layout.MAX_POOL if pool.kind == "max" else layout.AVERAGE_POOL
    return _step(pool, kind, None, low=pool.low, high=pool.high, **_pool_fields(pool.window))


@lower.register
def _sum(total: graph.Sum) -> Step:
    fields = _pool_fields(total.window) | _output_fields(total.requantize)
    return _step(total, layout.SUM, None, offset=total.bias, **fields)


@lower.register
def _binary(binary: graph.Binary) -> Step:
    fields = _output_fields(binary.requantize)
    fields |= {"items": binary.result.size, "other_size": binary.other.size}
    fields["source_zero"], fields["other_zero"] = binary.zero_points
    for name, scale in zip(("source", "other"), binary.scales, strict=False):
        fields |= {f"{name}_multiplier": scale.multiplier, f"{name}_shift": scale.shift}
    return _step(binary, getattr(layout, binary.kind.upper()), binary.other, **fields)


@lower.register
def _lookup(lookup: graph.Lookup) -> Step:
    table = _constant(lookup.table.tobytes())
    return _step(lookup, layout.LOOKUP, table, items=lookup.result.size, depth=1)


@lower.register
def _softmax(softmax: graph.Softmax) -> Step:
    table = exponentials(softmax)
    fields = {"items": softmax.source.size // softmax.depth, "depth": softmax.depth}
    data = _constant(np.array(table, "<i4").tobytes())
    return _step(softmax, layout.SOFTMAX, data, entries=len(table), **fields)


@lower.register
def _arg_max(arg_max: graph.ArgMax) -> Step:
    items = arg_max.source.size // arg_max.depth
    return _step(arg_max, layout.ARG_MAX, items=items, depth=arg_max.depth)


@lower.register
def _float_edge(edge: FloatEdge) -> Step:
    (bits,) = struct.unpack("<I", struct.pack("<f", edge.port.scale))
    if not 0 < bits >> 23 < 246:
        raise Refusal(f"{edge.port.name} has an unusable scale, {edge.port.scale}")
    return _step(
        edge,
        layout.QUANTIZE if edge.is_input else layout.DEQUANTIZE,
        items=edge.port.buffer.size,
        zero_point=edge.port.zero_point,
        mantissa=bits & 0x7FFFFF | 0x800000,
        exponent=bits >> 23,
    )


@lower.register
def _copy(copy: graph.Copy) -> Step:
    axes: list[tuple[int, int, int]] = []
    for count, source, result in zip(
        copy.counts, copy.source_strides, copy.result_strides, strict=True
    ):
        if axes and axes[-1][1:] == (count * source, count * result):
            axes[-1] = (axes[-1][0] * count, source, result)
        elif count > 1:
            axes.append((count, source, result))
    fields = {"source": copy.source_offset, "result": copy.result_offset}
    *outer, inner = axes or [(1, 1, 1)]
    if not outer and inner[1:] == (1, 1):
        return _step(copy, layout.MOVE, None, items=inner[0], depth=1, **fields)
    # The kernel does the last two loops in one go. A job can stop between turns of the first.
    is_brief = len(outer) == 1 and inner[1:] == (1, 1) and inner[0] < _SHORT_LINE_BYTES
    place = 0 if is_brief else 1
    outer[place:place] = [(1, 0, 0)] * (3 - len(outer))
    for i, (count, source, result) in enumerate([*outer, inner]):
        fields |= {f"count{i}" if i else "items": count, f"source{i}": source, f"result{i}": result}
    return _step(copy, layout.COPY, None, **fields)
