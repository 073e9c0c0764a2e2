"""Fitting a network to examples."""

import math
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray
from tqdm import tqdm

from nn8_host.audio.settings import MICRO_SCALE
from nn8_host.train.features import CHANNELS, FRAMES, Features
from nn8_host.train.scenes import Examples

Tensor = Any

PEAK_RATE = 6e-3
WEIGHT_DECAY = 0.03


def dequantise(features: Features) -> NDArray[np.float32]:
    return (features.astype(np.float32) + 128) * np.float32(MICRO_SCALE)


def predict(network: keras.Model, features: Features) -> NDArray[np.float32]:
    return network.predict(dequantise(features), batch_size=256, verbose=0)


def fit(network: keras.Model, examples: Examples, epochs: int) -> None:
    inputs, answers, weights = examples
    # A small run needs its many steps more than it needs speed.
    batch = int(np.clip(2 ** round(math.log2(epochs * len(inputs) / 10_000)), 32, 128))
    steps = epochs * math.ceil(len(inputs) / batch)
    warm_up = steps // 20
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up + 1, warmup_target=PEAK_RATE, warmup_steps=warm_up + 1
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=WEIGHT_DECAY)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    lesson = Lesson(network)
    lesson.compile(optimizer, loss=lambda _, losses: losses)
    with tqdm(desc=f"Training {network.name}", total=steps, unit="step", mininterval=1) as bar:

        def advance(_: int, logs: dict[str, float]) -> None:
            bar.set_postfix(loss=f"{logs['loss']:.3f}", refresh=False)
            bar.update()

        progress = keras.callbacks.LambdaCallback(on_train_batch_end=advance)
        lesson.fit(
            (inputs, answers),
            answers,
            batch,
            epochs,
            verbose=0,
            callbacks=[progress],
            sample_weight=weights,
        )


class Lesson(keras.Model):
    """Each example's loss, after a fresh disguise."""

    def __init__(self, network: keras.Model) -> None:
        super().__init__()
        self.network = network
        self.seeds = keras.random.SeedGenerator()
        self.built = True

    def call(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        inputs = (ops.cast(batch[0], "float32") + 128) * MICRO_SCALE
        logits = self.network(self._mask(self._warp(inputs)), training=True)
        return ops.sparse_categorical_crossentropy(batch[1], logits, from_logits=True)

    def _uniform(self, inputs: Tensor, low: float = 0, high: float = 1) -> Tensor:
        return keras.random.uniform((ops.shape(inputs)[0], 1, 1), low, high, seed=self.seeds)

    def _warp(self, inputs: Tensor) -> Tensor:
        """Say one part faster and another slower, and shift the formants a little."""
        times = np.arange(FRAMES, dtype=np.float32)[:, None]
        bands = np.arange(CHANNELS, dtype=np.float32)[:, None]
        for waves, reach in ((1, 2.5), (2, 2.0), (3, 1.0)):
            wave = np.sin(np.linspace(0, waves * np.pi, FRAMES, dtype=np.float32))[:, None]
            times = self._uniform(inputs, -reach, reach) * wave + times
        for waves, reach in ((1, 0.8), (2, 0.6)):
            wave = np.sin(np.linspace(0, waves * np.pi, CHANNELS, dtype=np.float32))[:, None]
            bands = self._uniform(inputs, -reach, reach) * wave + bands
        rows = ops.relu(1 - ops.abs(ops.round(times) - np.arange(FRAMES, dtype=np.float32)))
        # The front end smooths odd and even channels differently, so they are not mixed.
        channels = np.arange(CHANNELS, dtype=np.float32)
        alike = (channels[:, None] + channels + 1) % 2
        columns = ops.relu(2 - ops.abs(bands - channels)) * alike
        columns /= ops.sum(columns, axis=2, keepdims=True)
        warped = ops.matmul(ops.matmul(rows, inputs), ops.swapaxes(columns, 1, 2))
        return ops.where(self._uniform(inputs) < 0.7, warped, inputs)

    def _mask(self, inputs: Tensor) -> Tensor:
        """Blank a few neighbouring frames, and a few neighbouring channels."""
        for shape, widest in (((FRAMES, 1), 5), ((1, CHANNELS), 6)):
            places = np.arange(max(shape), dtype=np.float32).reshape(shape)
            distance = ops.abs(self._uniform(inputs, 0, max(shape)) - places)
            inputs = ops.where(distance < self._uniform(inputs, -widest, widest) / 2, 0.0, inputs)
        return inputs
