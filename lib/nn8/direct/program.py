"""A short list of the engine's steps, made on the board, that runs on the caller's buffers."""

import struct
from array import array

from .. import backends, layout
from ..loader.check import check_steps, needs
from ..memory import allocate
from .operands import Signature, int8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The spaces, which are also the operands for their first bytes.
CONSTANTS, _ARENA, SOURCE, OTHER, RESULT, SPARE = range(6)

FLIP_SIGN = bytes(byte ^ 128 for byte in range(256))
SMALLEST_SCALE = 2.0**-126


def after(operand: int, size: int) -> int:
    return operand + size * layout.SPACES


def step(kind: int, items: int, source: int, result: int, other: int = 0, **fields: int) -> "Any":
    fields["strip"] = fields.get("strip", 1)
    record = layout.RECORDS[kind][0]
    return record(kind=kind, items=items, source=source, other=other, result=result, **fields)


def lookup(items: int, source: int, result: int) -> "Any":
    """The table is the program's constants."""
    return step(layout.LOOKUP, items, source, result, CONSTANTS, depth=1, entries=0)


def copy(
    counts: "Any", source: int, source_steps: "Any", result: int, result_steps: "Any"
) -> "Any":
    """Four nested loops, outermost first, each with its step in bytes on both sides."""
    fields = {f"count{i}": counts[i] for i in range(1, 4)}
    for i in range(4):
        fields[f"source{i}"], fields[f"result{i}"] = source_steps[i], result_steps[i]
    return step(layout.COPY, counts[0], source, result, **fields)


def split_scale(scale: float) -> tuple[int, int]:
    """The 24-bit mantissa and the biased exponent of a scale, as a float32."""
    if not SMALLEST_SCALE <= scale < 1e35:
        raise ValueError(f"a scale must be above zero, from 1.2e-38 to 1e35, not {scale}")
    (bits,) = struct.unpack("<I", struct.pack("<f", scale))
    return bits & 0x7FFFFF | 0x800000, bits >> 23


def float_step(kind: int, items: int, source: int, result: int, scale: float, zero: int) -> "Any":
    mantissa, exponent = split_scale(scale)
    zero = int8(zero, "a zero point")
    return step(kind, items, source, result, zero_point=zero, mantissa=mantissa, exponent=exponent)


class Program:
    """Runs only on operands that meet its signature."""

    def __init__(
        self,
        backend: str | None,
        steps: "Any",
        signature: Signature,
        constants: "Any" = b"",
        spare: int = 0,
    ) -> None:
        self.backend, self.kernels = backends.choose(backend)
        self._signature = signature
        self._words = array("i")
        self._starts = []
        for record in steps:
            self._starts.append(len(self._words))
            self._words.extend(array("i", record))
        try:
            scratch = max(needs(record)[3] for record in steps)
            # The check expects scratch to come out of the arena, where no operand is.
            check_steps(self._words, [len(constants), scratch] + signature.sizes + [spare, 0, 0])  # noqa: RUF005
        except ValueError as error:
            raise ValueError(f"the layer is too large ({error})")  # noqa: B904
        backends.prepare(self.kernels, self._words)
        self._walk = backends.walker(self.kernels)
        self._spaces: Any = [None] * layout.SPACES
        self._spaces[CONSTANTS] = constants
        self._spaces[SPARE] = allocate(spare, "the layer's spare buffer")
        self._spaces[layout.SCRATCH] = allocate(scratch, "the layer's scratch")

    def shorten(self, items: int) -> None:
        """From now on, do only this many of each step's items."""
        for at in self._starts:
            self._words[at + 1] = items

    def run(self, source: "Any", other: "Any", result: "Any") -> "Any":
        if not self._signature.fits(source, other, result):
            self._signature.check(self.kernels, source, other, result)
        spaces = self._spaces
        spaces[SOURCE] = source
        spaces[OTHER] = other
        spaces[RESULT] = result
        self._walk(self._words, spaces, 0)
        spaces[SOURCE] = spaces[OTHER] = spaces[RESULT] = None
        return result
