"""From recordings, or from text, to what the network is shown."""

import shutil

import numpy as np
import pytest
import soundfile
import soxr
from nn8_host.audio import hearing, read_audio
from nn8_host.errors import Refusal
from nn8_host.models import load_model
from nn8_host.train.corpus import load_corpus, read_clips
from nn8_host.train.dataset import Dataset, Recording, scan
from nn8_host.train.features import features
from nn8_host.train.scenes import make_examples
from nn8_host.train.sound import from_samples, spoken_span, to_samples
from nn8_host.train.synthesis import Recipe, synthesise

LABELS = ["low", "high", "unknown", "silence"]


def beep(hz, before=0.3, after=0.3):
    """0.4 s of tone between silences."""
    tone = 0.3 * np.sin(2 * np.pi * hz * np.arange(6400) / 16000) * np.hanning(6400) ** 0.25
    return np.pad(tone, (int(before * 16000), int(after * 16000))).astype(np.float32)


def saved(path, sound, word="low", rate=16000, **options):
    soundfile.write(path, sound, rate, **options)
    return Recording(path, word, "")


@pytest.mark.parametrize("loudness", [0, 0.001, 0.1, 10])
def test_features_are_the_boards(loudness):
    hiss = np.random.default_rng(0).normal(0, 0.02, 16000)
    samples = to_samples((beep(700) + hiss) * loudness)
    (on_board,) = hearing.features(load_model("kws", stream=None), [samples])
    assert np.array_equal(features(samples), on_board)


def test_a_long_stereo_recording_is_cut_around_its_word(tmp_path):
    sound = soxr.resample(beep(500, before=2.9, after=1), 16000, 44100)
    path = tmp_path / "phone.wav"
    recording = saved(path, np.stack([sound, sound], 1), rate=44100, subtype="PCM_24")
    (clip,) = read_clips([recording], LABELS, "")
    assert len(clip) == 16000
    assert spoken_span(from_samples(clip)) == pytest.approx((4800, 11200), abs=500)


def test_a_silent_recording_of_a_word_is_named(tmp_path):
    with pytest.raises(Refusal, match=r"mute\.wav is silent"):
        read_clips([saved(tmp_path / "mute.wav", np.zeros(8000))], LABELS, "")


def test_examples_keep_their_labels_and_repeat_for_a_seed(tmp_path):
    tones = {"low": 400, "high": 4000}
    recordings = [saved(tmp_path / f"{word}.wav", beep(hz), word) for word, hz in tones.items()]
    corpus = load_corpus(Dataset(recordings), LABELS)
    inputs, answers, _ = make_examples(corpus, 200, seed=1)
    assert set(answers) == {0, 1, 2, 3}
    # Of 40 mel bands from 125 to 7,500 Hz, the tones are in about the 5th and the 31st.
    low, high = (inputs[answers == index].mean(axis=(0, 1)) for index in (0, 1))
    assert (low - high).argmax() in range(2, 8)
    assert (high - low).argmax() in range(28, 34)
    assert np.array_equal(inputs, make_examples(corpus, 200, seed=1)[0])
    assert not np.array_equal(inputs, make_examples(corpus, 200, seed=2)[0])


def test_conversation_is_unknown_and_counts_for_more(tmp_path):
    recordings = [saved(tmp_path / "low.wav", beep(400))]
    talk = saved(tmp_path / "talk.wav", np.tile(beep(900, 0.05, 0.05), 4)).path
    corpus = load_corpus(Dataset(recordings, talk=[talk]), ["low", "unknown", "silence"])
    _, answers, weights = make_examples(corpus, 200, seed=0)
    assert set(answers[weights > 1]) == {1}
    assert set(answers[weights == 1]) == {0, 1, 2}


def test_synthesis_makes_a_data_set_and_never_overwrites_one(tmp_path):
    folder, recipe = tmp_path / "speech", Recipe(["lights on"], ["fan"], 4, [])
    synthesise(recipe, folder)
    dataset = scan(folder)
    assert dataset.words() == ["lights on", "unknown"]
    assert sum(one.word == "lights on" for one in dataset.training) == 4
    assert all(len(read_audio(path)) > 32000 for path in dataset.talk) and dataset.talk

    made = dataset.talk[0].stat().st_mtime_ns
    synthesise(recipe, folder)
    with pytest.raises(Refusal, match="not synthesised with these options"):
        synthesise(Recipe(["lights off"], [], 4, []), folder)
    assert dataset.talk[0].stat().st_mtime_ns == made


@pytest.mark.skipif(not shutil.which("flite"), reason="needs the flite program")
def test_flite_speaks_too(tmp_path):
    synthesise(Recipe(["robot"], [], 2, ["slt"] * 50), tmp_path / "speech")
    clips = [read_audio(one.path) for one in scan(tmp_path / "speech").training]
    spans = np.diff([spoken_span(from_samples(clip)) for clip in clips])
    assert 0.25 < np.median(spans) / 16000 < 0.8
