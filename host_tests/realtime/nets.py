"""Small models for these tests."""

import functools

from engine.cases import make_case
from support.tflite_builder import TfliteBuilder


@functools.cache
def small(seed=0):
    net = TfliteBuilder(seed)
    x = net.convolution(net.input((1, 6, 6, 4)), 8, kernel=(3, 3), activation="RELU")
    return make_case("small", net.build(net.dense(net.reshape(x, (1, 288)), 12)))


@functools.cache
def image():
    """About 1.5 M MACs, with a layer of each main kind."""
    net = TfliteBuilder(1)
    x = net.convolution(net.input((1, 16, 16, 3)), 16, kernel=(3, 3), activation="RELU")
    x = net.binary("ADD", x, net.depthwise(x, kernel=(3, 3)))
    x = net.convolution(x, 32, kernel=(3, 3), activation="RELU")
    return make_case("image", net.build(net.pool(x, "MAX", (4, 4), (4, 4))), records=1)


@functools.cache
def heavy(units, seed=0):
    """`units` kilobytes of weights."""
    net = TfliteBuilder(seed)
    return make_case("heavy", net.build(net.dense(net.input((1, 1024)), units)), records=1)


def files(case):
    return {"model.nn8": case.model, "in": case.records, "expected": case.expected}
