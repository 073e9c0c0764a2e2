"""Runs on the emulated Pico for realtime_bench: the time and heap of each stage of loading."""

import json

import rig

STAGES = (
    "import nn8, _nn8",
    "model = nn8.Model('model.nn8')",
    "from nn8.realtime import Job",
    "job = Job(model)",
)


def measure(stage: str) -> "tuple[str, int, int]":
    code, before = compile(stage, "", "exec"), rig.heap_used()
    rig.start()
    exec(code, globals())
    return stage, rig.stop() // 125_000, rig.heap_used() - before


print(json.dumps([measure(stage) for stage in STAGES]))
