"""An I2S microphone on a Pico or Pico 2, through PIO and DMA.

machine.I2S works there too, but moves each byte twice in software, which takes a fifth of the CPU.
"""

from machine import Pin
from rp2 import PIO, asm_pio

from kws.dma import DmaMicrophone

_CYCLES_HZ = 16000 * 64 * 2  # Samples, clocks in each, and instructions in a clock.


# The side bits are WS and SCK. The first bit after WS falls still belongs to the other channel.
# ruff: noqa: F821
@asm_pio(sideset_init=(PIO.OUT_LOW, PIO.OUT_LOW), fifo_join=PIO.JOIN_RX)  # type: ignore[misc]
def _read_left() -> None:
    set(x, 30).side(0b00)  # type: ignore
    label("left")  # type: ignore
    in_(pins, 1).side(0b01)  # type: ignore
    jmp(x_dec, "left").side(0b00)  # type: ignore
    in_(pins, 1).side(0b01)  # type: ignore
    set(x, 30).side(0b10)  # type: ignore
    label("right")  # type: ignore
    nop().side(0b11)  # type: ignore
    jmp(x_dec, "right").side(0b10)  # type: ignore
    push(noblock).side(0b11)  # type: ignore


class I2SMicrophone(DmaMicrophone):
    """Tie its L/R pin low. These microphones are quiet, so the default gain is 16."""

    def __init__(self, sck: int, ws: int, sd: int, gain: float = 16, buffer_ms: int = 128) -> None:
        if ws != sck + 1 or sd in (sck, ws):
            raise ValueError("ws must be the pin after sck, and sd a third")
        self.claim(sck)
        super().__init__(20, 11, True, gain, buffer_ms)
        # Pulled down, so that a loose wire reads as no signal.
        data = Pin(sd, Pin.IN, Pin.PULL_DOWN)
        self.start(_read_left, _CYCLES_HZ, in_base=data, sideset_base=Pin(sck))
