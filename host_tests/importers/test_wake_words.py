import json

import numpy as np
import pytest
from nn8_host.compiler import compile_graph
from nn8_host.errors import Refusal
from nn8_host.importers import import_model
from nn8_host.running import run_records
from support.oracle import run_oracle
from support.random_models import random_stateful_graph

MICRO = {"probability_cutoff": 0.9, "feature_step_size": 10, "sliding_window_size": 5}


def manifest(tmp_path, encoding="utf-8", **changes):
    (tmp_path / "hej.tflite").write_bytes(random_stateful_graph(0))
    fields = {"wake_word": "Hej då", "model": "./hej.tflite", "micro": MICRO, **changes}
    (tmp_path / "hej.json").write_text(json.dumps(fields, ensure_ascii=False), encoding)
    return tmp_path / "hej.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_manifest(tmp_path, encoding):
    assert import_model(manifest(tmp_path, encoding)).meta == {
        "labels": ["Hej då"],
        "frontend": {"kind": "micro", "channels": 40, "step_ms": 10},
        "listener": {"threshold": 0.9, "average": 5},
    }


def test_first_version_with_a_url(tmp_path):
    micro = {"probability_cutoff": 0.5, "sliding_window_average_size": 10}
    path = manifest(tmp_path, micro=micro, model="https://example.invalid/models/hej.tflite")
    meta = import_model(path).meta
    assert (meta["frontend"]["step_ms"], meta["listener"]["average"]) == (20, 10)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model": "other.tflite"}, "save it as .*other.tflite"),
        ({"micro": {**MICRO, "probability_cutoff": 97}}, "probability_cutoff.*0 to 1"),
        ({"micro": {**MICRO, "sliding_window_size": "5"}}, "sliding_window_size"),
        ({"wake_word": None}, "wake_word"),
    ],
)
def test_faulty_manifests(tmp_path, changes, words):
    with pytest.raises(Refusal, match=words):
        import_model(manifest(tmp_path, **changes))


@pytest.mark.parametrize(
    "backend", ["native", "viper", pytest.param("python", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("name", ["alexa", "alexa_v1", "hey_jarvis", "okay_nabu", "vad"])
def test_long_sequences_equal_the_oracle(shared, unix, name, backend):
    """Real speech, since on noise these models answer 0 whatever their state."""
    files = sorted((shared / "audio/features").glob("*.10ms.u16"))
    features = np.concatenate([np.fromfile(file, "<u2") for file in files]).astype(int)
    features = features.reshape(-1, 40)[:: 2 if name == "alexa_v1" else 1]
    records = ((features * 256 + 333) // 666 - 128).clip(-128, 127).astype(np.int8).tobytes()
    records = records[: len(records) // 120 * 120]
    path = shared / f"models/stateful/{name}.tflite"
    expected = run_oracle(path.read_bytes(), records)
    assert len(expected) > 200 and len(set(expected)) > 5
    assert run_records(compile_graph(import_model(path)), records, unix, backend) == expected
