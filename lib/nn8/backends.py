"""Finds the fastest back end that loads.

A back end is a module with these functions. Operands and spaces are described in layout.py.

    run_part(steps, at, spaces, first, last, first_channel, last_channel)
    run(steps, spaces, frames)              optional; walk.run does the same with run_part
    bind(steps, spaces, input, size, guarded, run)   optional; a faster stand-in for Model.run,
                                            which calls `run` if guarded[0] or the data is amiss
    prepare(steps)                          optional; called before these steps first run
    move(spaces, result, source, size)      the two may overlap
    same(spaces, one, other, size)
    store(spaces, result, data, size, skip=0)   from any buffer
    size_of(data)                           in bytes
    digest(page, size)                      a small integer that depends on each of its whole words
    holds_floats(data)                      for a buffer that is not empty
"""

from . import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BACKENDS = ("native", "viper", "python")
_ENGINE = ("_nn8", "nn8.viper", "nn8.python")

# Why each back end that was tried and passed over did not load. Other kernels go by module name.
unavailable: dict[str, str] = {}


def _import(name: str) -> "Any":
    module = __import__(name, None, None, ("*",))
    if name == "_nn8" and module.version() != layout.VERSION:
        raise ImportError("_nn8 is from another release of nn8")
    return module


def choose(wanted: str | None = None, modules: "Any" = _ENGINE) -> "tuple[str, Any]":
    """The name and module of the wanted back end, or else of the best one that loads.

    For kernels that the engine lacks, `modules` names one for each of BACKENDS.
    """
    if wanted is not None and wanted not in BACKENDS:
        raise ValueError(f"unknown back end {wanted}: choose from " + ", ".join(BACKENDS))
    for name in (wanted,) if wanted else BACKENDS:
        module = modules[BACKENDS.index(name)]
        key = name if modules is _ENGINE else module
        if wanted or key not in unavailable or name == "python":
            try:
                return name, _import(module)
            # A .mpy for another CPU raises ValueError, and a port without viper SyntaxError.
            except (ImportError, ValueError, SyntaxError, MemoryError) as error:
                unavailable[key] = f"{type(error).__name__}: {error}"
    raise ImportError(f"the {name} back end cannot load: {unavailable[key]}")


def prepare(kernels: "Any", *step_lists: "Any") -> None:
    """Let a back end load what these checked steps need, so that running them allocates nothing."""
    if hasattr(kernels, "prepare"):
        for steps in step_lists:
            kernels.prepare(steps)


def walker(kernels: "Any") -> "Any":
    """The back end's `run`, or else one made from its `run_part`."""
    if hasattr(kernels, "run"):
        return kernels.run
    from . import walk

    return lambda steps, spaces, frames: walk.run(kernels, steps, spaces, frames)
