"""Runs a model on a target."""

import argparse
from collections.abc import Sequence

from nn8.backends import BACKENDS
from nn8.loader.file import File

from nn8_host.errors import Refusal
from nn8_host.targets import BoardError, Result, Target
from nn8_host.targets.base import BOARD_CODE

_PICO_MODEL_BYTES = 150_000  # Of a heap of 241 KB, which the library and a record use too.


def add_backend_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", choices=BACKENDS, help="default: the fastest that loads")


def outgrows_heap(model: bytes, target: Target) -> bool:
    """Whether the model should go in the emulated Pico's ROMFS, and not be loaded or paged."""
    return target.name == "sim:pico" and sum(File(model).sizes) > _PICO_MODEL_BYTES


def run_job(
    job: str,
    model: bytes,
    target: Target,
    backend: str | None,
    files: dict[str, bytes] | None = None,
    fetch: tuple[str, ...] = (),
    arguments: Sequence[int] = (),
) -> Result:
    """Run a script from targets/board. Its `main` is called with the loaded model."""
    in_rom = outgrows_heap(model, target)
    source = "rig.rom('model.nn8')" if in_rom else "'model.nn8'"
    script = f"import nn8, rig, job\njob.main(nn8.Model({source}, {backend!r}), *{arguments})\n"
    files = {"job.py": (BOARD_CODE / job).read_bytes(), **(files or {})}
    stored = {"model.nn8": model}
    try:
        if in_rom:
            return target.run(script, files, stored, fetch, timeout=None)
        return target.run(script, files | stored, fetch=fetch, timeout=None)
    except BoardError as error:
        kind, _, message = error.detail.splitlines()[-1].partition(": ")
        if kind in ("ImportError", "MemoryError"):
            raise Refusal(f"on {target.name}, {message}") from error
        raise


def run_records(model: bytes, records: bytes, target: Target, backend: str | None = None) -> bytes:
    """Each record is the model's inputs, back to back, and gives a record of its outputs."""
    result = run_job("run_records.py", model, target, backend, {"in": records}, ("out",))
    return result.files["out"]
