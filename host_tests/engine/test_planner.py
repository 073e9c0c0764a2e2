"""The planner never lets a write clobber a byte that is still to be read.

Every byte of the arena is tagged with the buffer and index that it holds, and the steps are played
strip by strip in the worst order that a back end may use: all writes of a strip before its reads.
"""

from unittest import mock

import numpy as np
import pytest
from engine.cases import compile_any_way
from nn8 import layout
from nn8.loader.check import needs
from nn8.python.window import taps
from nn8_host.compiler import planner, writer
from support.random_models import CORE_KINDS, random_graph


class Clobbered(Exception):
    pass


def make_plan(tflite, seed):
    with mock.patch.object(writer, "write", lambda graph, plan, window: plan):
        return compile_any_way(tflite, seed)


def window_strips(step):
    """The bytes that each strip reads and writes, and whether it reads them first."""
    each = 1 if step.kind == layout.CONVOLUTION else step.out_width
    for first in range(0, step.items, step.strip):
        pixels = np.arange(first * each, min(first + step.strip, step.items) * each)
        seen = np.array([at for p in pixels for at in taps(step, p) if at is not None], int)
        if step.kind == layout.DEPTHWISE and step.channels == step.out_channels:
            for channel in range(step.channels):
                yield seen + channel, pixels * step.channels + channel, True
        else:
            reads = np.add.outer(seen, np.arange(step.channels)).ravel()
            writes = np.add.outer(pixels * step.out_channels, np.arange(step.out_channels))
            yield reads, writes.ravel(), False


def strips(step, sizes):
    if step.kind <= layout.SUM:
        yield from window_strips(step)
    elif step.kind <= layout.LOOKUP:  # In any order, so only an element's own byte may be shared.
        yield np.arange(step.items), np.arange(step.items), True
    else:
        yield np.arange(sizes[0]), np.arange(sizes[1]), False


def play(plan):
    arena, numbers = np.full(plan.size, -1), {}

    def tags(buffer, indices):
        return (numbers.setdefault(buffer, len(numbers)) << 32) + indices

    def read(buffer, at, indices):
        if at is not None and (arena[at + indices] != tags(buffer, indices)).any():
            raise Clobbered(buffer.name)

    def write(buffer, at, indices):
        if at is not None:
            assert at >= 0
            arena[at + indices] = tags(buffer, indices)

    for buffer, at in plan.inputs.items():
        write(buffer, at, np.arange(buffer.size))
    for placed in plan.steps:
        step, record = placed.step, placed.step.record
        scratch = needs(record)[3]
        assert placed.result is None or placed.result >= scratch
        arena[:scratch] = -1
        for reads, writes, reads_first in strips(record, (step.source.size, step.result.size)):
            if not reads_first and step.source is not step.result:
                write(step.result, placed.result, writes)
            read(step.source, placed.source, reads)
            if step.other:
                read(step.other, placed.other, np.arange(step.other.size))
            write(step.result, placed.result, writes)
        if step.other and step.other.size < step.result.size:
            read(step.other, placed.other, np.arange(step.other.size))


@pytest.fixture(scope="module")
def graphs():
    return [random_graph(seed, CORE_KINDS) for seed in range(50)] + [
        random_graph(seed) for seed in range(50)
    ]


def test_no_live_byte_is_overwritten(graphs):
    plans = [make_plan(graph, seed) for seed, graph in enumerate(graphs)]
    for plan in plans:
        play(plan)
    assert sum(placed.step.layer == "move" for plan in plans for placed in plan.steps) > 20


def test_too_much_overlap_would_be_noticed(graphs):
    lead = planner.lead

    def too_short(record):
        return lead(record) and max(0, lead(record) - 4)

    with mock.patch.object(planner, "lead", too_short), pytest.raises(Clobbered):
        for seed, graph in enumerate(graphs):
            play(make_plan(graph, seed))
