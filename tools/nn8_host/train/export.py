"""From a trained Keras network to a standard int8 .tflite, and from that to a .nn8."""

import argparse
import contextlib
import io
import warnings
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from nn8_host.audio.settings import describe_audio
from nn8_host.compiler import compile_graph
from nn8_host.importers import import_bytes
from nn8_host.train.features import FRONTEND, Features
from nn8_host.train.learning import dequantise


def int8_converter(model: keras.Model, batches: Iterable[NDArray[np.float32]]) -> Any:
    """For a model of one input, int8 throughout, with the ranges that these batches reach."""
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([batch] for batch in batches)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return converter


def quantise(network: keras.Model, calibration: Features) -> bytes:
    """The input's quantisation is the front end's own, so features go in as they are."""
    features = keras.Input(batch_shape=(1, *network.input_shape[1:]), name="features")
    model = keras.Model(features, keras.layers.Softmax(name="scores")(network(features)))
    calibration = calibration.copy()
    calibration[0, 0, :2] = -128, 127

    converter = int8_converter(model, [dequantise(one[None]) for one in calibration])
    # Older releases of TFLM, which people's other boards run, lack per-channel dense layers.
    converter._experimental_disable_per_channel_quantization_for_dense_layers = True
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return converter.convert()


def predict_quantised(tflite: bytes, features: Features) -> NDArray[np.int8]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        interpreter = tf.lite.Interpreter(model_content=tflite)
    run = interpreter.get_signature_runner()
    (name,) = run.get_input_details()
    return np.concatenate([run(**{name: one[None]}).popitem()[1] for one in features])


def compile_keywords(tflite: bytes, labels: list[str], options: argparse.Namespace) -> bytes:
    graph = import_bytes(tflite)
    graph.meta["frontend"] = FRONTEND
    describe_audio(graph, options)
    graph.meta["labels"] = labels
    return compile_graph(graph, stream=True)
