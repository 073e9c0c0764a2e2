"""nn8.layers against exact integer arithmetic, on every back end."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers.calls import (
    Call,
    check_refusals,
    dequantized,
    everywhere,
    int8s,
    quantized,
    wrong_calls,
    zero_point,
)
from nn8.layers import Scaling, asymmetric, symmetric
from support.oracle import Oracle
from support.tflite_builder import TfliteBuilder

SETUP = "from nn8.layers import *"


def wrap(values):
    return (values + 2**31) % 2**32 - 2**31


def scaled(sums, multiplier, shift):
    """TFLM rounds twice: halves up after the product, and away from zero after the shift."""
    left, right = np.maximum(shift, 0), np.maximum(np.negative(shift), 0)
    product = (wrap(wrap(sums.astype(np.int64)) << left) * multiplier + 2**30) >> 31
    return np.sign(product) * ((abs(product) + (1 << right >> 1)) >> right)


def random_scaling(rng, sums, zero_points=1):
    """A Scaling that spreads the sums over an int8, mostly, and what it makes of them."""
    count = rng.choice([1, sums.shape[-1]])
    multipliers = rng.choice([2**30, 2**31 - 1, 0, *rng.integers(2**30, 2**31, 9)], count)
    shifts = 7 - int(abs(sums).max()).bit_length() + rng.integers(-1, 3, count)
    shifts = np.clip(shifts if rng.random() < 0.85 else rng.integers(-31, 31, count), -31, 30)
    zeros = np.array([zero_point(rng) for _ in range(zero_points)])
    relu = rng.random() < 0.4
    low, high = sorted(int8s(rng, 2).tolist()) if rng.random() < 0.2 else (-128, 127)
    values = np.maximum(scaled(sums, multipliers, shifts), 0 if relu else -(2**31)) + zeros
    settings = (multipliers.tolist(), shifts.tolist(), zeros.tolist(), relu, low, high)
    return f"Scaling{settings}", np.clip(values, low, high).astype("b")


def window_sums(image, weights, stride, dilation, padding, depthwise):
    margins, kernel = [], weights.shape[1:3]
    spans = [(size - 1) * gap + 1 for size, gap in zip(kernel, dilation, strict=True)]
    for size, span, step in zip(image.shape, spans, stride, strict=False):
        total = max((math.ceil(size / step) - 1) * step + span - size, 0) * (padding == "same")
        margins.append((total // 2, total - total // 2))
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(image, [*margins, (0, 0)]), spans, (0, 1)
    )[:: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    if depthwise:
        windows = windows.repeat(weights.shape[3] // image.shape[2], 2)
        return np.einsum("yxcij,ijc->yxc", windows, weights[0])
    return np.einsum("yxcij,oijc->yxo", windows, weights)


def window_layer(rng, depthwise):
    kernel, stride, dilation = (rng.integers(1, most, 2).tolist() for most in (5, 3, 3))
    if rng.random() < 0.3:
        kernel, stride, dilation = [3, 3], [1, 1], [1, 1]
    padding, channels = str(rng.choice(["same", "valid"])), int(rng.choice([1, 2, 3, 4, 8]))
    least = np.multiply(np.subtract(kernel, 1), dilation) * (padding == "valid")
    image = int8s(rng, (*(least + rng.integers(1, 8, 2)).tolist(), channels))
    count = channels * int(rng.integers(1, 4)) if depthwise else int(rng.choice([1, 2, 5, 8, 17]))
    weights = int8s(rng, (1, *kernel, count) if depthwise else (count, *kernel, channels))
    zero, bias = zero_point(rng), rng.integers(-9000, 9000, count)
    sums = window_sums(image.astype(int) - zero, weights, stride, dilation, padding, depthwise)
    scaling, expected = random_scaling(rng, sums + bias)
    make = (
        f"{'Depthwise' if depthwise else 'Conv2D'}({image.shape}, {weights.shape},"
        f" {weights.tobytes()}, {bias.tolist()}, {scaling}, {zero}, {stride}, {dilation},"
        f" {padding!r}, {rng.choice([0, 600, 8192])}, BACKEND)"
    )
    return Call(make, [image], expected)


def convolution(rng):
    return window_layer(rng, False)


def depthwise(rng):
    return window_layer(rng, True)


def dense(rng):
    rows, depth, count = (int(rng.choice(x)) for x in ([1, 1, 2, 7], [1, 5, 64, 131], [1, 2, 9]))
    values, weights = int8s(rng, (rows, depth)), int8s(rng, (count, depth))
    zero, bias = zero_point(rng), rng.integers(-9000, 9000, count)
    scaling, expected = random_scaling(rng, (values.astype(int) - zero) @ weights.T + bias)
    listed = weights.ravel().tolist() if weights.size < 50 else weights.tobytes()
    settings = f"{weights.shape}, {listed}, {bias.tolist()}, {scaling}, {zero}, {rows}"
    return Call(f"Dense({settings}, backend=BACKEND)", [values], expected)


def matrix_product(rng):
    rows, depth = int(rng.integers(1, 5)), int(rng.choice([1, 2, 7, 16, 35, 131]))
    columns = int(rng.choice([1, 3, 4, 9] + [70] * (depth < 50)))
    left, right = int8s(rng, (rows, depth)), int8s(rng, (depth, columns))
    zeros = [zero_point(rng), zero_point(rng)]
    expected = (left.astype(int) - zeros[0]) @ (right.astype(int) - zeros[1])
    make = f"MatMul({rows}, {depth}, {columns}, {zeros}, {rng.choice([0, 16384])}, BACKEND)"
    return Call(make, [left, right], expected.astype("i"))


def requantize(rng):
    shape, reach = (rng.choice([1, 5, 70]), int(rng.integers(1, 6))), 2 ** rng.integers(3, 32)
    sums = rng.integers(-reach, reach, shape)
    if rng.random() < 0.3:
        sums = rng.choice([-(2**31), 2**31 - 1, 2**31 - 100, 0, -1, 2**30], shape)
    bias = rng.integers(-reach, reach, shape[1]) // 4 * rng.integers(2)
    scaling, expected = random_scaling(rng, sums + bias, rng.choice([1, shape[1]]))
    make = f"Requantize({sums.size}, {scaling}, {bias.tolist()}, BACKEND)"
    return Call(make, [sums.astype("i")], expected)


def add(rng):
    """The oracle does this one, with the second operand repeated or not."""
    net, size = TfliteBuilder(int(rng.integers(1000))), int(rng.choice([1, 3, 20]))
    shapes = (1, int(rng.choice([1, 4])), size), (1, 1, size)
    tensors, relu = [net.input(shape) for shape in shapes], rng.random() < 0.5
    tensors.append(net.binary("ADD", *tensors, "RELU" if relu else "NONE"))
    one, other = (int8s(rng, shape) for shape in shapes)
    (expected,) = Oracle(net.build(tensors[2]))(one, other)
    scales = [float(np.float32(tensor.scale)) for tensor in tensors]
    zeros = [int(tensor.zero_point) for tensor in tensors]
    make = f"Add({one.size}, {exactly(scales)}, {zeros}, {relu}, {size}, BACKEND)"
    if rng.random() < 0.5:
        return Call(make, [one, other], expected)
    return Call(f"(lambda add: lambda b, a: add(a, b))({make})", [other, one], expected, False)


def relu(rng):
    values, (zero, high) = int8s(rng, rng.integers(1, 70)), sorted(int8s(rng, 2).tolist())
    make = f"ReLU({values.size}, {zero}, {high}, BACKEND)"
    return Call(make, [values], np.clip(values, zero, high), rng.random() < 0.5)


def exactly(reals):
    """A board's parser may miss a float's last bit."""
    return f"array('f', {np.array(reals, 'f').tobytes()})"


def conversion(rng, name):
    shape = tuple(rng.integers(1, 5, rng.integers(1, 4)).tolist())
    axis = [None, *range(-1, len(shape))][rng.integers(len(shape) + 2)]
    along = [1] * len(shape)
    if axis is not None:
        along[axis] = shape[axis]
    scales = (10 ** rng.uniform(-5, 3, along)).astype("f")
    zeros = np.array([zero_point(rng) for _ in scales.flat]).reshape(along) * rng.integers(2)
    make = f"{name}({shape}, {exactly(scales)}, {zeros.ravel().tolist()}, {axis}, BACKEND)"
    return make, shape, scales, zeros


def quantize(rng):
    make, shape, scales, zeros = conversion(rng, "Quantize")
    halves = rng.integers(-520, 520, shape) / 2 * (1 + rng.integers(-2, 3, shape) * 2.0**-24)
    extremes = rng.choice([0, -0.0, 1e-42, 3e38, -3e38, np.inf, -np.inf], shape)
    reals = np.where(rng.random(shape) < 0.15, extremes, halves * scales).astype("f")
    return Call(make, [reals], quantized(reals, scales, zeros))


def dequantize(rng):
    make, shape, scales, zeros = conversion(rng, "Dequantize")
    values = int8s(rng, shape)
    return Call(make, [values], dequantized(values, scales, zeros))


KINDS = [convolution, depthwise, dense, matrix_product, requantize, add, relu, quantize, dequantize]


@everywhere
def test_layers_are_exact_and_allocate_nothing(target_named, place, backend, count):
    calls = [kind(np.random.default_rng(seed)) for kind in KINDS for seed in range(count)]
    assert wrong_calls(target_named(place), backend, SETUP, calls) == []


@pytest.mark.parametrize("backend", ["native", "viper"])
def test_the_deepest_product_does_not_overflow(unix, backend):
    values = np.full(33025, -128, "b")
    call = Call(
        "MatMul(1, 33025, 1, 127, backend=BACKEND)", [values] * 2, np.int32([255**2 * 33025])
    )
    assert wrong_calls(unix, backend, SETUP, [call]) == []


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
def test_bad_calls_are_refused_before_anything_is_written(unix, backend):
    # As on a board without native modules.
    hide = "" if backend == "native" else "import sys; sys.modules['_nn8_operands'] = sys"
    setup = f"""{hide}
{SETUP}
B = {backend!r}
half = Scaling(1 << 30, 0)
conv = Conv2D((2, 2, 1), (2, 1, 1, 1), [1, 2], 0, half, backend=B)
product = MatMul(2, 3, 2, backend=B)
"""
    value, kind = "ValueError", "TypeError"
    cases = [
        ("conv(bytes(3), out)", value, "the input must hold 4 int8 values, not 3"),
        ("conv(bytes(4), memoryview(out)[:7])", value, "the output must hold 8"),
        ("conv(bytes(4), bytes(8))", kind, "read-only"),
        ("conv([1, 2, 3, 4], out)", kind, "not a list"),
        ("conv(array('f', [1]), out)", kind, "array('b')"),
        ("conv(memoryview(out)[4:], out)", value, "overlaps"),
        ("Conv2D((2, 2, 3), (2, 1, 1, 1), [1, 2], 0, half)", value, "3 channels"),
        ("Conv2D((2, 2, 1), (1, 3, 1, 1), bytes(3), 0, half)", value, "kernel spans 3"),
        ("Conv2D((2, 2), (1, 1, 1, 1), [1], 0, half)", value, "3 dimensions"),
        ("Conv2D((2, 0, 1), (1, 1, 1, 1), [1], 0, half)", value, "input_shape"),
        ("Conv2D((2, 2, 1), (1, 1, 1, 1), [1], 0, half, padding='full')", value, "padding"),
        ("Conv2D((9000, 9000, 1), (1, 1, 1, 1), [1], 0, half, backend=B)", value, "too large"),
        ("Depthwise((2, 2, 2), (1, 1, 1, 3), bytes(3), 0, half)", value, "multiple of 2"),
        ("Dense((2, 3), bytes(5), 0, half, backend=B)", value, "weights must hold 6"),
        ("Dense((1, 1), [128], 0, half)", value, "a weight"),
        ("Dense((2, 1), [1, 2], [1, 2, 3], half)", value, "bias has 3 values"),
        ("Dense((2, 1), [1, 2], 0.5, half)", value, "a bias"),
        ("Dense((2, 1), [1, 2], 0, Scaling(1, 0, [1, 2]))", value, "one zero point"),
        ("Dense((2, 1), [1, 2], 0, Scaling([1, 2, 3], 0))", value, "3 values, for 2 channels"),
        ("product(bytes(6), bytes(5), sums)", value, "the right matrix must hold 6"),
        ("product(bytes(6), bytes(6), out)", value, "the product must hold 4 int32"),
        ("product(bytes(6), bytes(6), array('f', [0] * 4))", kind, "array('i')"),
        ("MatMul(1, 33026, 1)", value, "depth"),
        ("Requantize(8, half, backend=B)(sums, out)", value, "the sums must hold 8"),
        ("Requantize(8, half, [1, 2, 3])", value, "3 channels"),
        ("Requantize(8, Scaling([], [], []), [])", value, "no values"),
        ("Scaling(1 << 31, 0)", value, "a multiplier"),
        ("Scaling(1, 31)", value, "a shift"),
        ("Scaling.from_scales(1, 0, 1)", value, "above zero"),
        ("Add(8, backend=B)(out, bytes(7))", value, "the second operand"),
        ("Add(8, other_size=4, backend=B)(out, memoryview(out)[:4])", value, "overlaps"),
        ("Add(8, other_size=3)", value, "divide"),
        ("Add(8, (1, 1, 1e-9))", value, "too small"),
        ("ReLU(9, 100, backend=B)(out)", value, "must hold 9"),
        ("Quantize(8, 1.0, backend=B)(array('i', range(8)), out)", kind, "array('f')"),
        ("Quantize(8, 1.0, backend=B)(array('f', range(7)), out)", value, "must hold 8"),
        ("Quantize(8, float('nan'))", value, "a scale"),
        ("Quantize((4, 2), [1, 2])", value, "axis"),
        ("Quantize((4, 2), [1, 2], axis=0)", value, "2 values, for 4 channels"),
        ("Dequantize(4, 1.0, backend=B)(bytes(4), sums)", kind, "array('f')"),
        ("symmetric([1, float('inf')])", value, "value 1 is inf"),
        ("asymmetric([1, 2, 3], (2, 2))", value, "shape"),
        ("ReLU(8, backend='gpu')", value, "unknown back end"),
        ("Pool(8).take(9)", "MemoryError", "8 of 8"),
    ]
    check_refusals(unix, setup, cases)


def test_symmetric_quantisation_of_eight_weights(board):
    script = f"""{SETUP}
