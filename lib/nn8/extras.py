"""Finds kernels that the engine lacks, and that are loaded only by those who use them."""

from .backends import BACKENDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def choose(modules: "Any", wanted: str | None) -> "tuple[str, Any]":
    """`modules` names one for each of BACKENDS. Returns the wanted one, or the best that loads."""
    if wanted is not None and wanted not in BACKENDS:
        raise ValueError(f"unknown back end {wanted}: choose from " + ", ".join(BACKENDS))
    for name in (wanted,) if wanted else BACKENDS:
        try:
            return name, __import__(modules[BACKENDS.index(name)], None, None, ("*",))
        # A .mpy for another CPU raises ValueError, and a port without viper SyntaxError.
        except (ImportError, ValueError, SyntaxError, MemoryError) as error:
            reason = repr(error)
    raise ImportError(f"the {name} back end cannot load: {reason}")
