"""TFLM's integer arithmetic, on int64 arrays, for multipliers and lookup tables.

Ratios of scales are taken in double precision, as the `tflite-micro` wheel takes them. Older
releases of TFLM use single precision for some operators, and differ by a step on rare values.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.graph import Requantize, Scale
from nn8_host.importers.network import Layer, Quantization

Integers = NDArray[np.int64]

# Every int8 value, in the order of a lookup table.
BYTES: Integers = np.arange(256, dtype=np.uint8).view(np.int8).astype(np.int64)

_ONE = (1 << 31) - 1
_ACTIVATION_RANGES = {
    "NONE": (-math.inf, math.inf),
    "RELU": (0.0, math.inf),
    "RELU6": (0.0, 6.0),
    "RELU_N1_TO_1": (-1.0, 1.0),
}


def to_scale(real: float) -> Scale:
    if not abs(real) < 1 << 30:
        raise Refusal(f"its scales are {real:g} times apart; quantise the model again")
    fraction, shift = math.frexp(real)
    multiplier = int(math.copysign(math.floor(abs(fraction) * (1 << 31) + 0.5), fraction))
    if multiplier == 1 << 31:
        multiplier, shift = multiplier // 2, shift + 1
    return Scale(multiplier, shift) if shift >= -31 else Scale(0, 0)


def quantize(reals: Any, to: Quantization) -> Integers:
    """In single precision, rounding half away from zero."""
    steps = (np.asarray(reals, np.float32) / np.float32(to.scale)).astype(np.float64)
    rounded = np.trunc(steps + np.copysign(0.5, steps))
    return np.clip(np.nan_to_num(rounded) + to.zero_point, -128, 127).astype(np.int64)


def dequantize(values: Integers, held: Quantization) -> NDArray[np.float32]:
    return ((values - held.zero_point) * held.scale).astype(np.float32)


def fused_range(layer: Layer) -> tuple[int, int]:
    activation = layer.option("fused_activation_function", "NONE")
    if activation not in _ACTIVATION_RANGES:
        raise Refusal(f"cannot fuse the activation {activation}; make it a layer of its own")
    low, high = quantize(_ACTIVATION_RANGES[activation], layer.outputs[0].quantization)
    return int(low), int(high)


def requantizer(layer: Layer, *reals: float) -> Requantize:
    """To the layer's output, through its fused activation."""
    zero_point = layer.outputs[0].quantization.zero_point
    return Requantize(tuple(map(to_scale, reals)), zero_point, *fused_range(layer))


def high_product(a: Any, b: Any, bits: int = 31) -> Integers:
    """a * b / 2**bits, rounding half up."""
    return np.minimum((a * b + (1 << (bits - 1))) >> bits, (1 << bits) - 1)


def shift_right(values: Any, shift: int) -> Integers:
    """values / 2**shift, rounding half away from zero."""
    return np.sign(values) * ((np.abs(values) + ((1 << shift) >> 1)) >> shift)


def shift_left(values: Any, shift: int, bits: int = 31) -> Integers:
    return np.clip(values << shift, -(1 << bits), (1 << bits) - 1)


def rescale(values: Any, scale: Scale) -> Integers:
    shifted = (np.asarray(values) << max(scale.shift, 0)).astype(np.int32).astype(np.int64)
    return shift_right(high_product(shifted, scale.multiplier), max(-scale.shift, 0))


def input_radius(integer_bits: int, shift: int) -> int:
    """The largest input that fits `integer_bits` once it is scaled."""
    return math.floor(math.ldexp((1 << integer_bits) - 1, 31 - integer_bits - shift))


def logistic(values: Integers) -> Integers:
    """From 4 integer bits to none."""
    positive = shift_left(_two_over_one_plus(_exp_of_negative(-np.abs(values), 4)), 1)
    return np.where(values == 0, 1 << 30, np.where(values > 0, positive, _ONE - positive))


def tanh(values: Integers) -> Integers:
    """From 4 integer bits to none. Reading them as 5 doubles the argument."""
    ratio = _two_over_one_plus(_exp_of_negative(-np.abs(values), 5))
    return np.sign(values) * shift_left(ratio - (1 << 29), 2)


def _exp_of_negative(values: Integers, integer_bits: int) -> Integers:
    """A series around -1/8 for the last quarter, times exp(-2**n) for each higher bit."""
    quarter = 1 << (29 - integer_bits)
    within_quarter = (values & (quarter - 1)) - quarter
    x = (within_quarter << integer_bits) + (1 << 28)
    square = high_product(x, x)
    higher = shift_right(high_product(square, square), 2) + high_product(square, x)
    series = x + shift_right(high_product(higher, _fixed(1 / 3)) + square, 1)
    centre = _fixed(math.exp(-1 / 8))
    result = centre + high_product(centre, series)
    for bit in range(integer_bits + 2):
        factor = _fixed(math.exp(-(2.0 ** (bit - 2))))
        is_set = (within_quarter - values) & (quarter << bit)
        result = np.where(is_set, high_product(result, factor), result)
    return np.where(values == 0, _ONE, result)


def _two_over_one_plus(values: Integers) -> Integers:
    """Three Newton steps; the result has 2 integer bits."""
    half = (values + _ONE + 1) >> 1
    estimate = _fixed(48 / 17 / 4) + high_product(half, _fixed(-32 / 17 / 4))
    for _ in range(3):
        error = (1 << 29) - high_product(half, estimate)
        estimate = estimate + shift_left(high_product(estimate, error), 2)
    return estimate


def _fixed(real: float) -> int:
    return round(real * (1 << 31))
