"""What the quantiser needs from a model, whichever format it has."""

import contextlib
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.graph import Graph

Tensors = dict[str, NDArray[Any]]
Tracer = Callable[[Tensors], Tensors]


class Scheme(NamedTuple):
    """Weights are always symmetric, as the kernels need; `is_symmetric` is about activations."""

    is_per_channel: bool
    is_symmetric: bool

    def __str__(self) -> str:
        weights = "per-channel" if self.is_per_channel else "per-tensor"
        return f"{weights},{'symmetric' if self.is_symmetric else 'asymmetric'}"


SCHEMES = [Scheme(channel, symmetric) for symmetric in (False, True) for channel in (True, False)]


@dataclass
class Stage:
    """A layer, with the names of the tensors that it reads and writes."""

    name: str
    inputs: list[str]
    outputs: list[str]
    only_moves: bool


class FloatModel(Protocol):
    suffix: str
    data: bytes
    inputs: dict[str, tuple[int, ...]]
    outputs: list[str]
    stages: list[Stage]

    def tracer(self, model: bytes) -> Tracer:
        """Runs this model or a quantised one on a sample, giving every activation's real values."""

    def calibrate(self, samples: Sequence[Tensors]) -> None: ...

    def quantize(self, scheme: Scheme) -> bytes: ...

    def to_graph(self, quantized: bytes) -> Graph: ...


@contextlib.contextmanager
def relaying(library: str) -> Iterator[None]:
    """These libraries print warnings and progress bars, and refuse with any kind of exception."""
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            yield
    except (Refusal, MemoryError):
        raise
    except Exception as error:
        raise Refusal(f"{library} cannot handle this model: {error}") from error
