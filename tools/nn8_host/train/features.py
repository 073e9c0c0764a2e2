"""The features that the board computes, from TensorFlow's operator, which gives the same bytes."""

import numpy as np
from numpy.typing import NDArray

FRAMES, CHANNELS, STEP_MS = 49, 40, 20
FRONTEND = {"kind": "micro", "channels": CHANNELS, "step_ms": STEP_MS}

Features = NDArray[np.int8]


def features(samples: NDArray[np.int16]) -> Features:
    """One row for each frame, from a fresh state."""
    levels = _microfrontend(samples).astype(np.int32)
    return np.minimum((levels * 256 + 333) // 666 - 128, 127).astype(np.int8)


def _microfrontend(samples: NDArray[np.int16]) -> NDArray[np.uint16]:
    import tensorflow as tf
    from tensorflow.lite.experimental.microfrontend.python.ops import audio_microfrontend_op as op

    return op.audio_microfrontend(
        tf.constant(samples), window_size=30, window_step=STEP_MS, num_channels=CHANNELS
    ).numpy()
