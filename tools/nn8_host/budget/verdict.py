"""A model's needs against what a board has."""

import math
from dataclasses import dataclass
from typing import Any

from nn8.loader.file import File

from nn8_host.budget import memory
from nn8_host.budget.boards import Board
from nn8_host.budget.estimate import ERROR, estimate
from nn8_host.errors import Refusal
from nn8_host.models import open_model

# Cycles on the emulated Pico, which other boards are taken to need too.
PAGED_BYTE, PAGED_STEP = 8.5, 6_000
_FRONT_END_FRAME = 100_000


@dataclass(frozen=True)
class Use:
    """How the model is to be used. Without a `rate` there is no tick to fit."""

    rate: float | None = None
    frames: int | None = None  # Pushed in each tick.
    weights: str | None = None  # "ram", "file" or "rom". None leaves it to nn8.Model.
    other_ms: float = 0
    other_ram: int = 0
    other_flash: int = 0


def _worst_tick(model: Any, use: Use) -> tuple[int, int, int]:
    """Its runs, the frames pushed for each (0 for a whole input), and the frames of audio."""
    stride, frontend = model.stream_stride, model.meta.get("frontend")
    if use.frames is not None and not stride:
        raise Refusal("--frames is for a model that streams: add --stream, or convert it with that")
    if not frontend or not use.rate:
        return 1, use.frames or stride, 0
    heard = use.frames or math.ceil(1000 / use.rate / frontend["step_ms"])
    if model.meta.get("listener", {}).get("stateful"):
        return (
            math.ceil(heard * frontend["channels"] / math.prod(model.input_info[0].shape)),
            0,
            heard,
        )
    return 1, stride and math.ceil(heard / stride) * stride, heard


def _line(needs: dict[str, Any], other: float, has: float | None) -> dict[str, Any]:
    needs = {name: amount for name, amount in (needs | {"your own": other}).items() if amount}
    total = sum(needs.values())
    return {"needs": needs, "total": total, "has": has, "headroom": has and has - total}


def budget(data: bytes, board: Board, use: Use) -> dict[str, Any]:
    """The `budget` of `nn8 info --json`. Times are in milliseconds, and sizes in bytes."""
    file, model = File(data), open_model(data)
    listening = memory.LISTENER_HEAP if "frontend" in model.meta else 0
    place = use.weights or memory.stock_place(file, board.heap - use.other_ram)
    runs, frames, heard = _worst_tick(model, use)
    parts = estimate(data, board.emulator, frames)
    from_flash = runs * memory.bytes_from_flash(data, place, frames)
    paging = from_flash * PAGED_BYTE + runs * len(parts) * PAGED_STEP if place == "file" else 0
    cycles = {
        "inference": runs * sum(parts) * board.cycles_each,
        "paging": paging,
        "front end": heard * _FRONT_END_FRAME,
    }
    times = {name: count / board.mhz / 1000 for name, count in cycles.items()}
    times["allowance for weights in flash"] = from_flash * board.flash_ns / 1e6
    heap = memory.heap_needs(file, place) | {"kws and a listener": listening}
    lines = {
        "flash": _line(memory.flash_needs(file, place), use.other_flash, board.flash),
        "ram": _line(heap, use.other_ram, board.heap),
        "time": _line(times, use.other_ms, use.rate and 1000 / use.rate),
    }
    short = [name for name, line in lines.items() if line["has"] and line["headroom"] < 0]
    is_close = use.rate and lines["time"]["headroom"] < ERROR * sum(times.values())
    return {
        "board": board.title,
        "mhz": board.mhz,
        "weights": place,
        "runs": runs,
        "frames": frames,
        "cycles" if board.emulator == "sim:pico" else "instructions": round(sum(parts)),
        "layer_ms": [part * board.cycles_each / board.mhz / 1000 for part in parts[:-1]],
        **lines,
        "short_of": short,
        "fits": not short,
        "verdict": "does not fit" if short else "tight" if is_close else "fits",
    }
