"""How far a step's result may run into a source that nothing reads afterwards."""

from typing import Any

import numpy as np
from nn8 import layout


def _window_lead(step: Any) -> int:
    pixels_each = 1 if step.kind == layout.CONVOLUTION else step.out_width
    firsts = np.arange(0, step.items, step.strip) * pixels_each
    ends = np.minimum(firsts + step.strip * pixels_each, step.items * pixels_each)

    def lowest_read(pixels: Any) -> Any:
        y = pixels // step.out_width * step.stride_y - step.pad_y
        x = pixels % step.out_width * step.stride_x - step.pad_x
        # A window that starts in the padding may be followed by one further left in the same row.
        return np.where(y < 0, 0, y * step.width + np.maximum(x, 0)) * step.channels

    if step.kind == layout.DEPTHWISE and step.out_channels == step.channels:
        # A channel's strip is read before it is written, so only later strips matter.
        firsts, ends = firsts[1:], ends[:-1]
    return int((ends * step.out_channels - lowest_read(firsts)).max(initial=0))


def lead(step: Any) -> int | None:
    """The result may start this far below the source, or any further. None forbids overlap.

    A depthwise result that overlaps its source must keep each channel in the same bytes: see
    `lead_multiple`.
    """
    if step.kind <= layout.SUM:
        # Extreme channels of a convolution are computed again, from the source.
        return None if step.extreme and step.kind != layout.DEPTHWISE else _window_lead(step)
    return 0 if step.kind <= layout.LOOKUP else None


def lead_multiple(step: Any) -> int:
    """The distance between overlapping buffers must be a multiple of this."""
    return int(np.lcm(step.channels, 4)) if step.kind == layout.DEPTHWISE else 4
