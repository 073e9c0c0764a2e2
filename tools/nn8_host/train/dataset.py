"""Finding a user's recordings, naming the labels, and holding speakers out. No audio is read."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nn8_host.audio import find_audio
from nn8_host.errors import Refusal

UNKNOWN, SILENCE = "unknown", "silence"
NOISE_FOLDERS = {SILENCE, "background_noise"}
HELD_OUT_SHARE = 0.1
FEWEST_RECORDINGS = 3
MOST_LABELS = 64


@dataclass(frozen=True)
class Recording:
    path: Path
    word: str
    speaker: str
    synthetic: bool = False


@dataclass
class Dataset:
    training: list[Recording] = field(default_factory=list)
    validation: list[Recording] = field(default_factory=list)
    noise: list[Path] = field(default_factory=list)
    talk: list[Path] = field(default_factory=list)

    def words(self) -> list[str]:
        return sorted({recording.word for recording in self.training})


def plain(name: str) -> str:
    """One spelling for `Yes` and `yes`, `_silence_` and `silence`, and macOS's split accents."""
    return unicodedata.normalize("NFC", name).strip().strip("_").lower()


def scan(folder: Path, synthetic: bool = False) -> Dataset:
    """A folder of word folders, or one with `training` and maybe `validation`, `noise`, `talk`."""
    parts = {plain(path.name): path for path in _subfolders(folder)}
    dataset = Dataset()
    if "training" not in parts:
        dataset.training, dataset.noise = _scan_words(folder, synthetic)
        return dataset
    dataset.training, dataset.noise = _scan_words(parts["training"], synthetic)
    if "validation" in parts:
        dataset.validation, _ = _scan_words(parts["validation"], synthetic)
    if "noise" in parts:
        dataset.noise += find_audio(parts["noise"])
    if "talk" in parts:
        splits = {plain(path.name): path for path in _subfolders(parts["talk"])}
        dataset.talk = find_audio(splits.get("training", parts["talk"]))
    return dataset


def _subfolders(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [path for path in paths if path.is_dir() and not path.name.startswith((".", "__"))]


def _scan_words(folder: Path, synthetic: bool) -> tuple[list[Recording], list[Path]]:
    recordings, noise = [], []
    for subfolder in _subfolders(folder):
        word, paths = plain(subfolder.name), find_audio(subfolder)
        if word in NOISE_FOLDERS:
            noise += paths
        elif not paths and word != UNKNOWN:
            raise Refusal(f"{subfolder} holds no recordings")
        else:
            recordings += [
                Recording(path, word, speaker_of(path.relative_to(subfolder), word), synthetic)
                for path in paths
            ]
    if not recordings:
        raise Refusal(f"{folder} needs a subfolder of recordings for each word")
    return recordings, noise


def speaker_of(path: Path, word: str) -> str:
    """The subfolder, or else the name's first part that is not the word. Empty if there is none."""
    if len(path.parts) > 1:
        return plain(path.parts[0])
    separators = r"[\s_.()-]+"
    skipped = {"", *re.split(separators, word)}
    parts = [part for part in re.split(separators, plain(path.stem)) if part not in skipped]
    if len(parts) > 1:
        return parts[0]
    name = "".join(parts).rstrip("0123456789")
    return "" if name in skipped else name


def choose_labels(names: Sequence[str], available: Sequence[str]) -> list[str]:
    """`names` in order, then `unknown` and `silence` unless they were given a place."""
    labels = [plain(name) for name in names]
    labels += [label for label in (UNKNOWN, SILENCE) if label not in labels]
    for label, count in Counter(labels).items():
        if count > 1:
            raise Refusal(f"the label {label!r} is given twice")
        if label not in (*available, UNKNOWN, SILENCE):
            raise Refusal(f"there are no recordings of {label!r}; record it, or add it to --words")
    if len(labels) == 2:
        raise Refusal("there is no word to learn, only unknown and silence")
    if len(labels) > MOST_LABELS:
        raise Refusal(f"{len(labels)} labels are too many; choose {MOST_LABELS} with --labels")
    return labels


def hold_out(dataset: Dataset, labels: Sequence[str]) -> str:
    """Fill `validation` if it is empty, from real recordings if there are any. Says what it is."""
    if dataset.validation:
        heard = {recording.speaker for recording in dataset.training}
        shared = any(recording.speaker in heard for recording in dataset.validation)
        return "the validation folder" + (", which shares speakers with training" * shared)
    counts = Counter(recording.word for recording in dataset.training)
    for label in labels:
        if label not in (UNKNOWN, SILENCE) and counts[label] < FEWEST_RECORDINGS:
            raise Refusal(
                f"{label!r} has {counts[label]} recordings; "
                f"it needs at least {FEWEST_RECORDINGS}, and does well with 50"
            )
    real = [recording for recording in dataset.training if not recording.synthetic]
    wanted = set(labels) - {UNKNOWN}
    if not any(recording.word in wanted for recording in _by_clip(real)):
        # Synthetic voices are too few to spare a whole one.
        held = _by_clip(dataset.training)
        description = "the synthetic voices that it was trained on; real voices will score lower"
    elif held := _by_speaker(real, wanted):
        description = "voices left out of training"
    else:
        held = _by_clip(real)
        description = "voices that it was trained on (too few speakers to leave any out)"
    dataset.validation = [recording for recording in dataset.training if recording in held]
    dataset.training = [recording for recording in dataset.training if recording not in held]
    return description


def _shuffled(name: str) -> bytes:
    """A sort key that stays the same when recordings are added."""
    return hashlib.sha1(name.encode(errors="replace")).digest()


def _by_speaker(recordings: list[Recording], words: set[str]) -> set[Recording]:
    """Whole speakers who say every word between them and leave most of each, or none."""
    totals = Counter(recording.word for recording in recordings)
    words = words & set(totals)
    speakers: dict[str, list[Recording]] = {}
    for recording in recordings:
        speakers.setdefault(recording.speaker, []).append(recording)
    held: set[Recording] = set()
    taken: Counter[str] = Counter()
    for speaker in sorted(speakers, key=_shuffled):
        after = taken + Counter(recording.word for recording in speakers[speaker])
        if all(after[word] <= 0.4 * totals[word] for word in words):
            held.update(speakers[speaker])
            taken = after
        if len(held) >= HELD_OUT_SHARE * len(recordings) and words <= set(taken):
            break
    return held if words <= set(taken) else set()


def _by_clip(recordings: list[Recording]) -> set[Recording]:
    words: dict[str, list[Recording]] = {}
    for recording in sorted(recordings, key=lambda recording: _shuffled(recording.path.name)):
        words.setdefault(recording.word, []).append(recording)
    step = round(1 / HELD_OUT_SHARE)
    return {recording for same in words.values() for recording in same[1::step]}
