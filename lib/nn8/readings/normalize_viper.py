"""normalize_python.py without allocating: float32 sums and products, done in integers.

They round as IEEE 754 says, except that values below 1.2e-38 count as zero.
"""

import micropython

from ..plain import ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@micropython.viper
def _combine(values: ptr32, count: int, others: ptr32, channels: int, adding: int) -> int:
    sign = 1
    sign <<= 31  # As a constant it would be a long integer.
    channel = 0
    for i in range(count):
        a = values[i]
        b = others[channel]
        channel += 1
        if channel == channels:
            channel = 0
        if adding and (a & sign - 1) < (b & sign - 1):
            x = a
            a = b
            b = x
        power = a >> 23 & 255
        other_power = b >> 23 & 255
        x = a & 0x7FFFFF | 0x800000
        y = b & 0x7FFFFF | 0x800000
        # x becomes the result's mantissa with three more bits, the last set if any are lost.
        if adding:
            gap = power - other_power
            x <<= 3
            if other_power and gap < 26:
                y = y << 3 >> gap | int(y << 3 & (1 << gap) - 1 != 0)
                x += 0 - y if (a ^ b) & sign else y
            elif not power:
                x = 0
        else:
            a ^= b & sign
            low = (x & 4095) * (y & 4095)
            middle = (x >> 12) * (y & 4095) + (x & 4095) * (y >> 12) + (low >> 12)
            x = ((x >> 12) * (y >> 12) << 4) + (middle >> 8) | int(middle & 255 | low & 4095 != 0)
            if not (power and other_power):
                x = 0
        if power < 255:
            if not adding:
                power += other_power - 127
            if x >> 27:
                x = x >> 1 | x & 1
                power += 1
            while x and not x >> 26:
                x <<= 1
                power -= 1
            if power > 254 and x:
                x = 1 << 26
                power = 255
            a &= sign
            if x and power > 0:
                a |= (power - 1 << 23) + (x + 3 + (x >> 3 & 1) >> 3)
        values[i] = a
    return 0


def normalize(values: "Any", count: int, biases: "Any", scales: "Any", channels: int) -> None:
    _combine(values, count, biases, channels, 1)
    _combine(values, count, scales, channels, 0)
