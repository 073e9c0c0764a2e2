"""Real values into a model's input, and out of its output."""

from array import array

from .. import backends, layout
from ..direct.operands import Signature, check_result, each, listed, whole
from ..direct.program import FLIP_SIGN, RESULT, SOURCE, SPARE, Program, float_step, lookup, step
from ..memory import allocate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TYPECODES = {"int8": "b", "uint8": "B", "float32": "f"}
_NORMALIZERS = ("nn8.readings.normalize_viper",) * 2 + ("nn8.readings.normalize_python",)
_BUFFERS = (array, memoryview)
_PIECE = 128  # Readings are converted about this many at a time, however large the input is.


def _program(backend: str, port: "Any", kind: int, count: int) -> Program:
    """Converts `count` items to a port's type (QUANTIZE) or from it (DEQUANTIZE)."""
    if port.type not in _TYPECODES:
        raise ValueError(f"{port.name} holds {port.type}, which has no scale: use it as it is")
    reals, items = ("the result", count, "f"), ("the tensor", count, _TYPECODES[port.type])
    signature = (
        Signature(reals, None, items) if kind == layout.QUANTIZE else Signature(items, None, reals)
    )
    if port.type == "float32":
        move = step(layout.MOVE, 4 * count, SOURCE, RESULT, depth=1, entries=0)
        return Program(backend, [move], signature)
    scale, zero = port.scale, port.zero_point
    if port.type == "int8":
        return Program(backend, [float_step(kind, count, SOURCE, RESULT, scale, zero)], signature)
    if kind == layout.QUANTIZE:
        steps = [float_step(kind, count, SOURCE, SPARE, scale, zero - 128)]
        steps.append(lookup(count, SPARE, RESULT))
    else:
        steps = [lookup(count, SOURCE, SPARE)]
        steps.append(float_step(kind, count, SPARE, RESULT, scale, zero - 128))
    return Program(backend, steps, signature, FLIP_SIGN, count)


def _constants(values: "Any", channels: int, name: str) -> "Any":
    values = each(values, channels, name)
    if not all(abs(value) < 1e38 for value in values):
        raise ValueError(name + " must be finite")
    return array("f", values)


class InputQuantizer:
    """Fills a model's input from (reading + bias) * scale / 2**shift, worked out in float32.

    `bias`, `scale` and `shift` may each be one number, or one for each channel; channels take
    turns in the readings. Left out, they are those that the model was converted with.
    """

    def __init__(
        self,
        model: "Any",
        bias: "Any" = None,
        scale: "Any" = None,
        shift: "Any" = 0,
        index: int = 0,
    ) -> None:
        self._model, self._index = model, index
        port = model.input_info[index]
        count = port.size // port.item_bytes
        if bias is None and scale is None and port is model.input_info[0]:
            stored = model.meta.get("normalization", {})
            bias, scale = stored.get("bias"), stored.get("scale")
        biases, scales = listed(0 if bias is None else bias), listed(1 if scale is None else scale)
        self.channels = channels = max(len(biases), len(scales), len(listed(shift)))
        if count % channels:
            raise ValueError(f"{channels} channels do not fit the input's shape, {port.shape}")
        shifts = [whole(bits, "a shift", 0, 63) for bits in each(shift, channels, "shift")]
        scales = [x / 2.0 ** shifts[i] for i, x in enumerate(each(scales, channels, "scale"))]
        self._biases = _constants(biases, channels, "bias")
        self._scales = _constants(scales, channels, "scale")
        self._normalize = None
        if any(self._biases) or any(x != 1 for x in self._scales):
            wanted = "python" if model.backend == "python" else None
            self._normalize = backends.choose(wanted, _NORMALIZERS)[1].normalize
        piece = min(count, max(1, _PIECE // channels) * channels)
        self._program = _program(model.backend, port, layout.QUANTIZE, piece)
        self._typecode, self._item_bytes = _TYPECODES[port.type], port.item_bytes
        self._reals = allocate(4 * piece, "the readings", "f")
        self._items = allocate(piece * port.item_bytes, "the readings")
        self._spaces: Any = [None] * layout.SPACES
        self._spaces[SOURCE] = self._reals

    def __call__(self, readings: "Any", result: "Any" = None) -> None:
        """Fill the input, or else `result`: a buffer of the input's type, such as one to push."""
        kernels, reals, spaces = self._program.kernels, self._reals, self._spaces
        count = len(readings)
        if result is None:
            result = self._model.inputs[self._index]
            if count != len(result):
                raise ValueError(f"the input takes {len(result)} readings, not {count}")
        elif count % self.channels:
            raise ValueError(f"{count} readings do not divide into {self.channels} channels")
        check_result(kernels, result, "the result", count, self._typecode)
        is_float32 = (
            count
            and isinstance(readings, _BUFFERS)
            and kernels.size_of(readings) == 4 * count
            and kernels.holds_floats(readings)
        )
        spaces[RESULT] = result
        done = 0
        while done < count:
            size = min(len(reals), count - done)
            if is_float32:
                kernels.store(spaces, SOURCE, readings, 4 * size, 4 * done)
            else:
                for i in range(size):
                    reals[i] = readings[done + i]
            if self._normalize:
                self._normalize(reals, size, self._biases, self._scales, self.channels)
            self._program.shorten(size * self._item_bytes)
            self._program.run(reals, None, self._items)
            at = RESULT + done * self._item_bytes * layout.SPACES
            kernels.store(spaces, at, self._items, size * self._item_bytes)
            done += size


class OutputDequantizer:
    """Reads a model's output as real values."""

    def __init__(self, model: "Any", index: int = 0) -> None:
        self._model, self._index = model, index
        port = model.output_info[index]
        count = port.size // port.item_bytes
        self._program = _program(model.backend, port, layout.DEQUANTIZE, count)

    def __call__(self, result: "Any" = None) -> "Any":
        """Fill an array('f') or a list, or else return a new list."""
        output = self._model.outputs[self._index]  # This raises while a Job is writing it.
        if result is None:
            return list(self(allocate(4 * len(output), "the result", "f")))
        if not isinstance(result, list):
            return self._program.run(output, None, result)
        if len(result) != len(output):
            raise ValueError(f"the result must hold {len(output)} values, not {len(result)}")
        result[:] = self()
        return result
