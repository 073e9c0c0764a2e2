"""Places activations in an arena that is only as large as the most demanding step needs.

Each step takes its scratch from the start of the arena. Moving a byte costs far less than
computing one, so when the scratch or a result does not fit, the live buffers are moved first.
"""

from dataclasses import dataclass, field
from typing import Any

from nn8 import layout
from nn8.loader.check import needs

from nn8_host.compiler.overlap import lead, lead_multiple
from nn8_host.compiler.steps import Step, make_record
from nn8_host.graph import Buffer


@dataclass
class Placed:
    """A step, and where in the arena its buffers are then. Others are constant or private."""

    step: Step
    source: int | None
    other: int | None
    result: int | None


@dataclass
class Plan:
    size: int
    inputs: dict[Buffer, int] = field(default_factory=dict)
    steps: list[Placed] = field(default_factory=list)


@dataclass
class Event:
    """What a step does to the arena, which holds `held` bytes as it starts."""

    step: Step
    held: int
    is_birth: bool  # Whether the result needs a place.
    dying: list[Buffer]
    inputs: int  # The bytes of the model's inputs.

    def overlap(self, record: Any) -> tuple[Buffer | None, int]:
        """The dying buffer that the result runs into, if any, and the room it needs below that."""
        step, size = self.step, _size(self.step.result)
        # An operand that repeats is read again after the result has passed it.
        whole = [b for b in self.dying if b is step.source or b.size == step.result.size]
        whole = [buffer for buffer in whole if buffer is not step.result]
        gap = lead(record) if whole and self.is_birth and not step.keep else None
        if gap is not None:
            multiple = lead_multiple(record)
            gap = -(-max(gap, size - _size(whole[0])) // multiple) * multiple
            if gap < size:
                return whole[0], gap
        return None, size if self.is_birth else 0

    def arena_bytes(self, record: Any, scratch: int) -> int:
        # Scratch holds offsets, so a program that writes an input too early must not reach it.
        return scratch + max(self.held + self.overlap(record)[1], self.inputs)


def _size(buffer: Buffer) -> int:
    return layout.whole_words(buffer.size)


def trace(steps: list[Step], inputs: list[Buffer], private: set[Buffer]) -> list[Event]:
    """Follow the lifetimes of the buffers in the arena. All of `inputs` are there."""
    last_use = {b: i for i, step in enumerate(steps) for b in [*step.reads, step.result]}
    born, input_bytes = set(inputs), sum(map(_size, inputs))
    held = sum(_size(buffer) for buffer in inputs if buffer in last_use)
    events = []
    for i, step in enumerate(steps):
        used = dict.fromkeys([*step.reads, step.result])
        in_arena = [buffer for buffer in used if buffer.data is None and buffer not in private]
        dying = [buffer for buffer in in_arena if last_use[buffer] == i]
        is_birth = step.result in in_arena and step.result not in born
        events.append(Event(step, held, is_birth, dying, input_bytes))
        born.add(step.result)
        held += is_birth * _size(step.result) - sum(map(_size, dying))
    return events


def _find_room(event: Event, live: dict[Buffer, int], floor: int, size: int) -> int | None:
    """The highest free place for the result, since later results can only overlap downwards."""
    wanted = event.is_birth * _size(event.step.result)
    if min(live.values(), default=size) < floor:
        return None
    top = size
    for buffer, at in sorted(live.items(), key=lambda entry: -entry[1]):
        if top - at - _size(buffer) >= wanted:
            break
        top = at
    if top - wanted >= floor:
        return top - wanted
    over, gap = event.overlap(event.step.record)
    if over is None:
        return None
    below = [at + _size(buffer) for buffer, at in live.items() if at < live[over]]
    return live[over] - gap if live[over] - gap >= max(below, default=floor) else None


def _gather_room(event: Event, live: dict[Buffer, int], floor: int, size: int) -> list[Placed]:
    """Bring all free bytes together, just below the buffer that may be overlapped."""
    order = sorted(live, key=live.__getitem__)
    over, _ = event.overlap(event.step.record)
    split = order.index(over) if over else 0
    targets = {}
    for buffer in order[:split]:
        targets[buffer], floor = floor, floor + _size(buffer)
    for buffer in reversed(order[split:]):
        targets[buffer] = size = size - _size(buffer)
    # In this order none lands on another that has yet to move.
    moving = [buffer for buffer in order if targets[buffer] < live[buffer]]
    moving += [buffer for buffer in reversed(order) if targets[buffer] > live[buffer]]
    moves = []
    for buffer in moving:
        record = make_record(layout.MOVE, items=buffer.size, strip=buffer.size, depth=1)
        step = Step("move", record, buffer, buffer)
        moves.append(Placed(step, live[buffer], None, targets[buffer]))
    live.update(targets)
    return moves


def place(events: list[Event], inputs: list[Buffer]) -> Plan:
    floors = [needs(event.step.record)[3] for event in events]
    sizes = [e.arena_bytes(e.step.record, floor) for e, floor in zip(events, floors, strict=True)]
    plan = Plan(max(sizes))
    top = plan.size
    for buffer in inputs:
        plan.inputs[buffer] = top = top - _size(buffer)
    used = {buffer for event in events for buffer in event.dying}
    live = {buffer: at for buffer, at in plan.inputs.items() if buffer in used}
    for event, floor in zip(events, floors, strict=True):
        step = event.step
        at = _find_room(event, live, floor, plan.size)
        if at is None:
            plan.steps += _gather_room(event, live, floor, plan.size)
            at = _find_room(event, live, floor, plan.size)
        assert at is not None
        if event.is_birth:
            live[step.result] = at
        other = live.get(step.other) if step.other else None
        plan.steps.append(Placed(step, live.get(step.source), other, live.get(step.result)))
        for buffer in event.dying:
            del live[buffer]
    return plan
