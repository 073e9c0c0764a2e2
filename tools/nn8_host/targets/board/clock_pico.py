"""The emulated Pico's stopwatch, in cycles. The registers are those of stopwatch.mjs."""

from machine import mem32

_RUNNING = 0x18004000
_LOW = 0x18004004
_HIGH = 0x18004008
_MISSES = 0x1800400C


def start() -> None:
    mem32[_RUNNING] = 1


def stop() -> int:
    mem32[_RUNNING] = 0
    return mem32[_HIGH] << 30 | mem32[_LOW]


def flash_misses() -> int:
    return mem32[_MISSES]
