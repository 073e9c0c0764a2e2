"""The networks. Each maps 49 x 40 features to one logit for each label."""

from collections.abc import Callable
from typing import Any

import keras
from keras import layers

from nn8_host.train.features import CHANNELS, FRAMES

Tensor = Any


def build(preset: str, classes: int) -> keras.Model:
    features = keras.Input((FRAMES, CHANNELS), name="features")
    summary = BODIES[preset](layers.Reshape((FRAMES, CHANNELS, 1))(features))
    logits = layers.Dense(classes, name="logits")(layers.Flatten()(summary))
    return keras.Model(features, logits, name=preset)


def lower_score(network: keras.Model, label: int, logits: float) -> None:
    bias = network.get_layer("logits").bias
    bias.assign_sub(logits * keras.ops.one_hot(label, bias.shape[0]))


def _normalised(layer: layers.Layer, x: Tensor) -> Tensor:
    return layers.BatchNormalization(momentum=0.9)(layer(x))


def _convolve(x: Tensor, channels: int, kernel: Any = 1, strides: Any = 1, **more: Any) -> Tensor:
    return _normalised(layers.Conv2D(channels, kernel, strides, use_bias=False, **more), x)


def _depthwise(x: Tensor, kernel: Any, strides: Any = 1) -> Tensor:
    return _normalised(layers.DepthwiseConv2D(kernel, strides, use_bias=False), x)


def _relu(x: Tensor) -> Tensor:
    return layers.ReLU()(x)


def _separable(x: Tensor) -> Tensor:
    """Two small layers slide over frequency too, the rest over time alone.

    Nothing is padded and time is halved only once, so that streaming computes each row once.
    """
    x = _relu(_convolve(x, 8, (3, 4), 2))
    x = _relu(_convolve(x, 16, (1, 4), (1, 3)))
    x = _relu(_convolve(x, 48, (1, x.shape[2])))
    for _ in range(3):
        x = _relu(_convolve(_depthwise(x, (5, 1)), 48) + layers.Cropping2D((2, 0))(x))
    x = _relu(_convolve(_depthwise(x, (5, 1)), 112))
    return _relu(_convolve(layers.MaxPooling2D((x.shape[1], 1))(x), 56))


def _tiny_conv(x: Tensor) -> Tensor:
    """The network of TensorFlow's micro_speech example."""
    return layers.Dropout(0.2)(_relu(_convolve(x, 8, (10, 8), 2, padding="same")))


BODIES: dict[str, Callable[[Tensor], Tensor]] = {
    "separable": _separable,
    "tiny_conv": _tiny_conv,
}
