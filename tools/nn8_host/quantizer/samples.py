"""Sample inputs, and their true classes, from the user's files."""

import contextlib
import itertools
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal
from nn8_host.importers.lowering.view import without_ones
from nn8_host.importers.network import Shape
from nn8_host.quantizer.model import Tensors
from nn8_host.quantizer.tables import read_column, read_table

_NUMPY_SUFFIXES = (".npy", ".npz")


@dataclass
class Samples:
    inputs: list[Tensors] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_samples(
    paths: Sequence[Path],
    shapes: dict[str, Shape],
    names: Sequence[str] = (),
    columns: Sequence[str] = (),
    label_column: str | None = None,
) -> Samples:
    """A file named after one of the classes in `names`, as punch.csv or punch.2.csv, holds it."""
    samples = Samples()
    for path in paths:
        stem = path.name.partition(".")[0]
        label = stem if stem.casefold() in map(str.casefold, names) else None
        with _about(path):
            if path.suffix.lower() in _NUMPY_SUFFIXES:
                runs = [(label, _named_arrays(path, list(shapes)))]
            elif len(shapes) > 1:
                raise Refusal(f"the model has several inputs; give an .npz of {', '.join(shapes)}")
            else:
                table, runs, start = read_table(path, columns, label_column), [], 0
                labels: list[Any] = table.labels or [label] * len(table.values)
                for text, rows in itertools.groupby(labels):
                    values = table.values[start : (start := start + len(list(rows)))]
                    runs.append((text, dict.fromkeys(shapes, values)))
            _add(samples, path, runs, shapes)
    return samples


def read_truth(path: Path, count: int) -> list[str | None]:
    """A class for each of `count` samples: numbers, names or one-hot rows."""
    with _about(path):
        if path.suffix.lower() in _NUMPY_SUFFIXES:
            values = _named_arrays(path, ["truth"])["truth"]
        else:
            lines = read_column(path)
            if any(separator in line for line in lines[-1:] for separator in ",;\t"):
                table = read_table(path)
                values = np.array(table.labels or table.values)
            else:
                values = np.array(lines[1:] if len(lines) == count + 1 else lines)
        values = np.atleast_1d(values)
        if len(values) != count:
            raise Refusal(f"it has {len(values)} classes for {count} samples")
        rows = values.reshape(count, -1)
        if rows.shape[1] > 1 and (rows.dtype.kind in "US" or not np.allclose(rows.sum(1), 1, 0.01)):
            raise Refusal("it must have one class, or one one-hot row, for each sample")
        return (rows[:, 0] if rows.shape[1] == 1 else rows.argmax(1)).astype(str).tolist()


def to_classes(labels: Sequence[str | None], names: Sequence[str], count: int) -> list[int] | None:
    """Each label's place among the model's `count` classes; None if no sample has a label."""
    if not any(labels):
        return None
    places = {f"{index}{ending}": index for index in range(count) for ending in ("", ".0")}
    places |= {"false": 0, "true": 1} if count == 2 else {}
    places |= {name.casefold(): index for index, name in enumerate(names)}
    for label in labels:
        if not label:
            raise Refusal("only some samples have a class; name every file after one of --labels")
        if _plain(label) not in places:
            raise Refusal(
                f"the class {label!r} is not a number from 0 to {count - 1}; give all classes' "
                "names with --labels, in the order of the model's outputs"
            )
    return [places[_plain(str(label))] for label in labels]


def _plain(label: str) -> str:
    """np.savetxt writes the class 1 as 1.000000000000000000e+00."""
    return str(float(label)) if re.fullmatch(r"\d+\.\d+(e[-+]\d+)?", label) else label.casefold()


@contextlib.contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from refusal


def _named_arrays(path: Path, names: list[str]) -> Tensors:
    try:
        stored = np.load(path, mmap_mode="r")
        arrays = {names[0]: stored} if isinstance(stored, np.ndarray) else dict(stored)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise Refusal(f"not a whole numpy array; save it with np.save ({error})") from error
    if len(arrays) == len(names) == 1:
        return dict(zip(names, arrays.values(), strict=True))
    if not set(names) <= set(arrays):
        raise Refusal(f"it must hold arrays named {', '.join(names)}, not {', '.join(arrays)}")
    return arrays


def _add(
    samples: Samples,
    path: Path,
    runs: Sequence[tuple[str | None, Tensors]],
    shapes: dict[str, Shape],
) -> None:
    before, left_over = len(samples.inputs), 0
    for label, arrays in runs:
        cut = {name: _cut(arrays[name], shape) for name, shape in shapes.items()}
        if len({len(windows) for windows, _ in cut.values()}) > 1:
            raise Refusal("its arrays hold different numbers of samples")
        for values in zip(*(windows for windows, _ in cut.values()), strict=True):
            samples.inputs.append(dict(zip(shapes, values, strict=True)))
            samples.labels.append(label)
        left_over += max(rest for _, rest in cut.values())
    if len(samples.inputs) == before:
        raise Refusal(
            f"it has too few rows for one input of shape {[*next(iter(shapes.values()))]}"
        )
    if left_over:
        samples.notes.append(f"{path}: {left_over} rows did not fill a window and were left out")


def _cut(array: NDArray[Any], shape: Shape) -> tuple[NDArray[np.float32], int]:
    """The array as inputs of this shape, and how many rows were left over."""
    if array.dtype.kind not in "biuf":
        raise Refusal(f"it holds {array.dtype}, where numbers belong")
    values, size, wanted = np.array(array, np.float32), math.prod(shape), without_ones(shape)
    if not np.isfinite(values).all():
        raise Refusal("it holds NaN or infinity; drop or fill those samples")
    given = without_ones(values.shape)
    if {given, without_ones(values.shape[1:]), given[1:]} & {wanted, without_ones((size,))}:
        return values.reshape(-1, *shape), 0
    # Otherwise a row is one reading of every channel, and a window is so many rows in turn.
    channels = values.shape[1] if values.ndim == 2 else 1 if values.ndim == 1 else 0
    is_first = len(wanted) == 2 and channels == wanted[0] != wanted[1]
    is_last = channels in wanted[-1:] if len(wanted) > 1 else channels and size % channels == 0
    if not (is_first or is_last):
        raise Refusal(
            f"its shape {list(values.shape)} does not fit the model's input {list(shape)}: a "
            "row must be one sample, or one reading of every channel; choose CSV columns with "
            "--columns"
        )
    rows = size // channels
    windows = values[: len(values) // rows * rows].reshape(-1, rows, channels)
    return (windows.swapaxes(1, 2) if is_first else windows).reshape(-1, *shape), len(values) % rows
