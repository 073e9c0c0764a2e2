"""Between float32 and int8, in integers, so that every board rounds as TFLM does.

The step's scale is a float32, given as its 24-bit mantissa and its biased exponent.
"""

from .part import Part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _divide(step: "Any", bits: int) -> int:
    """The float's size over the scale, rounded to a float32 and then to an integer."""
    doublings = (bits >> 23 & 255) - step.exponent + 1
    if doublings < 0 or not bits & 0x7F800000:
        return 0
    if doublings > 10:
        return 256
    halves, left = divmod((bits & 0x7FFFFF | 0x800000) << doublings, step.mantissa)
    # A quotient within half a float32 step of the next half is rounded up to it.
    precision = 25
    while halves >> 25 - precision:
        precision -= 1
    if step.mantissa - left <= step.mantissa >> precision:
        halves += 1
    return halves + 1 >> 1


def quantize(step: "Any", part: Part) -> None:
    for i in range(part.first, part.last):
        (bits,) = part.read(step.source, 4 * i, 1, "I")
        size = _divide(step, bits)
        value = step.zero_point + (-size if bits >> 31 else size)
        part.write(step.result, i, max(-128, min(127, value)))


def _multiply(step: "Any", size: int) -> int:
    """The bits of the float32 nearest to size * scale."""
    if not size:
        return 0
    product, extra = size * step.mantissa, 0
    while product >> 24 + extra:
        extra += 1
    if extra:
        product = product + (1 << extra - 1) - 1 + (product >> extra & 1) >> extra  # Ties to even.
    return (step.exponent + extra - 1 << 23) + product


def dequantize(step: "Any", part: Part) -> None:
    for i in range(part.first, part.last):
        value = part.read(step.source, i, 1)[0] - step.zero_point
        sign = 0x80000000 if value < 0 else 0
        part.write(step.result, 4 * i, sign | _multiply(step, abs(value)), "I")
