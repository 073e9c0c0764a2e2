"""The table that softmax reads, computed with the fixed-point exponential that TFLM uses."""

import math

from nn8.python.scale import divide_by_power, multiply_fractions, scale

from nn8_host.graph import Softmax

_QUARTER = 1 << 24  # The argument has five integer bits.


def _fraction(value: float) -> int:
    return round(value * 2**31)


def _exp_near_zero(value: int) -> int:
    """exp on [-1/4, 0), by a fourth-order series around -1/8."""
    x = value + _fraction(1 / 8)
    square = multiply_fractions(x, x)
    cube = multiply_fractions(square, x)
    fourth = multiply_fractions(square, square)
    higher = multiply_fractions(divide_by_power(fourth, 2) + cube, _fraction(1 / 3))
    centre = _fraction(math.exp(-1 / 8))
    return centre + multiply_fractions(centre, x + divide_by_power(higher + square, 1))


def _exp(value: int) -> int:
    if value == 0:
        return 2**31 - 1
    near = value % _QUARTER - _QUARTER
    result = _exp_near_zero(near << 5)
    quarters = (near - value) // _QUARTER
    for bit in range(7):
        if quarters >> bit & 1:
            result = multiply_fractions(result, _fraction(math.exp(-(2**bit) / 4)))
    return result


def exponentials(softmax: Softmax) -> list[int]:
    """exp(-n * input scale) for n from 0, until it is too small to change any result."""
    multiplier, shift = softmax.input_scale.multiplier, softmax.input_scale.shift
    count = min(256, 1 - softmax.least_difference)
    table = [_exp(scale(-n, multiplier, shift)) for n in range(count)]
    # The sum drops twelve bits, and a share at least twenty-three.
    while table[-1] < 1 << 11:
        table.pop()
    return table
