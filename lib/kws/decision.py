"""From a stream of scores to one event for each spoken word."""

from array import array

from kws import labels_of

try:
    from kws.totals_viper import slide_totals
except (ImportError, ValueError, SyntaxError):
    from kws.totals import slide_totals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from nn8 import Model

# Until the front end knows the room's noise, that noise looks like the start of a word.
_SETTLING_MS = 400


def is_word(label: str) -> bool:
    return label.lower() not in ("unknown", "silence") and not label.startswith("_")


class Decision:
    """A word fires when the mean of its last `average` scores reaches `threshold`.

    Nothing fires for `hold_off_ms` after that, and the same word not until its mean has dropped.
    """

    def __init__(
        self,
        labels: "Sequence[str]",
        scale: float,
        zero_point: int,
        threshold: float,
        average: int,
        hold_off_ms: int,
        signed: bool = True,
    ) -> None:
        if not (threshold > 0 and 1 <= average <= 100 and hold_off_ms >= 0):
            raise ValueError("need threshold > 0, average from 1 to 100 and hold_off_ms >= 0")
        if threshold > 256 * scale:
            raise ValueError("no score can reach that threshold: give a probability, such as 0.8")
        self._words = array("H", [index for index, label in enumerate(labels) if is_word(label)])
        self._count, self._sign = len(self._words), 128 if signed else 0
        # A probability's highest code counts as 1, as it does in microWakeWord's cutoffs.
        self._scale = (1 / 255 if scale == 1 / 256 else scale) / average
        self._zero = zero_point + self._sign
        self._zero_total = average * self._zero
        self._least_total = self._zero_total + max(1, int(threshold / self._scale + 0.99))
        self._hold_off_ms = int(hold_off_ms)
        self._totals = array("i", bytes(4 * len(labels)))
        self._history = bytearray(average * self._count)
        self._history_size = len(self._history)
        self.reset()

    @classmethod
    def for_model(
        cls,
        model: "Model",
        threshold: "float | None" = None,
        average: "int | None" = None,
        hold_off_ms: "int | None" = None,
    ) -> "Decision":
        settings, info = model.meta.get("listener", {}), model.output_info[0]
        return cls(
            labels_of(model),
            info.scale,
            info.zero_point,
            settings.get("threshold", 0.8) if threshold is None else threshold,
            settings.get("average", 3) if average is None else average,
            settings.get("hold_off_ms", 750) if hold_off_ms is None else hold_off_ms,
            info.type == "int8",
        )

    def reset(self) -> None:
        for index in range(len(self._history)):
            self._history[index] = self._zero
        for index in range(len(self._totals)):
            self._totals[index] = self._zero_total
        self._oldest = self._wait_ms = 0
        self._fired_total = self._zero_total
        self._held = -1
        self._settling_ms = _SETTLING_MS

    @property
    def score(self) -> float:
        """The mean score of the last word to fire."""
        return (self._fired_total - self._zero_total) * self._scale

    def update(self, scores: "Any", elapsed_ms: int) -> int:
        """Take the next result. Returns the index of the word that fires, or -1."""
        best = self._slide(scores)
        self._oldest += self._count
        if self._oldest == self._history_size:
            self._oldest = 0
        if best >= 0 and self._totals[best] < self._least_total:
            best = -1
        if self._held >= 0 and self._totals[self._held] < self._least_total:
            self._held = -1
        if self._wait_ms > 0:
            self._wait_ms -= elapsed_ms
        if self._settling_ms > 0:
            self._settling_ms -= elapsed_ms
            self._held = best
        if best < 0 or best == self._held or self._wait_ms > 0:
            return -1
        self._held, self._fired_total, self._wait_ms = best, self._totals[best], self._hold_off_ms
        return best

    def _slide(self, scores: "Any") -> int:
        return slide_totals(
            self._totals, self._history, self._oldest, scores, self._sign, self._words, self._count
        )
