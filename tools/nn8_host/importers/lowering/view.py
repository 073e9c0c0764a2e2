"""Where a tensor's elements lie. Slicing or transposing a view moves nothing until it must."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nn8_host.graph import Buffer, Copy
from nn8_host.importers.network import Shape, check_shape

_COPY_AXES = 4

# Evenly spaced offsets are a range, which costs nothing however long the axis is.
Offsets = range | NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class View:
    """Element [i, j, ...] is base[start + axes[0][i] + axes[1][j] + ...].

    The base is a flat array where the values are known on the host.
    """

    base: Buffer | NDArray[Any]
    axes: tuple[Offsets, ...]
    start: int = 0

    @staticmethod
    def whole(base: Buffer | NDArray[Any], shape: Shape, start: int = 0) -> "View":
        check_shape(shape, "a result")
        strides = [math.prod(shape[axis + 1 :]) or 1 for axis in range(len(shape))]
        axes = (
            range(0, size * stride, stride) for size, stride in zip(shape, strides, strict=True)
        )
        return View(base, tuple(axes), start)

    @staticmethod
    def of(values: Any) -> "View":
        return View.whole(np.ravel(values), np.shape(values))

    @property
    def shape(self) -> Shape:
        return tuple(map(len, self.axes))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.base, Buffer)

    @property
    def first(self) -> int:
        return self.start + sum(int(offsets[0]) for offsets in self.axes if len(offsets))

    @property
    def is_contiguous(self) -> bool:
        dense = View.whole(self.base, self.shape).axes
        return all(
            len(ours) < 2 or _step(ours) == _step(theirs)
            for ours, theirs in zip(self.axes, dense, strict=True)
        )

    def is_same(self, other: "View") -> bool:
        is_dense = self.is_contiguous and other.is_contiguous
        places = (self.shape, self.first) == (other.shape, other.first)
        return self is other or (self.base is other.base and is_dense and places)

    def indices(self) -> NDArray[np.int64]:
        grids = np.ix_(*(np.asarray(offsets, np.int64) for offsets in self.axes))
        return sum(grids, np.array(self.start))

    def values(self) -> NDArray[Any]:
        assert not isinstance(self.base, Buffer)
        if self.is_contiguous:
            return self.base[self.first : self.first + self.size].reshape(self.shape)
        return self.base[self.indices()]

    def take(self, axis: int, chosen: slice | Sequence[int] | NDArray[Any]) -> "View":
        axes = list(self.axes)
        offsets = axes[axis]
        axes[axis] = offsets[chosen] if isinstance(chosen, slice) else np.asarray(offsets)[chosen]
        check_shape(tuple(map(len, axes)), "a result")
        return View(self.base, tuple(axes), self.start)

    def transposed(self, order: Sequence[int]) -> "View":
        if sorted(axis % len(self.axes) for axis in order) != list(range(len(self.axes))):
            raise ValueError(f"{list(order)} is no order of {len(self.axes)} axes")
        return View(self.base, tuple(self.axes[axis] for axis in order), self.start)

    def reshaped(self, shape: Shape) -> "View | None":
        """None if the elements would have to move."""
        if math.prod(shape) != self.size:
            raise ValueError(f"cannot reshape {list(self.shape)} to {list(shape)}")
        if self.is_contiguous or not self.size:
            return View.whole(self.base, shape, self.first)
        if without_ones(shape) != without_ones(self.shape):
            return None
        kept = (offsets for offsets in self.axes if len(offsets) != 1)
        start = self.start + sum(int(offsets[0]) for offsets in self.axes if len(offsets) == 1)
        return View(
            self.base, tuple(range(1) if size == 1 else next(kept) for size in shape), start
        )

    def broadcast(self, shape: Shape) -> "View":
        check_shape(shape, "a result")
        if np.broadcast_shapes(self.shape, shape) != shape:
            raise ValueError(f"cannot broadcast {list(self.shape)} to {list(shape)}")
        view = View(self.base, (range(1),) * (len(shape) - len(self.axes)) + self.axes, self.start)
        for axis, size in enumerate(shape):
            if view.shape[axis] != size:
                view = view.take(axis, np.zeros(size, np.int64))
        return view


class _Loop(NamedTuple):
    times: int
    source_stride: int
    result_stride: int


class _Run(NamedTuple):
    source_offset: int
    result_offset: int
    loops: tuple[_Loop, ...]


def without_ones(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)


def copies(layer: str, source: View, result: View) -> Iterator[Copy]:
    """The strided copies that move one view into another, whose axes are evenly spaced."""
    assert isinstance(source.base, Buffer) and isinstance(result.base, Buffer)
    if source.shape != result.shape:
        raise ValueError(f"{list(source.shape)} does not fit {list(result.shape)}")
    if not source.size:
        return
    for runs in itertools.product(*map(_runs, source.axes, result.axes)):
        loops = _merged([loop for run in runs for loop in run.loops if loop.times > 1])
        # Loops beyond what one copy has are unrolled, the shortest first.
        unrolled = sorted(loops[1:])[: max(len(loops) - _COPY_AXES, 0)]
        kept = [loop for loop in loops if loop not in unrolled] or [_Loop(1, 1, 1)]
        counts, source_strides, result_strides = zip(*kept, strict=True)
        for turns in itertools.product(*(range(loop.times) for loop in unrolled)):
            read = source.start + sum(run.source_offset for run in runs)
            write = result.start + sum(run.result_offset for run in runs)
            for turn, loop in zip(turns, unrolled, strict=True):
                read += turn * loop.source_stride
                write += turn * loop.result_stride
            yield Copy(
                layer, source.base, result.base, counts, read, source_strides, write, result_strides
            )


def _step(offsets: Offsets) -> int | None:
    """The distance between neighbours, if it is always the same."""
    if isinstance(offsets, range):
        return offsets.step
    steps = np.diff(offsets)
    if not len(steps):
        return 1
    return int(steps[0]) if (steps == steps[0]).all() else None


def _runs(source: Offsets, result: Offsets) -> list[_Run]:
    """One axis as the fewest loops found: even, repeating with a period, or piece by piece."""
    stride, step, size = _step(result), _step(source), len(source)
    assert stride is not None
    if step is not None:
        return [_Run(int(source[0]), int(result[0]), (_Loop(size, step, stride),))]
    offsets = np.asarray(source)
    if size > 1 << 16:
        raise ValueError(f"an uneven axis of {size:,} elements is too long")
    pieces = _even_pieces(offsets, result, stride)
    for period in (period for period in range(2, size // 2 + 1) if size % period == 0):
        advance = offsets[period:] - offsets[:-period]
        if (advance == advance[0]).all():
            outer = _Loop(size // period, int(advance[0]), period * stride)
            inner = _even_pieces(offsets[:period], result, stride)
            if len(inner) < len(pieces):
                return [run._replace(loops=(outer, *run.loops)) for run in inner]
    return pieces


def _even_pieces(source: NDArray[np.int64], result: Offsets, stride: int) -> list[_Run]:
    offsets, runs, begin = source.tolist(), [], 0
    while begin < len(offsets):
        end = min(begin + 2, len(offsets))
        step = offsets[end - 1] - offsets[begin]
        while end < len(offsets) and offsets[end] - offsets[end - 1] == step:
            end += 1
        runs.append(_Run(offsets[begin], int(result[begin]), (_Loop(end - begin, step, stride),)))
        begin = end
    return runs


def _merged(loops: list[_Loop]) -> list[_Loop]:
    """The outermost loop is left alone: it counts rows, which the compiler may stream."""
    merged = loops[:2]
    for inner in loops[2:]:
        outer = merged[-1]
        if outer[1:] == (inner.times * inner.source_stride, inner.times * inner.result_stride):
            merged[-1] = inner._replace(times=outer.times * inner.times)
        else:
            merged.append(inner)
    return merged
