"""littlefs images, the quickest way to pass files to and from an emulated board."""

import posixpath
from collections.abc import Iterable, Mapping

from littlefs import LittleFS, UserContext

_BLOCK_BYTES = 4096
_PAGE_BYTES = 256


def pack(files: Mapping[str, bytes], size: int) -> bytes:
    """A disk of `size` bytes that holds `files`. Raises LittleFSError if it cannot."""
    context = UserContext(size)
    disk = _mount(context)
    for name, data in files.items():
        if folder := posixpath.dirname(name):
            disk.makedirs(folder, exist_ok=True)
        with disk.open(name, "wb", buffering=0) as file:
            file.write(data)
    return bytes(context.buffer)


def unpack(image: bytes, names: Iterable[str]) -> dict[str, bytes]:
    """Those of the named files that the disk holds."""
    context = UserContext(len(image))
    context.buffer[:] = image
    disk = _mount(context)
    files = {}
    for name in names:
        try:
            with disk.open(name, "rb") as file:
                files[name] = file.read()
        except (FileNotFoundError, IsADirectoryError):
            continue
    return files


def _mount(context: UserContext) -> LittleFS:
    return LittleFS(
        context,
        block_size=_BLOCK_BYTES,
        block_count=len(context.buffer) // _BLOCK_BYTES,
        prog_size=_PAGE_BYTES,
        read_size=32,
        cache_size=4 * _PAGE_BYTES,
    )
