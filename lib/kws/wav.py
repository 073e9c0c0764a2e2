"""A WAV file as a source of audio."""

import struct
import time

from kws.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

_PCM = b"\x01\x00"
_EXTENSIBLE = b"\xfe\xff"


class WavFile(Source):
    """Gives 50 ms a call: at once, or with `realtime` no sooner than a microphone would."""

    def __init__(self, path: str, realtime: bool = False) -> None:
        super().__init__()
        self._file = open(path, "rb")  # noqa: SIM115
        try:
            self._left = self._find_samples()
        except ValueError as error:
            self._file.close()
            raise ValueError(f"{path}: {error}")  # noqa: B904 - MicroPython cannot chain.
        self._realtime = realtime
        self._due: int | None = None

    def readinto(self, samples: "array[int]") -> int:
        if self.finished or (self._realtime and not self._is_due(len(samples))):
            return 0
        count = min(self._file.readinto(samples) // 2, self._left)
        self._left -= count
        if count < len(samples) or not self._left:
            self.close()
        return count

    def close(self) -> None:
        super().close()
        self._file.close()

    def _is_due(self, count: int) -> bool:
        now = time.ticks_ms()  # type: ignore[attr-defined]
        if self._due is None:
            self._due = now
        if time.ticks_diff(now, self._due) < 0:  # type: ignore[attr-defined]
            return False
        self._due = time.ticks_add(self._due, count // 16)  # type: ignore[attr-defined]
        return True

    def _find_samples(self) -> int:
        header = self._file.read(12)
        if header[:4] != b"RIFF" or header[8:] != b"WAVE":
            raise ValueError("not a WAV file")
        has_format = False
        while len(header := self._file.read(8)) == 8:
            size = struct.unpack("<I", header[4:])[0]
            if header[:4] == b"data" and has_format:
                return min(size // 2, 0x3FFFFFFF)  # Recorders that stream give the largest size.
            end = self._file.tell() + size + size % 2
            if header[:4] == b"fmt ":
                _check_format(self._file.read(min(size, 26)))
                has_format = True
            if end > 0x3FFFFFFF:
                break
            self._file.seek(end)
        raise ValueError("the WAV header is broken or cut short")


def _check_format(fields: bytes) -> None:
    if len(fields) < 16:
        raise ValueError("the WAV header is broken or cut short")
    channels, rate, _, _, bits = struct.unpack("<HIIHH", fields[2:16])
    encoding = fields[24:26] if fields[:2] == _EXTENSIBLE else fields[:2]
    if (encoding, channels, rate, bits) != (_PCM, 1, 16000, 16):
        raise ValueError(
            f"{rate} Hz, {bits} bits, {channels} channel(s); save it as 16000 Hz 16-bit mono PCM"
        )
