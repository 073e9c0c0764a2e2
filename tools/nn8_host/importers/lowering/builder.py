"""What the lowering of every operator works on: a view for each tensor, and the operations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.graph import Buffer, Lookup, Operation
from nn8_host.importers.lowering.fixed_point import BYTES, Integers
from nn8_host.importers.lowering.view import View, copies, without_ones
from nn8_host.importers.network import MOST_ELEMENTS, Layer, Quantization, Shape, Tensor

MOST_OPERATIONS = 100_000
MOST_CONSTANT_ELEMENTS = 4 * MOST_ELEMENTS

Margins = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Padding:
    """How a view came from a smaller one, so that a convolution can read that instead."""

    inner: View
    margins: Margins
    fill: int


class Builder:
    def __init__(self) -> None:
        self.layer = ""
        self.operations: list[Operation] = []
        self.views: dict[Tensor, View] = {}
        self.paddings: dict[View, Padding] = {}
        # A float tensor is held as int8: `held` says how, `wanted` how it is quantised later.
        self.held: dict[Tensor, Quantization] = {}
        self.wanted: dict[Tensor, set[Quantization]] = {}
        self.variable_names: dict[Tensor, str] = {}
        self.variables: dict[str, Buffer] = {}
        self.is_setup = False
        self._buffers: dict[View, Buffer] = {}
        self._lookups: dict[Buffer, Lookup] = {}
        self._constant_elements = 0

    def view(self, tensor: Tensor) -> View:
        if tensor not in self.views:
            if tensor.data is None:
                raise Refusal(f"tensor {tensor.name!r} is read before anything writes it")
            self.views[tensor] = View.of(tensor.data)
        return self.views[tensor]

    def define(self, tensor: Tensor, view: View) -> None:
        if tensor in self.views:
            raise Refusal(f"tensor {tensor.name!r} is written twice")
        if tensor.is_open:
            tensor.shape = view.shape
        elif without_ones(view.shape) != without_ones(tensor.shape):
            raise Refusal(
                f"its result has shape {list(view.shape)}, but the file says {list(tensor.shape)}; "
                "export with fixed sizes and a batch of 1"
            )
        self.views[tensor] = self.reshape(view, tensor.shape)

    def constant(self, tensor: Tensor) -> NDArray[Any]:
        view = self.view(tensor)
        if not view.is_constant:
            raise Refusal(f"{tensor.name!r} must be a constant, but is computed from the input")
        self.count_constant(view.size)
        return view.values()

    def integers(self, tensor: Tensor) -> list[int]:
        if tensor.type not in ("int32", "int64"):
            raise Refusal(f"{tensor.name!r} must hold integers, not {tensor.type}")
        return self.constant(tensor).ravel().tolist()

    def count_constant(self, elements: int) -> None:
        """Bounds the work that a small file can ask for by using one large tensor many times."""
        self._constant_elements += elements
        if self._constant_elements > MOST_CONSTANT_ELEMENTS:
            raise Refusal(f"the model's constants pass {MOST_CONSTANT_ELEMENTS:,} elements")

    def emit(self, operation: Operation) -> None:
        if len(self.operations) == MOST_OPERATIONS:
            raise Refusal(f"the model needs more than {MOST_OPERATIONS:,} steps")
        self.operations.append(operation)

    def blank(self, shape: Shape) -> View:
        view = View.whole(np.empty(0), shape)
        return replace(view, base=Buffer(self.layer, view.size))

    def compute(
        self, kind: Callable[..., Operation], source: View, shape: Shape, *rest: Any
    ) -> View:
        """Emit an operation of this kind; `rest` are its fields after source and result."""
        result = self.blank(shape)
        self.emit(kind(self.layer, self.buffer(source), self.buffer(result), *rest))
        return result

    def buffer(self, view: View) -> Buffer:
        """A buffer that holds exactly this view's bytes, in order."""
        if not view.size:
            raise Refusal(f"a tensor of shape {list(view.shape)} is empty")
        if isinstance(view.base, Buffer) and view.size == view.base.size and view.is_contiguous:
            return view.base
        if view not in self._buffers:
            if view.is_constant:
                self.count_constant(view.size)
                values = view.values()
                if values.dtype != np.int8:
                    raise Refusal(f"a constant is {values.dtype}; quantise the whole model to int8")
                self._buffers[view] = Buffer(self.layer, view.size, values.tobytes())
            else:
                result = self.blank(view.shape)
                self.copy(view, result)
                self._buffers[view] = self.buffer(result)
        return self._buffers[view]

    def copy(self, source: View, result: View) -> None:
        if not isinstance(source.base, Buffer) and source.size:
            if source.base.size > source.size:
                source = View.whole(self.buffer(source), source.shape)
            else:
                source = replace(source, base=self.buffer(View.of(source.base)))
        if source.size:
            for operation in copies(self.layer, source, result):
                self.emit(operation)

    def reshape(self, view: View, shape: Shape) -> View:
        if shape == view.shape:
            return view
        result = view.reshaped(shape)
        if result is None and view.is_constant:
            self.count_constant(view.size)
            result = View.of(view.values().reshape(shape))
        if result is None:
            result = View.whole(self.buffer(view), shape)
        padding = self.paddings.get(view)
        if padding and without_ones(shape) == without_ones(view.shape):
            kept = (m for m, size in zip(padding.margins, view.shape, strict=True) if size != 1)
            margins = tuple((0, 0) if size == 1 else next(kept) for size in shape)
            sizes = tuple(size - sum(m) for size, m in zip(shape, margins, strict=True))
            self.paddings[result] = Padding(
                self.reshape(padding.inner, sizes), margins, padding.fill
            )
        return result

    def transpose(self, view: View, order: Sequence[int]) -> View:
        result = view.transposed(order)
        if padding := self.paddings.get(view):
            margins = tuple(padding.margins[axis] for axis in order)
            self.paddings[result] = Padding(padding.inner.transposed(order), margins, padding.fill)
        return result

    def assemble(self, shape: Shape, parts: Sequence[tuple[View, Sequence[slice]]]) -> View:
        """A tensor made of parts, each with the region that it fills."""
        result = self.blank(shape)
        if all(part.is_constant for part, _ in parts):
            self.count_constant(result.size)
            values = np.empty(shape, parts[0][0].values().dtype)
            for part, region in parts:
                values[tuple(region)] = part.values()
            return View.of(values)
        for part, region in parts:
            target = result
            for axis, chosen in enumerate(region):
                target = target.take(axis, chosen)
            self.copy(part, target)
        return result

    def concatenate(self, views: Sequence[View], axis: int) -> View:
        if len(views) == 1:
            return views[0]
        shape, parts, end = list(views[0].shape), [], 0
        for view in views:
            region = [slice(None)] * len(shape)
            region[axis] = slice(end, end := end + view.shape[axis])
            parts.append((view, region))
        shape[axis] = end
        return self.assemble(tuple(shape), parts)

    def origin(self, view: View) -> tuple[View, Integers]:
        """The view before any lookups, and the table that leads from it to this one."""
        if isinstance(view.base, Buffer) and view.base in self._lookups:
            lookup = self._lookups[view.base]
            return replace(view, base=lookup.source), lookup.table.astype(np.int64)
        return view, BYTES

    def lookup(self, view: View, table: Integers) -> View:
        """`table` has the result for each of BYTES, and is clipped here."""
        entries = np.clip(table, -128, 127).astype(np.int8)
        if (entries == BYTES).all():
            return view
        if view.is_constant:
            self.count_constant(view.size)
            return View.of(entries[view.values().astype(np.uint8)])
        root, earlier = self.origin(view)
        result = self.blank(view.shape)
        lookup = Lookup(self.layer, self.buffer(root), self.buffer(result), entries[earlier])
        self._lookups[lookup.result] = lookup
        self.emit(lookup)
        return result


Lowering = Callable[[Builder, Layer], View | Sequence[View]]
