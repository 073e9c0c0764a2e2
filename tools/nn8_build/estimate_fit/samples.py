"""Seeded models of a few random layers each. The estimate is fitted to these and nothing else."""

import math
import random
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
from nn8_host import graph
from nn8_host.compiler import compile_graph, tuning
from nn8_host.graph import Axis, Buffer, Operation, Port, Requantize, Window
from nn8_host.importers.lowering.fixed_point import to_scale

_NOISE = 74  # The standard deviation of uniform bytes.
_TABLE = np.zeros(256, np.int8)
_MOST_MACS, _MOST_BYTES = 600_000, 12_000


class _Maker:
    """Each method gives one layer, with a source of its own."""

    def __init__(self, seed: int) -> None:
        self.rng, self.values = random.Random(seed), np.random.default_rng(seed)
        self.largest = self.rng.choice([8, 24, 2000, 2000, 2000])

    def size(self, most: int, least: int = 1) -> int:
        most = min(most, self.largest)
        return round(math.exp(self.rng.uniform(math.log(least), math.log(most))))

    def channels(self, most: int) -> int:
        count = self.size(most)
        return max(count & -4, 4) if self.rng.random() < 0.6 else count

    def axis(self, size: int, kernel: int, stride: int, same: bool, dilation: int = 1) -> Axis:
        reach = (kernel - 1) * dilation + 1
        if not same and size >= reach:
            return Axis(size, (size - reach) // stride + 1, kernel, stride, dilation)
        out = -(-size // stride)
        pad = max((out - 1) * stride + reach - size, 0) // 2
        return Axis(size, out, kernel, stride, dilation, pad)

    def window(self, channels: int, kernels: list[int], tiled: bool = False) -> Window:
        rng = self.rng
        kernel, same = rng.choice(kernels), rng.random() < (0.2 if tiled else 0.6)
        stride = kernel if tiled and rng.random() < 0.7 else rng.choice([1, 1, 2])
        if rng.random() < 0.6:
            across = rng.choice([kernel, kernel, kernel, rng.choice(kernels)])
            y, x = (self.axis(self.size(48, 3), k, stride, same) for k in (kernel, across))
            return Window(y, x, channels)
        kernel = kernel if tiled else rng.choice([kernel, self.size(24)])
        along = self.axis(self.size(200, 2), kernel, stride, same, rng.choice([1, 1, 1, 1, 2, 4]))
        return Window(along, Axis(1, 1), channels)

    def requantize(self, spread: float, scales: int = 1) -> Requantize:
        """To results that fill their range as those of a trained network do."""
        zero = self.rng.choice([-128, self.rng.randint(-30, 30)])
        real = self.rng.uniform(15, 45) / spread
        return Requantize(tuple(to_scale(real * (1 + i / 999)) for i in range(scales)), zero)

    def _ends(self, window: Window, out_channels: int) -> tuple[str, Buffer, Buffer]:
        source = Buffer("", window.y.size * window.x.size * window.channels)
        return "", source, Buffer("", window.y.out * window.x.out * out_channels)

    def _weighted(self, kind: Any, window: Window, shape: tuple[int, ...]) -> Operation:
        # The size of the sums decides how they are scaled.
        reach = self.rng.choice([3, 20, 127])
        weights = self.values.integers(-reach, reach + 1, shape, np.int8)
        spread = _NOISE * reach * math.sqrt(weights[0].size / 3)
        finish = self.requantize(spread, self.rng.choice([1, shape[0], shape[0]]))
        bias = np.zeros(shape[0], np.int32)
        return kind(*self._ends(window, shape[0]), window, weights, bias, 0, finish)

    def convolution(self) -> Operation:
        window = self.window(self.channels(128), [1, 1, 3, 3, 3, 5])
        shape = self.channels(128), window.y.kernel, window.x.kernel, window.channels
        return self._weighted(graph.Convolution, window, shape)

    def first_convolution(self) -> Operation:
        window = self.window(self.rng.choice([1, 1, 2, 3]), [3, 3, 4, 5, 8])
        shape = self.channels(32), window.y.kernel, window.x.kernel, window.channels
        return self._weighted(graph.Convolution, window, shape)

    def dense(self) -> Operation:
        window = Window(Axis(1, 1), Axis(1, 1), self.channels(2000))
        return self._weighted(graph.Convolution, window, (self.size(256), 1, 1, window.channels))

    def depthwise(self) -> Operation:
        window = self.window(self.channels(128), [3, 3, 3, 5])
        if self.rng.random() < 0.15:
            window = Window(Axis(taps := self.size(24, 2), 1, taps), Axis(1, 1), window.channels)
        shape = window.channels * self.rng.choice([1, 1, 1, 2, 8]), window.y.kernel, window.x.kernel
        return self._weighted(graph.Depthwise, window, shape)

    def pool(self) -> Operation:
        window = self.window(self.channels(128), [2, 2, 3, 4], tiled=True)
        kind: Any = self.rng.choice(["max", "average", "sum"])
        if kind == "sum" or self.rng.random() < 0.2:
            y, x = (Axis(axis.size, 1, axis.size) for axis in (window.y, window.x))
            window = Window(y, x, window.channels)
        ends = self._ends(window, window.channels)
        if kind == "sum":
            spread = _NOISE * math.sqrt(window.y.size * window.x.size)
            return graph.Sum(*ends, window, 0, self.requantize(spread))
        return graph.Pool(*ends, kind, window, self.rng.choice([-128, -128, -128, 0]))

    def binary(self) -> Operation:
        kind: Any = self.rng.choice(["add", "add", "multiply", "multiply", "prelu", "minimum"])
        other, repeats = self.size(200), self.size(40)
        size = other * repeats
        other = self.rng.choice([other, size])
        scales = to_scale(0.5), to_scale(self.rng.uniform(0.2, 0.5))
        finish = self.requantize({"add": _NOISE << 19, "prelu": _NOISE}.get(kind, _NOISE**2))
        if kind == "prelu":
            scales = (to_scale(0.003),) * 2
        ends = "", Buffer("", size), Buffer("", size)
        operand = Buffer("", other, self.rng.randbytes(other))
        return graph.Binary(*ends, kind, operand, (0, 0), scales, finish)

    def lookup(self) -> Operation:
        size = self.size(4000)
        return graph.Lookup("", Buffer("", size), Buffer("", size), _TABLE)

    def classify(self) -> Operation:
        depth, runs = self.size(100, 2), self.rng.choice([1, self.size(50)])
        source = Buffer("", depth * runs)
        if self.rng.random() < 0.3:
            return graph.ArgMax("", source, Buffer("", 4 * runs), depth)
        return graph.Softmax("", source, Buffer("", source.size), depth, to_scale(2**22.5), -248)

    def copy(self) -> Operation:
        groups, lines = (self.rng.choice([1, self.size(most)]) for most in (20, 60))
        size = self.channels(64 if lines * groups > 1 else 3000)
        skip = self.rng.choice([0, 4, 4, 8, 3])
        along = self.rng.choice([1, 1, 1, 1, 0, 3])
        line = size * max(along, 1) + skip
        strides = lines * line + skip, line, along
        ends = "", Buffer("", groups * strides[0] + skip), Buffer("", groups * lines * size)
        return graph.Copy(*ends, (groups, lines, size), skip, strides, 0, (lines * size, size, 1))

    def layer(self) -> Operation:
        often: list[Callable[[], Operation]] = [self.convolution] * 5 + [self.depthwise] * 6
        often += [self.first_convolution, self.dense, self.binary] * 2 + [self.pool, self.copy] * 3
        make = self.rng.choice([*often, self.lookup, self.classify])
        while True:
            layer = make()
            weights = getattr(layer, "weights", np.zeros(1))
            largest = max(layer.source.size, layer.result.size, weights.size // 4)
            if largest <= _MOST_BYTES and layer.result.size * weights[0].size <= _MOST_MACS:
                return layer


def _port(buffer: Buffer, type: Any = "int8", rows: int = 1) -> Port:
    return Port("", (rows, buffer.size // rows), type, 0.01, 0, buffer)


def _apart(maker: _Maker, first: Operation) -> graph.Graph:
    """Several small layers tell the cost of a step from that of the call."""
    rng, layers = maker.rng, [first]
    for _ in range(rng.choice([0, 0, 1, 3, 9])):
        if sum(one.source.size + one.result.size for one in layers) < 2000:
            layers.append(maker.layer())
    small = first.source.size + first.result.size < 2000
    types = [rng.choice(["int8"] * 9 + ["float32"] * small) for _ in range(2)]
    inputs = [_port(first.source, types[0]), *(_port(one.source) for one in layers[1:])]
    outputs = [_port(first.result, types[1]), *(_port(one.result) for one in layers[1:])]
    return graph.Graph(inputs, outputs, layers)


def _chain(maker: _Maker, first: Any) -> graph.Graph:
    """Layers that keep their rows when the window slides."""
    layers, size = [first], first.result.size
    for _ in range(maker.rng.randrange(4) if size < 4000 else 0):
        layers.append(graph.Lookup("", layers[-1].result, Buffer("", size), _TABLE))
    layers.append(graph.Copy("", layers[-1].result, Buffer("", 1), (1,), 0, (1,), 0, (1,)))
    source = _port(first.source, rows=first.window.y.size)
    return graph.Graph([source], [_port(layers[-1].result)], layers)


def sample(seed: int) -> bytes:
    maker = _Maker(seed)
    first = maker.layer()
    window = getattr(first, "window", None)
    stream = bool(window and window.y.out > 4 and maker.rng.random() < 0.4)
    # In a whole network, memory is often tighter than it is for one layer.
    with mock.patch.object(tuning, "_MEMORY_WEIGHT", maker.rng.choice([0.05, 0.2, 0.2, 1, 3])):
        return compile_graph((_chain if stream else _apart)(maker, first), stream)
