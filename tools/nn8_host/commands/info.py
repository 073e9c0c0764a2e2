"""nn8 info: a model's layers, tensors and budgets."""

import argparse
import json
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from nn8_host.budget.boards import BOARDS, board_key
from nn8_host.budget.summary import summarise
from nn8_host.budget.text import describe
from nn8_host.errors import Refusal
from nn8_host.models import add_model_argument, load_model

DOES_NOT_FIT = 3
_NEED_BOARD = ("rate", "mhz", "frames", "weights", "other_ms", "other_ram", "other_flash")


def _number(kind: Callable[[str], float], least: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"must be {least} or more")
        return kind(text)

    return number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("--stream", action="store_true", help="convert a source model to stream")
    parser.add_argument("--json", action="store_true", help="report in JSON")
    parser.add_argument(
        "--picture", metavar="FILE", type=Path, help="draw the layers' cost and the arena"
    )
    about = f"The exit status is {DOES_NOT_FIT} if the model does not fit."
    option = parser.add_argument_group("budget", about).add_argument
    option("--board", type=board_key, choices=BOARDS)
    option("--rate", metavar="HZ", type=_number(float, 0.001), help="ticks a second")
    option("--mhz", type=_number(float, 1), help="default: that of stock firmware")
    option("--frames", type=_number(int, 1), help="pushed in each tick, if the model streams")
    option("--weights", choices=("ram", "file", "rom"), help="default: where nn8.Model puts them")
    option("--other-ms", metavar="MS", type=_number(float, 0), help="your other work in a tick")
    option("--other-ram", metavar="BYTES", type=_number(int, 0), help="your other use of the heap")
    option("--other-flash", metavar="BYTES", type=_number(int, 0), help="your other files")


def _budget(data: bytes, args: argparse.Namespace) -> dict[str, Any]:
    from nn8_host.budget.verdict import Use, budget  # It needs numpy, which is slow to import.

    given = {name: getattr(args, name) for name in _NEED_BOARD if getattr(args, name) is not None}
    if given and not args.board:
        raise Refusal(f"--{next(iter(given)).replace('_', '-')} needs --board")
    board = BOARDS[args.board or "pico"]
    return budget(data, replace(board, mhz=given.pop("mhz", board.mhz)), Use(**given))


def main(args: argparse.Namespace) -> int:
    data = load_model(args.model, args.stream)
    summary, fits = summarise(data), True
    if args.board or args.picture or any(getattr(args, name) for name in _NEED_BOARD):
        budget = _budget(data, args)
        if args.picture:
            from nn8_host.budget.picture import draw

            draw(data, budget, args.picture)
        if args.board:
            summary["budget"], fits = budget, budget["fits"]
    print(json.dumps(summary, indent=2) if args.json else describe(summary))
    return 0 if fits else DOES_NOT_FIT
