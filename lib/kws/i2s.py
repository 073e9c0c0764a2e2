"""A digital microphone such as the INMP441 or SPH0645, on any board with machine.I2S."""

import select

from machine import I2S, Pin

from kws.microphone import Microphone


class I2SMicrophone(Microphone):
    """Tie its L/R pin low. These microphones are quiet, so the default gain is 16."""

    def __init__(
        self, sck: int, ws: int, sd: int, gain: float = 16, buffer_ms: int = 128, bus: int = 0
    ) -> None:
        super().__init__(20, 12, True, gain, buffer_ms)
        self._bus = I2S(
            bus,
            sck=Pin(sck),
            ws=Pin(ws),
            sd=Pin(sd),
            mode=I2S.RX,
            bits=32,
            format=I2S.MONO,
            rate=16000,
            ibuf=8 * self.capacity + 1,  # It keeps both channels, and one byte free.
        )
        # Once polled, the driver returns what it has and does not wait for more.
        poller = select.poll()
        poller.register(self._bus, select.POLLIN)
        poller.poll(0)

    def capture(self) -> int:
        return (self._bus.readinto(self.words) or 0) // 4

    def close(self) -> None:
        super().close()
        self._bus.deinit()
