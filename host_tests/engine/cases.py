"""Models with the oracle's answers, and a way to run many of them in one visit to a target."""

import functools
import random
from dataclasses import dataclass
from unittest import mock

from nn8_host.compiler import compile_graph, tuning
from nn8_host.importers import import_bytes
from support import random_models
from support.oracle import random_records, run_oracle
from support.tflite_builder import TfliteBuilder

# Each model is read in place at another alignment, with a collection between any two calls.
SCRIPT = """
import gc, sys, nn8
if sys.implementation.name == "micropython" and BACKEND != "python":
    from micropython import heap_lock, heap_unlock
else:
    heap_lock = heap_unlock = lambda: None

def run(number, results):
    with open("%d.nn8" % number, "rb") as file:
        data = memoryview(bytearray(file.seek(0, 2) + number % 4))[number % 4 :]
        file.seek(0)
        file.readinto(data)
    model = nn8.Model(data, BACKEND)
    with open("%d.in" % number, "rb") as records:
        while all(records.readinto(tensor) for tensor in model.inputs):
            gc.collect()
            heap_lock()
            model.run()
            heap_unlock()
            for tensor in model.outputs:
                results.write(tensor)

with open("out", "wb") as results:
    for number in range(COUNT):
        run(number, results)
"""


@dataclass
class Case:
    name: str
    model: bytes
    records: bytes
    expected: bytes


def compile_any_way(tflite, seed, stream=False):
    """Give each step a kernel and strip at random, not the best, so that all get tested."""
    rng, options = random.Random(seed), tuning._options

    @functools.cache
    def one_option(record, share):
        valid = options(record, share)
        kind = rng.choice(sorted({variant.kind for _, _, variant in valid}))
        return [rng.choice([option for option in valid if option[2].kind == kind])]

    with mock.patch.object(tuning, "_options", one_option):
        return compile_graph(import_bytes(tflite), stream)


def make_case(name, tflite, seed=0, records=2):
    model = compile_any_way(tflite, seed) if seed % 3 else compile_graph(import_bytes(tflite))
    inputs = random_records(tflite, records, seed)
    return Case(name, model, inputs, run_oracle(tflite, inputs))


def large_layer(seed):
    """Layers past the sizes at which kernels split their work."""
    net, rng = TfliteBuilder(seed, extreme=seed % 5 == 4), random.Random(seed)
    settings = {"activation": rng.choice(["NONE", "RELU"]), "per_channel": rng.random() < 0.5}
    layers = [
        lambda: net.dense(net.input((1, rng.choice([256, 259, 600]))), 7, **settings),
        lambda: net.dense(net.input((1, 12)), rng.choice([129, 260]), **settings),
        lambda: net.convolution(net.input((1, 3, 3, rng.choice([128, 132, 259]))), 5, **settings),
        lambda: net.convolution(net.input((1, 9, 8, 4)), 19, kernel=(3, 3), **settings),
        lambda: net.convolution(net.input((1, 40, 9, 1)), 6, kernel=(10, 4), **settings),
        lambda: net.depthwise(net.input((1, 11, 4, 4)), kernel=(3, 3), **settings),
        lambda: net.depthwise(net.input((1, 3, 13, 3)), kernel=(3, 3), **settings),
        lambda: net.depthwise(net.input((1, 24, 1, 5)), kernel=(23, 1), **settings),
        lambda: net.pool(net.input((1, 17, 17, 4)), "AVERAGE", (17, 17)),
        lambda: net.reduce("MEAN", net.input((1, 3, 2, 68)), [1, 2]),
        lambda: net.pool(net.input((1, 9, 23, 13)), "MAX", (3, 3), padding="SAME"),
        lambda: net.pool(net.input((1, 4, 3, 261)), rng.choice(["MAX", "AVERAGE"]), (2, 2)),
        lambda: net.pool(net.input((1, 90, 1, 5)), "AVERAGE", (4, 1), (2, 1), "SAME"),
        lambda: net.binary(rng.choice(["ADD", "PRELU"]), net.input((1, 70, 7)), net.input((1, 7))),
        lambda: net.binary("MUL", net.input((1, 300)), net.input((1, 300))),
    ]
    return net.build(layers[seed % len(layers)]())


@functools.cache
def random_cases(each):
    """`each` of every kind of layer, more of the common ones, and whole graphs."""
    makers = {
        kind: functools.partial(random_models.random_layer, kind)
        for kind in random_models.ALL_KINDS
    }
    makers |= {"graph": random_models.random_graph, "large": large_layer}
    makers["stateful"] = random_models.random_stateful_graph
    weights = {"convolution": 8, "depthwise": 6, "dense": 2, "graph": 2, "large": 15}
    return [
        make_case(f"{kind} {seed}", make(seed), seed, records=6 if kind == "stateful" else 2)
        for kind, make in makers.items()
        for seed in range(each * weights.get(kind, 1))
    ]


def wrong_cases(target, backend, cases):
    """The names of the cases in which the target differs from the oracle."""
    wrong = []
    for first in range(0, len(cases), 100):  # A board's filesystem holds only so many.
        batch = cases[first : first + 100]
        files = {f"{i}.nn8": case.model for i, case in enumerate(batch)}
        files |= {f"{i}.in": case.records for i, case in enumerate(batch)}
        script = f"BACKEND = {backend!r}\nCOUNT = {len(batch)}\n{SCRIPT}"
        results = target.run(script, files, fetch=["out"], timeout=900).files["out"]
        for case in batch:
            if results[: len(case.expected)] != case.expected:
                wrong.append(case.name)
            results = results[len(case.expected) :]
    return wrong
