"""Keyword spotting. `kws.LABELS[kws.infer(mfcc)]` names the word in one window of features.

Listener, Ticker, Frontend and the sources of audio are loaded when first used.
"""

import gc
import os

import nn8

try:
    from kws.argmax_viper import argmax as _argmax
except (ImportError, ValueError, SyntaxError):
    from kws.argmax import argmax as _argmax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MODULES = {
    "AdcMicrophone": "adc",
    "Frontend": "frontend",
    "I2SMicrophone": "i2s",
    "Listener": "listener",
    "Ticker": "ticker",
    "WavFile": "wav",
}

model: "Any" = None
LABELS: "tuple[str, ...]" = ()
scores: "Any" = None
_count = _sign = 0


def _no_model(mfcc: "Any") -> None:
    raise RuntimeError("kws has no model: call kws.load")


_run: "Any" = _no_model


def infer(mfcc: "Any") -> int:
    """The index of the likeliest label for a buffer of int8 features. Allocates nothing."""
    _run(mfcc)
    return _argmax(scores, _count, _sign)


def load(source: "Any") -> None:
    """Use another model, from a path or a buffer. One that is refused leaves the old in place."""
    global model, LABELS, scores, _count, _sign, _run
    try:
        loaded = nn8.Model(source)
    except MemoryError:
        model, LABELS, scores, _run = None, (), None, _no_model
        gc.collect()
        loaded = nn8.Model(source)
    LABELS = labels_of(loaded)
    model, scores, _count, _run = loaded, loaded.output, len(LABELS), loaded.run
    _sign = 128 if loaded.output_info[0].type == "int8" else 0


def labels_of(model: "nn8.Model") -> "tuple[str, ...]":
    """A model without labels gets "0", "1" and so on."""
    if len(model.inputs) != 1 or model.output_info[0].type not in ("int8", "uint8"):
        raise ValueError("kws needs one input and 8-bit scores: convert the model with --frontend")
    labels = model.meta.get("labels") or [str(index) for index in range(len(model.output))]
    if len(labels) != len(model.output):
        raise ValueError("the model does not have one label for each score")
    return tuple(labels)


def __getattr__(name: str) -> "Any":
    if name in _MODULES:
        return getattr(__import__("kws." + _MODULES[name], None, None, (name,)), name)
    try:
        # MicroPython asks here, and nowhere else, for `from kws import tables`.
        return __import__("kws." + name, None, None, (name,))
    except ImportError:
        raise AttributeError(f"kws has no {name}")  # noqa: B904 - MicroPython cannot chain.


def _load_bundled() -> None:
    path = __file__[: __file__.rindex("__init__")] + "model.nn8"
    try:
        os.stat(path)
    except OSError:
        try:
            from kws.frozen_model import DATA
        except ImportError:
            return  # Left out to save memory, by someone with a model of their own.
        load(DATA)
    else:
        load(path)


_load_bundled()
