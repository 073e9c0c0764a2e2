"""Runs on the emulated Pico for realtime_bench: a periodic task beside an inference in slices."""

import asyncio
import json
import time

import nn8
from nn8.realtime import Job

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

clock: "Any" = time  # CPython's stubs have no ticks.
PERIOD_US = 5000
TASK_US = 1000


class Task:
    """Keeps the CPU for TASK_US in each period. Its deadline is the start of the next."""

    def __init__(self) -> None:
        self.due = clock.ticks_us()
        self.turns = self.missed = self.latest = 0

    def wait_us(self) -> int:
        return clock.ticks_diff(self.due, clock.ticks_us())

    def run(self) -> None:
        self.latest = max(self.latest, -self.wait_us())
        clock.sleep_us(TASK_US)
        self.due = clock.ticks_add(self.due, PERIOD_US)
        self.turns += 1
        self.missed += self.wait_us() < 0


def _since(began: int) -> int:
    return clock.ticks_diff(clock.ticks_us(), began)


def in_loop(job: Job, data: bytes) -> "dict[str, int]":
    task, spent, longest, now = Task(), 0, 0, clock.ticks_us
    job.start(data)
    while job.running:
        if task.wait_us() <= 0:
            task.run()
        began = now()
        job.advance()
        ended = now()
        took = clock.ticks_diff(ended, began)
        spent, longest = spent + took, max(longest, took)
    return dict(us=spent, longest=longest, turns=task.turns, missed=task.missed, late=task.latest)


async def under_asyncio(job: Job, data: bytes) -> "dict[str, int]":
    task = Task()

    async def repeat() -> None:
        task.due = clock.ticks_us()
        while True:
            await asyncio.sleep_ms(task.wait_us() // 1000)  # type: ignore[attr-defined]
            if task.wait_us() < 1000:
                task.run()

    began, other = clock.ticks_us(), asyncio.create_task(repeat())
    await job.run(data)
    other.cancel()
    spent = _since(began) - task.turns * TASK_US
    return dict(us=spent, turns=task.turns, missed=task.missed, late=task.latest)


def main(slice_us: int) -> None:
    model = nn8.Model("model.nn8")
    with open("in", "rb") as file:
        data = file.read()
    began = clock.ticks_us()
    model.run(data)
    whole = _since(began)
    expected, job = bytes(model.output), Job(model, slice_us)
    runs = {"whole" + ", paged" * model.paged: {"us": whole}}
    runs["loop, first run"] = in_loop(job, data)
    runs["loop"] = in_loop(job, data)
    runs["asyncio"] = asyncio.run(under_asyncio(job, data))
    assert bytes(model.output) == expected
    print(json.dumps(sorted(runs.items())))
