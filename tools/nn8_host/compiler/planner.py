"""Places activations in the smallest arena that their lifetimes and overlaps allow.

Moving a byte costs far less than computing one. So the arena is as large as the worst step needs,
and when a result fits nowhere, the live buffers are moved together first.
"""

from dataclasses import dataclass, field

from nn8 import layout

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
class _Birth:
    """A new buffer, and the dying one that it may overlap from `lead` bytes below."""

    buffer: Buffer
    over: Buffer | None = None
    lead: int = 0

    @property
    def growth(self) -> int:
        if self.over is None:
            return _size(self.buffer)
        return max(self.lead, _size(self.buffer) - _size(self.over))


def _size(buffer: Buffer) -> int:
    return layout.whole_words(buffer.size)


def _birth(step: Step, dying: list[Buffer]) -> _Birth:
    apart = _Birth(step.result)
    gap = None if step.keep else lead(step.record)
    # An operand that repeats is read again after the result has passed it.
    whole = [b for b in dying if b is step.source or b.size == step.result.size]
    if gap is None or not whole:
        return apart
    gap = max(gap, _size(step.result) - _size(whole[0]))
    multiple = lead_multiple(step.record)
    overlapped = _Birth(step.result, whole[0], -(-gap // multiple) * multiple)
    return overlapped if overlapped.growth < apart.growth else apart


def _find_room(birth: _Birth, live: dict[Buffer, int], size: int) -> int | None:
    """The highest place that is free, since results can only overlap downwards."""
    top = size
    for buffer, at in sorted(live.items(), key=lambda entry: -entry[1]):
        if top - at - _size(buffer) >= _size(birth.buffer):
            break
        top = at
    if top >= _size(birth.buffer):
        return top - _size(birth.buffer)
    if birth.over is None:
        return None
    below = [at + _size(buffer) for buffer, at in live.items() if at < live[birth.over]]
    start = live[birth.over] - birth.lead
    return start if start >= max(below, default=0) else None


def _gather_room(birth: _Birth, live: dict[Buffer, int], size: int) -> list[Placed]:
    """Bring all free bytes together, just below the buffer that may be overlapped."""
    order = sorted(live, key=live.__getitem__)
    split = order.index(birth.over) if birth.over else 0
    targets, bottom, top = {}, 0, size
    for buffer in order[:split]:
        targets[buffer], bottom = bottom, bottom + _size(buffer)
    for buffer in reversed(order[split:]):
        targets[buffer] = top = top - _size(buffer)
    moves = []
    for buffer, target in targets.items():
        if target != live[buffer]:
            record = make_record(layout.MOVE, items=buffer.size, strip=buffer.size, depth=1)
            moves.append(Placed(Step("move", record, buffer, buffer), live[buffer], None, target))
            live[buffer] = target
    return moves


def plan(steps: list[Step], inputs: list[Buffer], private: set[Buffer]) -> Plan:
    def in_arena(buffer: Buffer) -> bool:
        return buffer.data is None and buffer not in private

    last_use = {b: i for i, step in enumerate(steps) for b in [*step.reads, step.result]}
    inputs = [buffer for buffer in dict.fromkeys(inputs) if in_arena(buffer)]
    born = set(inputs)
    size = sum(map(_size, inputs))
    held = sum(_size(buffer) for buffer in inputs if buffer in last_use)
    events = []
    for i, step in enumerate(steps):
        used = [b for b in dict.fromkeys([*step.reads, step.result]) if in_arena(b)]
        dying = [buffer for buffer in used if last_use[buffer] == i]
        birth = None
        if in_arena(step.result) and step.result not in born:
            born.add(step.result)
            birth = _birth(step, [buffer for buffer in dying if buffer is not step.result])
            size = max(size, held + birth.growth)
            held += _size(step.result)
        held -= sum(map(_size, dying))
        events.append((step, birth, dying))

    result, top = Plan(size), size
    for buffer in inputs:
        result.inputs[buffer] = top = top - _size(buffer)
    live = {buffer: at for buffer, at in result.inputs.items() if buffer in last_use}
    for step, birth, dying in events:
        if birth:
            at = _find_room(birth, live, size)
            if at is None:
                result.steps += _gather_room(birth, live, size)
                at = _find_room(birth, live, size)
            assert at is not None
            live[birth.buffer] = at
        other = live.get(step.other) if step.other else None
        result.steps.append(Placed(step, live.get(step.source), other, live.get(step.result)))
        for buffer in dying:
            del live[buffer]
    return result
