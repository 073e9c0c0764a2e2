"""Finding recordings, naming labels and holding speakers out."""

from pathlib import Path

import pytest
from nn8_host.errors import Refusal
from nn8_host.train.dataset import Dataset, Recording, choose_labels, hold_out, scan, speaker_of

LABELS = ["on", "off", "unknown", "silence"]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def said(speakers, times, words=("on", "off"), synthetic=False):
    return [
        Recording(Path(word, f"{speaker}_{time}.wav"), word, str(speaker), synthetic)
        for word in words
        for speaker in speakers
        for time in range(times)
    ]


def test_folders_as_people_save_them(tmp_path):
    touch(tmp_path, "Yes/a.WAV", "Yes/notes.txt", "Yes/._a.WAV", "cafe\u0301/ann/1.mp3")
    touch(tmp_path, "_silence_/room.flac", "__MACOSX/Yes/a.wav", ".git/x.wav", "stray.wav")
    dataset = scan(tmp_path)
    assert [(one.word, one.path.name) for one in dataset.training] == [
        ("yes", "a.WAV"),
        ("caf\u00e9", "1.mp3"),
    ]
    assert [path.name for path in dataset.noise] == ["room.flac"]


def test_testing_folders_are_never_read(tmp_path):
    touch(tmp_path, "training/on/a.wav", "validation/on/b.wav", "noise/c.wav")
    touch(tmp_path, "talk/training/d.wav", "talk/testing/e.wav", "testing/on/f.wav")
    dataset = scan(tmp_path)
    paths = [one.path for one in dataset.training + dataset.validation]
    assert [path.stem for path in paths + dataset.noise + dataset.talk] == list("abcd")


@pytest.mark.parametrize(
    "name, speaker",
    [
        ("0a7c2a8d_nohash_0.wav", "0a7c2a8d"),
        ("Ann/take 1.wav", "ann"),
        ("lights on-Ann-03.wav", "ann"),
        ("ann3.wav", "ann"),
        ("Lights_On (2).wav", ""),
        ("17.wav", ""),
    ],
)
def test_speaker_from_the_name(name, speaker):
    assert speaker_of(Path(name), "lights on") == speaker


def test_unknown_and_silence_come_last_unless_placed():
    assert choose_labels(["On", "off"], ["off", "on"]) == LABELS
    assert choose_labels(["_silence_", "on"], ["on"]) == ["silence", "on", "unknown"]


@pytest.mark.parametrize(
    "names, cause",
    [(["on", "ON"], "twice"), (["up"], "no recordings of 'up'"), (["unknown"], "no word")],
)
def test_bad_labels(names, cause):
    with pytest.raises(Refusal, match=cause):
        choose_labels(names, ["on"])


@pytest.mark.parametrize("speakers, held", [(3, 1), (40, 4)])
def test_whole_speakers_are_held_out(speakers, held):
    dataset = Dataset(said(range(speakers), 5))
    assert hold_out(dataset, LABELS) == "voices left out of training"
    unheard = {one.speaker for one in dataset.validation}
    assert len(unheard) == held
    assert not unheard & {one.speaker for one in dataset.training}
    assert len(dataset.training + dataset.validation) == speakers * 10


def test_two_speakers_are_both_learnt_and_the_report_says_so():
    dataset = Dataset(said("ab", 10))
    assert "too few speakers" in hold_out(dataset, LABELS)
    assert {one.speaker for one in dataset.training} == {"a", "b"}
    assert len(dataset.validation) == 4


def test_real_recordings_are_the_test_when_there_are_some():
    dataset = Dataset(said("a", 3) + said("xyz", 20, synthetic=True))
    hold_out(dataset, LABELS)
    assert [one.synthetic for one in dataset.validation] == [False, False]


@pytest.mark.parametrize("real", [[], said("a", 1), said("abc", 9, ["unknown"])])
def test_otherwise_synthetic_ones_are_and_no_voice_is_lost(real):
    dataset = Dataset(real + said("xyz", 20, synthetic=True))
    assert "real voices will score lower" in hold_out(dataset, LABELS)
    assert {"on", "off"} <= {one.word for one in dataset.validation}
    assert set("xyz") <= {one.speaker for one in dataset.training}


def test_a_validation_folder_with_the_same_speakers_is_pointed_out():
    assert "shares" in hold_out(Dataset(said("ab", 3), said("b", 1)), LABELS)
    assert "shares" not in hold_out(Dataset(said("ab", 3), said("c", 1)), LABELS)
