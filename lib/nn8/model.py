"""A loaded model."""

from . import backends, layout
from .file import File, damaged
from .memory import Arena, allocate
from .ports import Port

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WHOLE_WINDOW = 1 << 26


def shared_arena(*sources: "Any") -> Arena:
    """An arena large enough for each of these models: pass it to Model as `arena`."""
    headers = [File(source).header for source in sources]
    return Arena(max(h.arena for h in headers), max(h.scratch for h in headers))


class Model:
    """`source` is the path of a .nn8 file, or a buffer that holds one and must not change."""

    def __init__(
        self, source: "Any", backend: str | None = None, arena: Arena | None = None
    ) -> None:
        self.backend, self._kernels = backends.choose(backend)
        self._file = file = File(source)
        self.data = file.data
        self._describe(file.meta, file.sizes)
        header = file.header
        arena = arena or Arena(header.arena, header.scratch)
        if len(arena.activations) < header.arena or len(arena.scratch) < header.scratch:
            raise ValueError("the arena is too small: give this model to shared_arena() too")
        self._arena = arena
        self._spaces = spaces = [file.data, arena.activations]
        for size, typecode in zip(file.sizes[layout.STATE :], "bBfi"):  # noqa: B905
            spaces.append(allocate(size, "the model's state", typecode) if size else None)
        spaces += [arena.scratch, None]
        self.inputs = tuple(port.view(spaces) for port in self.input_info)
        self.outputs = tuple(port.view(spaces) for port in self.output_info)
        self.input, self.output = self.inputs[0], self.outputs[0]
        self._steps = file.run_steps
        self._input_at, self._input_size = self.input_info[0].operand, self.input_info[0].size
        if self.backend == "native":
            self._walk = self._kernels.run
        else:
            from . import walk

            kernels = self._kernels
            self._walk = lambda steps, spaces, frames: walk.run(kernels, steps, spaces, frames)
        self.reset()

    def _describe(self, meta: "Any", sizes: "Any") -> None:
        try:
            self.input_info = tuple(Port(entry, sizes) for entry in meta.pop("inputs"))
            self.output_info = tuple(Port(entry, sizes) for entry in meta.pop("outputs"))
            self._frame, self.stream_stride = meta.pop("window", (0, 0))
            if type(self._frame) is not int or self._frame < 0 or not self.output_info:
                raise ValueError("window")
            if self.input_info[0].size % (self._frame or 1):
                raise ValueError("window")
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
            raise damaged("its description")  # noqa: B904  # MicroPython has no chaining.
        self.meta = meta

    def run(self, data: "Any" = None) -> None:
        """Compute the outputs, first copying `data` to the input if it is given."""
        if data is not None:
            kernels = self._kernels
            if kernels.size_of(data) != self._input_size or len(self.inputs) > 1:
                raise self._wrong_input(data)
            kernels.store(self._spaces, self._input_at, data, self._input_size)
        # Should the run be interrupted, the next one must not trust what it left.
        frames, self._pushed = self._pushed, _WHOLE_WINDOW
        self._walk(self._steps, self._spaces, frames)
        self._pushed = 0

    def _wrong_input(self, data: "Any") -> ValueError:
        if len(self.inputs) > 1:
            return ValueError("this model has several inputs: fill model.inputs, then call run()")
        port = self.input_info[0]
        return ValueError(
            f"the input takes {port.size} bytes ({port.type}, shape {port.shape}),"
            + f" not {self._kernels.size_of(data)}"
        )

    def push(self, frames: "Any", count: int = -1) -> None:
        """Slide whole frames into the window: the first `count`, or else all of them."""
        kernels, frame, window = self._kernels, self._frame, self._input_size
        if not frame:
            raise ValueError("this model keeps no window: convert it with --stream")
        held = kernels.size_of(frames)
        size = held if count < 0 else count * frame
        if size % frame or size > held:
            raise ValueError(f"a frame is {frame} bytes, and {held} were given")
        spaces, at = self._spaces, self._input_at
        if size < window:
            kernels.move(spaces, at, at + size * layout.SPACES, window - size)
            kernels.store(spaces, at + (window - size) * layout.SPACES, frames, size)
        else:
            kernels.store(spaces, at, frames, window, size - window)
        self._pushed = min(self._pushed + size // frame, _WHOLE_WINDOW)

    def reset(self) -> None:
        """Clear the state and the window, as they were when the model was loaded."""
        self._pushed = _WHOLE_WINDOW
        self._walk(self._file.reset_steps, self._spaces, 0)
