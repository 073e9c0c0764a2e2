"""A keyword model's accuracy on a folder of recordings, with a subfolder for each label."""

import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import kws
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from nn8_host.audio import hearing
from nn8_host.audio.reading import find_audio, read_audio
from nn8_host.errors import Refusal

# Speech Commands keeps long recordings for augmentation here, beside its words.
NOT_A_LABEL = "_background_noise_"


@dataclass
class Confusion:
    """counts[spoken, answered], both in the order of `labels`."""

    labels: list[str]
    counts: NDArray[np.int64]
    unknown_folders: list[str]

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def recall(self) -> dict[str, float]:
        """For the labels that have recordings."""
        return {
            label: float(row[index] / row.sum())
            for index, (label, row) in enumerate(zip(self.labels, self.counts, strict=True))
            if row.any()
        }

    def table(self) -> str:
        first = max(len(label) for label in [*self.labels, "spoken"])
        widths = [max(len(label), len(str(self.counts.max()))) + 2 for label in self.labels]

        def line(name: str, cells: Sequence[object], last: str) -> str:
            middle = "".join(f"{cell:>{width}}" for cell, width in zip(cells, widths, strict=True))
            return f"{name:<{first}}{middle}{last:>8}"

        rows = [
            line(label, self.counts[self.labels.index(label)].tolist(), f"{recall:.1%}")
            for label, recall in self.recall.items()
        ]
        return "\n".join([line("spoken", self.labels, "recall"), *rows])

    def picture(self, file_format: str) -> bytes:
        from matplotlib.figure import Figure

        side = 2.5 + 0.45 * len(self.labels)
        figure = Figure(figsize=(side, side), layout="constrained")
        axes = figure.subplots()
        shares = self.counts / self.counts.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        places = range(len(self.labels))
        axes.set_xticks(places, self.labels, rotation=45, ha="right", parse_math=False)
        axes.set_yticks(places, self.labels, parse_math=False)
        axes.set(xlabel="answered", ylabel="spoken", title=f"Accuracy {self.accuracy:.1%}")
        for row, column in zip(*self.counts.nonzero(), strict=True):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, self.counts[row, column], ha="center", va="center", color=colour)
        data = io.BytesIO()
        figure.savefig(data, format=file_format, dpi=120)
        return data.getvalue()


def evaluate(model: bytes, folder: Path, labels: str | None = None, on: str = "unix") -> Confusion:
    loaded = hearing.inspect(model, labels)
    if not loaded.meta.get("labels"):
        raise Refusal("the model has no labels: name its scores in order with --labels")
    names = list(loaded.meta["labels"])
    if "unknown" not in map(_plain, names):
        names.append("unknown")
    places = {_plain(name): index for index, name in enumerate(names)}

    files = _labelled_files(folder)
    spoken = [places.get(_plain(label), places["unknown"]) for label in files.values()]
    clips = map(read_audio, tqdm(files, unit="clip", disable=None, leave=False))
    if kws.is_stateful(loaded):
        # A wake-word model has no window to classify, so its listener's first word counts.
        heard = (hearing.replay(loaded, trace) for trace in hearing.trace(model, clips, on))
        answered = [names.index(words[0].label) if words else places["unknown"] for words in heard]
    else:
        answered = hearing.classify(model, clips, on)
    counts = np.zeros((len(names), len(names)), np.int64)
    np.add.at(counts, (spoken, answered), 1)
    others = sorted({label for label in files.values() if _plain(label) not in places})
    return Confusion(names, counts, others)


def _labelled_files(folder: Path) -> dict[Path, str]:
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder")
    files = {
        file: subfolder.name
        for subfolder in sorted(folder.iterdir())
        if subfolder.is_dir() and subfolder.name != NOT_A_LABEL
        if not subfolder.name.startswith(".")
        for file in find_audio(subfolder)
    }
    if not files:
        raise Refusal(f"{folder} needs a subfolder of recordings for each label, such as yes/1.wav")
    return files


def _plain(label: str) -> str:
    """Folders and labels match whatever their case, and `_silence_` is `silence`."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", label).casefold()).strip()
