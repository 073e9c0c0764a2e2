"""Times one inference, as it is called from MicroPython, and each of its layers."""

import json
from typing import Any

import numpy as np
from nn8.loader.ports import Port

from nn8_host.models import layers, open_model
from nn8_host.running import outgrows_heap, run_job
from nn8_host.targets import Target

# Real clocks jitter, so the best of a few is taken, unless that would take long.
_REPEATS = 7
_MOST_MACS_TO_REPEAT = {"python": 20_000}


def _random_tensor(port: Port, rng: np.random.Generator) -> bytes:
    if port.type != "float32":
        return rng.bytes(port.size)
    steps = rng.uniform(-128, 127, port.size // 4) - port.zero_point
    return (steps * port.scale).astype("<f4").tobytes()


def benchmark(
    data: bytes, target: Target, backend: str | None = None, record: bytes | None = None
) -> dict[str, Any]:
    """The report of `nn8 bench --json`. The input is seeded noise unless a record is given."""
    model, parts, unit = open_model(data), layers(data), target.unit
    if record is None:
        rng = np.random.default_rng(0)
        record = b"".join(_random_tensor(port, rng) for port in model.input_info)
    macs = sum(part.macs for part in parts)
    jitters = unit == "microseconds" and macs <= _MOST_MACS_TO_REPEAT.get(backend or "", macs)
    arguments = [_REPEATS if jitters else 1]
    result = run_job("bench.py", data, target, backend, {"in": record}, arguments=arguments)
    measured = json.loads(result.stdout.splitlines()[-1])
    report = {"target": target.name, "backend": measured["backend"], "macs": macs}
    report |= {unit: measured["whole"], "in_romfs": outgrows_heap(data, target)}
    if measured["flash_misses"] is not None:
        report["flash_cache_misses"] = measured["flash_misses"]
    if "hop" in measured:
        report["hop"] = {"frames": model.stream_stride, unit: measured["hop"]}
    report["layers"] = [
        {"name": part.name, "macs": part.macs, unit: cost}
        for part, cost in zip(parts, measured.get("layers", []), strict=False)
    ]
    return report
