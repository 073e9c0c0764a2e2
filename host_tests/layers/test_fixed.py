"""nn8.fixed against exact fractions, on every back end."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers.calls import Call, check_refusals, everywhere, wrong_calls
from nn8 import fixed

SETUP = "from nn8 import fixed; fixed.use(BACKEND)"
ONE, MIN, MAX = 2**16, -(2**31), 2**31 - 1
EDGES = [MIN, MIN + 1, -ONE - 1, -ONE, -ONE // 2, -3, -1, 0, 1, 2, ONE // 2, ONE, 2 * ONE, MAX]
EXACT = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: Fraction(a * b, ONE),
    "divide": lambda a, b: Fraction(a * ONE, b),
}


def nearest(value):
    size = math.floor(abs(value) + Fraction(1, 2))
    return max(MIN, min(MAX, -size if value < 0 else size))


def results(exact):
    return np.array([nearest(value) for value in np.ravel(exact)], "i")


def values(rng, shape):
    """Python's own integers: of any size, or at the edges, or all the same."""
    reach, style = 2 ** rng.choice([3, 9, 17, 20, 22, 23, 24, 31]), rng.integers(5)
    if style < 3:
        return rng.integers(-reach, reach, shape).astype(object)
    chosen = rng.choice([*EDGES, -reach, reach - 1], shape if style == 3 else None)
    return np.broadcast_to(chosen, shape).astype(object)


def elementwise(name, a, b, in_place=False):
    b = np.where(b == 0, 1, b) if name == "divide" else b
    expected = results(np.frompyfunc(EXACT[name], 2, 1)(a, b))
    if in_place:
        operands = [b.astype("i"), a.astype("i")]
        return Call(f"lambda b, a: fixed.{name}(a, b, a)", operands, expected, False)
    return Call(f"fixed.{name}", [a.astype("i"), b.astype("i")], expected)


def by_number(rng):
    name, a, b = rng.choice(list(EXACT)), values(rng, 5), values(rng, 1)[0] or 1
    expected = results([EXACT[name](value, b) for value in a])
    return Call(f"lambda a, out: fixed.{name}(a, {b}, out)", [a.astype("i")], expected)


def product(a, b):
    make = f"lambda a, b, out: fixed.matmul(a, {a.shape}, b, {b.shape}, out)"
    return Call(make, [a.astype("i"), b.astype("i")], results(a @ b * Fraction(1, ONE)))


def random_product(rng):
    rows, depth, columns = rng.integers(1, 4), rng.choice([1, 2, 5, 33]), rng.integers(1, 4)
    return product(values(rng, (rows, depth)), values(rng, (depth, columns)))


