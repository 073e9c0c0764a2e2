"""The JSON manifest of a microWakeWord model, as ESPHome reads it."""

import json
from pathlib import Path
from typing import Any

from nn8_host.errors import Refusal

_FIRST_VERSION_STEP_MS = 20


def read_manifest(path: Path) -> tuple[Path, dict[str, Any]]:
    """The path of the model, and the graph's `meta`."""
    try:
        manifest = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Refusal(f"not valid JSON: {error}") from error
    word, location = _field(manifest, "wake_word", str), _field(manifest, "model", str)
    micro = _field(manifest, "micro", dict)
    if "sliding_window_average_size" in micro:  # The manifest's first version.
        micro.setdefault("sliding_window_size", micro["sliding_window_average_size"])
        micro.setdefault("feature_step_size", _FIRST_VERSION_STEP_MS)
    meta = {
        "labels": [word],
        "frontend": {
            "kind": "micro",
            "channels": 40,
            "step_ms": _number(micro, "feature_step_size", int, 1, 30),
        },
        "listener": {
            "threshold": _number(micro, "probability_cutoff", (int, float), 0, 1),
            "average": _number(micro, "sliding_window_size", int, 1, 1000),
        },
    }
    # A manifest may give a URL. Nothing is downloaded: the file must lie beside the manifest.
    model = path.parent / (location.rpartition("/")[2] if "://" in location else location)
    if not model.is_file():
        raise Refusal(f"its model is missing; save it as {model}")
    return model, meta


def _field(table: Any, name: str, kind: Any) -> Any:
    if not isinstance(table, dict) or not isinstance(table.get(name), kind):
        raise Refusal(f'not a microWakeWord manifest: "{name}" is missing or of the wrong type')
    return table[name]


def _number(table: Any, name: str, kind: Any, low: int, high: int) -> Any:
    if not low <= _field(table, name, kind) <= high:
        raise Refusal(f'"{name}" is {table[name]}, but must be from {low} to {high}')
    return table[name]
