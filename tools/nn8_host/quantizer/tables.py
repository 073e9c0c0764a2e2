"""Numbers from CSV files, as spreadsheets, loggers and serial monitors save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nn8_host.errors import Refusal

_LABEL_NAMES = {"label", "labels", "class", "gesture", "activity", "target"}
_BOOKKEEPING = re.compile(r"(|id|index|unnamed: \d+|t|ms|millis|date|time|timestamp)([ _(\[].*)?")
_LINES_EXAMINED = 50
_LONGEST_CELL_SHOWN = 40

Row = tuple[int, list[str]]  # With its line number.


@dataclass
class Table:
    values: NDArray[np.float32]  # rows, columns
    labels: list[str] | None


def read_table(path: Path, columns: Sequence[str] = (), label_column: str | None = None) -> Table:
    """Columns are named by their heading, or by their number from 1."""
    header, rows, separator = _split(path)
    if label_column:
        label: int | None = _find(header, len(rows[0][1]), label_column)
    else:
        label = next((i for i, name in enumerate(header) if name in _LABEL_NAMES), None)
    chosen = [_find(header, len(rows[0][1]), name) for name in columns] or [
        index
        for index in range(len(rows[0][1]))
        if index != label and not (header and _BOOKKEEPING.fullmatch(header[index]))
    ]
    values = np.empty((len(rows), len(chosen)), np.float32)
    for row, (line, cells) in zip(values, rows, strict=True):
        numbers = [_number(cells[index], separator) for index in chosen]
        if None in numbers:
            index = chosen[numbers.index(None)]
            raise Refusal(
                f"line {line}, column {index + 1}: {cells[index][:_LONGEST_CELL_SHOWN]!r} is not "
                "a number; mend it, or say what the columns are with --columns and --label-column"
            )
        row[:] = numbers
    return Table(values, None if label is None else [cells[label] for _, cells in rows])


def read_column(path: Path) -> list[str]:
    """The text of a file with one value on each line, its heading included."""
    return [line.strip().strip('"') for line in _lines(path) if line.strip()]


def _lines(path: Path) -> list[str]:
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise Refusal("not UTF-8 text; save it as CSV UTF-8, or as .npy")
    return text.split("\n")


def _split(path: Path) -> tuple[list[str], list[Row], str]:
    """The headings in lower case, if there are any; the rows below them; and the separator."""
    lines = [line.strip(" ") for line in _lines(path)]
    separator = _separator([line for line in lines if line][-_LINES_EXAMINED:])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise Refusal(f"line {reader.line_num}: {error}") from error
    rows = [(line, cells) for line, cells in rows if any(cells)]
    counts = [sum(_number(cell, separator) is not None for cell in cells) for _, cells in rows]
    if not any(counts):
        raise Refusal("it holds no numbers")
    # Data starts at the first row that is mostly numbers; titles and headings lie above.
    usual = Counter(filter(None, counts)).most_common(1)[0][0]
    first = next(index for index, count in enumerate(counts) if 2 * count > usual)
    if _counts_columns(rows[first][1]) and rows[first + 1 :]:
        first += 1
    above = [cells for _, cells in rows[:first][-2:]]
    rows = [row for row in rows[first:] if row[1] not in above]
    width = Counter(map(_width, (cells for _, cells in rows))).most_common(1)[0][0]
    for line, cells in rows:
        if len(cells) < width or _width(cells) > width:
            raise Refusal(f"line {line} has {_width(cells)} values, where most have {width}")
    return _headings(above, width), [(line, cells[:width]) for line, cells in rows], separator


def _headings(above: Sequence[Sequence[str]], width: int) -> list[str]:
    """The row just above the data, unless that holds units and the one above it has the names."""
    rows = [[cell.lower().lstrip("# ") for cell in cells[:width]] for cells in reversed(above)]

    def likeness(row: list[str]) -> tuple[int, int]:
        known = [name for name in row if name in _LABEL_NAMES or _BOOKKEEPING.fullmatch(name)]
        return len(known), len(set(row))

    return max((row for row in rows if _width(row) == width), key=likeness, default=[])


def _separator(lines: Sequence[str]) -> str:
    """The first that most lines have. Commas come late, since they may be decimal commas."""
    return next((s for s in "\t;|, " if 2 * sum(s in line for line in lines) > len(lines)), ",")


def _width(cells: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _counts_columns(cells: Sequence[str]) -> bool:
    """pandas heads unnamed columns 0, 1, 2, ..."""
    numbered = [cell for cell in cells if cell and cell.lower() not in _LABEL_NAMES]
    return len(numbered) > 2 and numbered == [str(index) for index in range(len(numbered))]


def _number(cell: str, separator: str) -> float | None:
    if "," in cell:
        if separator == "," and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell):
            return None  # A thousands separator or a decimal comma: only the author knows.
        cell = cell.replace(",", ".")
    try:
        value = float(cell.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) and abs(value) < 1e38 else None


def _find(header: Sequence[str], width: int, name: str) -> int:
    if name.lower() in header:
        return header.index(name.lower())
    if name.isdecimal() and 1 <= int(name) <= width:
        return int(name) - 1
    raise Refusal(f"it has no column {name!r}; it has {', '.join(header) or f'1 to {width}'}")
