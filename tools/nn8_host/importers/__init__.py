"""From a source model's file to the int8 graph."""

from pathlib import Path

from nn8_host.errors import Refusal
from nn8_host.graph import Graph
from nn8_host.importers.lowering import lower
from nn8_host.importers.tflite_file import is_tflite, read_tflite


def import_model(path: str | Path) -> Graph:
    """Import an int8 .tflite."""
    path = Path(path)
    try:
        return import_bytes(path.read_bytes())
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from refusal


def import_bytes(data: bytes) -> Graph:
    if not is_tflite(data):
        raise Refusal("not a .tflite model")
    return lower(read_tflite(data))
