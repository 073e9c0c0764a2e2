"""nn8 run: run a model on records from a file."""

import argparse
from pathlib import Path

from nn8_host.errors import Refusal
from nn8_host.files import write_whole
from nn8_host.models import add_model_argument, load_model, open_model
from nn8_host.records import check_output_name, encode_records, read_records
from nn8_host.running import add_backend_argument, run_records
from nn8_host.targets import add_target_argument, open_target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    files = "raw records, .npy, or .npz for several tensors"
    parser.add_argument("--input", metavar="IN", type=Path, required=True, help=files)
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help=files)
    add_backend_argument(parser)
    add_target_argument(parser)


def main(args: argparse.Namespace) -> None:
    data = load_model(args.model)
    model = open_model(data)
    records = read_records(args.input, model.input_info)
    check_output_name(args.output, model.output_info)
    for given in (args.input, Path(args.model)):
        if args.output.is_file() and given.exists() and args.output.samefile(given):
            raise Refusal(f"writing {args.output} would destroy it: choose another output")
    with open_target(args.on) as target:
        results = run_records(data, records, target, args.backend)
    write_whole(args.output, encode_records(args.output, model.output_info, results))
