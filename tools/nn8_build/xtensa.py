"""C compilers for the Xtensa ESP32 chips, made from Debian's compiler for the ESP8266.

GCC 13 and its binutils read a description of the core from the shared library that
XTENSA_GNU_CONFIG names. We build one for each chip, and put small wrappers with Espressif's tool
names in build/xtensa/bin.
"""

import platform
import shlex
import shutil
from pathlib import Path

from nn8_host.errors import Refusal

from nn8_build import trixie
from nn8_build.steps import digest, once, run

_DEBIAN_TARGET = "xtensa-lx106-elf"
_COMPILER_PACKAGES = ["gcc-xtensa-lx106", "binutils-xtensa-lx106", "picolibc-xtensa-lx106-elf"]
# The compiler's own libraries, so that it also runs on an older Debian.
_LIBRARY_PACKAGES = [
    *("libc6", "libgcc-s1", "libstdc++6", "libzstd1", "zlib1g"),
    *("libgmp10", "libisl23", "libmpc3", "libmpfr6"),
]
_TOOLS = ("ar", "as", "cpp", "gcc", "ld", "nm", "objcopy", "objdump", "readelf", "size")
# The assembler needs an opcode table. This core of QEMU's has every option that we use.
_OPCODE_TABLE = "target/xtensa/core-de233_fpu/xtensa-modules.c.inc"
_OPCODE_HEADERS = ["include/hw/xtensa/xtensa-isa.h", "target/xtensa/xtensa-isa*.h"]

# MULSH and MULUH (mul32_high) are on the chips but on none of QEMU's cores, so we leave them out.
_COMMON_OPTIONS = "abs addx density div32 l32r minmax mul16 mul32 nsa sext windowed"
_OPTIONS = {
    "esp32": f"{_COMMON_OPTIONS} booleans fp fp_postinc loops mac16",
    "esp32s2": _COMMON_OPTIONS,
}
_CONFIG_SOURCE = """
#include "xtensa-dynconfig.h"
const struct xtensa_config_v1 xtensa_config_v1 = {{
    {options},
    .xchal_num_aregs = 64,
    .xchal_max_instruction_size = 3,
    .xchal_inst_fetch_width = 4,
    .xshal_abi = 0,
    .xthal_abi_windowed = 0,
    .xthal_abi_call0 = 1,
}};
const struct xtensa_config_v2 xtensa_config_v2 = {{3, 260003, 260003}};
const struct xtensa_config_v3 xtensa_config_v3 = {{.xchal_have_clamps = 1}};
const char *const xtensa_config_strings[] = {{{macros}, 0}};
int plugin_is_GPL_compatible;
"""


def tool(chip: str, name: str) -> str:
    """A tool such as gcc for `chip`, "esp32" or "esp32s2". Espressif's own come first."""
    return shutil.which(f"xtensa-{chip}-elf-{name}") or debian_prefix(chip) + name


def debian_prefix(chip: str) -> str:
    """What goes before the name of one of our own tools, whose code QEMU can always run."""
    folder = once("xtensa", digest(Path(__file__)), _make)
    return str(folder / "bin" / f"xtensa-{chip}-elf-")


def _make(folder: Path) -> None:
    debian, qemu = folder / "debian", folder / "qemu"
    trixie.unpack_binaries(_COMPILER_PACKAGES + _LIBRARY_PACKAGES, debian)
    trixie.unpack_source("qemu", qemu, [f"*/{name}" for name in [_OPCODE_TABLE, *_OPCODE_HEADERS]])
    (headers,) = debian.glob(f"usr/lib/gcc/{_DEBIAN_TARGET}/*/plugin/include")
    flags = ["-fPIC", "-w", f"-I{headers}", f"-I{qemu}/include", f"-I{qemu}/target/xtensa"]
    opcodes = folder / "opcodes.o"
    flags += ["-include", "stdint.h", "-include", "ansidecl.h"]
    run("cc", *flags, "-c", "-xc", qemu / _OPCODE_TABLE, "-o", opcodes)
    (folder / "bin").mkdir()
    for chip, options in _OPTIONS.items():
        source, config = folder / f"{chip}.c", folder / f"{chip}.so"
        source.write_text(_config_source(options.split()))
        run("cc", *flags, "-shared", source, opcodes, "-o", config)
        for tool in _TOOLS:
            wrapper = folder / "bin" / f"xtensa-{chip}-elf-{tool}"
            wrapper.write_text(_wrapper(debian, config, tool))
            wrapper.chmod(0o755)


def _config_source(options: list[str]) -> str:
    return _CONFIG_SOURCE.format(
        options=", ".join(f".xchal_have_{option} = 1" for option in options),
        macros=", ".join(f'"__XCHAL_HAVE_{option.upper()}=1"' for option in options),
    )


def _wrapper(debian: Path, config: Path, tool: str) -> str:
    """A script that starts `tool` under trixie's dynamic loader. Link with `ld`, not `gcc`."""
    libraries = debian / "usr/lib" / f"{platform.machine()}-linux-gnu"
    loaders = sorted(libraries.glob("ld-linux*"))
    if not loaders:
        raise Refusal(f"Debian's Xtensa compiler cannot run on {platform.machine()}")
    loader = [str(loaders[0]), "--library-path", str(libraries)]
    command = [*loader, str(debian / "usr/bin" / f"{_DEBIAN_TARGET}-{tool}")]
    if tool in ("gcc", "cpp"):
        libc_headers = debian / "usr/lib" / _DEBIAN_TARGET / "include"
        command += ["-wrapper", ",".join(loader), "-idirafter", str(libc_headers)]
    setting = f"XTENSA_GNU_CONFIG={shlex.quote(str(config))}"
    return f'#!/bin/sh\n{setting} exec {shlex.join(command)} "$@"\n'
