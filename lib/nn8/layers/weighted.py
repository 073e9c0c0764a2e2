"""Layers with weights. Shapes and orders are TensorFlow Lite's, without the batch."""

import struct
from array import array

from .. import backends, layout
from ..direct.operands import Signature, dimensions, each, int8, whole
from ..direct.program import (
    CONSTANTS,
    FLIP_SIGN,
    RESULT,
    SOURCE,
    Program,
    after,
    copy,
    lookup,
    step,
)
from ..loader.check import needs
from ..memory import allocate
from .scaling import Scaling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SCRATCH = 8192
_FEW_CHANNELS = 16


def _geometry(shape: "Any", kernel: "Any", stride: "Any", dilation: "Any", padding: str) -> "Any":
    """A window step's fields, and the height of its result."""
    if padding not in ("valid", "same"):
        raise ValueError('padding must be "valid" or "same"')
    strides, dilations = dimensions(stride, "stride", 2), dimensions(dilation, "dilation", 2)
    fields = {"height": shape[0], "width": shape[1], "channels": shape[2], "plane": 0}
    outs = []
    for i, axis in enumerate("yx"):
        reach = (kernel[i] - 1) * dilations[i] + 1
        room = shape[i] - (1 if padding == "same" else reach)
        if room < 0:
            raise ValueError(f"the kernel spans {reach}, and the input only {shape[i]}")
        outs.append(room // strides[i] + 1)
        fields["kernel_" + axis], fields["stride_" + axis] = kernel[i], strides[i]
        fields["dilation_" + axis] = dilations[i] if kernel[i] > 1 else 1
        fields["pad_" + axis] = max(0, (outs[i] - 1) * strides[i] + reach - shape[i]) // 2
    fields["out_width"] = outs[1]
    return fields, outs[0]


def _ways(kind: int, fields: "Any", rows: int) -> "Any":
    """The kind, items, strip and plane of each way to run a layer, fastest first."""
    if kind == layout.DEPTHWISE:
        for strips in range(1, rows + 1):
            if strips < 8 or strips == rows:
                yield kind, rows, -(-rows // strips), 1
        return
    if fields["out_channels"] <= _FEW_CHANNELS and fields["kernel_y"] > 1:
        for strip in range(min(rows, layout.MOST_NARROW_SUMS // 4), 3, -1):
            yield layout.NARROW_CONVOLUTION, rows, strip, 0
    pixels = rows * fields["out_width"]
    for strip in range(layout.MOST_STRIP_PIXELS, 0, -4):
        yield kind, pixels, min(strip, pixels), 0
    yield kind, pixels, 1, 0


def _fastest(kind: int, fields: "Any", rows: int, scratch: int) -> "Any":
    """The first way that fits in `scratch` bytes, or else the last, which needs the least."""
    for way, items, strip, plane in _ways(kind, fields, rows):
        fields["plane"] = plane
        record = step(way, items, SOURCE, RESULT, CONSTANTS, strip=strip, **fields)
        try:
            if needs(record)[3] <= scratch:
                break
        except ValueError:
            continue
    return record


class _Weighted:
    def __init__(
        self,
        kind: int,
        geometry: "Any",
        count: int,
        weights: "Any",
        bias: "Any",
        scaling: Scaling,
        input_zero_point: int,
        scratch: int,
        backend: str | None,
    ) -> None:
        fields, rows = geometry
        self.backend = backends.choose(backend)[0]
        self.output_shape: Any = (rows, fields["out_width"], count)
        self.input_size = fields["height"] * fields["width"] * fields["channels"]
        self.output_size = rows * fields["out_width"] * count
        scales = list(scaling.channels(count))
        if len(set(scaling.zero_points)) > 1:
            raise ValueError("a layer's output has one zero point; Requantize takes several")
        for i, name in enumerate(("multiplier", "shift", "zero_point", "low", "high")):
            fields[name] = scales[0][i]
        fields["out_channels"], fields["offset"] = count, int8(input_zero_point, "the zero point")
        fields["per_channel"], fields["extreme"] = int(len(set(scales)) > 1), 0
        plain = step(kind, 1, SOURCE, RESULT, **fields)
        records = self._pack(plain, weights)
        fields["extreme"] = _fill_heads(records, plain, each(bias, count, "bias"), scales)
        steps = [_fastest(kind, fields, rows, scratch)]
        signature = Signature(
            ("the input", self.input_size, "b"), None, ("the output", self.output_size, "b")
        )
        self._program = Program(self.backend, steps, signature, records)

    def _pack(self, layer: "Any", weights: "Any") -> "Any":
        """Channel records, in which each weight is stored plus 128."""
        count, depth = layer.out_channels, layout.kernel_depth(layer)
        pitch = layout.channel_bytes(layer)
        size = count * pitch
        order = (0, 0, 1, count) if layer.kind == layout.DEPTHWISE else (0, 0, depth, 1)
        first = after(RESULT, pitch - layout.whole_words(depth))
        steps = [copy((1, 1, count, depth), SOURCE, order, first, (0, 0, pitch, 1))]
        steps.append(lookup(size, RESULT, RESULT))
        signature = Signature(("weights", count * depth, "b"), None, ("the records", size, "b"))
        packer = Program(self.backend, steps, signature, FLIP_SIGN)
        if isinstance(weights, (list, tuple)):
            weights = array("b", (int8(weight, "a weight") for weight in weights))
        return packer.run(weights, None, allocate(size, "the layer's weights"))

    def __call__(self, source: "Any", result: "Any") -> "Any":
        return self._program.run(source, None, result)


def _fill_heads(records: "Any", layer: "Any", biases: "Any", scales: "Any") -> int:
    """Write each channel's scale and bias, and say whether any has -128 twice."""
    depth, pitch = layout.kernel_depth(layer), layout.channel_bytes(layer)
    extreme = 0
    for channel, bias in enumerate(biases):
        at = channel * pitch
        if layer.per_channel:
            struct.pack_into("<ii", records, at, *scales[channel][:2])
            at += 8
        stored = bytes(records[at + 4 : at + 4 + depth])
        extreme |= stored.count(b"\0") > 1
        whole(bias, "a bias", -0x80000000, 0x7FFFFFFF)
        folded = bias - layer.offset * (sum(stored) - 128 * depth)
        struct.pack_into("<I", records, at, folded & 0xFFFFFFFF)
    return extreme


class Conv2D(_Weighted):
    """Input (height, width, channels); weights (out channels, height, width, channels)."""

    _KIND = layout.CONVOLUTION

    def __init__(
        self,
        input_shape: "Any",
        weight_shape: "Any",
        weights: "Any",
        bias: "Any",
        scaling: Scaling,
        input_zero_point: int = 0,
        stride: "Any" = 1,
        dilation: "Any" = 1,
        padding: str = "valid",
        scratch: int = _SCRATCH,
        backend: str | None = None,
    ) -> None:
        input_shape = dimensions(input_shape, "input_shape", 3)
        weight_shape = dimensions(weight_shape, "weight_shape", 4)
        count = self._out_channels(input_shape[2], weight_shape[0], weight_shape[3])
        geometry = _geometry(input_shape, weight_shape[1:3], stride, dilation, padding)
        super().__init__(
            self._KIND, geometry, count, weights, bias, scaling, input_zero_point, scratch, backend
        )

    def _out_channels(self, channels: int, first: int, last: int) -> int:
        if last != channels:
            raise ValueError(f"the input has {channels} channels, and the weights {last}")
        return first


class Depthwise(Conv2D):
    """Weights are (1, height, width, out channels), a multiple of the input's channels."""

    _KIND = layout.DEPTHWISE

    def _out_channels(self, channels: int, first: int, last: int) -> int:
        if first != 1 or last % channels:
            raise ValueError(f"weight_shape must be (1, height, width, a multiple of {channels})")
        return last


class Dense(_Weighted):
    """Input (rows, inputs); weights (outputs, inputs)."""

    def __init__(
        self,
        weight_shape: "Any",
        weights: "Any",
        bias: "Any",
        scaling: Scaling,
        input_zero_point: int = 0,
        rows: int = 1,
        scratch: int = _SCRATCH,
        backend: str | None = None,
    ) -> None:
        count, depth = dimensions(weight_shape, "weight_shape", 2)
        geometry = _geometry((whole(rows, "rows"), 1, depth), (1, 1), 1, 1, "valid")
        kind = layout.CONVOLUTION
        super().__init__(
            kind, geometry, count, weights, bias, scaling, input_zero_point, scratch, backend
        )
        self.output_shape = (rows, count)
