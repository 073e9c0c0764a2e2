"""Altered .nn8 files with a repaired checksum, and a script that tries them."""

import functools
import random
import re
import struct
import zlib

import nn8
from engine.cases import compile_any_way, random_cases
from nn8.loader.file import CHECKED_FROM, HEADER_BYTES, read_header
from support.random_models import random_windowed_graph

# It loads each file and, if that works, runs it in every way with a fence around each space.
SCRIPT = """
import json, struct, sys, nn8
from binascii import crc32
from nn8.realtime import Job

FENCE = bytes(range(1, 65)) * 4
fences = []

def fence(spaces):
    for i in range(1, 6):
        if spaces[i] is not None and sys.implementation.name == "micropython":
            inside = bytes(spaces[i])
            fences.append(bytearray(FENCE + inside + FENCE))
            spaces[i] = memoryview(fences[-1])[len(FENCE) : -len(FENCE)]
    spaces[6] = spaces[1]

def attempt(number, data):
    data[8:12] = struct.pack("<I", crc32(data[12:]))
    source = memoryview(bytearray(number % 4) + data)[number % 4 :]
    if PAGING and number % 5 == 0:
        source = "mutant.nn8"
        with open(source, "wb") as file:
            file.write(data)
    try:
        model = nn8.Model(source, BACKEND, paged=True)
    except (ValueError, MemoryError):
        return "refused"
    for tensor in model.inputs:
        with open("noise", "rb") as noise:
            noise.readinto(tensor)
    del fences[:]
    model._guard_views()  # Or run() would keep the old addresses.
    fence(model._spaces)
    model.run()
    if model._frame:
        model.push(bytes(model._frame * (1 + number // 5 % 4)))
    if number % 3:
        model.run()
    else:
        job = Job(model, 500)
        job.start()
        job.collect()
    model.reset()
    intact = all(one[: len(FENCE)] == one[-len(FENCE) :] == FENCE for one in fences)
    return "ran" if intact and (model.paged or bytes(source) == data) else "ESCAPED"

for number, line in enumerate(open("plan")):
    name, edits = json.loads(line)
    with open(name, "rb") as file:
        data = bytearray(file.read())
    for at, values in edits:
        data[at : at + len(values)] = bytes(values)
    print(line.strip(), end=" ")
    print(attempt(number, data))
"""


def repaired(data):
    checksum = struct.pack("<I", zlib.crc32(data[CHECKED_FROM:]))
    return bytes(data[: CHECKED_FROM - 4] + checksum + data[CHECKED_FROM:])


@functools.cache
def originals():
    models = [case.model for case in random_cases(2)]
    models += [compile_any_way(random_windowed_graph(seed), seed, True) for seed in range(12)]
    return {f"{i}.nn8": model for i, model in enumerate(models) if len(model) < 8000}


def _other_word(rng, word):
    power = 1 << rng.randrange(32)
    small = [word + 1, word - 1, word + rng.randint(-9, 9), word + 8 * rng.randint(-9, 9), 0, 1]
    wild = [word * 2, word // 2, -word, -1, word ^ power, power, power - 1, rng.getrandbits(32)]
    return rng.choice([*small, *wild, rng.randrange(24)]) & 0xFFFFFFFF


def _edit(rng, model, near):
    """A place, and the bytes to put there. Most are in the step around the byte `near`."""
    header, choice = read_header(model, len(model)), rng.random()
    meta_at = HEADER_BYTES + 4 * (header.run_words + header.reset_words)
    constants_at = meta_at + header.meta_bytes
    if choice < 0.06:
        start, end = rng.choice(
            [found.span() for found in re.finditer(rb"\w+|.", model[meta_at:constants_at])]
        )
        text = rng.choice(["0", "1", "-1", "7", "99999999999", "1.5", "[]", "null", '""', "[[[["])
        return meta_at + start, list(text.ljust(end - start).encode())
    if choice < 0.12:
        at = rng.randrange(4, HEADER_BYTES, 4)
    elif choice < 0.22:
        at = min(constants_at + 4 * int(rng.expovariate(0.1)), len(model) - 4)
    else:
        at = HEADER_BYTES + (near + 4 * rng.randrange(20)) % (meta_at - HEADER_BYTES)
    (word,) = struct.unpack_from("<i", model, at)
    return at, list(struct.pack("<I", _other_word(rng, word)))


def _loads(model, edits):
    data = bytearray(model)
    for at, values in edits:
        data[at : at + len(values)] = bytes(values)
    try:
        nn8.Model(repaired(data), "python")
    except ValueError:
        return False
    return sum(read_header(data, len(data))[-5:]) < 30_000  # A board must have room for fences.


def mutants(count, seed, only_loadable=False):
    """Pairs of an original's name and a few edits."""
    rng, found = random.Random(seed), []
    while len(found) < count:
        name, model = rng.choice(list(originals().items()))
        near = 4 * rng.randrange(1 << 12)
        edits = [_edit(rng, model, near) for _ in range(rng.choice([1, 1, 2, 3, 4]))]
        if not only_loadable or _loads(model, edits):
            found.append((name, edits))
    return found
