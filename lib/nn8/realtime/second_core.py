"""A thread that runs jobs. On an RP2040 or RP2350 that is the second core."""

import _thread
import sys
import time

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The kernels take 3 KB, which with the interpreter's frames is too near a board's usual 4 KB.
_STACK_BYTES = 8192 if sys.platform in ("rp2", "esp32") else 0


class SecondCore:
    """Takes the core until close(). Use it in a `with`, so that any way out stops it."""

    def __init__(self) -> None:
        self._job: Any = None
        self._error: BaseException | None = None
        self._working = self._abandoned = self._closed = False
        self._alive = True
        self._wake = _thread.allocate_lock()
        self._wake.acquire()
        usual = _thread.stack_size(_STACK_BYTES)
        try:
            _thread.start_new_thread(self._serve, ())
        finally:
            _thread.stack_size(usual)

    def _serve(self) -> None:
        # This lock is the thread's own. It also keeps the interpreter's larger frames off the heap.
        micropython.heap_lock()
        while self._wake.acquire() and not self._closed:
            try:
                while not self._abandoned and not self._job._cursor.resume():
                    pass
            except BaseException as error:
                self._error = error
            self._working = False
        micropython.heap_unlock()
        self._alive = False

    def close(self) -> None:
        """Cancel its job, if any, and wait until the core is free."""
        if not self._closed:
            if self._job:
                self._job.cancel()
            self._closed = True
            self._wake.release()
            while self._alive:
                time.sleep_ms(1)  # type: ignore[attr-defined]
            time.sleep_ms(2)  # type: ignore[attr-defined]  # The port has yet to retire the thread.

    def __enter__(self) -> "SecondCore":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # The rest is for Job, on the first core.

    def require_idle(self) -> None:
        if self._closed:
            raise RuntimeError("the second core was closed")
        if self._job:
            raise RuntimeError("the second core is still running a job: collect() or cancel() it")

    def begin(self, job: "Any") -> None:
        self._job, self._error = job, None
        self._abandoned, self._working = False, True
        self._wake.release()

    def wait(self) -> None:
        while self._working:
            time.sleep_us(50)  # type: ignore[attr-defined]

    def finished(self) -> bool:
        if self._working:
            return False
        self._job = None
        if self._error:
            raise self._error
        return True

    def abandon(self) -> None:
        self._abandoned = True
        self.wait()
        self._job = None
