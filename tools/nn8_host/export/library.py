"""The files that all models in a folder share."""

from pathlib import Path

ENGINE_FOLDER = "nn8"
TEMPLATES = Path(__file__).with_name("templates")
_PACKAGED_ENGINE = Path(__file__).with_name("engine")  # Only in a wheel.


def engine_sources() -> Path:
    if _PACKAGED_ENGINE.is_dir():
        return _PACKAGED_ENGINE
    return Path(__file__).parents[3] / "native_modules/engine"


def library_files() -> dict[str, bytes]:
    files = {name: (TEMPLATES / name).read_bytes() for name in ("Makefile", "CMakeLists.txt")}
    engine = engine_sources()
    for file in sorted(engine.rglob("*")):
        if file.suffix not in (".c", ".S", ".h", ".inc") or file.name == "binding.c":
            continue
        path = file.relative_to(engine)
        # Some build systems put all objects in one folder, where dense.S would replace dense.c.
        if len(path.parts) > 2 and file.suffix in (".c", ".S"):
            path = path.with_name(f"{path.parent.name}_{path.name}")
        files[f"{ENGINE_FOLDER}/{path.as_posix()}"] = file.read_bytes()
    return files
