"""An analogue microphone such as the MAX9814 or MAX4466, on the ADC of a Pico or Pico 2."""

import sys
from array import array

from machine import ADC, Pin, mem32
from rp2 import DMA
from uctypes import addressof

from kws.microphone import Microphone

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

# Open microphones, so that the collector cannot free a buffer that DMA is filling.
_running: "list[AdcMicrophone]" = []


class AdcMicrophone(Microphone):
    """Takes the whole ADC until it is closed.

    A soft reset does not stop DMA. So each read starts one finite transfer, which ends by itself
    after `buffer_ms`; open the microphone in a `with` block, and it ends at once.
    """

    def __init__(self, pin: int = 26, gain: float = 1, buffer_ms: int = 128) -> None:
        if not 26 <= pin <= 29:
            raise ValueError("pin must be from 26 to 29")
        while _running:
            _running[0].close()
        super().__init__(12, 0, False, gain, buffer_ms)
        self._filling = array("I", self.words)
        ADC(Pin(pin))
        self._dma = DMA()
        control = self._dma.pack_ctrl(inc_read=False, treq_sel=_DMA_REQUEST)
        self._dma.config(read=_FIFO, write=self._filling, count=self.capacity, ctrl=control)
        _running.append(self)
        mem32[_DIVIDER] = (_CLOCK_HZ // 16000 - 1) << 8
        mem32[_FIFO_CONTROL] = _ENABLE | _REQUEST_EACH_SAMPLE
        mem32[_CONTROL] = _ENABLE | _FREE_RUNNING | (pin - 26) << 12

    def capture(self) -> int:
        # The ADC's FIFO holds 250 microseconds, far longer than this swap takes.
        dma, filled, empty = self._dma, self._filling, self.words
        dma.active(False)
        end = dma.write
        dma.write = empty
        dma.count = self.capacity
        dma.active(True)
        self.words, self._filling = filled, empty
        return (end - addressof(filled)) // 4

    def close(self) -> None:
        if not self.finished:
            super().close()
            mem32[_CONTROL] = _ENABLE
            mem32[_FIFO_CONTROL] = 0
            self._dma.active(False)
            self._dma.close()
            _running.remove(self)
