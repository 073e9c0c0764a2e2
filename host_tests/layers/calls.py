"""Many calls in one visit to a target, each with the heap locked and guards round its result."""

import base64
import json
from dataclasses import dataclass

import numpy as np
import pytest
from nn8_host.targets import QEMU_TARGETS

# Each target and back end, and how many random cases of each kind it gets.
PLACES = [
    ("unix", "native", 150),
    ("unix", "viper", 150),
    ("unix", "python", 24),
    ("sim:pico", "native", 18),
    ("sim:pico", "viper", 12),
    pytest.param("sim:pico", "python", 4, marks=pytest.mark.slow),
    *(
        pytest.param(name, backend, 18, marks=pytest.mark.slow)
        for name in QEMU_TARGETS
        for backend in ("native", "viper")
    ),
]
everywhere = pytest.mark.parametrize(("place", "backend", "count"), PLACES)

SCRIPT = """
import gc, json
from array import array
from binascii import a2b_base64
from micropython import heap_lock, heap_unlock
from uctypes import addressof
if BACKEND != "native":
    sys.modules["_nn8_operands"] = sys  # As on a board without native modules.
exec(SETUP)

def view(typecode, text, skip=0):
    data = a2b_base64(text)
    whole = array(typecode, bytes(4 * skip if typecode in "if" else skip) + data + b"GUARDING")
    return memoryview(whole)[skip : len(whole) - (2 if typecode in "if" else 8)], whole

def run(number, make, operands, results):
    views = [view(code, text, (number + i) % 4) for i, (code, text) in enumerate(operands)]
    arguments = tuple(pair[0] for pair in views)
    call = eval(make)
    before = [bytes(pair[1]) for pair in views]
    # The checks in Python meet long integers at addresses from 2**30, as the emulated RISC-V has.
    low = addressof(before[0]) >> 30 == 0 or sys.maxsize >> 32
    locked = BACKEND == "native" or (BACKEND == "viper" and low)
    a, b, c = (arguments + (None, None))[:3]
    count = len(arguments)
    gc.collect()
    if locked:
        heap_lock()
    try:
        call(a) if count == 1 else call(a, b) if count == 2 else call(a, b, c)
    finally:
        if locked:
            heap_unlock()
    for pair, old in zip(views[:-1], before):
        assert bytes(pair[1]) == old, "an operand changed: " + make
    whole, size = bytes(views[-1][1]), len(bytes(arguments[-1]))
    assert whole[-8:] == b"GUARDING" and not any(whole[: -8 - size]), "overrun: " + make
    results.write(arguments[-1])

with open("out", "wb") as results, open("calls") as calls:
    for number, line in enumerate(calls):
        run(number, *json.loads(line), results=results)
"""


@dataclass
class Call:
    """`make` is an expression for a function of the operands, and then of a result if `fills`.
    Without a result, the last operand must become `expected`.
    """

    make: str
    operands: list
    expected: np.ndarray
    fills: bool = True

    def line(self):
        result = [np.full_like(self.expected, 85)] if self.fills else []
        arrays = [
            (each.dtype.char, base64.b64encode(each.tobytes()).decode())
            for each in [*self.operands, *result]
        ]
        return json.dumps([self.make, arrays]) + "\n"


def wrong_calls(target, backend, setup, calls, files=None):
    """The expressions whose results differ from what is expected."""
    script = f"import sys\nBACKEND = {backend!r}\nSETUP = {setup!r}\n{SCRIPT}"
    files = {"calls": "".join(call.line() for call in calls).encode(), **(files or {})}
    results, wrong = target.run(script, files, fetch=["out"]).files["out"], []
    for number, call in enumerate(calls):
        size = call.expected.nbytes
        actual, results = np.frombuffer(results[:size], call.expected.dtype), results[size:]
        if (differ := np.flatnonzero(actual != call.expected.ravel())).size:
            at = differ[0]
            wrong.append(f"{number} {call.make}: [{at}] {actual[at]}, not {call.expected.flat[at]}")
    return wrong


def int8s(rng, shape):
    """Uniform, or only extremes, or one value throughout."""
    style = rng.integers(5)
    if style < 3:
        return rng.integers(-128, 128, shape).astype("b")
    values = rng.choice([-128, -128, -127, 0, 127], shape if style == 3 else None)
    return np.broadcast_to(values, shape).astype("b")


def zero_point(rng):
    return int(rng.choice([-128, 127, 0, *rng.integers(-128, 128, 3)]))


def quantized(reals, scale, zero):
    """TFLM's rule: divide in float32, round halves away from zero, clip."""
    with np.errstate(over="ignore"):
        steps = (np.float32(reals) / np.float32(scale)).astype(float)
    return np.clip(np.trunc(steps + np.copysign(0.5, steps)) + zero, -128, 127).astype("b")


def dequantized(values, scale, zero):
    return (np.float32(scale).astype(float) * (values.astype(int) - zero)).astype("f")


REFUSALS = """
for statement, kind, words in CASES:
    out, sums = bytearray(b"U" * 8), array("i", [85] * 4)
    try:
        exec(statement)
    except Exception as error:
        if type(error).__name__ != kind or words not in str(error):
            print(statement, "raised", repr(error))
    else:
        print(statement, "was accepted")
    if out != b"U" * 8 or list(sums) != [85] * 4:
        print(statement, "wrote")
print("tried", len(CASES))
"""


def check_refusals(target, setup, cases, files=None):
    """Each statement must raise that error with those words, and leave `out` and `sums` alone."""
    script = f"from array import array\n{setup}\nCASES = {cases!r}\n{REFUSALS}"
    stdout = target.run(script, files).stdout
    assert stdout == f"tried {len(cases)}\n", stdout
