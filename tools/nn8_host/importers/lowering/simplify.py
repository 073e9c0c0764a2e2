"""Rewrites of the finished operations that change no byte of any output."""

from collections import Counter
from dataclasses import replace

import numpy as np

from nn8_host.graph import Binary, Buffer, Convolution, Copy, Depthwise, Graph, Lookup, Operation
from nn8_host.importers.lowering.fixed_point import BYTES


def simplify(graph: Graph) -> None:
    outputs = {port.buffer for port in graph.outputs}
    operations = _without_dead(graph.operations, outputs)
    operations = _read_state_in_place(operations, outputs)
    graph.operations = _fuse_clips(operations, outputs)


def _sources(operation: Operation) -> list[Buffer]:
    return [operation.source, *([operation.other] if isinstance(operation, Binary) else [])]


def _without_dead(operations: list[Operation], outputs: set[Buffer]) -> list[Operation]:
    writers: dict[Buffer, list[Operation]] = {}
    for operation in operations:
        writers.setdefault(operation.result, []).append(operation)
    live, pending = set(outputs), list(outputs)
    while pending:
        for operation in writers.get(pending.pop(), []):
            pending += set(_sources(operation)) - live
            live.update(_sources(operation))
    return [operation for operation in operations if operation.result in live]


def _read_state_in_place(operations: list[Operation], outputs: set[Buffer]) -> list[Operation]:
    """Drop the copy of a variable if the variable is not assigned before the copy's last use."""
    last_use = {b: index for index, op in enumerate(operations) for b in _sources(op)}
    next_write: dict[Buffer, int] = {}
    variables: dict[Buffer, Buffer] = {}
    for index, operation in reversed(list(enumerate(operations))):
        source, result = operation.source, operation.result
        is_copy = isinstance(operation, Copy) and source.is_state and result not in outputs
        if is_copy and last_use[result] < next_write.get(source, len(operations)):
            variables[result] = source
        next_write[result] = index
    for operation in operations:
        operation.source = variables.get(operation.source, operation.source)
        if isinstance(operation, Binary):
            operation.other = variables.get(operation.other, operation.other)
    return [operation for operation in operations if operation.result not in variables]


def _fuse_clips(operations: list[Operation], outputs: set[Buffer]) -> list[Operation]:
    """A table that only clips, such as a separate RELU6, merges into the layer before it."""
    uses = Counter([*outputs, *(buffer for op in operations for buffer in _sources(op))])
    writers: dict[Buffer, Operation] = {}
    kept = []
    for operation in operations:
        before = writers.get(operation.source) if uses[operation.source] == 1 else None
        if before and isinstance(operation, Lookup) and _absorb(before, operation):
            before.result = operation.result
            writers[before.result] = before
        else:
            writers[operation.result] = operation
            kept.append(operation)
    return kept


def _absorb(before: Operation, lookup: Lookup) -> bool:
    is_raw = isinstance(before, Binary) and before.kind in ("minimum", "maximum")
    if is_raw or not isinstance(before, Convolution | Depthwise | Binary):
        return False
    if (lookup.table != np.clip(BYTES, lookup.table.min(), lookup.table.max())).any():
        return False
    low, high = lookup.table[[before.requantize.low, before.requantize.high]].tolist()
    before.requantize = replace(before.requantize, low=low, high=high)
    return True
