"""16 kHz samples to the int8 frames that a model was trained on."""

from array import array

from nn8.plain import const

from kws import tables
from kws.backends import load_kernels

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from nn8 import Model

_WINDOW = const(480)
_BANDS = const(8)
_NOISE = const(48)
# The MFCCs' causal gain, chosen for DS-CNN on the validation speakers.
_LEAST_PEAK = const(2048)
_PEAK_DECAY = const(512)
# ln 2, the DCT's 2 / sqrt(80), and Q13.
_MFCC_UNIT = 1269.7
_BYTES = (bytes, bytearray)


class Frontend:
    """`kind` is "micro", TensorFlow's microfrontend, or "mfcc", as for MLPerf's DS-CNN.

    MFCCs are quantised with `scale` and `zero_point`. They are relative to the loudest recent
    sample, but to no less than `least_peak`; so 32767 turns the automatic gain off.
    """

    def __init__(
        self,
        kind: str = "micro",
        step_ms: int = 20,
        scale: float = 1.0,
        zero_point: int = 0,
        least_peak: int = _LEAST_PEAK,
        backend: "str | None" = None,
    ) -> None:
        if kind not in ("micro", "mfcc") or step_ms not in (10, 20):
            raise ValueError("a front end is micro or mfcc, with a step of 10 or 20 ms")
        if not (scale >= 0.05 and -128 <= zero_point <= 127 and 0 < least_peak <= 32767):
            raise ValueError("scale, zero_point or least_peak is out of range for MFCCs")
        self.backend, kernels = load_kernels(backend)
        self.channels = 40 if kind == "micro" else 10
        self.step_ms = step_ms
        self._step = 16 * step_ms
        self._feed = kernels.feed
        # A copy is aligned and in RAM, which frozen bytes are not.
        self._tables = array(
            "H", tables.COMMON + (tables.MICRO if kind == "micro" else tables.MFCC)
        )
        self._state = array("i", bytes(4 * kernels.state_words()))
        decay = _PEAK_DECAY * step_ms // 20
        gain = (least_peak, least_peak, decay, round(_MFCC_UNIT / scale), zero_point + 128)
        self._state[1:_BANDS] = array("i", (self._step, self.channels) + gain)  # noqa: RUF005
        self.levels = memoryview(self._state)[_BANDS:_NOISE]
        self._samples: Any = None
        self._start = self._stop = self._offset = 0
        self.reset()

    @classmethod
    def for_model(cls, model: "Model", **options: "Any") -> "Frontend":
        settings = model.meta.get("frontend", {})
        if "kind" not in settings:
            raise ValueError("the model names no front end: convert it with --frontend")
        if settings["kind"] != "mfcc":
            return cls(settings["kind"], settings["step_ms"], **options)
        info = model.input_info[0]
        return cls("mfcc", settings["step_ms"], info.scale, info.zero_point, **options)

    def feed(
        self, samples: "Any", frames: "Any", start: int = 0, stop: int = -1, first: int = 0
    ) -> int:
        """Take samples[start:stop] of an array("h"), and return how many frames that completed.

        They are written to the bytearray `frames`, from its frame number `first` on.
        """
        if isinstance(samples, _BYTES):
            raise TypeError('samples must be an array("h")')
        self._samples, self._start, self._offset = samples, start, first * self.channels
        self._stop = len(samples) if stop < 0 else stop
        return self._call(frames)

    def _call(self, frames: "Any") -> int:
        """Apart from `feed`, and with few arguments, for the reason given in listener.py."""
        return self._feed(
            self._state, self._tables, self._samples, self._start, self._stop, frames, self._offset
        )

    def frames_from(self, samples: int) -> int:
        """How many frames that many more samples would complete."""
        beyond = self._state[0] + samples - _WINDOW
        return 0 if beyond < 0 else beyond // self._step + 1

    def samples_for(self, frames: int) -> int:
        """How many more samples it takes to complete that many frames, at least one."""
        return _WINDOW - self._state[0] + (frames - 1) * self._step

    def reset(self) -> None:
        """Forget the samples, the noise estimate and the gain."""
        state = self._state
        state[0] = 0
        state[3] = state[4]
        for band in range(40):
            state[_NOISE + band] = 0
