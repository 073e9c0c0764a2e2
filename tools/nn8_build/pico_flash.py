"""Flash images for the emulated Pico. Laying files into one is far quicker than copying them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from littlefs import LittleFSError
from nn8_host.errors import Refusal
from nn8_host.targets.disk_image import pack, unpack

from nn8_build.romfs import romfs_image

_KB = 1024
_FLASH = 2048 * _KB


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
        return unpack(flash[-self.storage_bytes :], names)

    def _storage(self, files: Mapping[str, bytes]) -> bytes:
        try:
            return pack(files, self.storage_bytes)
        except LittleFSError as error:
            if error.code != LittleFSError.Error.LFS_ERR_NOSPC:
                raise
            raise Refusal(
                f"{sum(map(len, files.values()))} bytes of files, the library included, do not fit "
                f"sim:pico's filesystem of {self.storage_bytes} bytes"
            ) from None


STOCK = Layout(storage_bytes=1408 * _KB, romfs_bytes=0)
ROMFS = Layout(storage_bytes=640 * _KB, romfs_bytes=1024 * _KB)  # emulated_pico/mpconfigboard.h
