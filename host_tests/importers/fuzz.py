"""Alters model files and converts them under a memory cap: `python fuzz.py ROUNDS FILE...`.

Each must be refused, or give a file that the runtime accepts.
"""

import faulthandler
import random
import resource
import sys
import tempfile
from pathlib import Path

import nn8
from nn8_host.compiler import compile_graph
from nn8_host.errors import Refusal
from nn8_host.importers import import_model

MEMORY_CAP = 2 << 30
SECONDS_EACH = 20
NUMBERS = [0, 1, 2, 3, 5, 255, 4096, 65536, 1 << 20, (1 << 31) - 1, -1, -2, -(1 << 31), 0x7FC00000]


def altered(data, rng):
    data = bytearray(data)
    if rng.random() < 0.05:
        return data[: rng.randrange(len(data))]
    small = [at for at in range(0, len(data) - 4, 4) if data[at] and not any(data[at + 1 : at + 4])]
    for _ in range(rng.choice([1, 1, 2, 4])):
        if small and rng.random() < 0.6:  # Most likely a size, an index or a stride.
            at = rng.choice(small)
            data[at : at + 4] = rng.choice(NUMBERS).to_bytes(4, "little", signed=True)
        else:
            data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 127, 255, rng.randrange(256)])
    return data


def convert(path):
    try:
        model = compile_graph(import_model(path))
    except Refusal:
        return "refused"
    nn8.Model(model, "python")
    return "converted"


def main(rounds, paths):
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    with tempfile.TemporaryDirectory() as folder:
        for source in map(Path, paths):
            for seed in range(int(rounds)):
                path = Path(folder, source.name)
                path.write_bytes(altered(source.read_bytes(), random.Random(seed)))
                print(source.name, seed, end=" ", flush=True)
                faulthandler.dump_traceback_later(SECONDS_EACH, exit=True)
                print(convert(path))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
