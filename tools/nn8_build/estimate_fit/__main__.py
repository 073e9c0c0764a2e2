"""Refit the estimate of `nn8 info --board` after a kernel has changed, and show its errors."""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
from nn8_host.benchmark import benchmark
from nn8_host.budget.estimate import ERROR, PRICES, estimate, model_work
from nn8_host.errors import Refusal
from nn8_host.files import write_whole
from nn8_host.models import load_model, open_model
from nn8_host.targets import EMULATORS, Target, open_target
from scipy.optimize import nnls
from tabulate import tabulate

from nn8_build.breadth import network_paths
from nn8_build.estimate_fit.samples import sample
from nn8_build.steps import main

_SCRIPT = Path(__file__).parents[1] / "board/many_models.py"
_SAMPLES, _AT_ONCE = 1500, 60


def _measure(target: Target, models: list[bytes]) -> list[tuple[Counter[str], int]]:
    """The work and the cost of each whole run and each hop."""
    files = {f"{i}.nn8": model for i, model in enumerate(models)}
    files |= {"job.py": _SCRIPT.read_bytes(), "noise": random.Random(0).randbytes(12_000)}
    lines = target.run(f"import job\njob.main({len(models)})", files).stdout.splitlines()
    return [
        (sum(model_work(model, frames), Counter()), int(cost))
        for model, line in zip(models, lines, strict=True)
        for frames, cost in zip((0, open_model(model).stream_stride), line.split(), strict=True)
        if int(cost)
    ]


def _fit(target: Target, models: list[bytes]) -> dict[str, float]:
    """The prices, none below zero, with the least squared relative error."""
    batches = (models[first : first + _AT_ONCE] for first in range(0, len(models), _AT_ONCE))
    rows = [row for batch in batches for row in _measure(target, batch)]
    names = sorted({name for work, _ in rows for name in work})
    shares = np.array([[work[name] / cost for name in names] for work, cost in rows])
    sizes = np.linalg.norm(shares, axis=0)
    prices = nnls(shares / sizes, np.ones(len(rows)))[0] / sizes
    errors = np.abs(shares @ prices - 1)
    print(f"{target.name}: fitted to {len(rows)} runs, with a mean error of {errors.mean():.1%}")
    return {name: float(f"{price:.3g}") for name, price in zip(names, prices, strict=True)}


def _errors(target: Target, models: dict[str, bytes]) -> dict[str, float]:
    errors = {}
    for name, model in models.items():
        report = benchmark(model, target, "native")
        errors[name] = sum(estimate(model, target.name)) / report[target.unit] - 1
        if hop := report.get("hop"):
            guess = sum(estimate(model, target.name, hop["frames"]))
            errors[f"{name}, one hop"] = guess / hop[target.unit] - 1
    return errors


def _check(emulators: list[str], paths: list[Path]) -> None:
    models = {Path(path).stem: load_model(path, stream=None) for path in paths}
    columns = []
    for name in emulators:
        with open_target(name) as target:
            columns.append(_errors(target, models))
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    sizes = np.abs([list(column.values()) for column in columns])
    rows += [["mean size", *sizes.mean(axis=1)], ["largest", *sizes.max(axis=1)]]
    print(tabulate(rows, ["error", *emulators], "github", floatfmt=".1%"))
    if sizes.max() > ERROR:
        raise Refusal(f"the estimate is more than {ERROR:.0%} out")


def _command_line() -> None:
    parser = argparse.ArgumentParser(prog="python -m nn8_build.estimate_fit", description=__doc__)
    parser.add_argument("more", nargs="*", metavar="MODEL", help="to check, beside the benchmarks'")
    parser.add_argument("--on", choices=EMULATORS, action="append", help="default: all of them")
    parser.add_argument("--check", action="store_true", help="keep the present prices")
    args = parser.parse_args()
    emulators = args.on or list(EMULATORS)
    if not args.check:
        prices = json.loads(PRICES.read_text(encoding="utf-8"))
        models = [sample(seed) for seed in range(_SAMPLES)]
        for name in emulators:
            with open_target(name) as target:
                prices[name] = _fit(target, models)
            write_whole(PRICES, json.dumps(prices, indent=1).encode() + b"\n")
    _check(emulators, network_paths() + args.more)


if __name__ == "__main__":
    main(_command_line)
