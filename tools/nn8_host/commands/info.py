"""nn8 info: a model's layers, tensors and budgets."""

import argparse
import json

from nn8_host.budget.summary import summarise
from nn8_host.budget.text import describe
from nn8_host.models import add_model_argument, load_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("--stream", action="store_true", help="convert a source model to stream")
    parser.add_argument("--json", action="store_true", help="report in JSON")


def main(args: argparse.Namespace) -> int:
    summary = summarise(load_model(args.model, args.stream))
    print(json.dumps(summary, indent=2) if args.json else describe(summary))
    return 0
