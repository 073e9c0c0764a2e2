"""ROMFS images whose files are word aligned, which mpremote's own writer does not promise."""

from collections.abc import Mapping

_MAGIC = b"\xd2\xcd\x31"
_PADDING, _DATA, _FILE = b"\x01", b"\x02", b"\x05"
_SIZE_BYTES = 4
_RECORD_HEAD = 1 + _SIZE_BYTES


def romfs_image(files: Mapping[str, bytes], misalignment: int = 0) -> bytes:
    """Each file's first byte lies `misalignment` bytes past a word boundary."""
    start = len(_MAGIC) + _SIZE_BYTES
    body = b""
    for name, data in files.items():
        label = _size(len(name.encode())) + name.encode()
        body += _padding(misalignment - (start + len(body) + 2 * _RECORD_HEAD + len(label)))
        body += _record(_FILE, label + _record(_DATA, data))
    body += _padding(-(start + len(body)))
    return _record(_MAGIC, body)


def _padding(size: int) -> bytes:
    """A padding record whose whole length is `size` modulo four."""
    return _record(_PADDING, bytes((size - _RECORD_HEAD) % 4))


def _record(kind: bytes, payload: bytes) -> bytes:
    return kind + _size(len(payload)) + payload


def _size(value: int) -> bytes:
    """A varuint padded to a fixed width, so that offsets are known before sizes are."""
    return bytes([0x80 | value >> 21, *(0x80 | value >> n & 0x7F for n in (14, 7)), value & 0x7F])
