"""Networks as the real Keras converter exports them: `python keras_models.py FOLDER`.

It is a script because TensorFlow is slow to import, and should stay out of the test process.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from gestures import GESTURES, WINDOW, recording
from keras import layers, ops


def chain(x, *steps):
    for step in steps:
        x = step(x)
    return x


def mobile(x):
    x = chain(
        x,
        layers.Rescaling(0.5, 0.1),
        layers.ZeroPadding2D(((0, 1), (0, 1))),
        layers.Conv2D(8, 3, 2),
        layers.BatchNormalization(),
        layers.Activation("hard_swish"),
        layers.SeparableConv2D(8, 3, padding="same", depth_multiplier=2, activation="relu6"),
    )
    squeezed = layers.GlobalAveragePooling2D(keepdims=True)(x)
    x = x * layers.Conv2D(8, 1, activation="sigmoid")(squeezed)
    x = layers.Conv2D(6, 3, padding="same", dilation_rate=2, activation="relu")(x)
    x = layers.BatchNormalization(gamma_initializer="normal", beta_initializer="normal")(x)
    logits = chain(x, layers.AveragePooling2D(2), layers.Flatten(), layers.Dense(5))
    best = layers.Lambda(lambda t: tf.argmax(t, -1, tf.int32))(logits)
    return [logits, layers.Softmax()(logits), best]


def activations(x):
    kinds = ["relu", "relu6", "tanh", "sigmoid", "elu", "swish", "hard_sigmoid", "leaky_relu"]
    prelu = layers.PReLU("normal", shared_axes=[1])
    return [*(layers.Activation(kind)(x) for kind in kinds), prelu(x), ops.abs(x)]


def arithmetic(a, b):
    rows = ops.sum(a, 1, keepdims=True)
    return [
        layers.Subtract()([a, b]),
        rows - a,
        1 - a,
        layers.Minimum()([a, b]),
        layers.Maximum()([a, rows]),
        layers.GlobalMaxPooling1D()(a * b),
        ops.mean(a, -1),
        layers.Average()([a, b]),
        layers.Normalization(mean=[0, 1, 2, 3], variance=[1, 2, 3, 4])(a),
    ]


def movement(x):
    left, right = ops.split(x, 2, -1)
    first, rest = layers.Lambda(lambda t: tf.split(t, [1, 5], 1))(x)
    stacked = ops.stack(ops.unstack(x, axis=2)[::-1], 1)
    return [
        layers.Concatenate(1)([right, layers.Dense(2)(left)]),
        ops.squeeze(first, 1),
        ops.expand_dims(rest[:, ::2, 1:], -1),
        layers.Permute((3, 1, 2))(stacked),
        layers.Cropping2D(((1, 2), (0, 1)))(x),
        layers.Lambda(lambda t: tf.slice(t, [0, 1, 0, 1], [-1, 3, 2, 2]))(x),
        x[:, -1],
        x[..., 2],
        layers.Lambda(lambda t: tf.squeeze(t[:, :1]), output_shape=(4,))(x),
        ops.pad(x, ((0, 0), (2, 1), (1, 1), (0, 0)), "reflect"),
    ]


def decoder(x):
    down = chain(x, layers.Conv2D(4, 3, padding="same"), layers.MaxPooling2D())
    up = layers.Conv2DTranspose(3, 3, 2, "same", activation="relu", bias_initializer="normal")(down)
    resized = layers.Lambda(lambda t: tf.image.resize(t, x.shape[1:3], "nearest"))(down)
    joined = layers.Concatenate()([up, resized, x])
    return layers.Conv2DTranspose(2, (4, 2), (3, 2))(joined)


def causal(x):
    x = layers.Conv1D(6, 3, padding="same", activation="relu")(x)
    for rate in (1, 2, 4):
        x = x + layers.Conv1D(6, 3, padding="causal", dilation_rate=rate, activation="tanh")(x)
    return chain(
        x,
        layers.MaxPooling1D(),
        layers.SeparableConv1D(5, 3, dilation_rate=2),
        layers.Conv1DTranspose(4, 3, 2),
        layers.AveragePooling1D(3),
        layers.GlobalAveragePooling1D(),
        layers.Dense(3),
    )


def recurrent(x):
    x = layers.GRU(4, unroll=True, return_sequences=True)(x)
    return [layers.Dense(3)(layers.LSTM(3, unroll=True)(x)), x]


def upsampling(x):
    return layers.UpSampling2D((2, 3))(x)


def trained_gesture_model():
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((WINDOW, 3)),
            layers.Conv1D(8, 5, activation="relu"),
            layers.GlobalMaxPooling1D(),
            layers.Dense(3, activation="softmax"),
        ]
    )
    windows = np.concatenate([recording(gesture, 100, 0) for gesture in GESTURES])
    model.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy")
    model.fit(windows.reshape(-1, WINDOW, 3), np.arange(3).repeat(100), epochs=5, verbose=0)
    return tf.lite.TFLiteConverter.from_keras_model(model).convert()


# Each network's input shapes, and the type at its edges.
NETWORKS = {
    "mobile": (mobile, [(12, 12, 3)], tf.uint8),
    "activations": (activations, [(50, 6)], tf.int8),
    "arithmetic": (arithmetic, [(7, 4), (7, 4)], tf.int8),
    "movement": (movement, [(6, 3, 4)], tf.float32),
    "decoder": (decoder, [(6, 10, 2)], tf.int8),
    "causal": (causal, [(22, 3)], tf.int8),
    "recurrent": (recurrent, [(3, 5)], tf.float32),
    "upsampling": (upsampling, [(3, 4, 2)], tf.int8),
}


def export(network, shapes, edges, batch):
    """Without a type for the edges, the model stays float."""
    keras.utils.set_random_seed(0)
    inputs = [keras.Input(shape, batch, name="ab"[i]) for i, shape in enumerate(shapes)]
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(inputs, network(*inputs)))
    if edges:
        rng = np.random.default_rng(0)
        samples = [[rng.normal(0, 2, (1, *s)).astype("float32") for s in shapes] for _ in range(20)]
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: samples
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = edges
        converter.inference_output_type = tf.float32 if network is mobile else edges
    return converter.convert()


def main(folder):
    for name, (network, shapes, edges) in NETWORKS.items():
        (folder / f"{name}.tflite").write_bytes(export(network, shapes, edges, 1))
        # An open batch is Keras's default, and brings shape arithmetic that TFLM often cannot run.
        (folder / f"{name}_open.tflite").write_bytes(export(network, shapes, edges, None))
        if name in ("activations", "arithmetic", "causal"):
            (folder / f"{name}_float.tflite").write_bytes(export(network, shapes, None, None))
    (folder / "gesture_float.tflite").write_bytes(trained_gesture_model())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
