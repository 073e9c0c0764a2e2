"""Compiles models/kws.tflite, with its labels and listener settings, to lib/kws/model.nn8.

python -m nn8_build.bundled_model
"""

import sys
from pathlib import Path

from nn8_host import cli

from nn8_build.steps import ROOT

SOURCE, COMPILED = ROOT / "models/kws.tflite", ROOT / "lib/kws/model.nn8"
# docs/model-card.md says how the listener's settings were chosen.
OPTIONS = (
    "--stream",
    "--labels=yes,no,unknown,silence,up,down,left,right,stop,go",
    "--threshold=0.85",
    "--average=4",
)


def compile_to(output: Path) -> int:
    return cli.main(["convert", str(SOURCE), "-o", str(output), *OPTIONS])


if __name__ == "__main__":
    sys.exit(compile_to(COMPILED))
