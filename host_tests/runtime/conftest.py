from pathlib import Path

import pytest
from nn8_build.native import SOURCES
from nn8_build.steps import digest, once, run
from nn8_host.targets.unix import CPythonTarget

FLAGS = "-O1 -g -shared -fPIC -fsanitize=address,undefined -fno-sanitize-recover=all"


class SanitizedTarget(CPythonTarget):
    """CPython, whose native back end is the C core under ASan and UBSan."""

    name = "sanitizers"

    def __init__(self, loops):
        flags = FLAGS + " -DNN8_PORTABLE" * (loops == "portable")
        engine = SOURCES / "engine"
        sources = [path for path in engine.rglob("*.c") if path.name != "binding.c"]

        def make(folder):
            run("gcc", *flags.split(), *sources, "-o", folder / "core.so")

        folder = once(f"sanitized-{loops}", digest(flags, sources, engine.rglob("*.h")), make)
        self.environment = CPythonTarget.environment | {
            "NN8_SANITIZED_CORE": str(folder / "core.so"),
            "LD_PRELOAD": run("gcc", "-print-file-name=libasan.so").strip(),
            "ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=16",
        }

    def modules(self):
        return self.rig() | {"_nn8.py": Path(__file__).with_name("sanitized_core.py").read_bytes()}


@pytest.fixture(scope="session", params=["portable", "host"])
def sanitized(request):
    """With the inner loops in plain C, and with those for this machine's CPU."""
    return SanitizedTarget(request.param)
