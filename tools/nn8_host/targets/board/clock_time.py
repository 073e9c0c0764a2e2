"""The stopwatch of real boards and the Unix port, in microseconds."""

try:
    from time import ticks_diff, ticks_us  # type: ignore[attr-defined]
except ImportError:  # CPython
    from operator import sub as ticks_diff
    from time import perf_counter_ns

    def ticks_us() -> int:
        return perf_counter_ns() // 1000


_started = 0


def start() -> None:
    global _started
    _started = ticks_us()


def stop() -> int:
    return ticks_diff(ticks_us(), _started)
