"""Each CPU has short cuts to TFLM's two roundings. Random models seldom reach their edges."""

import functools
import random
import struct

import pytest
from nn8_host.targets import QEMU_TARGETS

LOWEST, HIGHEST = -(2**31), 2**31 - 1
SCRIPT = """
import _nn8_sums, array
scratch = array.array("i", range(64))
with open("cases", "rb") as cases, open("out", "wb") as out:
    job = array.array("i", range(8))
    while cases.readinto(job):
        sums, result = array.array("i", range(job[0])), bytearray(job[0])
        cases.readinto(sums)
        _nn8_sums.requantize(job, sums, result, scratch)
        out.write(result)
"""


def wrapped(value):
    return (value - LOWEST) % 2**32 + LOWEST


def scaled(value, multiplier, shift):
    product = (wrapped(value << max(shift, 0)) * multiplier + 2**30) >> 31
    divisor = 2 ** max(-shift, 0)
    size = (abs(product) + divisor // 2) // divisor
    return size if product >= 0 else -size


def near_a_step(rng, multiplier, shift):
    """A sum beside one of the two places where a rounding can take it to the next result."""
    product = (rng.randint(-260, 260) + 0.5) * 2.0**-shift + rng.choice([-0.5, 0.5])
    return round(product * 2**31 / max(multiplier, 1)) + rng.randint(-1, 1)


def random_case(rng):
    shift = rng.choice([rng.randint(-31, 8), rng.randint(-13, -1)])
    multiplier = rng.choice([0, 12345, 2**30, HIGHEST, *rng.sample(range(2**30, 2**31), 6)])
    zero_point = rng.choice([-128, 127, rng.randint(-128, 127)])
    anywhere = sorted(rng.randint(-128, 127) for _ in range(2))
    low, high = rng.choice([(-128, 127), (-128, 127), (zero_point, 127), anywhere])
    edges = [0, 1, -1, LOWEST, HIGHEST, 2**30, -(2**30), -(2**30) - 1, rng.randint(LOWEST, HIGHEST)]
    totals = [
        wrapped(rng.choice(edges) if rng.random() < 0.2 else near_a_step(rng, multiplier, shift))
        for _ in range(rng.randint(1, 40))
    ]
    bias = rng.choice([0, rng.randint(LOWEST, HIGHEST)])
    words = [len(totals), 1, bias, zero_point, low, high, multiplier, shift]
    words += [wrapped(total - bias) for total in totals]
    results = [min(max(scaled(x, multiplier, shift) + zero_point, low), high) for x in totals]
    return words, struct.pack(f"{len(results)}b", *results)


@functools.cache
def cases():
    rng = random.Random(0)
    return [random_case(rng) for _ in range(2500)]


@pytest.mark.parametrize("name", ["unix", "sim:pico", *QEMU_TARGETS])
def test_sums_at_rounding_steps_and_extremes(target_named, name):
    data = b"".join(struct.pack(f"<{len(words)}i", *words) for words, _ in cases())
    results = target_named(name).run(SCRIPT, {"cases": data}, fetch=["out"]).files["out"]
    at = 0
    for words, expected in cases():
        assert results[at : at + len(expected)] == expected, words
        at += len(expected)
