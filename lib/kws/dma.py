"""Microphones that the DMA of a Pico or Pico 2 reads, at no cost to the CPU."""

from array import array

from rp2 import DMA, StateMachine
from uctypes import addressof

from kws.microphone import Microphone

# Other programs tend to count up from 0.
_STATE_MACHINES = (3, 2, 1, 7, 6, 5, 4, 0)
# Open microphones by what they use, so that the collector cannot free a buffer that is filling.
_running: "dict[object, DmaMicrophone]" = {}


class DmaMicrophone(Microphone):
    """Readings reach RAM only through a PIO state machine. A soft reset stops those but not DMA,
    which would otherwise go on writing into the next program's heap.
    """

    def claim(self, resource: object) -> None:
        """Close the microphone that has it, which an interrupted script may have left open."""
        if resource in _running:
            _running[resource].close()
        self._resource = resource

    def start(self, program: object, hz: int, **pins: object) -> None:
        """Run a PIO program that pushes one word for each reading."""
        number = _idle_state_machine()
        request = number // 4 * 8 + 4 + number % 4
        self._filling = array("I", self.words)
        self._dma = new_channel(request)
        self.machine = StateMachine(number, program, hz, **pins)
        control = self._dma.pack_ctrl(inc_read=False, treq_sel=request)
        self._dma.config(read=self.machine, write=self._filling, count=self.capacity, ctrl=control)
        _running[self._resource] = self
        self.machine.active(True)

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

    def close(self) -> None:
        if not self.finished:
            super().close()
            self._dma.active(False)
            self._dma.close()
            self.machine.active(False)
            del _running[self._resource]


def new_channel(request: int) -> DMA:
    """A DMA channel. Any that a soft reset left waiting for this request is stopped first."""
    free = []
    try:
        while True:
            free.append(DMA())
    except OSError:
        if not free:
            raise
    for channel in free:
        if channel is free[0] or DMA.unpack_ctrl(channel.ctrl)["treq_sel"] == request:
            channel.active(False)
    for channel in free[1:]:
        channel.close()
    return free[0]


def _idle_state_machine() -> int:
    for number in _STATE_MACHINES:
        try:
            if not StateMachine(number).active():
                return number
        except ValueError:  # Wi-Fi or machine.I2S has it.
            pass
    raise RuntimeError("all the PIO's state machines are in use")
