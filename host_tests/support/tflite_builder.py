"""Makes .tflite files without TensorFlow.

    net = TfliteBuilder(seed=1)
    x = net.input((1, 8, 8, 3))
    tflite = net.build(net.dense(net.convolution(x, 4, kernel=(3, 3)), 10))

Weights are random. Each layer's output scale is fitted to what the oracle gives on random
inputs, so that results spread over the int8 range and do not saturate.
"""

import math

import numpy as np
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

from support.oracle import Oracle
from support.tflite_writer import Operator, Subgraph, Tensor, constant, fused, options, serialize

SAMPLES = 4


def window_shape(shape, kernel, stride, dilation, padding):
    """Batch, rows and columns of a window's result."""
    sizes = [
        (size - (1 if padding == "SAME" else (k - 1) * d + 1)) // s + 1
        for size, k, s, d in zip(shape[1:3], kernel, stride, dilation, strict=True)
    ]
    return (shape[0], *sizes)


class TfliteBuilder:
    """With `extreme`, weights and zero points sit at the ends of their range, -128 included."""

    def __init__(self, seed=0, extreme=False):
        self.rng = np.random.default_rng(seed)
        self.extreme = extreme
        self.main = Subgraph()
        self.setup = Subgraph()

    def build(self, *outputs):
        self.main.outputs = list(outputs)
        return serialize(self.main, *([self.setup] if self.setup.operators else []))

    def input(self, shape, type="int8", scale=None, zero_point=None):
        tensor = Tensor(tuple(shape), type)
        if type == "float32":
            tensor.samples = self.rng.normal(size=(SAMPLES, *shape)).astype(type)
        else:
            offset = 128 if type == "uint8" else 0
            tensor.scale = scale or 10 ** self.rng.uniform(-2.5, -0.5)
            tensor.zero_point = self.zero_point() + offset if zero_point is None else zero_point
            tensor.samples = self.rng.integers(0, 256, (SAMPLES, *shape)).astype(type)
        self.main.inputs.append(tensor)
        return tensor

    def zero_point(self):
        return int(self.rng.choice([-128, 127]) if self.extreme else self.rng.integers(-128, 128))

    def random_bytes(self, shape):
        if self.extreme:
            return self.rng.choice([-128, -128, -127, 127, 127], shape)
        return self.rng.integers(-127, 128, shape)

    def operator(self, name, inputs, outputs, options=None):
        """Add a layer whose outputs are fully described."""
        self.main.operators.append(Operator(name, list(inputs), list(outputs), options))
        return outputs[0] if len(outputs) == 1 else outputs

    def calibrated(self, name, inputs, shape, options=None, reach=1.0):
        """Add a layer and fit its output's scale; `reach` is a first guess at its largest value."""
        result = self.operator(name, inputs, [Tensor(tuple(shape), scale=reach / 127)], options)
        low = high = 0
        for _ in range(5):
            values = self._sample(self.main.operators[-1])
            low, high = min(int(values.min()), 0), max(int(values.max()), 0)
            if low == -128 or high == 127:
                result.scale *= 4
            elif 0 < high - low < 16:
                result.scale /= 7
            else:
                break
        if high > low:
            result.scale *= (high - low) / 255 * self.rng.uniform(1, 1.3)
            result.zero_point = int(np.clip(round(-128 - 255 * low / (high - low)), -128, 127))
        if self.extreme and low < 0 < high and self.rng.random() < 0.3:
            result.zero_point = self.zero_point()
        result.samples = None
        return result

    def _samples(self, tensor):
        if tensor.samples is None:
            writers = (op for op in self.main.operators if tensor in op.outputs)
            self._sample(next(writers))
        return tensor.samples

    def _sample(self, operator):
        sources = [t for t in dict.fromkeys(operator.inputs) if t and t.data is None]
        samples = [self._samples(source) for source in sources]
        oracle = Oracle(serialize(Subgraph(sources, operator.outputs, [operator])))
        results = [oracle(*values) for values in zip(*samples, strict=True)]
        values = [np.array(each) for each in zip(*results, strict=True)]
        for tensor, each in zip(operator.outputs, values, strict=True):
            tensor.samples = each
        return values[0]

    def weighted(self, name, before, source, shape, out_shape, options, per_channel, bias, small):
        """`small` keeps the weights near zero, so that sums are shifted left, not right."""
        axis = 3 if name == "DEPTHWISE_CONV_2D" else 0
        count, taps = shape[axis], math.prod(shape) // shape[axis]
        scale = self.rng.uniform(0.002, 0.01, count if per_channel else 1) / math.sqrt(taps)
        values = self.random_bytes(shape)
        if small:
            values = np.sign(values) * (self.rng.random(shape) < 1.5 / taps)
        weights = constant(values, "int8", scale, axis=axis)
        spread = 20 if small else int(3000 * math.sqrt(taps))
        sums = self.rng.integers(-spread, spread, count)
        if not small:  # Cancel the inputs' mean, which would otherwise swamp the signal.
            mean = self._samples(source).mean() - source.zero_point
            sums -= np.rint(mean * np.moveaxis(values, axis, 0).reshape(count, -1).sum(1)).astype(
                int
            )
        inputs = [*before, weights, source] if before else [source, weights]
        if bias:
            inputs.append(constant(sums, scale=np.float32(source.scale) * scale.astype(np.float32)))
        return self.calibrated(
            name, inputs, out_shape, options, source.scale * (2 if small else 200)
        )

    def convolution(
        self,
        x,
        channels=None,
        kernel=(1, 1),
        stride=(1, 1),
        dilation=(1, 1),
        padding="SAME",
        activation="NONE",
        multiplier=None,
        groups=1,
        per_channel=True,
        bias=True,
        small=False,
    ):
        """CONV_2D to `channels`, or DEPTHWISE_CONV_2D if `multiplier` is given."""
        fields = {
            **self._window(stride, padding, activation),
            "dilationHFactor": dilation[0],
            "dilationWFactor": dilation[1],
        }
        if multiplier:
            channels = x.shape[3] * multiplier
            name, shape = "DEPTHWISE_CONV_2D", (1, *kernel, channels)
            table = options("DepthwiseConv2D", depthMultiplier=multiplier, **fields)
        else:
            name, shape = "CONV_2D", (channels, *kernel, x.shape[3] // groups)
            table = options("Conv2D", **fields)
        out = (*window_shape(x.shape, kernel, stride, dilation, padding), channels)
        return self.weighted(name, [], x, shape, out, table, per_channel, bias, small)

    def depthwise(self, x, multiplier=1, **settings):
        return self.convolution(x, multiplier=multiplier, **settings)

    def transposed_convolution(self, x, channels, kernel, stride, padding="SAME", bias=True):
        sizes = [
            size * s + (max(k - s, 0) if padding == "VALID" else 0)
            for size, k, s in zip(x.shape[1:3], kernel, stride, strict=True)
        ]
        out, shape = (x.shape[0], *sizes, channels), (channels, *kernel, x.shape[3])
        table = options("TransposeConv", **self._window(stride, padding, "NONE"))
        before = [constant(out)]
        return self.weighted("TRANSPOSE_CONV", before, x, shape, out, table, True, bias, False)

    def dense(self, x, units, activation="NONE", rows=1, per_channel=False, bias=True, small=False):
        shape = (units, math.prod(x.shape) // rows)
        table = options("FullyConnected", **fused(activation))
        name = "FULLY_CONNECTED"
        return self.weighted(name, [], x, shape, (rows, units), table, per_channel, bias, small)

    def pool(self, x, kind, kernel, stride=(1, 1), padding="VALID", activation="NONE"):
        """`kind` is MAX or AVERAGE."""
        fields = self._window(stride, padding, activation)
        table = options("Pool2D", filterHeight=kernel[0], filterWidth=kernel[1], **fields)
        shape = (*window_shape(x.shape, kernel, stride, (1, 1), padding), x.shape[3])
        return self.operator(f"{kind}_POOL_2D", [x], [x.like(shape)], table)

    def _window(self, stride, padding, activation):
        fields = {"strideH": stride[0], "strideW": stride[1], **fused(activation)}
        return {**fields, "padding": getattr(schema.Padding, padding)}

    def binary(self, name, a, b, activation="NONE"):
        shape = np.broadcast_shapes(a.shape, b.shape)
        if name in ("MINIMUM", "MAXIMUM"):
            return self.operator(name, [a, b], [a.like(shape)])
        table = None if name == "PRELU" else options(name.title(), **fused(activation))
        reach = 255 * (a.scale * b.scale * 255 if name == "MUL" else a.scale + b.scale)
        return self.calibrated(name, [a, b], shape, table, reach)

    def activation(self, name, x, alpha=0.2):
        fixed = {"LOGISTIC": (1 / 256, -128), "SOFTMAX": (1 / 256, -128), "TANH": (1 / 128, 0)}
        tables = {"SOFTMAX": options("Softmax", beta=1.0)}
        if name in fixed:
            result = Tensor(x.shape, "int8", *fixed[name])
            return self.operator(name, [x], [result], tables.get(name))
        if name == "RELU6":
            return self.operator(name, [x], [x.like(x.shape)])
        if name == "HARD_SWISH":  # TFLM refuses an output scale much finer than the input's.
            result = Tensor(x.shape, "int8", x.scale * self.rng.uniform(0.4, 1), -100)
            return self.operator(name, [x], [result])
        table = options("LeakyRelu", alpha=alpha) if name == "LEAKY_RELU" else None
        return self.calibrated(name, [x], x.shape, table, 255 * x.scale)

    def reduce(self, name, x, axes, keep=False):
        gone = {axis % len(x.shape) for axis in axes}
        shape = [1 if i in gone else n for i, n in enumerate(x.shape) if keep or i not in gone]
        inputs, table = [x, constant(axes)], options("Reducer", keepDims=keep)
        if name.startswith("REDUCE"):
            return self.operator(name, inputs, [x.like(shape)], table)
        count = math.prod(x.shape) // math.prod(shape) if name == "SUM" else 1
        return self.calibrated(name, inputs, shape, table, 255 * x.scale * count)

    def convert(self, x, type, scale=None, zero_point=0):
        name = "DEQUANTIZE" if type == "float32" else "QUANTIZE"
        return self.operator(name, [x], [Tensor(x.shape, type, scale, zero_point)])

    def reshape(self, x, shape):
        return self.operator("RESHAPE", [x, constant(shape)], [x.like(shape)])

    def pad(self, x, margins):
        shape = [size + sum(margin) for size, margin in zip(x.shape, margins, strict=True)]
        return self.operator("PAD", [x, constant(margins)], [x.like(shape)])

    def slice(self, x, *slices):
        """STRIDED_SLICE, from one Python slice for each axis."""

        def mask(part):
            return sum((getattr(s, part) is None) << axis for axis, s in enumerate(slices))

        bounds = np.array([(s.start or 0, s.stop or 0, s.step or 1) for s in slices]).T
        table = options("StridedSlice", beginMask=mask("start"), endMask=mask("stop"))
        result = x.like(np.empty(x.shape)[slices].shape)
        return self.operator("STRIDED_SLICE", [x, *map(constant, bounds)], [result], table)

    def concatenate(self, parts, axis):
        """Later parts are first brought to the scale of the first."""
        first = parts[0]
        held = (first.scale, first.zero_point)
        parts = [
            p if (p.scale, p.zero_point) == held else self.convert(p, "int8", *held) for p in parts
        ]
        result = first.like(np.concatenate([np.empty(p.shape) for p in parts], axis).shape)
        return self.operator("CONCATENATION", parts, [result], options("Concatenation", axis=axis))

    def variable(self, like):
        """A resource variable with random first values: (its value, a function that assigns)."""
        name = options("VarHandle", sharedName=f"v{len(self.setup.operators)}", container="")
        if not self.setup.operators:
            call = Operator("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
            self.main.operators.insert(0, call)
        first = constant(self.random_bytes(like.shape), "int8", like.scale, like.zero_point)
        in_setup, handle = Tensor((), "resource"), Tensor((), "resource")
        self.setup.operators.append(Operator("VAR_HANDLE", [], [in_setup], name))
        self.setup.operators.append(Operator("ASSIGN_VARIABLE", [in_setup, first], []))
        self.operator("VAR_HANDLE", [], [handle], name)
        value = self.operator("READ_VARIABLE", [handle], [like.like(like.shape)])
        value.samples = np.array([first.data] * SAMPLES)
        return value, lambda new: self.operator("ASSIGN_VARIABLE", [handle, new], [])
