"""An analogue microphone such as the MAX9814 or MAX4466, on the ADC of a Pico or Pico 2."""

import sys

from machine import ADC, Pin, mem32
from rp2 import asm_pio

from kws.dma import DmaMicrophone, new_channel

_IS_RP2350 = "RP2350" in sys.implementation._machine
_CONTROL = 0x400A0000 if _IS_RP2350 else 0x4004C000
_FIFO_CONTROL = _CONTROL + 0x08
_FIFO = _CONTROL + 0x0C
_DIVIDER = _CONTROL + 0x10
_DMA_REQUEST = 48 if _IS_RP2350 else 36
_ENABLE = 1
_FREE_RUNNING = 1 << 3
_REQUEST_EACH_SAMPLE = 1 << 24 | 1 << 3
_CLOCK_HZ = 48_000_000
_RELAY_HZ = 256_000


# ruff: noqa: F821
@asm_pio()  # type: ignore[misc]
def _relay() -> None:
    pull()  # type: ignore
    mov(isr, osr)  # type: ignore
    push()  # type: ignore


class AdcMicrophone(DmaMicrophone):
    """Takes the whole ADC until it is closed."""

    def __init__(self, pin: int = 26, gain: float = 1, buffer_ms: int = 128) -> None:
        if not 26 <= pin <= 29:
            raise ValueError("pin must be from 26 to 29")
        self.claim(ADC)
        super().__init__(12, 0, False, gain, buffer_ms)
        ADC(Pin(pin))
        self._feeder = feeder = new_channel(_DMA_REQUEST)
        self.start(_relay, _RELAY_HZ)
        control = feeder.pack_ctrl(inc_read=False, inc_write=False, treq_sel=_DMA_REQUEST)
        feeder.config(read=_FIFO, write=self.machine, count=self.capacity, ctrl=control)
        mem32[_DIVIDER] = (_CLOCK_HZ // 16000 - 1) << 8
        mem32[_FIFO_CONTROL] = _ENABLE | _REQUEST_EACH_SAMPLE
        mem32[_CONTROL] = _ENABLE | _FREE_RUNNING | (pin - 26) << 12

    def capture(self) -> int:
        count = DmaMicrophone.capture(self)
        # Started afresh each time, so that after a soft reset it soon ends by itself.
        feeder, capacity = self._feeder, self.capacity
        feeder.active(False)
        feeder.count = capacity
        feeder.active(True)
        return count

    def close(self) -> None:
        if not self.finished:
            self._feeder.active(False)
            self._feeder.close()
            mem32[_CONTROL] = _ENABLE
            mem32[_FIFO_CONTROL] = 0
        super().close()
