"""The names of a model's scores, from the command line or a file."""

import csv
import json
import os
import re
from pathlib import Path
from typing import Any

from nn8_host.errors import Refusal

_NUMBERED = re.compile(r'\s*"?(\d+)"?[\s,;:]+"?(.*?)"?[\s,;]*')


def _in_order(numbered: dict[Any, Any]) -> list[Any] | None:
    """The names, if they are numbered from 0 without a gap."""
    names = {str(number): name for number, name in numbered.items()}
    numbers = [str(number) for number in range(len(names))]
    return [names[number] for number in numbers] if set(names) == set(numbers) else None


def _from_json(text: str) -> list[str]:
    labels = json.loads(text)
    if isinstance(labels, dict):  # Either way round, as Keras and Hugging Face save them.
        labels = _in_order(labels) or _in_order({str(n): name for name, n in labels.items()})
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        raise ValueError('it must hold a list of strings, such as ["no", "yes"]')
    return labels


def _from_text(text: str, is_table: bool) -> list[str]:
    if "\0" in text:
        raise ValueError("it holds zero bytes")
    lines = [line for line in text.splitlines() if line.strip(" \t,;")]
    if len(lines) > 1:
        matches = filter(None, map(_NUMBERED.fullmatch, lines))
        numbered = _in_order({match[1]: match[2] for match in matches if match[2]})
        if numbered and len(numbered) == len(lines):
            return numbered
        if not is_table:
            return lines
    separator = max(",;\t", key=text.count)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [cell for row in rows for cell in row]


def _from_file(path: Path) -> list[str]:
    try:
        text, suffix = path.read_text(encoding="utf-8-sig"), path.suffix.lower()
        return _from_json(text) if suffix == ".json" else _from_text(text, suffix == ".csv")
    except (ValueError, csv.Error) as error:
        raise Refusal(f"{path} is not a list of labels in UTF-8: {error}") from error


def read_labels(argument: str) -> list[str]:
    """`argument` is names with commas between them, or the path of a list of them."""
    path = Path(argument)
    if path.suffix.lower() in (".txt", ".csv", ".json") or os.path.isfile(argument):
        labels = [label.strip() for label in _from_file(path) if label.strip()]
    else:
        labels = [label.strip() for label in argument.split(",")]
    if not all(labels):
        raise Refusal(f"one of the labels is empty: {argument}")
    return labels
