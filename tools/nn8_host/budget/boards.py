"""What each board has under stock MicroPython. docs/budgets.md says which figures are measured."""

from dataclasses import dataclass

_KB = 1024


@dataclass(frozen=True)
class Board:
    title: str
    emulator: str  # Whose prices apply.
    mhz: float
    cycles_each: float  # For each cycle or instruction that the emulator counts.
    heap: int  # Free at the start.
    flash: int  # The filesystem.
    flash_ns: int  # To read a byte that is not in the cache.


BOARDS = {
    "pico": Board("Pico", "sim:pico", 125, 1, 234 * _KB, 1408 * _KB, 64),
    "picow": Board("Pico W", "sim:pico", 125, 1, 180 * _KB, 848 * _KB, 64),
    "pico2": Board("Pico 2", "sim:m33", 150, 1.4, 470 * _KB, 3072 * _KB, 64),
    "esp32": Board("ESP32", "sim:esp32", 160, 1.5, 150 * _KB, 2048 * _KB, 120),
    "esp32s2": Board("ESP32-S2", "sim:esp32s2", 160, 1.5, 120 * _KB, 2048 * _KB, 120),
    "esp32s3": Board("ESP32-S3", "sim:esp32", 160, 1.5, 200 * _KB, 6144 * _KB, 120),
    "esp32c3": Board("ESP32-C3", "sim:esp32c3", 160, 1.4, 160 * _KB, 2048 * _KB, 120),
}


def board_key(name: str) -> str:
    """So that ESP32_S3, "Pico W" and sim:pico all name a board."""
    key = "".join(filter(str.isalnum, name.lower().removeprefix("sim:")))
    return {"m33": "pico2"}.get(key, key)
