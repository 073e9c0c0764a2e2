"""A 128 x 128 matrix product on the emulated Pico, many ways: python -m nn8_build.matmul_bench"""

from pathlib import Path

import numpy as np
from nn8_host.errors import Refusal
from nn8_host.targets import open_target
from tabulate import tabulate

from nn8_build import micropython, native
from nn8_build.steps import digest, main, once, run

SIZE = 128
MOST_CYCLES_A_MAC, LEAST_SPEED_UP = 3.2, 37
_BASELINES = native.SOURCES / "baselines/matmul.c"
_SCRIPT = """
import rig, baselines
from nn8 import fixed
from nn8.layers import MatMul
from nn8.memory import allocate

N, SHAPE = {size}, ({size}, {size})
def load(name):
    data = allocate({bytes}, name, "{typecode}")
    with open(name, "rb") as file:
        file.readinto(data)
    return data

# Three matrices of words would not fit in the heap, so the right one is the left one again.
a = load("matrix")
out = allocate(4 * N * N, "the product", "i")
{setup}
rig.start()
{call}
print(rig.stop())
with open("out", "wb") as file:
    file.write(out)
"""
_FIXED = "fixed.matmul(a, SHAPE, a, SHAPE, out)"
# Each way's type of matrix, its set-up and its call.
WAYS = {
    "float, plain C with libgcc": ("f", "", "baselines.libgcc_float(a, a, out, N)"),
    "float, plain C with the boot ROM": ("f", "", "baselines.rom_float(a, a, out, N)"),
    "Q16.16, `fixed.matmul`": ("i", "fixed.use('native')", _FIXED),
    "int8, plain C": ("b", "", "baselines.int8(a, a, out, N)"),
    "int8, `MatMul`, viper": ("b", "mm = MatMul(N, N, N, backend='viper')", "mm(a, a, out)"),
    "int8, `MatMul`": ("b", "mm = MatMul(N, N, N, backend='native')", "mm(a, a, out)"),
}


def _build_baselines() -> bytes:
    def make(folder: Path) -> None:
        source = micropython.source()
        settings = ["MOD=baselines", "ARCH=armv6m", "LINK_RUNTIME=1", f"MPY_DIR={source}"]
        flags = f"CFLAGS_EXTRA=-O2 -Wno-unused-function -DNN8_BASELINES -I{_BASELINES.parent}"
        (folder / _BASELINES.name).write_bytes(_BASELINES.read_bytes())
        (folder / "Makefile").write_text("include $(MPY_DIR)/py/dynruntime.mk\n")
        run("make", *settings, flags, f"SRC={_BASELINES.name}", cwd=folder)

    return (once("baselines", digest(_BASELINES), make) / "baselines.mpy").read_bytes()


def _is_product(result: bytes, matrix: np.ndarray) -> bool:
    if matrix.dtype == np.float32:
        return np.allclose(np.frombuffer(result, "f"), (matrix @ matrix).ravel(), atol=1e-4)
    exact = (matrix.astype(np.int64) @ matrix).ravel()
    if matrix.dtype == np.int32:
        exact = np.sign(exact) * (abs(exact) + 0x8000 >> 16)
    return np.array_equal(np.frombuffer(result, "i"), exact)


def _command_line() -> None:
    reals = np.random.default_rng(0).uniform(-1, 1, (SIZE, SIZE))
    scales = {"f": reals, "i": np.floor(reals * 65536), "b": np.floor(reals * 128)}
    files, cycles = {"baselines.mpy": _build_baselines()}, {}
    with open_target("sim:pico") as pico:
        for way, (typecode, setup, call) in WAYS.items():
            matrix = scales[typecode].astype(typecode)
            script = _SCRIPT.format(
                size=SIZE, bytes=matrix.nbytes, typecode=typecode, setup=setup, call=call
            )
            result = pico.run(script, files | {"matrix": matrix.tobytes()}, fetch=["out"])
            if not _is_product(result.files["out"], matrix):
                raise Refusal(f"{way} gave the wrong product")
            cycles[way] = int(result.stdout)
    best_float = min(cost for way, cost in cycles.items() if way.startswith("float"))
    rows = [(way, cost, cost / SIZE**3, best_float / cost) for way, cost in cycles.items()]
    headers = ("Product", "Cycles", "A MAC", "Times the best float")
    print(tabulate(rows, headers, "github", intfmt=",", floatfmt=".2f"))
    _, _, each, ratio = rows[-1]
    verdict = "met" if each <= MOST_CYCLES_A_MAC and ratio >= LEAST_SPEED_UP else "MISSED"
    print(f"\nGoal of {MOST_CYCLES_A_MAC} cycles a MAC and {LEAST_SPEED_UP} times: {verdict}.")
    print("Emulated counts, without flash-cache misses.")


if __name__ == "__main__":
    main(_command_line)
