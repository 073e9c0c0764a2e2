"""The `nn8` command. Only the chosen subcommand is imported, which keeps start-up quick."""

import argparse
import importlib
import io
import sys

from nn8_host.errors import Refusal

COMMANDS = {
    "convert": "compile a model to a .nn8 file",
    "info": "show a model's layers, tensors and budgets",
    "run": "run a model on records from a file",
    "bench": "time one inference and each layer",
    "exec": "run a MicroPython script with the library installed",
    "deploy": "install the library and models on a board, and test them there",
    "features": "write the frames that a model's front end makes from audio",
    "listen": "detect words in audio files, or with a board's microphone",
    "eval": "measure a keyword model's accuracy on a folder of recordings",
    "train": "train a keyword model",
    "quantize": "turn a float model into an int8 one",
    "export": "write a model and the engine as plain C",
}


def parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nn8", description="Exact int8 neural networks on MicroPython boards."
    )
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            command = importlib.import_module(f"nn8_host.commands.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run_command=command.main)
    return parser.parse_args(argv)


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows pipe cannot take every label.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parse(sys.argv[1:] if argv is None else argv)
    try:
        return args.run_command(args) or 0
    except Refusal as refusal:
        message = str(refusal)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except KeyboardInterrupt:
        return 130
    print(f"nn8 {args.command}: {message}", file=sys.stderr)
    return 1