from array import array
reals = array("f", [0.82, -0.47, 0.05, -1.30, 0.66, 0.003, -0.91, 1.10])
scale = symmetric(reals)
values = Quantize(8, scale)(reals, array("b", bytes(8)))
back = Dequantize(8, scale)(values, array("f", reals))
print("%.6f %.5f" % (scale, max(abs(a - b) for a, b in zip(reals, back))), list(values))
"""
    assert board.run(script).stdout == "0.010236 0.00488 [80, -46, 5, -127, 64, 0, -89, 107]\n"


REALS = st.floats(-(2.0**100), 2.0**100, width=32)


@given(st.lists(st.tuples(REALS, REALS), min_size=1, max_size=6), st.sampled_from([None, 0, -1]))
def test_chosen_scales_cover_each_channel(rows, axis):
    reals = np.array(rows)
    others = None if axis is None else 1 + axis
    low, high = np.minimum(reals.min(others), 0), np.maximum(reals.max(others), 0)
    arguments = reals.ravel().tolist(), reals.shape, axis

    def usable(scale):
        return np.where(scale, np.maximum(scale, 2.0**-126), 1)

    np.testing.assert_allclose(symmetric(*arguments), usable(np.maximum(-low, high) / 127), 1e-7)
    scale, zero = map(np.array, asymmetric(*arguments))
    np.testing.assert_allclose(scale, usable((high - low) / 255), 1e-7)
    assert np.all((abs(low / scale + zero + 128) < 0.501) & (high / scale + zero < 127.501))


SCALES = st.floats(2.0**-20, 8, width=32)


@given(SCALES, SCALES, SCALES)
def test_a_scaling_is_the_nearest_to_its_scales(one, other, divisor):
    scaling = Scaling.from_scales(one, other, divisor)
    (multiplier,), (shift,) = scaling.multipliers, scaling.shifts
    exact = Fraction(one) * Fraction(other) / Fraction(divisor)
    if multiplier:
        assert multiplier >= 2**30
        assert abs(exact * Fraction(2) ** (31 - shift) - multiplier) <= Fraction(1, 2)
    else:
        assert exact < Fraction(1, 2**32)


def test_a_pool_gives_aligned_separate_tensors_and_then_allocates_nothing(board):
    script = f"""{SETUP}
