"""A loaded model."""

from . import backends, layout
from .loader.file import HEADER_BYTES, File, damaged, is_path, open_file, read_header
from .loader.ports import Port
from .memory import Arena, allocate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WHOLE_WINDOW = 1 << 26
_VIEWS = ("input", "inputs", "output", "outputs")


def shared_arena(*sources: "Any") -> Arena:
    """An arena large enough for each of these models: pass it to Model as `arena`."""
    size = 0
    for source in sources:
        if is_path(source):
            with open_file(source) as file:
                header = read_header(file.read(HEADER_BYTES), file.seek(0, 2))
        else:
            header = read_header(source, len(source))
        size = max(size, header.arena)
    return Arena(size)


class Model:
    """`source` is the path of a .nn8 file, or a buffer that holds one and must not change.

    A file's weights are `paged`, or read as they are needed, if they would crowd the heap.
    `data` is the source for another Model that shares this one's weights.
    """

    def __init__(
        self,
        source: "Any",
        backend: str | None = None,
        arena: Arena | None = None,
        paged: bool | None = None,
    ) -> None:
        self.backend, self._kernels = backends.choose(backend)
        self._file = file = File(source, paged, bool(arena))
        self.paged = file.stream is not None
        self.data = source if self.paged else file.data
        self._describe(file.meta, file.sizes)
        header = file.header
        self._arena = own = arena or Arena(header.arena)
        if len(own.activations) < header.arena:
            raise ValueError("the arena is too small: give this model to shared_arena() too")
        self._spaces = spaces = [file.data, own.activations]
        for size, typecode in zip(file.sizes[layout.STATE :], "bBfi"):  # noqa: B905
            spaces.append(allocate(size, "the model's state", typecode) if size else None)
        spaces += [own.activations, None]
        self.inputs = tuple(port.view(spaces) for port in self.input_info)
        self.outputs = tuple(port.view(spaces) for port in self.output_info)
        self.input, self.output = self.inputs[0], self.outputs[0]
        self._views: Any = None
        self._steps = file.run_steps
        self._input_at, self._input_size = self.input_info[0].operand, self.input_info[0].size
        self._only_input_size = self._input_size if len(self.input_info) == 1 else -1
        self._walk = backends.walker(self._kernels)
        backends.prepare(self._kernels, file.run_steps, file.reset_steps)
        self._run = self._walk
        self._pager: Any = None
        self._pushed = WHOLE_WINDOW  # Frames since the last run.
        if self.paged:
            from .realtime.paging import Pager

            self._pager = Pager(file, self._kernels, spaces)
            self._run = self._pager.run
        self._guarded = bytearray(1)
        if arena:
            self._guard_views()
        elif hasattr(self._kernels, "bind") and not (self.paged or self.stream_stride):
            self._bind_run()
        self.reset()

    def _bind_run(self) -> None:
        if type(self) is Model:  # A subclass may have a run() of its own.
            place = self._input_at, self._only_input_size
            bound = self._kernels.bind(self._steps, self._spaces, *place, self._guarded, self.run)
            self.run = bound  # type: ignore[method-assign]

    def _describe(self, meta: "Any", sizes: "Any") -> None:
        try:
            self.input_info = tuple(Port(entry, sizes) for entry in meta.pop("inputs"))
            self.output_info = tuple(Port(entry, sizes) for entry in meta.pop("outputs"))
            self._frame, self.stream_stride = meta.pop("window", (0, 0))
            if (
                type(self._frame + self.stream_stride) is not int
                or self._frame < 0
                or not self.output_info
            ):
                raise ValueError("window")
            if self.input_info[0].size % (self._frame or 1):
                raise ValueError("window")
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
            raise damaged("its description")  # noqa: B904  # MicroPython has no chaining.
        self.meta = meta

    def _guard_views(self) -> None:
        """From now on __getattr__ hands them out. Models that nothing can disturb skip that."""
        self._guarded[0] = True
        if not self._views:
            self._views = {name: getattr(self, name) for name in _VIEWS}
            for name in _VIEWS:
                delattr(self, name)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> "Any":
            if name not in _VIEWS:
                raise AttributeError(f"'Model' object has no attribute '{name}'")
            if name.startswith("input") or self._arena.busy is self:
                self.require_idle()
            return self._views[name]

    def require_idle(self) -> None:
        """Raise RuntimeError if a Job is using this model or its arena."""
        if self._arena.busy:
            who = "this model" if self._arena.busy is self else "another model on this arena"
            raise RuntimeError(who + " is still running: collect() or cancel() its job first")

    def run(self, data: "Any" = None) -> None:
        """Compute the outputs, first copying `data` to the input if it is given."""
        if self._arena.busy:
            self.require_idle()
        if data is not None:
            if self._kernels.size_of(data) != self._only_input_size:
                raise self._wrong_input(data)
            self._kernels.store(self._spaces, self._input_at, data, self._input_size)
        # Should the run be interrupted, the next one must not trust what it left.
        frames, self._pushed = self._pushed, WHOLE_WINDOW
        self._run(self._steps, self._spaces, frames)
        self._pushed = 0

    def _wrong_input(self, data: "Any") -> ValueError:
        if len(self.input_info) > 1:
            return ValueError("this model has several inputs: fill model.inputs, then call run()")
        port = self.input_info[0]
        return ValueError(
            f"the input takes {port.size} bytes ({port.type}, shape {port.shape}),"
            + f" not {self._kernels.size_of(data)}"
        )

    def push(self, frames: "Any", count: int = -1) -> None:
        """Slide whole frames into the window: the first `count`, or else all of them."""
        if self._arena.busy:
            self.require_idle()
        if not self._frame:
            raise ValueError("this model keeps no window: convert it with --stream")
        held = self._kernels.size_of(frames)
        size = held if count < 0 else count * self._frame
        if size % self._frame or size > held:
            raise ValueError(f"a frame is {self._frame} bytes, and {held} were given")
        if size < self._input_size:
            self._append(frames, size, self._input_size - size)
        else:
            self._replace(frames, size - self._input_size)
        self._pushed = min(self._pushed + size // self._frame, WHOLE_WINDOW)

    # MicroPython takes a frame of over 11 slots from the heap, so these are apart from push().

    def _append(self, frames: "Any", size: int, kept: int) -> None:
        at = self._input_at
        self._kernels.move(self._spaces, at, size * layout.SPACES + at, kept)
        self._kernels.store(self._spaces, kept * layout.SPACES + at, frames, size)

    def _replace(self, frames: "Any", skip: int) -> None:
        self._kernels.store(self._spaces, self._input_at, frames, self._input_size, skip)

    def reset(self) -> None:
        """Clear the state and the window, as they were when the model was loaded."""
        self.require_idle()
        self._pushed = WHOLE_WINDOW
        self._walk(self._file.reset_steps, self._spaces, 0)
