"""Seeded random .tflite models. Every function returns the file's bytes."""

import math

import numpy as np

from support.tflite_builder import TfliteBuilder
from support.tflite_writer import Tensor, constant, options


class _Random(TfliteBuilder):
    """One model in four is extreme."""

    def __init__(self, seed):
        super().__init__(seed, extreme=seed % 4 == 3)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def channels(self):
        return self.pick(1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17)

    def image(self, batch=1):
        sizes = [self.pick(1, *range(2, 12), 5, 8) for _ in range(2)]
        return self.input((batch, *sizes, self.channels()))

    def fused(self):
        return self.pick("NONE", "NONE", "NONE", "RELU", "RELU", "RELU6", "RELU_N1_TO_1")

    def window(self, x, dilations=(1, 1, 1, 2, 3)):
        padding = self.pick("SAME", "VALID")
        dilation = (self.pick(*dilations), self.pick(*dilations))
        kernel = self.pick((1, 1), (3, 3), *[(self.between(1, 5), self.between(1, 5))] * 3)
        if padding == "VALID":
            fits = [(size - 1) // d + 1 for size, d in zip(x.shape[1:3], dilation, strict=True)]
            kernel = tuple(map(min, kernel, fits))
        stride = (self.pick(1, 1, 2, 3), self.pick(1, 1, 2, 3))
        return {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding}

    def settings(self):
        return {
            "activation": self.fused(),
            "per_channel": self.rng.random() < 0.6,
            "bias": self.rng.random() < 0.8,
            "small": self.rng.random() < 0.15,
        }

    def partner(self, x, name):
        """Something that broadcasts against x: an input or a constant, of many shapes."""
        some = tuple(self.pick(1, size) for size in x.shape)
        shape = self.pick(x.shape, x.shape, x.shape[-1:], x.shape[-1:], (1,), some)
        held = (10 ** self.rng.uniform(-2.5, -1), self.pick(0, self.zero_point()))
        if name in ("MINIMUM", "MAXIMUM"):
            held = (x.scale, x.zero_point)
        if name == "PRELU" or self.rng.random() < 0.5:
            return constant(self.random_bytes(shape), "int8", *held)
        return self.input(shape, "int8", *held)


def _convolution(net, x):
    return net.convolution(x, net.channels(), **net.window(x), **net.settings())


def _depthwise(net, x):
    multiplier = net.pick(1, 1, 1, 2, 3, 8) if x.shape[3] < 10 else 1
    return net.depthwise(x, multiplier, **net.window(x), **net.settings())


def _grouped(net, x):
    x = net.convolution(x, 6)
    return net.convolution(x, 6 * net.pick(1, 2), groups=net.pick(2, 3, 6), **net.window(x))


def _dense(net, x):
    rows = net.pick(1, 1, x.shape[1])
    result = net.dense(x, net.pick(1, 2, 3, 5, 8, 13, 32), rows=rows, **net.settings())
    return net.reshape(result, (1, rows, 1, result.shape[1]))


def _pool(kind):
    def layer(net, x):
        window = net.window(x, dilations=(1,))
        del window["dilation"]
        return net.pool(x, kind, **window, activation=net.pick("NONE", "NONE", "RELU6"))

    return layer


def _binary(name):
    def layer(net, x):
        operands = (x, net.partner(x, name))
        is_swapped = name != "PRELU" and net.rng.random() < 0.3
        return net.binary(name, *operands[:: -1 if is_swapped else 1], net.fused())

    return layer


def _activation(name):
    return lambda net, x: net.activation(name, x, alpha=net.pick(0.01, 0.2, 0.3, 1.5))


def _reduce(name):
    def layer(net, x):
        axes = net.pick([1, 2], [1, 2], [1], [2], [-1], [1, 3], [2, 3], [1, 2, 3])
        return net.reduce(name, x, axes, keep=True)

    return layer


def _arg(name):
    def layer(net, x):
        axis = net.pick(-1, -1, 1, 2)
        result = Tensor(tuple(np.delete(x.shape, axis).tolist()), "int32")
        table = options(name.title().replace("_", ""), outputType=2)
        return net.operator(name, [x, constant([axis])], [result], table)

    return layer


def _transposed_convolution(net, x):
    kernel, stride = ((net.between(1, top), net.between(1, top)) for top in (5, 3))
    padding, bias = net.pick("SAME", "VALID"), net.pick(True, False)
    return net.transposed_convolution(x, net.pick(1, 3, 4), kernel, stride, padding, bias)


def _margins(net, x):
    return [(0, 0), *((net.between(0, 3), net.between(0, 3)) for _ in range(2)), (0, 0)]


def _pad(net, x):
    return net.pad(x, [*_margins(net, x)[:3], (net.between(0, 1), net.between(0, 2))])


def _padded_convolution(net, x):
    return net.pick(_convolution, _depthwise)(net, net.pad(x, _margins(net, x)))


def _slice(net, x):
    def part(size):
        begin = net.between(0, size - 1)
        return net.pick(slice(None), slice(begin, None, net.between(1, 3)), slice(begin, None, -1))

    return net.slice(x, *map(part, x.shape))


def _concatenation(net, x):
    axis = net.between(1, 3)
    other = net.pool(x, "MAX", (2, 2), padding="SAME") if axis < 3 else net.convolution(x, 3)
    return net.concatenate([x, other, x][: net.between(2, 3)], axis)


def _transpose(net, x):
    order = [0, *net.rng.permutation([1, 2, 3]).tolist()]
    return net.operator("TRANSPOSE", [x, constant(order)], [x.like(x.shape[i] for i in order)])


def _resize(net, x):
    sizes = [net.pick(2 * size, 2 * size, 3 * size, net.between(1, 14)) for size in x.shape[1:3]]
    mode = net.pick({}, {"alignCorners": True}, {"halfPixelCenters": True})
    table, result = options("ResizeNearestNeighbor", **mode), x.like((1, *sizes, x.shape[3]))
    return net.operator("RESIZE_NEAREST_NEIGHBOR", [x, constant(sizes)], [result], table)


def _requantize(net, x):
    return net.convert(x, "int8", x.scale * net.rng.uniform(0.8, 2), x.zero_point // 2)


_ACTIVATIONS = ("RELU", "RELU6", "LEAKY_RELU", "LOGISTIC", "TANH", "HARD_SWISH", "SOFTMAX")
_BINARIES = ("ADD", "SUB", "MUL", "PRELU", "MINIMUM", "MAXIMUM")
LAYERS = {
    "convolution": _convolution,
    "depthwise": _depthwise,
    "grouped": _grouped,
    "dense": _dense,
    "average_pool": _pool("AVERAGE"),
    "max_pool": _pool("MAX"),
    **{name.lower(): _binary(name) for name in _BINARIES},
    **{name.lower(): _activation(name) for name in _ACTIVATIONS},
    **{name.lower(): _reduce(name) for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN")},
    **{name.lower(): _arg(name) for name in ("ARG_MAX", "ARG_MIN")},
    "transposed_convolution": _transposed_convolution,
    "pad": _pad,
    "padded_convolution": _padded_convolution,
    "slice": _slice,
    "concatenation": _concatenation,
    "transpose": _transpose,
    "resize": _resize,
    "requantize": _requantize,
}
CORE_KINDS = ("convolution", "depthwise", "dense", "average_pool", "max_pool", "add", "softmax")
ALL_KINDS = tuple(LAYERS)


def random_layer(kind, seed):
    net = _Random(seed)
    return net.build(LAYERS[kind](net, net.image()))


def random_graph(seed, kinds=ALL_KINDS, layers=7):
    """Branches that part and meet again. Every loose end is an output, so each layer counts."""
    net = _Random(seed)
    kinds = [kind for kind in kinds if not kind.startswith("arg_")]
    tensors = [net.input((1, net.between(5, 11), net.between(3, 9), net.channels()))]
    for _ in range(layers):
        small = [t for t in tensors if math.prod(t.shape) <= 1700]
        x = net.pick(*small[-3:], small[-1])
        if net.rng.random() < 0.25:
            branch = net.depthwise(x, kernel=(3, 3), activation="RELU")
            tensors.append(net.binary("ADD", x, net.convolution(branch, x.shape[3])))
        else:
            tensors.append(LAYERS[net.pick(*kinds, "convolution", "depthwise")](net, x))
    read = {tensor for operator in net.main.operators for tensor in operator.inputs}
    return net.build(*(tensor for tensor in tensors if tensor not in read))


def random_windowed_graph(seed):
    """A classifier over (1, time, ...), as keyword and gesture models are; it gives logits."""
    net = _Random(seed)
    frames, features = net.between(16, 40), net.between(3, 10)
    x = net.input(net.pick((1, frames, features, 1), (1, frames, 1, features)))
    for _ in range(net.between(2, 5)):
        window = net.window(x, dilations=(1, 1, 2))
        window["stride"] = (net.pick(1, 1, 2) if x.shape[1] > 10 else 1, window["stride"][1])
        kind = net.pick("convolution", "convolution", "depthwise", "pool", "residual", "causal")
        if kind == "convolution":
            x = net.convolution(x, net.channels(), **window, activation=net.pick("NONE", "RELU"))
        elif kind == "depthwise":
            x = net.activation("LEAKY_RELU", net.depthwise(x, **window))
        elif kind == "pool":
            del window["dilation"]
            x = net.pool(x, net.pick("MAX", "AVERAGE"), **window)
        elif kind == "residual":
            x = net.binary("ADD", x, net.convolution(x, x.shape[3], (3, 1)), "RELU")
        else:
            padded = net.pad(x, [(0, 0), (4, 0), (0, 0), (0, 0)])
            x = net.convolution(padded, net.channels(), (3, 1), dilation=(2, 1), padding="VALID")
    head = net.pick("flat", "mean", "pool")
    if head == "mean":
        x = net.reduce("MEAN", x, [1, 2])
    elif head == "pool":
        x = net.pool(x, "AVERAGE", x.shape[1:3])
    return net.build(net.dense(x, net.between(2, 8)))


def random_stateful_graph(seed):
    """Convolutions over the frames that variables keep, as wake-word models have."""
    net = _Random(seed)
    x = net.input((1, net.between(1, 3), 1, net.channels()))
    for _ in range(net.between(1, 3)):
        kept = net.between(1, 5)
        past, assign = net.variable(x.like((1, kept, 1, x.shape[3])))
        joined = net.concatenate([past, x], 1)
        assign(net.slice(joined, slice(None), slice(-kept, None), slice(None), slice(None)))
        x = net.convolution(joined, net.channels(), (kept + 1, 1), padding="VALID")
    # The last variable's old value is still needed after the new one is assigned.
    return net.build(x, *([net.dense(past, 3)] if seed % 2 else []))
