"""nn8 export: write a model and the engine as plain C."""

import argparse
from pathlib import Path

from nn8_host.commands.convert import add_conversion_arguments, convert
from nn8_host.export import export
from nn8_host.models import add_model_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument(
        "--name", help="for NAME.h, NAME.c and NAME_run (default: MODEL's name, less its suffix)"
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=True, help="models may share a folder"
    )
    parser.add_argument(
        "--force", action="store_true", help="replace files that export did not put there"
    )
    add_conversion_arguments(parser)


def main(args: argparse.Namespace) -> None:
    name = Path(args.model).stem if args.name is None else args.name
    export(convert(args), name, args.output, args.force)
    print(f"{args.output / name}.h declares {name}_run, and shows how to call it")
