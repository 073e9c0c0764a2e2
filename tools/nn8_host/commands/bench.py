"""nn8 bench: time one inference and each layer."""

import argparse
import json
from pathlib import Path
from typing import Any

from tabulate import tabulate

from nn8_host.benchmark import benchmark
from nn8_host.models import add_model_argument, load_model, open_model
from nn8_host.records import read_records
from nn8_host.running import add_backend_argument
from nn8_host.targets import add_target_argument, open_target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument(
        "--input", metavar="IN", type=Path, help="time its first record (default: seeded noise)"
    )
    parser.add_argument("--stream", action="store_true", help="convert a source model to stream")
    parser.add_argument("--json", action="store_true")
    add_backend_argument(parser)
    add_target_argument(parser)


def _describe(report: dict[str, Any], unit: str) -> str:
    total = report[unit]
    rows = [
        (
            layer["name"],
            layer["macs"] or None,
            layer[unit],
            layer[unit] / layer["macs"] if layer["macs"] else None,
            f"{layer[unit] / max(total, 1):.0%}",
        )
        for layer in report["layers"]
    ]
    headers = ("layer", "MACs", unit, "a MAC", "share")
    lines = [tabulate(rows, headers, intfmt=",", floatfmt=".3g"), ""] if rows else []
    lines.append(f"{total:,} {unit} an inference on {report['target']}, {report['backend']}")
    if "hop" in report:
        hop = report["hop"]
        lines.append(f"{hop[unit]:,} {unit} to push {hop['frames']} frame(s) and run")
    if "flash_cache_misses" in report:
        lines.append(f"About {report['flash_cache_misses']:,} flash-cache misses, not included.")
    if report["in_romfs"]:
        lines.append("The model outgrows the heap, so it was read in place from ROMFS.")
    if unit != "microseconds":
        lines.append("Emulated, without cache misses or pipeline stalls.")
    return "\n".join(lines)


def main(args: argparse.Namespace) -> None:
    data, record = load_model(args.model, args.stream), None
    if args.input:
        ports = open_model(data).input_info
        record = read_records(args.input, ports)[: sum(port.size for port in ports)]
    with open_target(args.on) as target:
        report = benchmark(data, target, args.backend, record)
    print(json.dumps(report) if args.json else _describe(report, target.unit))
