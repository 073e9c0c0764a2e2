"""The model that ships, against its source and its card."""

import json

import numpy as np
from nn8_build import bundled_model
from nn8_host.audio.evaluation import evaluate
from nn8_host.cli import main
from nn8_host.models import open_model

WORDS = ["yes", "no", "up", "down", "left", "right", "stop", "go"]
MODEL = bundled_model.COMPILED.read_bytes()


def test_it_is_compiled_from_its_source(tmp_path):
    assert bundled_model.compile_to(tmp_path / "fresh.nn8") == 0
    fresh = (tmp_path / "fresh.nn8").read_bytes()
    assert fresh == MODEL, "run `python -m nn8_build.bundled_model`"


def test_labels_and_size(capsys):
    model = open_model(MODEL)
    assert model.meta["labels"] == [*WORDS[:2], "unknown", "silence", *WORDS[2:]]
    assert 1 <= model.stream_stride <= 4
    main(["info", "kws", "--json"])
    assert json.loads(capsys.readouterr().out)["macs"] <= 500_000


def test_accuracy_on_unheard_speakers(shared):
    recall = evaluate(MODEL, shared / "speech/validation").recall
    assert np.mean([recall[word] for word in WORDS]) >= 0.93
    assert recall["unknown"] >= 0.8
