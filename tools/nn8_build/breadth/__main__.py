"""Times twenty networks and any others, and ranks their layers by the time they lose."""

import argparse
import math
from pathlib import Path
from typing import Any

from nn8 import layout
from nn8.loader.check import needs
from nn8_host.benchmark import benchmark
from nn8_host.models import Layer, layers, load_model
from nn8_host.running import add_backend_argument
from nn8_host.targets import add_target_argument, open_target
from tabulate import tabulate

from nn8_build.breadth import network_paths
from nn8_build.steps import main

# The Pico's budget, in cycles, for models of at least BUDGET_FROM MACs.
A_MAC, A_DENSE_MAC, AN_ELEMENT, BUDGET_FROM = 4, 5, 40, 100_000


def _budget(layer: Layer) -> int:
    step = layer.step
    if layer.name == "move":  # The planner's own, so the source model's budget has no room for it.
        return 0
    is_dense = step.kind == layout.CONVOLUTION and step.items == 1
    elements = needs(step)[2]
    if step.kind == layout.COPY:
        elements = math.prod((step.items, step.count1, step.count2, step.count3))
    return layer.macs * (A_DENSE_MAC if is_dense else A_MAC) + AN_ELEMENT * elements


def _whole_budget(parts: list[Layer]) -> int:
    """A max pool that the compiler split in two counts once."""
    pools = {part.name: part for part in parts if part.step.kind == layout.MAX_POOL}
    others = [part for part in parts if part.step.kind != layout.MAX_POOL]
    return sum(map(_budget, [*pools.values(), *others]))


def _shape(step: Any) -> str:
    if step.kind > layout.SUM:
        return f"{needs(step)[2]} bytes"
    source = f"{step.height}x{step.width}x{step.channels}"
    return f"{source} to {step.out_channels}, {step.kernel_y}x{step.kernel_x}/{step.stride_y}"


def _command_line() -> None:
    parser = argparse.ArgumentParser(prog="python -m nn8_build.breadth", description=__doc__)
    parser.add_argument("more", nargs="*", type=Path, metavar="MODEL")
    parser.add_argument("--only", default="", help="models with this in their name")
    parser.add_argument("--layers", type=int, default=15, help="how many layers to list")
    add_backend_argument(parser)
    add_target_argument(parser)
    parser.set_defaults(on="sim:pico")
    args = parser.parse_args()
    totals, ranked = [], []
    with open_target(args.on) as target:
        unit = target.unit
        for path in (path for path in network_paths() + args.more if args.only in path.stem):
            data = load_model(path)
            report, parts = benchmark(data, target, args.backend), layers(data)
            cost, macs, budget = report[unit], report["macs"], _whole_budget(parts)
            share = cost / budget if macs >= BUDGET_FROM and unit == "cycles" else None
            totals.append((path.stem, macs, cost, cost / macs, share))
            for part, measured in zip(parts, report["layers"], strict=False):
                lost = (measured[unit] - _budget(part) * 0.7) / cost
                name = f"{path.stem} {part.name}"
                ranked.append((name, _shape(part.step), part.macs, measured[unit], lost))
    style: dict[str, Any] = {"tablefmt": "github", "intfmt": ",", "floatfmt": ".2f"}
    print(tabulate(totals, (args.on, "MACs", unit, "a MAC", "of budget"), **style), end="\n\n")
    ranked.sort(key=lambda row: -row[-1])
    print(tabulate(ranked[: args.layers], ("layer", "shape", "MACs", unit, "share lost"), **style))


main(_command_line)
