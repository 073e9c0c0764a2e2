"""Flash images for the emulated Pico. Laying files into one is far quicker than copying them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from littlefs import LittleFS, LittleFSError, UserContext
from nn8_host.errors import Refusal

from nn8_build.romfs import romfs_image

_KB = 1024
_FLASH = 2048 * _KB
_BLOCK = 4 * _KB


@dataclass(frozen=True)
class Layout:
    """Firmware, then the ROMFS, then littlefs up to the end of the flash."""

    storage_bytes: int
    romfs_bytes: int

    def image(
        self,
        firmware: bytes,
        files: Mapping[str, bytes],
        rom: Mapping[str, bytes] | None = None,
        rom_misalignment: int = 0,
    ) -> bytes:
        romfs = romfs_image(rom, rom_misalignment) if rom else b""
        if len(romfs) > self.romfs_bytes:
            raise Refusal(f"sim:pico's ROMFS holds {self.romfs_bytes} bytes, not {len(romfs)}")
        code_bytes = _FLASH - self.storage_bytes - self.romfs_bytes
        return (
            firmware.ljust(code_bytes, b"\xff")
            + romfs.ljust(self.romfs_bytes, b"\xff")
            + self._storage(files)
        )

    def read(self, flash: bytes, names: Iterable[str]) -> dict[str, bytes]:
        """Those of the named files that exist."""
        filesystem = self._mount(bytearray(flash[-self.storage_bytes :]))
        files = {}
        for name in names:
            try:
                with filesystem.open(name, "rb") as file:
                    files[name] = file.read()
            except FileNotFoundError:
                continue
        return files

    def _storage(self, files: Mapping[str, bytes]) -> bytes:
        storage = bytearray(b"\xff" * self.storage_bytes)
        filesystem = self._mount(storage)
        try:
            for name, data in files.items():
                if "/" in name:
                    filesystem.makedirs(str(PurePosixPath(name).parent), exist_ok=True)
                with filesystem.open(name, "wb") as file:
                    file.write(data)
        except LittleFSError as error:
            if error.code != LittleFSError.Error.LFS_ERR_NOSPC:
                raise
            raise Refusal(
                f"{sum(map(len, files.values()))} bytes of files, the library included, do not fit "
                f"sim:pico's filesystem of {self.storage_bytes} bytes"
            ) from None
        return bytes(storage)

    def _mount(self, storage: bytearray) -> LittleFS:
        """Formats the storage if it is blank."""
        return LittleFS(
            UserContext(buffer=storage),
            block_size=_BLOCK,
            block_count=self.storage_bytes // _BLOCK,
            prog_size=256,
            read_size=32,
            cache_size=1024,
        )


STOCK = Layout(storage_bytes=1408 * _KB, romfs_bytes=0)
ROMFS = Layout(storage_bytes=640 * _KB, romfs_bytes=1024 * _KB)  # emulated_pico/mpconfigboard.h
