"""The stopwatch of the QEMU targets, in instructions. It is built into their firmware."""

from _stopwatch import start, stop

__all__ = ["start", "stop"]
