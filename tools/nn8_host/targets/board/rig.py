"""For scripts that the host runs on a target: a precise stopwatch, and the host's `rom` files."""

import gc

import rig_clock

_overhead = 0


def start() -> None:
    rig_clock.start()


def stop() -> int:
    """The time since `start`, in the target's unit, less what these two calls take."""
    return max(rig_clock.stop() - _overhead, 0)


def flash_misses() -> "int | None":
    """Estimated flash-cache misses in the last timing. Only the emulated Pico has a figure."""
    return rig_clock.flash_misses() if hasattr(rig_clock, "flash_misses") else None


def heap_used() -> int:
    gc.collect()
    return gc.mem_alloc()  # type: ignore[attr-defined]


def rom(name: str) -> memoryview:
    """A file in place in flash, or read into RAM where the target has no ROMFS."""
    with open("rom/" + name, "rb") as file:
        try:
            return memoryview(file)  # type: ignore[arg-type]
        except TypeError:
            return memoryview(file.read())


def _calibrate() -> int:
    start()
    return stop()


_overhead = min(_calibrate() for _ in range(3))
