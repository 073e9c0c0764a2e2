"""Lays out a .nn8 file: header, steps, description, small constants, weights, notes."""

import json
import struct
import zlib
from collections import defaultdict
from typing import Any

import numpy as np
from nn8 import layout
from nn8.loader.file import CHECKED_FROM, HEADER_BYTES

from nn8_host.compiler.planner import Placed, Plan
from nn8_host.compiler.steps import Step, lower
from nn8_host.compiler.streaming import Window
from nn8_host.errors import Refusal
from nn8_host.graph import Buffer, Copy, Graph, Port

_PORT_SPACES = {"uint8": layout.UINT8S, "float32": layout.FLOATS, "int32": layout.INT32S}
_MOST_BYTES = 1 << 26


class _Places:
    """Where the buffers that never move are. Equal constants are stored once."""

    def __init__(self, ports: list[Port]) -> None:
        self.sizes: dict[int, int] = defaultdict(int)
        self.constants: dict[bytes, int] = {}
        self._spaces = {port.buffer: _PORT_SPACES.get(port.type, layout.STATE) for port in ports}
        self._private: dict[Buffer, int] = {}

    def _take(self, space: int, size: int) -> int:
        offset = self.sizes[space]
        self.sizes[space] += layout.whole_words(size)
        return offset * layout.SPACES + space

    def operand(self, buffer: Buffer | None, in_arena: int | None = None) -> int:
        if buffer is None:
            return 0
        if in_arena is not None:
            return in_arena * layout.SPACES + layout.ARENA
        if buffer.data is not None and not buffer.is_state:
            if buffer.data not in self.constants:
                self.constants[buffer.data] = self._take(layout.CONSTANTS, buffer.size)
            return self.constants[buffer.data]
        if buffer not in self._private:
            self._private[buffer] = self._take(self._spaces.get(buffer, layout.STATE), buffer.size)
        return self._private[buffer]

    def words(self, steps: list[Placed]) -> bytes:
        words: list[int] = []
        for placed in steps:
            step, record = placed.step, placed.step.record
            operands = {
                name: self.operand(getattr(step, name), getattr(placed, name))
                + getattr(record, name) * layout.SPACES
                for name in ("source", "other", "result")
            }
            words += [*(step.keep or ()), *record._replace(**operands)]
        return np.array(words, np.int64).astype("<i4").tobytes()


def _fill(buffer: Buffer, data: bytes) -> Placed:
    uniform = len(set(data)) == 1
    source = Buffer("", 1, data[:1]) if uniform else Buffer("", len(data), data)
    copy = Copy("reset", source, buffer, (buffer.size,), 0, (0 if uniform else 1,), 0, (1,))
    return Placed(lower(copy), None, None, None)


def _reset_steps(graph: Graph, steps: list[Step], window: Window | None) -> list[Placed]:
    buffers = dict.fromkeys(buffer for step in steps for buffer in [*step.reads, step.result])
    resets = [_fill(b, b.data) for b in buffers if b.is_state and b.data is not None]
    if window:
        port = graph.inputs[0]
        zero = 0 if port.type == "float32" else port.zero_point & 255
        resets.append(_fill(port.buffer, bytes([zero])))
    return resets


def _json(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    return text.ljust(layout.whole_words(len(text)))


def write(graph: Graph, plan: Plan, window: Window | None) -> bytes:
    steps = [placed.step for placed in plan.steps]
    resets = _reset_steps(graph, steps, window)
    places = _Places(graph.inputs + graph.outputs)

    def describe(port: Port) -> list[Any]:
        (scale_bits,) = struct.unpack("<I", struct.pack("<f", port.scale))
        operand = places.operand(port.buffer, plan.inputs.get(port.buffer))
        shape = [int(length) for length in port.shape]
        return [port.name, shape, port.type, scale_bits, int(port.zero_point), operand]

    meta = graph.meta | {"inputs": [describe(port) for port in graph.inputs]}
    meta["outputs"] = [describe(port) for port in graph.outputs]
    if window:
        meta["window"] = [window.frame, window.stride]
    description = _json(meta)
    every_step = steps + [placed.step for placed in resets]
    step_words = sum(len(step.record) + len(step.keep or ()) for step in every_step)
    places.sizes[layout.CONSTANTS] = HEADER_BYTES + 4 * step_words + len(description)
    # Weights come last, so that a board short of memory can leave them in the file.
    for step in every_step:
        for buffer in [step.source] if step.record.kind <= layout.DEPTHWISE else step.reads:
            if buffer.data is not None:
                places.operand(buffer)
    resident = places.sizes[layout.CONSTANTS]
    run, reset = places.words(plan.steps), places.words(resets)
    constants = b"".join(
        data.ljust(layout.whole_words(len(data)), b"\0") for data in places.constants
    )
    notes = _json([step.layer for step in steps])
    places.sizes[layout.ARENA] = plan.size
    size = places.sizes[layout.CONSTANTS] + len(notes)
    if max(size, *places.sizes.values()) >= _MOST_BYTES:
        raise Refusal("the model is too large: its file and its memory may each take up to 64 MB")
    sections = [size, len(run) // 4, len(reset) // 4, len(description), resident, len(notes)]
    spaces = [places.sizes[space] for space in range(layout.ARENA, layout.SCRATCH)]
    header = np.array(sections + spaces, "<u4").tobytes()
    assert CHECKED_FROM + len(header) == HEADER_BYTES
    checked = header + run + reset + description + constants + notes
    return layout.MAGIC + struct.pack("<II", layout.VERSION, zlib.crc32(checked)) + checked