from micropython import heap_lock, heap_unlock
from uctypes import addressof
pool = Pool(40)
product, finish = MatMul(1, 3, 2), Requantize(2, Scaling(1 << 30, 0))
def step():
    pool.reset()
    left, right = pool.take(3), pool.take(6)
    for i in range(6):
        left[i // 2] = right[i] = i
    return finish(product(left, right, pool.take(8)), pool.take(2))
step()
heap_lock()
result = step()
heap_unlock()
print(list(result), pool.used)
pool.reset()
print([addressof(pool.take(size)) - addressof(result) for size in (1, 5, 4, 1, 2)], pool.peak)
print(addressof(result) % 4)
"""
    # (1, 3, 5) times ((0, 1), (2, 3), (4, 5)) is (26, 35), and half of that is (13, 18).
    assert board.run(script).stdout == "[13, 18] 22\n[-20, -16, -8, -4, 0] 22\n0\n"


def test_keyword_spotting_loads_none_of_this(unix):
    script = "import kws, sys; kws.infer(bytes(49 * 40)); print(*sys.modules)"
    loaded = unix.run(script).stdout.split()
    ours = ("nn8.layers", "nn8.fixed", "nn8.readings", "nn8.direct", "_q16", "_nn8_")
    assert "nn8" in loaded
    assert [name for name in loaded if name.startswith(ours)] == []
