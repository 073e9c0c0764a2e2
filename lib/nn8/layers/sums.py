"""The two halves of a layer, with the int32 sums between them in the caller's hands.

Their kernels take a `job`, an array of the fields that native_modules/sums/sums.h lists.
"""

from array import array

from .. import backends, layout
from ..direct.operands import Signature, each, int8, listed, whole
from ..memory import allocate
from .scaling import Scaling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MODULES = ("_nn8_sums", "nn8.layers.sums_viper", "nn8.layers.sums_python")
_MOST_DEPTH = 33025  # Beyond this, 255 * 255 * depth overflows an int32.
_VIPER_TABLES = 1024


class MatMul:
    """The exact int32 product of int8 (rows, depth) and (depth, columns), less zero points."""

    def __init__(
        self,
        rows: int,
        depth: int,
        columns: int,
        zero_points: "Any" = 0,
        scratch: int = 16384,
        backend: str | None = None,
    ) -> None:
        self.rows, self.columns = whole(rows, "rows"), whole(columns, "columns")
        self.depth = whole(depth, "depth", 1, _MOST_DEPTH)
        whole(max(rows * depth, depth * columns, rows * columns), "a matrix's size")
        zeros = [int8(zero, "a zero point") for zero in each(zero_points, 2, "zero_points")]
        self.backend, self._kernels = backends.choose(backend, _MODULES)
        # A strip of columns, in groups of four, waits in scratch while every row meets it.
        line = layout.whole_words(depth)
        strip = min(scratch // (2 * line), layout.MOST_STRIP_PIXELS, columns + 3) & -4
        strip = max(strip, 4)
        size = {"native": (2 * strip + 1) * line, "viper": strip * line + _VIPER_TABLES}
        self._scratch = allocate(size.get(self.backend, 0), "the product's scratch")
        self._job = array("i", (rows, depth, columns, zeros[0], zeros[1], strip))
        self._signature = Signature(
            ("the left matrix", rows * depth, "b"),
            ("the right matrix", depth * columns, "b"),
            ("the product", rows * columns, "i"),
        )

    def __call__(self, left: "Any", right: "Any", sums: "Any") -> "Any":
        if not self._signature.fits(left, right, sums):
            self._signature.check(self._kernels, left, right, sums)
        self._kernels.product(self._job, left, right, sums, self._scratch)
        return sums


class Requantize:
    """From `size` int32 sums, plus a bias, to int8. Channels are the last axis."""

    def __init__(
        self, size: int, scaling: Scaling, bias: "Any" = 0, backend: str | None = None
    ) -> None:
        self.size = whole(size, "size")
        biases = listed(bias)
        count = max(map(len, (biases, scaling.multipliers, scaling.shifts, scaling.zero_points)))
        if size % count:
            raise ValueError(f"{size} sums do not divide into {count} channels")
        self.backend, self._kernels = backends.choose(backend, _MODULES)
        self._job = array("i", (size // count, count))
        for start, scale in zip(each(biases, count, "bias"), scaling.channels(count)):  # noqa: B905
            self._job.append(whole(start, "a bias", -0x80000000, 0x7FFFFFFF))
            self._job.extend(array("i", scale[2:] + scale[:2]))
        self._scratch = allocate(4 * layout.MOST_STRIP_PIXELS, "the layer's scratch")
        self._signature = Signature(("the sums", size, "i"), None, ("the output", size, "b"))

    def __call__(self, sums: "Any", result: "Any") -> "Any":
        if not self._signature.fits(sums, None, result):
            self._signature.check(self._kernels, sums, None, result)
        self._kernels.requantize(self._job, sums, result, self._scratch)
        return result
