"""The headline benchmarks beside the peers' figures: python -m nn8_build.bench [--on TARGET]"""

import argparse
import statistics
from pathlib import Path

from nn8.loader.file import File
from nn8_host.benchmark import benchmark
from nn8_host.errors import Refusal
from nn8_host.models import load_model
from nn8_host.targets import open_target
from tabulate import tabulate

from nn8_build.steps import ROOT, main

# The peers' kernels alone, with no interpreter. docs/benchmarks.md says where each comes from.
PEERS = {
    "sim:pico": "best exact peer",
    "sim:esp32": "ESP-NN",
    "sim:esp32c3": "CMSIS-NN",
    "sim:m33": "CMSIS-NN",
}
PEER_COSTS = {
    "micro_speech_quantized": (3_221_127, 2_363_660, 1_652_919, 1_473_549),
    "kws_ref_model": (30_400_000, 31_419_177, 15_750_683, 7_558_159),
    "str_ww_ref_model": (10_226_021, None, 5_077_390, 2_195_328),
    "ad01_int8": (2_305_557, 2_763_737, 1_466_511, 579_574),
    "pretrainedResnet_quant": (106_800_000, 119_375_355, 63_315_338, 29_720_047),
    "vww_96_int8": (93_800_000, 82_419_311, 46_947_777, 23_822_974),
}
# In the order of the models above.
GOALS = {
    "sim:pico": (1_070_000, 10_100_000, 3_400_000, 1_150_000, 42_700_000, 31_200_000),
    "sim:esp32": (590_000, 6_300_000, None, 1_100_000, 23_900_000, 20_600_000),
}
MEAN_GOALS = {"sim:esp32c3": 2.0, "sim:m33": 1.4}  # And no model slower than the peer.
RAM_GOALS = (7_500, 12_000, 8_300, 3_000, 40_000, 45_000)
VIPER_GOAL, VIPER_PEER = 6_250_000, 8_570_000  # micro_speech; the peer is TinyMaix, in C.

Ratios = dict[str, dict[str, float]]


def _verdict(value: int, goal: int | None) -> str:
    return "" if goal is None else f"{goal:,} " + ("met" if value <= goal else "MISSED")


def _speed_table(name: str, models: dict[str, bytes]) -> dict[str, float]:
    rows, ratios = [], {}
    with open_target(name) as target:
        for i, (model, data) in enumerate(models.items()):
            report = benchmark(data, target, "native")
            cost, peer = report[target.unit], PEER_COSTS[model][list(PEERS).index(name)]
            if peer:
                ratios[model] = peer / cost
            goal = _verdict(cost, GOALS[name][i] if name in GOALS else None)
            rows.append((model, cost, cost / report["macs"], peer, ratios.get(model), goal))
        if name == "sim:pico":
            report = benchmark(models["micro_speech_quantized"], target, "viper")
            cost = report["cycles"]
            row = (cost, cost / report["macs"], VIPER_PEER, VIPER_PEER / cost)
            rows.append(("micro_speech, viper", *row, _verdict(cost, VIPER_GOAL)))
    headers = (name, target.unit, "a MAC", PEERS[name], "ratio", "goal")
    print(tabulate(rows, headers, "github", intfmt=",", floatfmt=".2f"))
    mean, verdict = statistics.geometric_mean(ratios.values()), ""
    if name in MEAN_GOALS:
        met = mean >= MEAN_GOALS[name] and min(ratios.values()) >= 1
        verdict = f" (goal {MEAN_GOALS[name]} {'met' if met else 'MISSED'})"
    print(f"Geometric mean, native: {mean:.2f}{verdict}\n")
    return ratios


def _memory_table(models: dict[str, bytes]) -> None:
    rows = []
    for (model, data), goal in zip(models.items(), RAM_GOALS, strict=True):
        ram = sum(File(data).sizes[1:])
        rows.append((model, len(data), ram, _verdict(ram, goal)))
    print(tabulate(rows, ("bytes", "file", "RAM", "goal"), "github", intfmt=","))


def _draw(ratios: Ratios, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    for i, (name, by_model) in enumerate(ratios.items()):
        places = [list(PEER_COSTS).index(model) + (i - 1.5) / 5 for model in by_model]
        bars = axes.bar(places, list(by_model.values()), 0.19, label=f"{name}: {PEERS[name]}")
        axes.bar_label(bars, fmt="%.1f", fontsize=7)
    names = ("micro_speech", "DS-CNN", "str_ww", "ad01", "ResNet", "vww_96")
    axes.set_xticks(range(len(names)), names)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_ylabel("times the peer's speed (emulated)")
    figure.legend(loc="outside upper center", ncols=4, fontsize=8, frameon=False)
    figure.savefig(path, dpi=110)


def _command_line() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", choices=PEERS, action="append", help="default: all of them")
    parser.add_argument("--models", type=Path, default=ROOT.parent / "shared/models/core")
    parser.add_argument("--chart", type=Path, help="also draw the ratios")
    args = parser.parse_args()
    paths = {name: args.models / f"{name}.tflite" for name in PEER_COSTS}
    if missing := [path.name for path in paths.values() if not path.exists()]:
        raise Refusal(f"{args.models} lacks {missing}: docs/benchmarks.md says where to get them")
    models = {name: load_model(path) for name, path in paths.items()}
    ratios = {name: _speed_table(name, models) for name in args.on or PEERS}
    _memory_table(models)
    print("\nEmulated counts, without flash-cache misses or pipeline stalls.")
    if args.chart:
        _draw(ratios, args.chart)


if __name__ == "__main__":
    main(_command_line)
