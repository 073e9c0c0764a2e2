"""Draws each layer's cost, and below it what the arena holds as the inference goes on."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from nn8 import layout
from nn8.loader.check import needs
from nn8.loader.file import File
from numpy.typing import NDArray

from nn8_host.budget.text import printable
from nn8_host.errors import Refusal
from nn8_host.files import write_whole
from nn8_host.models import layers

_USES = {
    "free": "#ffffff",
    "scratch": "#c8c8c8",
    "waiting": "#b9dcb0",
    "read": "#5b9bd5",
    "written": "#f2a541",
    "overwritten as it is read": "#b5534a",
}
FREE, SCRATCH, WAITING, READ, WRITTEN, OVERWRITTEN = range(len(_USES))
_FORMATS = ("png", "svg", "pdf")
_MOST_ROWS, _NAMED_SHARE = 1000, 0.025


def _touched(step: Any, size: int) -> list[NDArray[np.bool_]]:
    """Which bytes of the arena are a step's source, other and result."""
    masks = []
    for name, length in zip(("source", "other", "result"), needs(step), strict=False):
        mask, (at, space) = np.zeros(size, bool), divmod(getattr(step, name), layout.SPACES)
        if space == layout.ARENA and length and step.kind == layout.COPY:
            counts = step.items, step.count1, step.count2, step.count3
            strides = [getattr(step, f"{name}{axis}") for axis in range(4)]
            np.lib.stride_tricks.as_strided(mask[at:], counts, strides)[...] = True
        elif space == layout.ARENA:
            mask[at : at + length] = True
        masks.append(mask)
    return masks


def arena_uses(data: bytes, every: int = 1) -> NDArray[np.uint8]:
    """A row for each step, with the use of `every` so many bytes."""
    size, rows = File(data).header.arena, []
    wanted = np.zeros(size, bool)
    for layer in reversed(layers(data)):
        source, other, result = _touched(layer.step, size)
        read, scratch = source | other, np.arange(size) < needs(layer.step)[3]
        uses = {OVERWRITTEN: read & result, WRITTEN: result, READ: read, WAITING: wanted}
        rows.append(np.select([*uses.values(), scratch], [*uses, SCRATCH])[::every])
        wanted = wanted & ~result | read
    return np.array(rows[::-1], np.uint8)


def _figure(data: bytes, budget: dict[str, Any]) -> Figure:
    times, size = np.array(budget["layer_ms"]), File(data).header.arena
    edges = np.concatenate([[0], times.cumsum()])
    figure = Figure(figsize=(9, 6), layout="constrained")
    costs, arena = figure.subplots(2, sharex=True, height_ratios=(2, 3))
    costs.bar(edges[:-1], times, times, align="edge", color="#5b9bd5", edgecolor="white")
    for layer, start, time in zip(layers(data), edges, times, strict=False):
        if time > _NAMED_SHARE * edges[-1]:
            name, middle = " " + printable(layer.name)[:24], start + time / 2
            costs.text(
                middle, 0, name, rotation=90, ha="center", va="bottom", parse_math=False, size=8
            )
    costs.set(
        ylabel="layer, ms", title=f"Estimate for a {budget['board']} at {budget['mhz']:g} MHz"
    )
    if size and len(times):
        uses = arena_uses(data, -(-size // _MOST_ROWS)).T
        colours = ListedColormap(list(_USES.values()))
        heights = np.linspace(0, size / 1024, len(uses) + 1)
        arena.pcolormesh(edges, heights, uses, cmap=colours, vmin=-0.5, vmax=5.5, rasterized=True)
    arena.set(xlabel="ms into the inference", ylabel="arena, KB")
    key = [Patch(color=colour, label=name) for name, colour in list(_USES.items())[1:]]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
    return figure


def draw(data: bytes, budget: dict[str, Any], path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise Refusal(f"{path}: a picture's name must end in .png, .svg or .pdf")
    picture = io.BytesIO()
    _figure(data, budget).savefig(picture, format=kind, dpi=100)
    write_whole(path, picture.getvalue())
