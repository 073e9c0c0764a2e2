"""A loop at a fixed rate, and how well it keeps up."""

from time import sleep_ms, sleep_us, ticks_add, ticks_diff, ticks_us  # type: ignore[attr-defined]


class Ticker:
    """Call `wait` once in each pass of the loop. Deadlines lie on a grid, so nothing drifts.

    ticks, missed: how many have been run, and how many deadlines have passed during one.
    worst_us: the longest time between two calls of `wait`, without the waiting.
    """

    def __init__(self, hz: float = 20) -> None:
        if not 0.01 <= hz <= 10_000:
            raise ValueError("hz must be from 0.01 to 10000")
        self._millihertz = round(hz * 1000)
        self._period_us, self._remainder = divmod(1_000_000_000, self._millihertz)
        self.reset()

    def reset(self) -> None:
        """Clear the figures. The grid starts at the next `wait`."""
        self.ticks = self.missed = self.worst_us = 0
        self._started = False
        self._woken = self._ended = self._deadline = self._carry = 0
        # In whole seconds and the rest, because a large integer would allocate.
        self._busy_s = self._busy_us = self._all_s = self._all_us = 0

    @property
    def busy(self) -> float:
        """The share of the time that was spent outside `wait`."""
        busy = self._busy_s + self._busy_us / 1e6
        return busy and busy / (self._all_s + self._all_us / 1e6)

    def wait(self) -> bool:
        """Sleep until the next tick. If that is overdue, return False at once."""
        on_time = self._end_tick()
        if on_time:
            # sleep_ms lets the CPU rest, but is coarse.
            sleep_ms(max(self._left_us() // 1000 - 1, 0))
            sleep_us(self._left_us())
        self._woken = ticks_us()
        return on_time

    async def wait_async(self) -> bool:
        """The same under asyncio, to the nearest millisecond. Other tasks' time counts as idle."""
        import asyncio

        on_time = self._end_tick()
        await asyncio.sleep_ms((self._left_us() + 999) // 1000)  # type: ignore[attr-defined]
        self._woken = ticks_us()
        return on_time

    def _left_us(self) -> int:
        return max(ticks_diff(self._deadline, ticks_us()), 0)

    def _end_tick(self) -> bool:
        """All the accounts are done here, so that the next tick starts as soon as it is due."""
        now = ticks_us()
        if not self._started:
            self._started = True
            self._ended = self._deadline = now
            return True
        self._count(ticks_diff(now, self._woken), ticks_diff(now, self._ended))
        self._ended = now
        self._advance()
        return ticks_diff(self._deadline, now) >= 0 or self._skip_to(now)

    def _count(self, busy_us: int, all_us: int) -> None:
        self.ticks += 1
        if busy_us > self.worst_us:
            self.worst_us = busy_us
        self._busy_us += busy_us
        self._all_us += all_us
        if self._all_us >= 1_000_000:
            self._busy_s += self._busy_us // 1_000_000
            self._busy_us %= 1_000_000
            self._all_s += self._all_us // 1_000_000
            self._all_us %= 1_000_000

    def _skip_to(self, now: int) -> bool:
        """Leave the deadline at the last one that has passed."""
        self.missed += 1
        while ticks_diff(now, self._deadline) > self._period_us:
            self.missed += 1
            self._advance()
        return False

    def _advance(self) -> None:
        self._carry += self._remainder
        self._deadline = ticks_add(
            self._deadline, self._period_us + self._carry // self._millihertz
        )
        self._carry %= self._millihertz
