"""Picks each step's kernel and strip. Longer strips are faster but need more memory."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from nn8 import layout
from nn8.loader.check import needs

from nn8_host.compiler import cost, planner
from nn8_host.compiler.steps import Step
from nn8_host.errors import Refusal
from nn8_host.graph import Buffer

# A tenth more memory must save about this many tenths of the time.
_MEMORY_WEIGHT = 0.2


def _strip_lengths(items: int) -> list[int]:
    """Lengths that divide the items evenly, or nearly."""
    return sorted({-(-items // n) for n in range(1, 65)} | set(range(1, min(items, 32) + 1)))


def _variants(record: Any) -> Iterator[Any]:
    if record.kind == layout.CONVOLUTION:
        for strip in (1, *range(4, layout.MOST_STRIP_PIXELS + 1, 4)):
            yield record._replace(strip=min(strip, record.items))
        if record.items <= layout.MOST_STRIP_PIXELS:
            yield record._replace(strip=record.items)
        rows = record.items // record.out_width
        for strip in _strip_lengths(rows):
            yield record._replace(kind=layout.NARROW_CONVOLUTION, items=rows, strip=strip)
        if record.channels == 1 and rows > 1:
            yield from _variants(record._replace(kind=layout.DEPTHWISE, items=rows))
    elif record.kind == layout.DEPTHWISE:
        for strip in _strip_lengths(record.items):
            yield record._replace(strip=strip, plane=0)
            yield record._replace(strip=strip, plane=1)
    else:
        yield record


@lru_cache(maxsize=1024)
def _options(record: Any, share: float) -> list[tuple[float, int, Any]]:
    """Cycles, scratch and record of each way to run a step, when `share` of it is needed."""
    options = []
    for variant in _variants(record):
        try:
            scratch = needs(variant)[3]
        except ValueError:
            continue
        usual = cost.cycles(variant, max(1, round(variant.items * share))) / share
        options.append((0.9 * usual + 0.1 * cost.cycles(variant), scratch, variant))
    return options


def _choices(event: planner.Event) -> list[tuple[float, int, Any]]:
    """Cycles, arena and record of the ways that no other beats on both, fastest first."""
    step, keep = event.step, event.step.keep
    share = 1 - (keep.last - keep.first - keep.rate) / step.record.items if keep else 1
    choices: list[tuple[float, int, Any]] = []
    for cycles, scratch, record in sorted(_options(step.record, share)):
        if not choices or event.held + scratch < choices[-1][1]:
            size = event.arena_bytes(record, scratch)
            if not choices or size < choices[-1][1]:
                choices.append((cycles, size, record))
    if not choices:
        raise Refusal(f"layer {step.layer} is too large: a tensor may take up to 64 MB")
    return choices


def _fastest_within(choices: list[tuple[float, int, Any]], size: int) -> tuple[float, int, Any]:
    return next(choice for choice in choices if choice[1] <= size)


def _run_as(step: Step, record: Any) -> Step:
    keep = step.keep
    if keep and record.items != step.record.items:
        row = record.out_width
        rows = {name: getattr(keep, name) // row for name in ("first", "last", "rate")}
        keep = keep._replace(item_bytes=keep.item_bytes * row, **rows)
    return replace(step, record=record, keep=keep)


def tune(steps: list[Step], inputs: list[Buffer], private: set[Buffer]) -> planner.Plan:
    inputs = [buffer for buffer in dict.fromkeys(inputs) if buffer not in private]
    events = planner.trace(steps, inputs, private)
    choices = [_choices(event) for event in events]
    least, most = (max(each[i][1] for each in choices) for i in (-1, 0))
    fixed = sum(buffer.size for buffer in private) + 1024  # A model's objects take room too.

    def badness(size: int) -> float:
        chosen = [_fastest_within(each, size) for each in choices]
        memory = fixed + max(choice[1] for choice in chosen)
        return sum(choice[0] for choice in chosen) * memory**_MEMORY_WEIGHT

    size = min((least + (most - least) * n * n // 64**2 for n in range(65)), key=badness)
    tuned = [
        replace(event, step=_run_as(event.step, _fastest_within(each, size)[2]))
        for event, each in zip(events, choices, strict=True)
    ]
    return planner.place(tuned, inputs)
