"""`nn8 train`, as a user runs it."""

import json
import subprocess
import sys

import keras
import numpy as np
import pytest
import soundfile
import soxr
from nn8_build.demo import say
from nn8_host.audio import hearing
from nn8_host.cli import main
from nn8_host.models import open_model
from support.oracle import random_records, run_oracle

FORMATS = [("wav", 44100, 2), ("flac", 48000, 1), ("mp3", 22050, 2), ("ogg", 16000, 1)]


def nn8(folder, *arguments):
    command = [sys.executable, "-c", "from nn8_host.cli import main; exit(main())", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def whistles(tmp_path_factory):
    """Four speakers, each with a recorder of their own, whistle up and down."""
    folder, rng = tmp_path_factory.mktemp("whistles"), np.random.default_rng(0)
    for word, hertz in {"Rising": (500, 1500), "Falling": (4000, 2500)}.items():
        (folder / word).mkdir()
        for speaker, (suffix, rate, channels) in zip("abcd", FORMATS, strict=True):
            for take in range(3):
                pitch = np.linspace(*hertz, 8000) * rng.uniform(0.9, 1.1)
                sound = np.pad(0.3 * np.sin(2 * np.pi * pitch.cumsum() / 16000), 8000)
                sound = np.stack([soxr.resample(sound, 16000, rate)] * channels, 1)
                soundfile.write(folder / word / f"{speaker}_{take}.{suffix}", sound, rate)
    return folder


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "give a folder"),
        (["missing"], "missing: No such file"),
        (["."], "a subfolder of recordings for each word"),
        (["WHISTLES", "--labels", "rising,level"], "no recordings of 'level'"),
        (["WHISTLES", "--epochs", "0"], "needs --start-from"),
        (["WHISTLES", "--examples", "5"], "--examples must be from"),
        (["WHISTLES", "--threshold", "80"], "--threshold is a probability"),
        (["WHISTLES", "--talk", "."], "not a folder with recordings"),
        (["WHISTLES", "--start-from", "missing.keras"], "missing.keras"),
        (["WHISTLES", "-o", "model.tflite"], "must end in .nn8 or .keras"),
        (["WHISTLES", "-o", "missing/model.nn8"], "cannot write"),
        (["--words", "../up"], "will not do"),
        (["--words", "on,On"], "will not do"),
        (["--words", "right,write"], "sound the same"),
        (["--words", "please turn on all of the kitchen lights"], "takes longer to say"),
        (["--words", "on", "--voice", "nobody"], "neither a Piper file nor one of"),
        (["--words", "on,off", "--labels", "on"], "not in --labels"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(
    arguments, cause, whistles, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    arguments = [str(whistles) if one == "WHISTLES" else one for one in arguments]
    assert main(["train", "-o", "model.nn8", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_tiny_conv_from_recordings_of_any_format(whistles, tmp_path):
    options = ["--preset=tiny_conv", "--examples=1000", "--epochs=4", "--threshold=0.7"]
    report = json.loads(nn8(tmp_path, "train", whistles, "-o", "model.nn8", "--json", *options))
    assert report["labels"] == ["falling", "rising", "unknown", "silence"]
    assert report["held_out"] == "voices left out of training"
    assert len(report["warnings"]) == 2
    assert min(report["float"]["accuracy"], report["int8"]["accuracy"]) > 0.8

    # As many as TensorFlow's micro_speech: 25 x 20 x 8 outputs of 80 taps, then 4 scores.
    assert json.loads(nn8(tmp_path, "info", "model.nn8", "--json"))["macs"] == 4000 * (80 + 4)
    assert json.loads(nn8(tmp_path, "eval", "model.nn8", whistles, "--json"))["accuracy"] > 0.8
    assert open_model((tmp_path / "model.nn8").read_bytes()).meta["listener"] == {"threshold": 0.7}

    tflite = (tmp_path / "model.tflite").read_bytes()
    (tmp_path / "in").write_bytes(records := random_records(tflite))
    nn8(tmp_path, "run", "model.nn8", "--input", "in", "--output", "out")
    assert (tmp_path / "out").read_bytes() == run_oracle(tflite, records)


@pytest.mark.slow
def test_a_saved_network_is_quantised_later(whistles, tmp_path):
    train = ["train", whistles, "--examples=1000", "--json"]
    trained = nn8(tmp_path, *train, "--epochs=8", "-o", "first.keras")
    final = nn8(tmp_path, *train, "--start-from=first.keras", "--epochs=0", "-o", "model.nn8")
    assert json.loads(final)["float"] == json.loads(trained)["float"]
    assert json.loads(final)["int8"]["accuracy"] > 0.8

    wary = ["--start-from=first.keras", "--epochs=0", "--favour-words=-5", "-o", "wary.keras"]
    biases = []
    nn8(tmp_path, *train, *wary)
    for name in ("first", "wary"):
        network = keras.saving.load_model(tmp_path / f"{name}.keras")
        biases.append(network.get_layer("logits").bias.numpy())
    assert biases[1] - biases[0] == pytest.approx([0, 0, 5, 0], abs=1e-5)

    labels = "--labels=falling,rising,unknown,silence"
    nn8(tmp_path, "convert", "model.tflite", "--stream", labels, "-o", "again.nn8")
    assert (tmp_path / "again.nn8").read_bytes() == (tmp_path / "model.nn8").read_bytes()


@pytest.mark.slow
def test_words_of_ones_own_from_text_alone(tmp_path):
    options = ["--clips=60", "--examples=10000", "--epochs=8"]
    nn8(tmp_path, "train", "--words", "Banana, lights off", "-o", "model.nn8", *options)
    model = (tmp_path / "model.nn8").read_bytes()
    (heard,) = hearing.trace(model, [say(("lights off", "kettle", "banana"))])
    assert [word.label for word in hearing.replay(model, heard)] == ["lights off", "banana"]
