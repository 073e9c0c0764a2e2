"""On the emulated Pico: loading a model, and a 200 Hz task beside an inference in slices.

python -m nn8_build.realtime_bench [MODEL...] [--slice-us 2000]
"""

import argparse
import json
import random
from pathlib import Path

from nn8_host.models import load_model, open_model
from nn8_host.targets import Target, open_target
from tabulate import tabulate

from nn8_build.steps import ROOT, main

_BOARD = Path(__file__).with_name("board")
_RESNET = ROOT.parent / "shared/models/core/pretrainedResnet_quant.tflite"
_COLUMNS = {
    "us": "inference, µs",
    "more": "more",
    "longest": "longest slice, µs",
    "turns": "task's turns",
    "late": "latest start, µs",
    "missed": "deadlines missed",
}


def _loading(model: bytes, pico: Target) -> list[list[object]]:
    script = (_BOARD / "loading.py").read_text(encoding="utf-8")
    return json.loads(pico.run(script, {"model.nn8": model}).stdout)


def _slices(model: bytes, pico: Target, slice_us: int) -> dict[str, dict[str, int]]:
    """The figures of each way to run the model. The first is in one piece."""
    data = random.Random(0).randbytes(open_model(model).input_info[0].size)
    files = {"slices.py": (_BOARD / "slices.py").read_bytes(), "model.nn8": model, "in": data}
    runs = json.loads(pico.run(f"import slices\nslices.main({slice_us})", files).stdout)
    return dict(reversed(runs))


def _command_line() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[_RESNET], metavar="MODEL")
    parser.add_argument("--slice-us", type=int, default=2000)
    args = parser.parse_args()
    with open_target("sim:pico") as pico:
        for path in args.models:
            model = load_model(path)
            headers = (Path(path).stem, "ms", "bytes of heap")
            print(tabulate(_loading(model, pico), headers, "github", intfmt=","), "\n")
            runs = _slices(model, pico, args.slice_us)
            whole = next(iter(runs.values()))["us"]
            rows = [
                [name, *map((run | {"more": f"{run['us'] / whole - 1:.1%}"}).get, _COLUMNS)]
                for name, run in runs.items()
            ]
            print(tabulate(rows, [Path(path).stem, *_COLUMNS.values()], "github", intfmt=","), "\n")


if __name__ == "__main__":
    main(_command_line)
