"""From a source model's file to the int8 graph."""

from pathlib import Path

from nn8_host.errors import Refusal
from nn8_host.graph import Graph
from nn8_host.importers.lowering import lower
from nn8_host.importers.tflite_file import read_tflite
from nn8_host.importers.wake_manifest import read_manifest

_LARGEST_FILE = 1 << 28
_TRAINING_FORMATS = {
    (".keras", ".h5", ".pb"): "export it with tf.lite.TFLiteConverter",
    (".pt", ".pth", ".pt2"): "export it with torch.onnx.export, then use `nn8 quantize`",
}


def import_model(path: str | Path) -> Graph:
    """Import an int8 .tflite, an .onnx in QDQ form, or a microWakeWord .json manifest."""
    path = Path(path)
    try:
        if path.suffix.lower() != ".json":
            return _import_file(path)
        model, meta = read_manifest(path)
        graph = _import_file(model)
        graph.meta.update(meta)
        return graph
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from refusal


def import_bytes(tflite: bytes) -> Graph:
    return lower(read_tflite(tflite))


def _import_file(path: Path) -> Graph:
    suffix = path.suffix.lower()
    for suffixes, remedy in _TRAINING_FORMATS.items():
        if suffix in suffixes:
            raise Refusal(f"nn8 reads .tflite and .onnx; {remedy}")
    if path.stat().st_size > _LARGEST_FILE:
        raise Refusal(f"the file is larger than the limit of {_LARGEST_FILE >> 20} MB")
    if suffix != ".onnx":
        return import_bytes(path.read_bytes())
    try:
        from nn8_host.importers.onnx_qdq import import_onnx, load_onnx
    except ImportError as error:
        raise Refusal(f"{error}; install nn8 with its [onnx] extra") from error
    return import_onnx(load_onnx(path))
