"""The report of `nn8 info`, for people."""

import json
from typing import Any

from tabulate import tabulate

_LINES = {"flash": "flash, bytes", "ram": "RAM, bytes", "time": "time, ms"}
_PLACES = {
    "ram": "with the weights in RAM",
    "file": "with the weights read from the file as they are needed",
    "rom": "with the weights in ROMFS or frozen",
}
_ADVICE = {
    "flash": "Short of flash: use a smaller model, or a board with more.",
    "ram": "Short of RAM: keep the weights in flash (--weights), or make the first layers smaller.",
    "time": "Short of time: try --stream or a lower rate, or spread a run over ticks with a Job.",
}


def printable(name: object) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in str(name))


def _shape(shape: list[int]) -> str:
    return "x".join(map(str, shape))


def _table(headers: list[str], rows: list[list[Any]], text_columns: int, floats: str = "g") -> str:
    rows = [[printable(row[0]), *row[1:]] for row in rows]
    as_text = list(range(text_columns))
    return tabulate(rows, headers, intfmt=",", floatfmt=floats, disable_numparse=as_text)


def _layers(summary: dict[str, Any]) -> str:
    rows = [
        [one["name"], one["kind"], _shape(one["shape"]), one["macs"], one["weight_bytes"]]
        for one in summary["layers"]
    ]
    headers = ["layer", "step", "result", "MACs", "weights"]
    if budget := summary.get("budget"):
        rows = [[*row, time] for row, time in zip(rows, budget["layer_ms"], strict=True)]
        headers.append("ms")
    return _table(headers, rows, 3, ".3f") if rows else "no layers"


def _tensors(summary: dict[str, Any]) -> str:
    rows = [
        [one["name"], side[:-1], one["type"], _shape(one["shape"]), one["scale"], one["zero_point"]]
        for side in ("inputs", "outputs")
        for one in summary[side]
    ]
    return _table(["tensor", "", "type", "shape", "scale", "zero point"], rows, 4)


def _totals(summary: dict[str, Any]) -> str:
    spaces = ", ".join(f"{name} {size:,}" for name, size in summary["spaces"].items() if size)
    lines = [
        f"MACs      {summary['macs']:,}",
        f"file      {summary['file_bytes']:,} bytes",
        f"RAM       {summary['ram_bytes']:,} bytes ({spaces})",
    ]
    if stream := summary["stream"]:
        share = stream["macs"] / max(summary["macs"], 1)
        lines.append(
            f"streamed  {stream['macs']:,} MACs ({share:.0%}) for a push of {stream['stride']}"
            f" frames, by keeping {stream['kept_bytes']:,} bytes of that RAM between runs"
        )
    for name, value in summary["meta"].items():
        lines.append(printable(f"{name:<9} {json.dumps(value, ensure_ascii=False)}"))
    return "\n".join(lines)


def _amount(value: float | None, line: str) -> str:
    return "" if value is None else f"{value:,.2f}" if line == "time" else f"{value:,}"


def _accounts(budget: dict[str, Any]) -> str:
    rows = []
    for line, title in _LINES.items():
        needs, total, has, left = (
            budget[line][key] for key in ("needs", "total", "has", "headroom")
        )
        amounts = [_amount(value, line) for value in (total, has, left)]
        rows.append([title, *amounts, f"{left / has:.0%}" if has else ""])
        rows += [[f"- {name}", _amount(value, line)] for name, value in needs.items()]
    headers = [f"{budget['board']} at {budget['mhz']:g} MHz", "needs", "has", "headroom", ""]
    return tabulate(rows, headers, disable_numparse=True, colalign=["left"] + ["right"] * 4)


def _verdict(budget: dict[str, Any]) -> str:
    run = f"push({budget['frames']} frames) and run()" if budget["frames"] else "run()"
    times = f", {budget['runs']} times" if budget["runs"] > 1 else ""
    lines = [f"The time is an estimate, for {run}{times}, {_PLACES[budget['weights']]}."]
    if budget["time"]["has"] is None:
        lines.append("Give --rate to judge it against a tick.")
    lines += [_ADVICE[line] for line in budget["short_of"]]
    if budget["verdict"] == "tight":
        return "\n".join([*lines, "verdict: fits, but by less than the estimate's error"])
    return "\n".join([*lines, f"verdict: {budget['verdict']}"])


def describe(summary: dict[str, Any]) -> str:
    parts = [_layers(summary), _tensors(summary), _totals(summary)]
    if budget := summary.get("budget"):
        parts += [_accounts(budget), _verdict(budget)]
    return "\n\n".join(parts)
