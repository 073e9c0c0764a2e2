"""A robot that obeys go, stop, left and right, and stands still whenever it cannot hear."""

import kws

TYPE_CHECKING = False
if TYPE_CHECKING:
    from drive import Drive
    from kws.microphone import Microphone

TICK_MS = 50
# Left speed and right speed in percent, and for how many milliseconds.
MOVES = {"go": (50, 50, 5000), "left": (-40, 40, 600), "right": (40, -40, 600), "stop": (0, 0, 0)}
DEAF_AFTER_MS = 200
# A word with a gap in it may sound like another, so wait until the gap has left the window.
DISTRUST_MS = 1000


class Robot:
    """`faults` counts the ticks in which it was late or could not hear."""

    def __init__(self, microphone: "Microphone", drive: "Drive") -> None:
        self.microphone = microphone
        self.drive = drive
        self.listener = kws.Listener(microphone)
        self.ticker = kws.Ticker(1000 / TICK_MS)
        self.faults = self._lost = self._frames = self._stalled_ms = self._distrust_ms = 0

    def tick(self) -> "str | None":
        """Wait for the next tick and do its work. Returns the word obeyed, if any."""
        if not self.ticker.wait():
            self._fault()
        self.drive.tick(TICK_MS)
        word = self.listener.poll()
        if not self._can_hear():
            self._fault()
        if self._distrust_ms > 0:
            self._distrust_ms -= TICK_MS
            return None
        if word is None or word not in MOVES or self.drive.halted:
            return None
        left, right, ms = MOVES[word]
        self.drive.move(left, right, ms)
        return word

    def _can_hear(self) -> bool:
        lost, self._lost = self.microphone.lost != self._lost, self.microphone.lost
        stalled, self._frames = self.listener.frames == self._frames, self.listener.frames
        self._stalled_ms = min(self._stalled_ms + TICK_MS, DEAF_AFTER_MS) if stalled else 0
        return not lost and max(self._stalled_ms, self.microphone.flat // 16) < DEAF_AFTER_MS

    def _fault(self) -> None:
        self.drive.stop()
        self.faults += 1
        self._distrust_ms = DISTRUST_MS
