"""Choosing the kernels for the front ends and microphones."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MODULES = {"native": "_kws", "viper": "kws.kernels_viper", "python": "kws.kernels"}

# Why a back end did not load, by its name.
failures: "dict[str, str]" = {}


def load_kernels(backend: "str | None" = None) -> "tuple[str, Any]":
    """The named back end, or else the best that loads."""
    if backend is not None and backend not in _MODULES:
        raise ValueError("backend must be native, viper or python")
    for name in (backend,) if backend else ("native", "viper", "python"):
        try:
            return name, __import__(_MODULES[name], None, None, ("feed",))
        # A .mpy for another CPU raises ValueError, and viper without its emitter SyntaxError.
        except (ImportError, ValueError, SyntaxError, MemoryError) as error:
            failures[name] = repr(error)
            if backend or name == "python":
                raise
    raise AssertionError
