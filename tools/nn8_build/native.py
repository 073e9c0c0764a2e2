"""Build native .mpy modules: python -m nn8_build.native [ARCH...] [--module NAME]"""

import argparse
import re
import sys
from pathlib import Path

from nn8_host.errors import Refusal
from nn8_host.targets.library import ARCHS

from nn8_build import micropython
from nn8_build.steps import BUILD, ROOT, digest, lock, main, run

SOURCES = ROOT / "native_modules"
MODULES = {
    "_nn8": "engine",
    "_kws": "frontend",
    "_q16": "fixed",
    "_nn8_sums": "sums",
    "_nn8_operands": "operands",
}
# One .mpy cannot call another, so it links what it needs of the engine again.
_BORROWED = {"_nn8_sums": ["engine/cpu/**/*", "engine/arithmetic.c", "engine/copy.c"]}

_COMMON_FLAGS = (
    "-std=gnu11 -O2 -Wall -Wextra -Werror -DNDEBUG -fpic -fno-common -fno-stack-protector "
    "-U_FORTIFY_SOURCE -fno-tree-loop-distribute-patterns"
)
_ARCH_FLAGS = {
    "x64": "",
    "armv6m": "-mthumb -mcpu=cortex-m0plus",
    "armv7emsp": "-mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard",
    "rv32imc": (
        "-march=rv32imc -mabi=ilp32 -mno-relax -specs=picolibc.specs "
        # These make it smaller, and hardly slower.
        "-freorder-blocks-algorithm=simple -fno-schedule-insns -fno-tree-pre -fno-tree-ch"
    ),
    "xtensawin": "-DNN8_MAC16 -fno-schedule-insns",  # Scheduling early spills registers.
    "xtensawin-s2": "-fno-schedule-insns",
}
# RV32 code is large, and little time is spent in the engine's outer loops.
_OUTER_LOOP_FLAGS = {"rv32imc": "-Os"}
_BINDING_FLAGS = (
    "-DNO_QSTR -DMICROPY_ENABLE_DYNRUNTIME -DMICROPY_FLOAT_IMPL=MICROPY_FLOAT_IMPL_NONE "
    "-Wno-unused-parameter"
)


def modules() -> list[str]:
    return [name for name, folder in MODULES.items() if (SOURCES / folder / "binding.c").exists()]


def source_digest(module: str, arch: str) -> str:
    """Identifies what a module is built from, whichever compiler builds it."""
    headers = [path for path in SOURCES.rglob("*") if path.suffix in (".h", ".inc")]
    flags = [micropython.VERSION, _COMMON_FLAGS, _ARCH_FLAGS[arch], _BINDING_FLAGS]
    flags.append(_OUTER_LOOP_FLAGS.get(arch, ""))
    return digest(*flags, _sources(module), headers)


def tool(arch: str, name: str) -> str:
    """The command for one of an architecture's GNU tools, such as gcc or objdump."""
    if arch.startswith("xtensa"):
        from nn8_build import xtensa

        return str(xtensa.tool("esp32s2" if arch.endswith("-s2") else "esp32", name))
    prefixes = {"x64": "", "rv32imc": "riscv64-unknown-elf-"}
    return prefixes.get(arch, "arm-none-eabi-") + name


def objects(module: str, arch: str) -> list[Path]:
    folder = BUILD / "native" / arch / (MODULES[module] if module in _BORROWED else "")
    return [folder / f"{file.relative_to(SOURCES)}.o" for file in _sources(module)]


def build(module: str, arch: str) -> Path:
    """Bring build/native/ARCH/MODULE.mpy up to date and return it."""
    mpy = BUILD / "native" / arch / f"{module}.mpy"
    stamp = mpy.with_suffix(".digest")
    with lock(f"native-{arch}-{module}"):
        key = source_digest(module, arch)
        if not stamp.exists() or stamp.read_text() != key:
            stamp.unlink(missing_ok=True)
            _build(module, arch, mpy)
            stamp.write_text(key)
    return mpy


def _sources(module: str) -> list[Path]:
    patterns = [f"{MODULES[module]}/**/*", *_BORROWED.get(module, [])]
    files = (file for pattern in patterns for file in SOURCES.glob(pattern))
    return sorted(file for file in files if file.suffix in (".c", ".S"))


def _build(module: str, arch: str, mpy: Path) -> None:
    # The linker records its output's path in the file, so it works in a folder of its own.
    folder = mpy.parent / MODULES[module]
    folder.mkdir(parents=True, exist_ok=True)
    source = micropython.source()
    linker = [sys.executable, str(source / "tools/mpy_ld.py"), "--arch", ARCHS[arch]]
    binding = SOURCES / MODULES[module] / "binding.c"
    qstrs = folder / "qstrs.h"
    run(*linker, "--preprocess", "-o", qstrs, binding)

    compiler = [tool(arch, "gcc"), *_COMMON_FLAGS.split(), *_ARCH_FLAGS[arch].split()]
    binding_flags = [*_BINDING_FLAGS.split(), f"-I{source}", f'-DMP_CONFIGFILE="{qstrs}"']
    for file, output in zip(_sources(module), objects(module, arch), strict=True):
        flags = _OUTER_LOOP_FLAGS.get(arch, "").split() if file.parent.name == "engine" else []
        _compile(compiler + flags + (binding_flags if file == binding else []), file, output)

    link: list[str | Path] = [*linker, "--qstrs", qstrs, "-o", mpy.name, *objects(module, arch)]
    try:
        run(*link, cwd=folder)
    except Refusal as failure:
        # Indexing libgcc is slow, so it is offered only when asked for. Xtensa's has another ABI.
        if "undefined symbol: __" not in str(failure) or arch.startswith("xtensa"):
            raise
        run(*link, "-l", run(*compiler, "--print-libgcc-file-name").strip(), cwd=folder)
    (folder / mpy.name).replace(mpy)


def _compile(command: list[str], file: Path, output: Path) -> None:
    """Compile one file, unless neither it nor anything that it included has changed."""
    included, stamp = output.with_suffix(".d"), output.with_suffix(".digest")

    def key() -> str:
        words = re.findall(r"(?:\\ |\S)+", included.read_text().replace("\\\n", " "))[1:]
        paths = [Path(word.replace("\\ ", " ")) for word in words]
        return digest(*command, (path for path in paths if path.exists()))

    if stamp.exists() and stamp.read_text() == key():
        return
    stamp.unlink(missing_ok=True)
    output.parent.mkdir(parents=True, exist_ok=True)
    before = file.read_bytes()
    run(*command, "-MMD", "-MF", included, "-c", file, "-o", output)
    if file.read_bytes() == before:
        stamp.write_text(key())


def _command_line() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archs", nargs="*", metavar="ARCH", help=", ".join(ARCHS))
    parser.add_argument("--module", choices=MODULES)
    args = parser.parse_args()
    for arch in args.archs or ARCHS:
        if arch not in ARCHS:
            parser.error(f"ARCH must be one of {', '.join(ARCHS)}")
        for module in [args.module] if args.module else modules():
            mpy = build(module, arch)
            print(f"{mpy.relative_to(ROOT)}: {mpy.stat().st_size} bytes")


if __name__ == "__main__":
    main(_command_line)
