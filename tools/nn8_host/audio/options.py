"""Arguments that features, listen and eval share."""

import argparse

from nn8_host.targets import add_target_argument


def add_model_arguments(parser: argparse.ArgumentParser, reports: bool = True) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .nn8 file, a source model, or kws")
    add_target_argument(parser)
    if reports:
        parser.add_argument(
            "--labels",
            type=lambda text: [label.strip() for label in text.split(",")],
            metavar="A,B",
            help="names for the model's scores, in order, if it has none or others",
        )
        parser.add_argument("--json", action="store_true", help="report as JSON")
