"""A source model as tensors and layers, in TensorFlow Lite's vocabulary, channels last.

Each file format is read into this, so that every operator is lowered in one place.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal

Shape = tuple[int, ...]

MOST_ELEMENTS = 1 << 24
MOST_AXES = 8
MOST_LAYERS = 50_000


class Quantization(NamedTuple):
    """real = scale * (byte - zero_point), for a signed byte."""

    scale: float
    zero_point: int


@dataclass(eq=False)
class Tensor:
    name: str
    shape: Shape
    type: str  # As numpy names it, where it can.
    scales: tuple[float, ...] = ()
    zero_points: tuple[int, ...] = ()
    data: NDArray[Any] | None = None
    is_open: bool = False  # The file does not know its shape; lowering works it out.

    def __post_init__(self) -> None:
        check_shape(self.shape, f"tensor {self.name!r}")

    def like(self) -> "Tensor":
        """Another computed tensor with this type and quantisation, and any shape."""
        return replace(self, data=None, is_open=True)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def quantization(self) -> Quantization:
        """Of the int8 that holds this tensor: uint8 is held less 128."""
        if len(self.scales) != 1 or len(self.zero_points) != 1:
            raise Refusal(f"tensor {self.name!r} needs one scale and one zero point")
        zero_point = self.zero_points[0] - (128 if self.type == "uint8" else 0)
        if not (0 < self.scales[0] < math.inf and -128 <= zero_point <= 127):
            raise Refusal(
                f"tensor {self.name!r} has the impossible scale {self.scales[0]:g} or zero point "
                f"{self.zero_points[0]}; quantise the model again, on data that varies"
            )
        return Quantization(self.scales[0], zero_point)


@dataclass(eq=False)
class Layer:
    """`options` have the names of the schema's fields. `name` is for messages: "3 CONV_2D"."""

    name: str
    operator: str
    inputs: list[Tensor]
    outputs: list[Tensor]
    options: dict[str, Any] = field(default_factory=dict)

    def option(self, name: str, default: Any = 0) -> Any:
        return self.options.get(name, default)

    def optional_input(self, index: int) -> Tensor | None:
        present = index < len(self.inputs) and self.inputs[index] is not ABSENT
        return self.inputs[index] if present else None


@dataclass
class Network:
    """`setup` runs once, before the first inference, and gives the variables their values."""

    inputs: list[Tensor]
    outputs: list[Tensor]
    layers: list[Layer]
    setup: list[Layer] = field(default_factory=list)


def constant(values: Any, type: str = "int32") -> Tensor:
    data = np.asarray(values, type)
    return Tensor("constant", data.shape, type, data=data)


def check_shape(shape: Shape, what: str) -> None:
    if len(shape) > MOST_AXES:
        raise Refusal(f"{what} has {len(shape)} axes; the limit is {MOST_AXES}")
    if any(size < 0 for size in shape):
        raise Refusal(f"{what} has the open shape {list(shape)}; export with fixed sizes")
    if math.prod(max(size, 1) for size in shape) > MOST_ELEMENTS:
        raise Refusal(f"{what} has shape {list(shape)}; the limit is {MOST_ELEMENTS:,} elements")


ABSENT = Tensor("absent", (), "none")  # Stands for an optional input that was left out.
