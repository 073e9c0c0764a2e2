"""The largest in a window is the largest of its rows' largest, and neighbours share those rows."""

from dataclasses import replace

from nn8_host.graph import Axis, Buffer, Operation, Pool, Window


def split_pool(operation: Operation) -> list[Operation]:
    """One pool along the rows and one down the columns, where that saves most of the work."""
    if not isinstance(operation, Pool) or operation.kind != "max":
        return [operation]
    y, x, channels = operation.window.y, operation.window.x, operation.window.channels
    if y.size * x.kernel + y.out * y.kernel >= 0.75 * y.out * y.kernel * x.kernel:
        return [operation]
    rows = Buffer(operation.result.name, y.size * x.out * channels)
    return [
        replace(operation, result=rows, window=Window(Axis(y.size, y.size), x, channels)),
        replace(operation, source=rows, window=Window(y, Axis(x.out, x.out), channels)),
    ]
