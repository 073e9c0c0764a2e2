"""Picks each step's kernel and strip. Longer strips are faster but need more memory."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from nn8 import layout
from nn8.check import needs

from nn8_host.compiler import cost, planner
from nn8_host.compiler.steps import Step
from nn8_host.errors import Refusal
from nn8_host.graph import Buffer

# A tenth more memory must save about this many tenths of the time.
_MEMORY_WEIGHT = 0.2
_SCRATCH_BUDGETS = [0, *(round(256 * 1.25**n) for n in range(20))]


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


def _choose(step: Step, budget: int) -> tuple[float, int, Step]:
    keep = step.keep
    share = 1 - (keep.last - keep.first - keep.rate) / step.record.items if keep else 1
    options = _options(step.record, share)
    if not options:
        raise Refusal(f"layer {step.layer} is too large: a tensor may take up to 64 MB")
    budget = max(budget, min(option[1] for option in options))
    cycles, scratch, record = min(option for option in options if option[1] <= budget)
    if keep and record.items != step.record.items:
        row = record.out_width
        keep = keep._replace(
            first=keep.first // row,
            last=keep.last // row,
            rate=keep.rate // row,
            item_bytes=keep.item_bytes * row,
        )
    return cycles, scratch, replace(step, record=record, keep=keep)


def tune(steps: list[Step], inputs: list[Buffer], private: set[Buffer]) -> planner.Plan:
    fixed = sum(buffer.size for buffer in private) + 1024  # A model's objects take room too.
    scored = []
    before = None
    for budget in _SCRATCH_BUDGETS:
        chosen = [_choose(step, budget) for step in steps]
        records = [step.record for _, _, step in chosen]
        if records != before:
            plan = planner.plan([step for _, _, step in chosen], inputs, private)
            memory = fixed + plan.size + max((scratch for _, scratch, _ in chosen), default=0)
            scored.append((sum(cycles for cycles, _, _ in chosen) * memory**_MEMORY_WEIGHT, plan))
        before = records
    return min(scored, key=lambda entry: entry[0])[1]
