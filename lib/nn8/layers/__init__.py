"""The engine's kernels, as layers to set up once and then call on your own buffers."""

from .elementwise import Add, ReLU
from .pool import Pool
from .quantize import Dequantize, Quantize, asymmetric, symmetric
from .scaling import Scaling
from .sums import MatMul, Requantize
from .weighted import Conv2D, Dense, Depthwise

__all__ = [
    "Add",
    "Conv2D",
    "Dense",
    "Depthwise",
    "Dequantize",
    "MatMul",
    "Pool",
    "Quantize",
    "ReLU",
    "Requantize",
    "Scaling",
    "asymmetric",
    "symmetric",
]
