"""The names of a model's scores, from the command line or a file."""

import csv
import io
import json
import os
from pathlib import Path

from nn8_host.errors import Refusal


def _from_file(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() != ".json":
            if "\0" in text:
                raise ValueError("it holds zero bytes")
            if path.suffix.lower() != ".csv" and len(text.strip().splitlines()) > 1:
                return text.splitlines()
            return [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        labels = json.loads(text)
    except (ValueError, csv.Error) as error:
        raise Refusal(f"{path} is not a list of labels in UTF-8: {error}") from error
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        raise Refusal(f'{path} must hold a list of strings, such as ["no", "yes"]')
    return labels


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
