"""Arguments that features, listen and eval share."""

import argparse

from nn8_host.models import add_model_argument
from nn8_host.targets import add_target_argument


def add_model_arguments(parser: argparse.ArgumentParser, reports: bool = True) -> None:
    add_model_argument(parser)
    add_target_argument(parser)
    if reports:
        parser.add_argument("--labels", metavar="A,B", help="as for convert; replaces the model's")
        parser.add_argument("--json", action="store_true", help="report as JSON")
