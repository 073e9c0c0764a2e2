"""Microphones that the DMA of a Pico or Pico 2 reads, at no cost to the CPU."""

from array import array

from rp2 import DMA
from uctypes import addressof

from kws.microphone import Microphone

# Open microphones by what they use, so that the collector cannot free a buffer that is filling.
_running: "dict[object, DmaMicrophone]" = {}


class DmaMicrophone(Microphone):
    """A soft reset does not stop DMA. So each read starts one finite transfer, which ends by itself
    after `buffer_ms`; open the microphone in a `with` block, and it ends at once.
    """

    def claim(self, resource: object) -> None:
        """Close the microphone that has it, which an interrupted script may have left open."""
        if resource in _running:
            _running[resource].close()
        self._resource = resource

    def connect(self, fifo: object, request: int) -> None:
        self._filling = array("I", self.words)
        self._dma = DMA()
        control = self._dma.pack_ctrl(inc_read=False, treq_sel=request)
        self._dma.config(read=fifo, write=self._filling, count=self.capacity, ctrl=control)
        _running[self._resource] = self

    def capture(self) -> int:
        # The FIFO holds at least 250 microseconds, which is longer than this swap takes.
        dma, filled, empty = self._dma, self._filling, self.words
        capacity, start = self.capacity, addressof(empty)
        dma.active(False)
        end = dma.write
        dma.write = start
        dma.count = capacity
        dma.active(True)
        self.words, self._filling = filled, empty
        return (end - addressof(filled)) // 4

    def stop(self) -> None:
        """Stop what feeds the FIFO."""
        raise NotImplementedError

    def close(self) -> None:
        if not self.finished:
            super().close()
            self._dma.active(False)
            self._dma.close()
            self.stop()
            del _running[self._resource]
