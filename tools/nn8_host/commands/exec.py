"""nn8 exec: run a MicroPython script on a target, with the library installed."""

import argparse
from pathlib import Path

from nn8_host.errors import Refusal
from nn8_host.targets import BoardError, add_target_argument, open_target
from nn8_host.targets.base import SCRIPT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", metavar="SCRIPT", type=Path)
    parser.add_argument(
        "files", metavar="FILE", type=Path, nargs="*", help="copied to the script's working folder"
    )
    parser.add_argument("--timeout", metavar="SECONDS", type=float, help="default: no limit")
    add_target_argument(parser)


def main(args: argparse.Namespace) -> None:
    try:
        script = args.script.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{args.script} is not UTF-8 text") from None
    files: dict[str, bytes] = {}
    for path in args.files:
        data = path.read_bytes()
        if files.setdefault(path.name, data) != data:
            raise Refusal(f"two different files are called {path.name}; rename one")
    with open_target(args.on) as target:
        try:
            target.run(script, files, timeout=args.timeout, echo=_show)
        except BoardError as error:
            raise Refusal(str(error).replace(SCRIPT, args.script.name)) from None


def _show(text: str) -> None:
    print(text, end="", flush=True)
