"""Nodes with weights or a sliding window."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.importers.network import Shape, Tensor, check_shape, constant
from nn8_host.importers.onnx_qdq.translation import QUANTIZE_ALL, Stored, Translation, Translator


def conv(state: Translation) -> Tensor:
    image, weights = _image(state), _weights(state)
    steps, scales = (_channels_last(values) for values in (weights.steps, weights.scales))
    filters = _filters(state, image, Stored(steps, scales), state.argument(2))
    options = _window(state, image.shape, steps.shape[1:3])
    return _channels_first(state, state.layer("CONV_2D", [image, *filters], state.out(), **options))


def conv_transpose(state: Translation) -> Tensor:
    node, image, weights = state.node, _image(state), _weights(state)
    is_dilated = max(node.get("dilations", [1])) > 1
    is_automatic = node.get("output_shape") or node.get("auto_pad", "").startswith("SAME")
    if node.get("group", 1) > 1 or is_dilated or is_automatic:
        raise Refusal("groups, dilations and automatic padding are not supported here")
    steps, scales = (_channels_last(v.swapaxes(0, 1)) for v in (weights.steps, weights.scales))
    kernel, bias = _filters(state, image, Stored(steps, scales), state.argument(2))
    options, extra = (
        _window(state, image.shape, steps.shape[1:3]),
        _pair(state, "output_padding", 0),
    )
    sizes = [
        (image.shape[1 + axis] - 1) * options[f"stride_{letter}"]
        + steps.shape[1 + axis]
        + extra[axis]
        - sum(options["padding"][axis])
        for axis, letter in enumerate("hw")
    ]
    inputs = [(image.shape[0], *sizes, len(steps)), kernel, image, bias]
    return _channels_first(state, state.layer("TRANSPOSE_CONV", inputs, state.out(), **options))


def gemm(state: Translation) -> Tensor:
    node, source, weights = state.node, state.input(), _weights(state)
    if weights.steps.ndim != 2:
        raise Refusal("its weights must be a matrix")
    if node.get("transA"):
        source = state.transposed(source, [1, 0])
    steps, scales = (v if node.get("transB") else v.T for v in (weights.steps, weights.scales))
    bias = np.ravel(state.argument(2, default=0)) * node.get("beta", 1)
    filters = _filters(state, source, Stored(steps, scales * node.get("alpha", 1)), bias)
    return state.layer("FULLY_CONNECTED", [source, *filters], state.out(), keep_num_dims=True)


def batch_normalization(state: Translation) -> Tensor:
    """A 1x1 depthwise convolution, whose scales carry the gains exactly."""
    gamma, beta, mean, variance = map(state.array, state.node.inputs[1:])
    gains = (gamma / np.sqrt(variance + state.node.get("epsilon", 1e-5))).reshape(-1, 1, 1, 1)
    weights = Stored(np.sign(gains) * 127, np.where(gains == 0, 1, np.abs(gains)) / 127)
    image = _image(state)
    filters = _filters(state, image, weights, beta - mean * gains.ravel())
    result = state.layer("CONV_2D", [image, *filters], state.out(), stride_h=1, stride_w=1)
    return _channels_first(state, result)


def pool(state: Translation) -> Tensor:
    node, image, kernel = state.node, _image(state), _pair(state, "kernel_shape", 1)
    if max(node.get("dilations", [1])) > 1 or any(node.outputs[1:]):
        raise Refusal("a pool cannot have dilations, or give indices")
    options = _window(state, image.shape, kernel)
    sizes = {"filter_height": kernel[0], "filter_width": kernel[1]}
    if any(max(margin) >= size for margin, size in zip(options["padding"], kernel, strict=True)):
        raise Refusal("its padding is as wide as its window")
    if node.operator == "MaxPool":
        return _channels_first(state, state.layer("MAX_POOL_2D", [image], **options, **sizes))
    is_padded, out = any(map(any, options["padding"])), state.wanted.get(node.outputs[0])
    if is_padded and node.get("count_include_pad") and node.get("ceil_mode"):
        raise Refusal("ceil_mode with count_include_pad is not supported; turn one off")
    if node.get("count_include_pad") if is_padded else out not in (None, image.quantization):
        # A convolution counts padding as zeros, and rounds only once on the way to a new scale.
        check_shape(shape := (image.shape[3], *kernel, 1), "its window")
        ones = Stored(np.ones(shape), np.broadcast_to(1 / math.prod(kernel), shape))
        inputs = [image, *_filters(state, image, ones, 0)]
        result = state.layer("CONV_2D", inputs, out or image.quantization, **options)
    else:
        result = state.layer("AVERAGE_POOL_2D", [image], **options, **sizes)
    return _channels_first(state, result)


def _image(state: Translation) -> Tensor:
    source = state.input()
    if not 2 <= len(source.shape) <= 4:
        raise Refusal("only one- and two-dimensional windows are supported")
    return state.transposed(state.reshaped(source, (*source.shape, 1, 1)[:4]), [0, 2, 3, 1])


def _channels_first(state: Translation, image: Tensor) -> Tensor:
    result = state.transposed(image, [0, 3, 1, 2])
    return state.reshaped(result, result.shape[: len(state.input().shape)])


def _channels_last(weights: NDArray[Any]) -> NDArray[Any]:
    return (weights[..., None] if weights.ndim == 3 else weights).transpose(0, 2, 3, 1)


def _pair(state: Translation, attribute: str, default: int) -> Shape:
    return (*state.node.get(attribute, []), default, default)[:2]


def _window(state: Translation, shape: Shape, kernel: Shape) -> dict[str, Any]:
    node, options = state.node, dict[str, Any](padding=[])
    pads, automatic = node.get("pads", []), node.get("auto_pad", "")
    for axis, letter in enumerate("hw"):
        stride = options[f"stride_{letter}"] = _pair(state, "strides", 1)[axis]
        dilation = options[f"dilation_{letter}_factor"] = _pair(state, "dilations", 1)[axis]
        size, reach = shape[1 + axis], (kernel[axis] - 1) * dilation + 1
        before, after = pads[axis :: len(pads) // 2] if axis < len(pads) // 2 else (0, 0)
        if min(before, after) < 0:
            raise Refusal("its padding is negative")
        if automatic.startswith("SAME"):
            total = max((size - 1) // stride * stride + reach - size, 0)
            before = (total + (automatic == "SAME_LOWER")) // 2
            after = total - before
        elif node.get("ceil_mode"):
            extra = -(size + before + after - reach) % stride
            after += extra if after + extra < reach else 0
        options["padding"].append((before, after))
    return options


def _weights(state: Translation) -> Stored:
    weights = state.value(state.node.inputs[1])
    if not state.is_constant(state.node.inputs[1]):
        raise Refusal("its weights must be constant; products of two activations are not supported")
    if not isinstance(weights, Stored):
        raise Refusal(f"its weights are float; {QUANTIZE_ALL}")
    return weights


def _filters(
    state: Translation, source: Tensor, weights: Stored, bias: Any
) -> tuple[Tensor, Tensor]:
    """Weights, out channels first, and a real bias, as a layer's inputs."""
    state.builder.count_constant(weights.steps.size)
    rows = weights.scales.reshape(len(weights.scales), -1)
    scales = rows[:, 0]
    if (rows != scales[:, None]).any():
        raise Refusal("its weights have a scale for each input channel; use each output channel")
    if np.abs(weights.steps).max() > 255:
        raise Refusal("its weights are wider than 8 bits")
    sums = np.rint(np.asarray(0 if bias is None else bias) / (scales * source.quantization.scale))
    if not (np.abs(sums) < 1 << 31).all():
        raise Refusal("its bias is too large for its scales; quantise the model again")
    kernel = constant(weights.steps, "int16")
    kernel.scales = tuple(scales[: 1 if scales.min() == scales.max() else None].tolist())
    return kernel, constant(sums)


TRANSLATORS: dict[str, Translator] = {
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "Gemm": gemm,
    "MatMul": gemm,
    "BatchNormalization": batch_normalization,
    "MaxPool": pool,
    "AveragePool": pool,
}
