"""Twenty networks of the kinds that people deploy, as the Keras converter exports them.

Their weights are random, which matters to speed only through how often results are clipped.
"""

import contextlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers
from nn8_host.train.export import int8_converter

Layer = Callable[[Any], Any]


def _chain(*steps: Layer) -> Layer:
    def apply(x: Any) -> Any:
        for step in steps:
            x = step(x)
        return x

    return apply


def _dense(*widths: int) -> Layer:
    hidden = [layers.Dense(width, "relu") for width in widths[:-1]]
    return _chain(layers.Flatten(), *hidden, layers.Dense(widths[-1]))


def _classify(*widths: int) -> Layer:
    return _chain(_dense(*widths), layers.Softmax())


def _conv(channels: int, kernel: Any = 3, strides: Any = 1, **settings: Any) -> Layer:
    settings = {"padding": "same", "activation": "relu", **settings}
    return layers.Conv2D(channels, kernel, strides, **settings)


def _conv1d(channels: int, kernel: int, **settings: Any) -> Layer:
    return layers.Conv1D(channels, kernel, **{"activation": "relu", **settings})


def _separable(channels: int, kernel: Any, strides: int = 1) -> Layer:
    depthwise = layers.DepthwiseConv2D(kernel, strides, "same", activation="relu")
    return _chain(depthwise, _conv(channels, 1))


def _residual(*steps: Layer) -> Layer:
    return lambda x: layers.ReLU()(x + _chain(*steps)(x))


def _excite(channels: int) -> Layer:
    squeeze = layers.GlobalAveragePooling2D(keepdims=True)
    gate = _chain(squeeze, _conv(channels // 4, 1), _conv(channels, 1, activation="sigmoid"))
    return lambda x: x * gate(x)


def _inverted(channels: int, wide: int) -> Layer:
    swish = {"activation": "hard_swish"}
    expand = _conv(wide, 1, **swish), layers.DepthwiseConv2D(3, padding="same", **swish)
    return lambda x: x + _chain(*expand, _excite(wide), _conv(channels, 1, activation=None))(x)


def _gated(channels: int, dilation: int) -> Layer:
    def half(activation: str) -> Layer:
        return _conv1d(channels, 2, padding="causal", dilation_rate=dilation, activation=activation)

    return lambda x: x + half("tanh")(x) * half("sigmoid")(x)


def _branches(*branches: Layer) -> Layer:
    return lambda x: layers.Concatenate()([branch(x) for branch in branches])


def _inception(channels: int) -> Layer:
    pooled = _chain(layers.MaxPool2D(3, 1, "same"), _conv(channels, 1))
    return _branches(_conv(channels, 1), _conv(channels), pooled)


def _networks() -> dict[str, tuple[tuple[int, ...], list[Layer]]]:
    average, largest = layers.GlobalAveragePooling2D, layers.MaxPool2D
    average1d, largest1d = layers.GlobalAveragePooling1D, layers.MaxPool1D
    causal = [
        _residual(_conv1d(16, 3, padding="causal", dilation_rate=rate)) for rate in (1, 2, 4, 8)
    ]
    u_path = [largest(), _conv(16), layers.Conv2DTranspose(8, 2, 2, activation="relu")]
    return {
        "mlp_tiny": ((6,), [_classify(16, 8, 3)]),
        "mlp_under_1000": ((33,), [_classify(20, 10, 4)]),
        "mlp_wide": ((357,), [_classify(150, 50, 15, 5)]),
        "autoencoder": ((128,), [_dense(64, 32, 8, 32, 64, 128)]),
        "imu_conv1d": (
            (128, 3),
            [_conv1d(8, 5), largest1d(), _conv1d(16, 5), largest1d(), _classify(32, 6)],
        ),
        "imu_six_axes": (
            (100, 6),
            [_conv1d(32, 3), _conv1d(32, 3, strides=2), average1d(), _classify(8)],
        ),
        "ecg_long_kernels": (
            (500, 1),
            [_conv1d(4, 21), largest1d(4), _conv1d(6, 15), largest1d(4), _classify(5)],
        ),
        "dilated_causal": ((64, 4), [_conv1d(16, 1), *causal, average1d(), _classify(4)]),
        "gated_causal": ((96, 8), [_gated(8, 1), _gated(8, 2), _gated(8, 4), _conv1d(2, 1)]),
        "gru_unrolled": ((12, 6), [layers.GRU(24, unroll=True), _classify(4)]),
        "cnn_narrow": (
            (32, 32, 1),
            [_conv(4), largest(), _conv(4), largest(), _conv(6), _classify(10)],
        ),
        "cnn_wide": ((8, 8, 32), [_conv(64), _conv(96, 1), average(), _classify(10)]),
        "cnn_odd_channels": (
            (23, 19, 3),
            [_conv(7), largest(), _conv(13), _separable(21, 3), average(), _classify(5)],
        ),
        "lenet": (
            (28, 28, 1),
            [
                *(_conv(6, 5, activation="tanh"), layers.AveragePooling2D(2)),
                *(_conv(16, 5, padding="valid", activation="tanh"), layers.AveragePooling2D(2)),
                _classify(60, 10),
            ],
        ),
        "depthwise_5x5": (
            (32, 32, 3),
            [_conv(16, 3, 2), _separable(24, 5), _separable(32, 5, 2), average(), _classify(4)],
        ),
        "depthwise_nx1": (
            (64, 1, 24),
            [*(_separable(32, (n, 1)) for n in (5, 9, 13)), average(), _classify(8)],
        ),
        "pooling_heavy": (
            (24, 24, 2),
            [
                *(_conv(8, 1), _inception(4), largest(3, 2)),
                *(layers.AveragePooling2D(3, 1, "same"), _inception(6)),
                *(layers.GlobalMaxPool2D(), _classify(3)),
            ],
        ),
        "elementwise_heavy": (
            (16, 16, 8),
            [
                *(layers.BatchNormalization(), _conv(12, 1, activation=None)),
                layers.PReLU("normal", shared_axes=[1, 2]),
                *(_residual(_conv(12, 1, activation="leaky_relu")), _excite(12)),
                layers.BatchNormalization(gamma_initializer="normal", beta_initializer="normal"),
                lambda x: layers.Maximum()([x, _conv(12, 1, activation="swish")(x)]),
            ],
        ),
        "mobile_v3": (
            (24, 24, 3),
            [_conv(8, 3, 2), _inverted(8, 24), _inverted(8, 32), average(), _classify(2)],
        ),
        "u_net": (
            (16, 16, 1),
            [_conv(8), _branches(lambda x: x, _chain(*u_path)), layers.UpSampling2D(), _conv(1)],
        ),
    }


def _export(shape: tuple[int, ...], steps: list[Layer]) -> bytes:
    x = keras.Input(shape, batch_size=1)
    model = keras.Model(x, _chain(*steps)(x))
    samples = np.random.default_rng(0).uniform(-1, 1, (16, 1, *shape)).astype("float32")
    with contextlib.redirect_stdout(io.StringIO()):
        return int8_converter(model, samples).convert()


def write_all(folder: Path) -> None:
    keras.utils.set_random_seed(0)
    for name, (shape, steps) in _networks().items():
        (folder / f"{name}.tflite").write_bytes(_export(shape, steps))
