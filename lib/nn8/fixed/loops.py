"""The loops that the viper and python kernels share.

`dot(a, a_at, b, b_at, count, lines, a_line, b_line, result, at)` stores at `result[at]` the sum of
`lines` lines of `count` products. The lines start `a_line` and `b_line` items apart.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def matmul(
    dot: "Any", a: "Any", b: "Any", result: "Any", rows: int, depth: int, columns: int
) -> None:
    for row in range(rows):
        for column in range(columns):
            dot(a, row * depth, b, column, 1, depth, 1, columns, result, row * columns + column)


def conv2d(
    dot: "Any",
    image: "Any",
    kernel: "Any",
    result: "Any",
    height: int,
    width: int,
    lines: int,
    taps: int,
    same: int,
) -> None:
    at = 0
    for row in range(height if same else height - lines + 1):
        y = row - (lines - 1) // 2 * same
        above = max(0, -y)
        inside = min(lines, height - y) - above
        for column in range(width if same else width - taps + 1):
            x = column - (taps - 1) // 2 * same
            before = max(0, -x)
            count = min(taps, width - x) - before
            corner, first = (y + above) * width + x + before, above * taps + before
            dot(image, corner, kernel, first, count, inside, width, taps, result, at)
            at += 1
