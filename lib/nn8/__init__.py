"""Int8 neural networks on MicroPython, with TensorFlow Lite Micro's exact results."""

from .backends import unavailable
from .model import Model, shared_arena

__all__ = ["Model", "shared_arena", "unavailable"]
