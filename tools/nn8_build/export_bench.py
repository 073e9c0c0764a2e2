"""An exported model's size and speed on bare metal: python -m nn8_build.export_bench [MODEL]"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile
from nn8_host.errors import Refusal
from nn8_host.export import export
from nn8_host.models import load_model
from tabulate import tabulate

from nn8_build.steps import ROOT, main, run

SHARED = ROOT.parent / "shared"
COMPILERS = {
    "m0plus": "arm-none-eabi-gcc -mthumb -mcpu=cortex-m0plus",
    "m4": "arm-none-eabi-gcc -mthumb -mcpu=cortex-m4",
    # Without start-up code nothing sets the global pointer, so nothing may be reached through it.
    "rv32": "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -mno-relax -Wl,--no-relax",
}
STRICT = "-std=c99 -pedantic -Wall -Wextra -Werror"
_BARE = "-ffreestanding -nostdlib -ffunction-sections -fdata-sections"
_ENTRY = """
#include "net.h"
net_input input;
net_output output;
void entry(void) { net_run(&input, &output); }
"""


def link(folder: Path, cpu: str, flags: str = "-O2 -Wl,--gc-sections") -> Path:
    """A program with no C library, whose `entry` runs the model `net` from `input` to `output`."""
    (folder / "entry.c").write_text(_ENTRY)
    program, sources = folder / f"{cpu}.elf", sorted(folder.rglob("*.[cS]"))
    command = f"{COMPILERS[cpu]} {STRICT} {_BARE} {flags} -Wl,-e,entry".split()
    run(*command, *sources, "-o", program)
    return program


def code_bytes(program: Path) -> int:
    with program.open("rb") as file:
        return ELFFile(file).get_section_by_name(".text").data_size


def count(counter: Path, program: Path, cpu: str, *options: str | Path) -> int:
    """Cycles on a Cortex-M0+, and instructions elsewhere."""
    report = json.loads(run(sys.executable, counter, program, "entry", "--cpu", cpu, *options))
    return report.get("cycles", report["instructions"])


def _command_line() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = SHARED / "models/core/micro_speech_quantized.tflite"
    parser.add_argument("model", nargs="?", type=Path, default=default)
    parser.add_argument("--counter", type=Path, default=SHARED / "tools/cycles")
    args = parser.parse_args()
    if not args.model.exists():
        raise Refusal(f"there is no {args.model}: name a model")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        export(load_model(args.model), "net", Path(scratch))
        for cpu in COMPILERS:
            program = link(Path(scratch), cpu)
            cost = count(args.counter, program, cpu) if args.counter.exists() else None
            rows.append((cpu, code_bytes(program), cost))
    print(tabulate(rows, ("CPU", "code bytes", "cycles or instructions"), "github", intfmt=","))


if __name__ == "__main__":
    main(_command_line)
