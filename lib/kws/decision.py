"""From a stream of scores to one event for each spoken word."""

from array import array

from kws import labels_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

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
    ) -> None:
        if not (threshold > 0 and 1 <= average <= 100 and hold_off_ms >= 0):
            raise ValueError("need threshold > 0, average from 1 to 100 and hold_off_ms >= 0")
        if threshold > 256 * scale:
            raise ValueError("no score can reach that threshold: give a probability, such as 0.8")
        self._words = tuple(index for index, label in enumerate(labels) if is_word(label))
        # A probability's highest code counts as 1, as it does in microWakeWord's cutoffs.
        self._scale = (1 / 255 if scale == 1 / 256 else scale) / average
        self._zero_point = zero_point
        self._least_total = max(1, int(threshold / self._scale + 0.99))
        self._hold_off_ms = int(hold_off_ms)
        self._totals = array("i", bytes(4 * len(labels)))
        self._history = array("h", bytes(2 * average * len(self._words)))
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
        )

    def reset(self) -> None:
        for index in range(len(self._history)):
            self._history[index] = self._zero_point
        for index in range(len(self._totals)):
            self._totals[index] = 0
        self._oldest = self._wait_ms = self._fired_total = 0
        self._held = -1
        self._settling_ms = _SETTLING_MS

    @property
    def score(self) -> float:
        """The mean score of the last word to fire."""
        return self._fired_total * self._scale

    def update(self, scores: "Sequence[int]", elapsed_ms: int) -> int:
        """Take the next result. Returns the index of the word that fires, or -1."""
        self._add(scores)
        best = self._best()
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

    def _add(self, scores: "Sequence[int]") -> None:
        slot, index = self._oldest, len(self._words)
        while index:
            index -= 1
            word = self._words[index]
            self._totals[word] += scores[word] - self._history[slot]
            self._history[slot] = scores[word]
            slot += 1
        self._oldest = slot % (len(self._history) or 1)

    def _best(self) -> int:
        """The word with the highest mean, if that reaches the threshold."""
        best, most = -1, self._least_total - 1
        for word in self._words:
            if self._totals[word] > most:
                best, most = word, self._totals[word]
        return best