def convolution(rng):
    kernel, same = values(rng, rng.integers(1, 5, 2)), rng.random() < 0.5
    image = values(rng, rng.integers(1, 5, 2) + np.subtract(kernel.shape, 1) * (not same))
    margins = [((size - 1) // 2 * same, size // 2 * same) for size in kernel.shape]
    padded = np.pad(image.astype(int), margins).astype(object)
    sums = (np.lib.stride_tricks.sliding_window_view(padded, kernel.shape) * kernel).sum((2, 3))
    padding = "same" if same else "valid"
    make = f"lambda a, b, out: fixed.conv2d(a, {image.shape}, b, {kernel.shape}, out, {padding!r})"
    return Call(make, [image.astype("i"), kernel.astype("i")], results(sums * Fraction(1, ONE)))


@everywhere
def test_arrays_are_exact_and_allocate_nothing(target_named, place, backend, count):
    pairs = [grid.ravel().astype(object) for grid in np.meshgrid(EDGES, EDGES)]
    calls = [elementwise(name, *pairs) for name in EXACT]
    # A sum that passes 64 bits on its way to 3.
    there_and_back = np.array([[MAX] * 8 + [-MAX] * 8 + [3]], object)
    calls.append(product(there_and_back, np.array([[MAX]] * 16 + [[ONE]], object)))
    for rng in map(np.random.default_rng, range(count)):
        for name in EXACT:
            calls.append(elementwise(name, values(rng, 9), values(rng, 9), rng.random() < 0.5))
        calls += [by_number(rng), random_product(rng), random_product(rng), convolution(rng)]
    assert wrong_calls(target_named(place), backend, SETUP, calls) == []


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
def test_single_numbers_and_floats_on_a_board(board, backend):
    pairs = [(a, b) for a in EDGES[::3] for b in EDGES[1::3] if b]
    script = f"""BACKEND = {backend!r}; {SETUP}
for name in {list(EXACT)}:
    print([getattr(fixed, name)(a, b) for a, b in {pairs}])
print(list(fixed.from_floats([1.5, -1 / 131072, 128 + 1 / 65536, 32768.0, -1e30])))
print(fixed.to_floats(fixed.multiply(fixed.from_floats([1.5, -2]), fixed.from_float(0.25))))
"""
    expected = [[nearest(exact(a, b)) for a, b in pairs] for exact in EXACT.values()]
    expected += [[98304, -1, 128 * ONE + 1, MAX, MIN], [0.375, -0.5]]
    assert board.run(script).stdout.splitlines() == [str(line) for line in expected]


@given(st.floats(allow_nan=False, allow_infinity=False) | st.integers().map(lambda n: n / 2**17))
def test_floats_round_to_the_nearest_and_saturate(real):
    value = fixed.from_float(real)
    assert value == nearest(Fraction(real) * ONE)
    assert fixed.to_float(value) == Fraction(value, ONE)


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
def test_bad_calls_are_refused_before_anything_is_written(unix, backend):
    setup = f"BACKEND = {backend!r}; {SETUP}; a = array('i', [1, 2, 3, 0])"
    value, kind, zero = "ValueError", "TypeError", "ZeroDivisionError"
    cases = [
        ("fixed.divide(a, a, sums)", zero, "at index 3"),
        ("fixed.divide(a, 0, sums)", zero, "the divisor is zero"),
        ("fixed.divide(1, 0)", zero, "the divisor is zero"),
        ("fixed.add(a, a[:3], sums)", value, "must hold 4"),
        ("fixed.add(a, a, memoryview(sums)[:3])", value, "the result must hold 4"),
        ("fixed.add(memoryview(sums)[:3], 1, memoryview(sums)[1:])", value, "overlaps"),
        ("fixed.add(a, 0.5, sums)", kind, "from_float"),
        ("fixed.add(a, 1 << 31, sums)", value, "Q16.16"),
        ("fixed.add(1, 1 << 31)", value, "Q16.16"),
        ("fixed.add(1.5, 1)", kind, "from_float"),
        ("fixed.add(1, a)", kind, "two arrays"),
        ("fixed.matmul(a, (-2, -2), a, (-2, -2), sums)", value, "a shape"),
        ("fixed.add([1, 2, 3, 4], a, sums)", kind, "not a list"),
        ("fixed.add(a, array('f', [0] * 4), sums)", kind, "array('i')"),
        ("fixed.add(a, a, bytearray(16))", kind, "array('i')"),
        ("fixed.matmul(a, (2, 2), a, (4, 1), sums)", value, "cannot multiply"),
        ("fixed.matmul(a, (2, 3), a, (3, 2), sums)", value, "must hold 6"),
        ("fixed.matmul(a, (4, 1), a, (1, 4), sums)", value, "must hold 16"),
        ("fixed.matmul(a, (2, 2), sums, (2, 2), sums)", value, "overlaps"),
        ("fixed.conv2d(a, (2, 2), a, (4, 1), sums)", value, "larger than the image"),
        ("fixed.conv2d(a, (2, 2), a, (2, 2), sums)", value, "must hold 1"),
        ("fixed.conv2d(a, (2, 2), a, (2, 2), sums, 'full')", value, "padding"),
        ("fixed.from_floats([1, 2, 3, float('nan')], sums)", value, "not a number"),
    ]
    check_refusals(unix, setup, cases)
