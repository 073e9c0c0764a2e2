"""nn8 deploy: install the library and models on a board, and test them there."""

import argparse
import contextlib
import dataclasses
import json
from pathlib import Path

from nn8_host.deploy.deployment import Report, deploy
from nn8_host.errors import Refusal
from nn8_host.models import BUNDLED, load_model
from nn8_host.targets.connection import Connection
from nn8_host.targets.pico import serve_pico


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models", metavar="MODEL", nargs="*", help="installed as NAME.nn8; kws is always included"
    )
    parser.add_argument(
        "--on",
        metavar="TARGET",
        default="auto",
        help="an mpremote device such as COM3 or /dev/ttyACM0, or sim:pico (default: auto)",
    )
    parser.add_argument(
        "--main",
        metavar="PROGRAM",
        type=Path,
        help="a script to install as main.py, or a folder with main.py and the modules it imports",
    )
    parser.add_argument(
        "--force", action="store_true", help="replace files that deploy did not put on the board"
    )
    parser.add_argument("--json", action="store_true", help="report as JSON")


def main(args: argparse.Namespace) -> None:
    if args.on == "unix" or (args.on.startswith("sim:") and args.on != "sim:pico"):
        raise Refusal(f"{args.on} keeps no files; deploy to a board, or to sim:pico to try it")
    models: dict[str, bytes] = {}
    for spec in args.models:
        name = f"{Path(spec).stem}.nn8"
        if (
            spec != BUNDLED
            and models.setdefault(name, model := load_model(spec, stream=None)) != model
        ):
            raise Refusal(f"two models would both be called {name} on the board; rename one")
    scripts = _program(args.main) if args.main else {}
    with (
        serve_pico() if args.on == "sim:pico" else contextlib.nullcontext(args.on) as device,
        contextlib.closing(Connection(device)) as board,
    ):
        report = deploy(board, models, scripts, args.force)
    if args.json:
        print(json.dumps(dataclasses.asdict(report), indent=2))
        return
    _show(report)
    if scripts:
        print("Reset the board to start main.py.")


def _program(path: Path) -> dict[str, bytes]:
    if not path.is_dir():
        return {"main.py": path.read_bytes()}
    if not (path / "main.py").is_file():
        raise Refusal(f"{path} has no main.py")
    return {file.name: file.read_bytes() for file in sorted(path.glob("*.py"))}


def _show(report: Report) -> None:
    facts = report.facts
    print(f"{facts.machine}, MicroPython {facts.release}, {facts.free_ram:,} bytes of RAM free")
    width = max(len(outcome.name) for outcome in report.outcomes)
    for outcome in report.outcomes:
        time = f"{outcome.microseconds / 1000:9.2f} ms"
        print(f"  {outcome.name:{width}}  correct  {outcome.backend:6} {time}")
    for note in report.notes:
        print(f"note: {note}.")
