"""Gives ports that are not int8 a buffer of their own type, and the operation that converts it."""

from dataclasses import dataclass, replace

import numpy as np

from nn8_host.graph import Buffer, Copy, Graph, Lookup, Operation, Port

_FLIP_SIGN = (np.arange(256, dtype=np.uint8) ^ 0x80).view(np.int8)


@dataclass(eq=False)
class FloatEdge(Operation):
    port: Port
    is_input: bool


def _convert(port: Port, is_input: bool) -> tuple[Port, Operation]:
    outer = Buffer(port.name, port.buffer.size * (4 if port.type == "float32" else 1))
    source, result = (outer, port.buffer) if is_input else (port.buffer, outer)
    layer = "input" if is_input else "output"
    if port.type == "float32":
        return replace(port, buffer=outer), FloatEdge(layer, source, result, port, is_input)
    if port.type == "uint8":
        flipped = replace(port, buffer=outer, zero_point=port.zero_point + 128)
        return flipped, Lookup(layer, source, result, _FLIP_SIGN)
    return replace(port, buffer=outer), Copy(layer, source, result, (outer.size,), 0, (1,), 0, (1,))


def add_edges(graph: Graph) -> Graph:
    inputs, outputs, before, after = [], [], [], []
    for port in graph.inputs:
        if port.type in ("uint8", "float32"):
            port, operation = _convert(port, is_input=True)
            before.append(operation)
        inputs.append(port)
    taken = {port.buffer for port in inputs}
    for port in graph.outputs:
        # An output keeps its value until the next run, so it shares its bytes with nothing.
        shared = port.buffer in taken or port.buffer.data is not None
        if shared or port.type in ("uint8", "float32"):
            port, operation = _convert(port, is_input=False)
            after.append(operation)
        taken.add(port.buffer)
        outputs.append(port)
    return Graph(inputs, outputs, before + graph.operations + after, dict(graph.meta))
