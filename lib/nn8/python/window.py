"""Which input pixels an output pixel sees."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def taps(step: "Any", pixel: int) -> "list[int | None]":
    """The offset in the source of each pixel under the window, or None where it sees padding."""
    top = pixel // step.out_width * step.stride_y - step.pad_y
    left = pixel % step.out_width * step.stride_x - step.pad_x
    return [
        (y * step.width + x) * step.channels
        if 0 <= y < step.height and 0 <= x < step.width
        else None
        for y in range(top, top + step.kernel_y * step.dilation_y, step.dilation_y)
        for x in range(left, left + step.kernel_x * step.dilation_x, step.dilation_x)
    ]
