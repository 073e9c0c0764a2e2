"""The report of `nn8 info`, for people."""

import json
from typing import Any

from tabulate import tabulate


def _printable(name: object) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in str(name))


def _shape(shape: list[int]) -> str:
    return "x".join(map(str, shape))


def _table(headers: list[str], rows: list[list[Any]], text_columns: int) -> str:
    rows = [[_printable(row[0]), *row[1:]] for row in rows]
    as_text = list(range(text_columns))
    return tabulate(rows, headers, intfmt=",", disable_numparse=as_text)


def _layers(summary: dict[str, Any]) -> str:
    rows = [
        [one["name"], one["kind"], _shape(one["shape"]), one["macs"], one["weight_bytes"]]
        for one in summary["layers"]
    ]
    return _table(["layer", "step", "result", "MACs", "weights"], rows, 3) if rows else "no layers"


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
        lines.append(_printable(f"{name:<9} {json.dumps(value, ensure_ascii=False)}"))
    return "\n".join(lines)


def describe(summary: dict[str, Any]) -> str:
    return "\n\n".join([_layers(summary), _tensors(summary), _totals(summary)])
