"""Where the emulated Pico's cycles went: python -m nn8_build.pico_profile SCRIPT [FILE...]

Counts what runs between `rig.start()` and `rig.stop()`, by function and by instruction.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile

from nn8_build import native
from nn8_build.steps import main, run

_ARCH = "armv6m"
# The profile has one number for each halfword of SRAM, and then of flash.
_SRAM, _SRAM_BYTES = 0x20000000, 264 * 1024
_FLASH = 0x10000000


@dataclass
class _Function:
    name: str
    file: Path
    address: int  # In the file.
    cycles: np.ndarray  # For each halfword.


class Profile:
    def __init__(self, emulator_folder: Path, firmware: Path) -> None:
        self._cycles = np.fromfile(emulator_folder / "profile")
        sram = (emulator_folder / "sram").read_bytes()
        self.total = int(self._cycles.sum())
        self._functions = [*self._firmware_functions(firmware)]
        for module in native.modules():
            for file in filter(Path.exists, native.objects(module, _ARCH)):
                self._functions += self._loaded_functions(file, sram)

    def by_function(self) -> Counter[str]:
        cycles: Counter[str] = Counter()
        for function in self._functions:
            cycles[function.name] += int(function.cycles.sum())
        cycles["(viper, boot ROM)"] = self.total - cycles.total()
        return +cycles

    def table(self, rows: int = 20) -> str:
        lines = [
            f"{cycles:12,} {cycles / self.total:6.1%}  {name}"
            for name, cycles in self.by_function().most_common(rows)
        ]
        return "\n".join([*lines, f"{self.total:12,}         in all"])

    def listing(self, name: str) -> str:
        """A function's disassembly, with the cycles spent on each instruction."""
        lines = []
        for function in self._functions:
            if function.name != name or not function.cycles.any():
                continue
            start, stop = function.address, function.address + 2 * len(function.cycles)
            span = [f"--start-address={start}", f"--stop-address={stop}"]
            text = run(
                native.tool(_ARCH, "objdump"), "-d", "--no-show-raw-insn", *span, function.file
            )
            for address, instruction in re.findall(r"^ *([0-9a-f]+):\t(.*)$", text, re.MULTILINE):
                cycles = int(function.cycles[(int(address, 16) - start) // 2])
                lines.append(f"{cycles:12,} {address:>8}  {instruction}")
        return "\n".join(lines)

    def _firmware_functions(self, file: Path) -> Iterator[_Function]:
        with file.open("rb") as stream:
            symbols = ELFFile(stream).get_section_by_name(".symtab").iter_symbols()
            functions = {
                symbol["st_value"] & ~1: symbol
                for symbol in symbols
                if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_size"]
            }
        for address, symbol in functions.items():
            offset = address - _SRAM if address >= _SRAM else address - _FLASH + _SRAM_BYTES
            yield _Function(symbol.name, file, address, self._span(offset, symbol["st_size"]))

    def _loaded_functions(self, file: Path, sram: bytes) -> Iterator[_Function]:
        """Finds an object file's code in SRAM, wherever `import` put it."""
        with file.open("rb") as stream:
            elf = ELFFile(stream)
            for index, section in enumerate(elf.iter_sections()):
                if not section.name.startswith(".text") or not section.data_size:
                    continue
                pattern = [re.escape(bytes([byte])) for byte in section.data()]
                relocations = elf.get_section_by_name(f".rel{section.name}")
                for relocation in relocations.iter_relocations() if relocations else ():
                    pattern[relocation["r_offset"] : relocation["r_offset"] + 4] = [b"."] * 4
                names = {
                    symbol["st_value"] & ~1: symbol.name
                    for symbol in elf.get_section_by_name(".symtab").iter_symbols()
                    if symbol["st_shndx"] == index and symbol.name and symbol.name[0] not in "$."
                }
                starts = sorted(names)
                for copy in re.finditer(b"".join(pattern), sram, re.DOTALL):
                    for start, stop in zip(starts, [*starts[1:], len(pattern)], strict=False):
                        cycles = self._span(copy.start() + start, stop - start)
                        yield _Function(names[start], file, start, cycles)

    def _span(self, offset: int, size: int) -> np.ndarray:
        return self._cycles[offset // 2 : (offset + size) // 2]


def _command_line() -> None:
    from nn8_host.targets.pico import PicoTarget

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--list", metavar="FUNCTION", action="append", default=[])
    args = parser.parse_args()
    with PicoTarget(profiling=True) as pico:
        files = {path.name: path.read_bytes() for path in args.files}
        print(pico.run(args.script.read_text(), files).stdout, end="")
        assert pico.profile
        print(pico.profile.table(), *map(pico.profile.listing, args.list), sep="\n\n")


if __name__ == "__main__":
    main(_command_line)
