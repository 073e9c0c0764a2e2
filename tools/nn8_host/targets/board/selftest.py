"""Deploy runs these on the host and on the board, and compares the checksums that they return."""

import gc
from array import array
from binascii import crc32

import rig_clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def _noise(count: int, seed: int) -> "Iterator[int]":
    for _ in range(count):
        seed = seed * 75 % 65537
        yield seed >> 4 & 255


def check_model(source: "str | bytes") -> "tuple[int, str, int]":
    """A checksum of the outputs, the back end, and the microseconds that an inference took."""
    import nn8

    gc.collect()
    model = nn8.Model(source)
    checksum = 0
    for divisor in (1, 8):  # Full-scale noise saturates some models, so quieter noise follows.
        model.reset()
        for view, port in zip(model.inputs, model.input_info):  # noqa: B905
            for index, byte in enumerate(_noise(len(view), divisor)):
                value = (byte - 128) // divisor
                view[index] = value + 128 if port.type == "uint8" else value
        rig_clock.start()
        model.run()
        took = rig_clock.stop()
        for view in model.outputs:
            checksum = crc32(bytes(view), checksum)
    return checksum, model.backend, took


def check_front_end() -> "tuple[int, str, int]":
    from kws.frontend import Frontend

    gc.collect()
    frontend = Frontend()
    samples = array("h", (64 * (byte - 128) for byte in _noise(480, 1)))
    frame = bytearray(frontend.channels)
    rig_clock.start()
    frontend.feed(samples, frame)
    took = rig_clock.stop()
    return crc32(frame), frontend.backend, took
