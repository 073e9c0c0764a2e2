"""From a float model and sample data to an int8 model, with a measure of what was lost."""

from pathlib import Path

from nn8_host.errors import Refusal
from nn8_host.quantizer.model import FloatModel


def open_float_model(path: Path) -> FloatModel:
    suffix = path.suffix.lower()
    try:
        if suffix == ".onnx":
            from nn8_host.quantizer.onnx_model import OnnxModel

            return OnnxModel(path)
        if suffix == ".tflite":
            from nn8_host.quantizer.tflite_model import TfliteModel

            return TfliteModel(path)
    except ImportError as error:
        raise Refusal(f"{error}; install nn8 with its [quantize] extra") from error
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from refusal
    raise Refusal(f"{path}: the model must be a float .tflite or .onnx")
