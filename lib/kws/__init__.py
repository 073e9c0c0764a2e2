"""Keyword spotting. `kws.LABELS[kws.infer(mfcc)]` names the word in one window of features.

Listener, Ticker, Frontend and the sources of audio are loaded when first used.
"""

import gc
import os
import sys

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
    "I2SMicrophone": "i2s_pio" if sys.platform == "rp2" else "i2s",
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


runner: "Any" = _no_model  # What `infer` calls: see loan.py.


def infer(mfcc: "Any") -> int:
    """The index of the likeliest label for a buffer of int8 features. Allocates nothing."""
    runner(mfcc)
    return _argmax(scores, _count, _sign)


def load(source: "Any") -> None:
    """Use another model, from a path or a buffer. One that is refused leaves the old in place."""
    global model, LABELS, scores, _count, _sign, runner
    try:
        loaded = nn8.Model(source)
        labels_of(loaded)
    except MemoryError:
        loaded = None
    # It is slow to read weights from the file, and the old model may be all that is in the way.
    if loaded is None or (loaded.paged and model):
        loaded, model, LABELS, scores, runner = None, None, (), None, _no_model
        gc.collect()
        loaded = nn8.Model(source)
    LABELS = labels_of(loaded)
    model, scores, _count, runner = loaded, loaded.output, len(LABELS), loaded.run
    _sign = 128 if loaded.output_info[0].type == "int8" else 0


def labels_of(model: "nn8.Model") -> "tuple[str, ...]":
    """A model without labels gets "0", "1" and so on."""
    if len(model.inputs) != 1 or model.output_info[0].type not in ("int8", "uint8"):
        raise ValueError("kws needs one input and 8-bit scores: convert the model with --frontend")
    labels = model.meta.get("labels") or [str(index) for index in range(len(model.output))]
    if len(labels) != len(model.output):
        raise ValueError("the model does not have one label for each score")
    return tuple(labels)


def is_stateful(model: "nn8.Model") -> bool:
    """Whether it remembers past frames by itself, as wake-word models do."""
    return model.meta.get("listener", {}).get("stateful", False)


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
