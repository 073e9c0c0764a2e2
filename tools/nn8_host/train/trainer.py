"""The steps of `nn8 train` that need Keras, from a checked data set to files and a report."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.files import write_whole
from nn8_host.train import export, networks
from nn8_host.train.corpus import label_of, load_corpus, read_clips
from nn8_host.train.dataset import UNKNOWN, Dataset
from nn8_host.train.features import CHANNELS, FRAMES, features
from nn8_host.train.learning import fit, predict
from nn8_host.train.scenes import make_examples
from nn8_host.train.sound import WINDOW

CALIBRATION_EXAMPLES = 1000


def train(dataset: Dataset, labels: list[str], options: argparse.Namespace) -> dict[str, Any]:
    """Write the files, and return their names and the accuracy before and after quantisation."""
    keras.utils.set_random_seed(options.seed)
    if options.start_from:
        network = _load(options.start_from, len(labels))
    else:
        network = networks.build(options.preset, len(labels))

    clips = read_clips(dataset.validation, labels, "Reading validation")
    held_out = np.stack([features(np.pad(clip, (0, WINDOW - len(clip)))) for clip in clips])
    answers = np.array([labels.index(label_of(one, labels)) for one in dataset.validation])
    count = options.examples if options.epochs else CALIBRATION_EXAMPLES
    examples = make_examples(load_corpus(dataset, labels), count, options.seed)

    if options.epochs:
        fit(network, examples, options.epochs)
    networks.lower_score(network, labels.index(UNKNOWN), options.favour_words)
    report: dict[str, Any] = {"float": _score(predict(network, held_out), answers, labels)}

    if options.output.suffix == ".nn8":
        tflite = export.quantise(network, examples.inputs[:CALIBRATION_EXAMPLES])
        report["int8"] = _score(export.predict_quantised(tflite, held_out), answers, labels)
        files = {
            options.output.with_suffix(".tflite"): tflite,
            options.output: export.compile_keywords(tflite, labels, options),
        }
    else:
        files = {options.output: _saved(network)}
    for path, data in files.items():
        write_whole(path, data)
    return report | {"files": {str(path): len(data) for path, data in files.items()}}


def _score(scores: NDArray[Any], answers: NDArray[Any], labels: list[str]) -> dict[str, Any]:
    right = scores.argmax(axis=1) == answers
    recall = {labels[index]: float(right[answers == index].mean()) for index in np.unique(answers)}
    return {"accuracy": float(right.mean()), "recall": recall}


def _load(path: Path, classes: int) -> keras.Model:
    try:
        network = keras.saving.load_model(path, compile=False)
    except (ValueError, KeyError) as error:
        raise Refusal(f"{path} is not a .keras file that nn8 train wrote") from error
    if (network.input_shape[1:], network.output_shape[1:]) != ((FRAMES, CHANNELS), (classes,)):
        raise Refusal(f"{path} is not a keyword network with {classes} labels")
    return network


def _saved(network: keras.Model) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "network.keras")
        network.save(path)
        return path.read_bytes()
