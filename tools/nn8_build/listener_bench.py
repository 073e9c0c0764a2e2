"""What listening costs on the emulated Pico, and what our MFCCs do to DS-CNN's accuracy.

python -m nn8_build.listener_bench [--shared FOLDER] [--accuracy]
"""

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

import kws
import numpy as np
from nn8_host.audio import SAMPLE_RATE, find_audio, hearing, read_audio
from nn8_host.models import BUNDLED, load_model, open_model
from nn8_host.running import run_records
from nn8_host.targets import open_target
from tabulate import tabulate

from nn8_build.simulated_microphone import WiredPico, i2s_readings
from nn8_build.steps import ROOT, main

BOARD_CODE = Path(__file__).with_name("board")
DS_CNN = "models/core/kws_ref_model.tflite"
DS_CNN_LABELS = "down,go,left,no,off,on,right,stop,up,yes,_silence_,unknown"
MICRO_SPEECH = "models/core/micro_speech_quantized.tflite"


class Case(NamedTuple):
    name: str
    model: str | Path = BUNDLED
    labels: str = ""
    recording: str = "yes"
    stream: bool = True
    stock: bool = False  # Take the audio from machine.I2S, as on boards other than the Pico.


CASES = [
    Case("bundled"),
    Case("bundled, through machine.I2S", stock=True),
    Case("bundled, not streamed", ROOT / "models/kws.tflite", ",".join(kws.LABELS), stream=False),
    Case("micro_speech", MICRO_SPEECH, "silence,unknown,yes,no"),
    Case("DS-CNN", DS_CNN, DS_CNN_LABELS),
    Case("Okay Nabu", "models/stateful/okay_nabu.json", recording="okay_nabu_2", stream=False),
    Case("Hey Jarvis", "models/stateful/hey_jarvis.json", recording="hey_jarvis_1", stream=False),
    Case("Alexa", "models/stateful/alexa.json", recording="alexa_1", stream=False),
]


def measure_ticks(case: Case, shared: Path) -> dict[str, Any]:
    samples = np.pad(read_audio(shared / f"audio/{case.recording}.wav"), SAMPLE_RATE)
    job = {
        "load": case.model != BUNDLED,
        "labels": case.labels and case.labels.split(","),
        "stock": case.stock,
        "ticks": 20 * len(samples) // SAMPLE_RATE,
    }
    files = {"job.json": json.dumps(job).encode()}
    if job["load"]:
        files["model.nn8"] = load_model(shared / case.model, case.stream)
    script = (BOARD_CODE / "ticks.py").read_text()
    with WiredPico(i2s_readings(samples)) as pico:
        return json.loads(pico.run(script, files).stdout)


def _parts_table(shared: Path) -> str:
    files = {
        "speech": read_audio(shared / "audio/yes.wav").tobytes(),
        "features": (shared / "audio/features/yes.49x40.i8").read_bytes(),
        "micro_speech": load_model(shared / MICRO_SPEECH),
    }
    with open_target("sim:pico") as pico:
        done = pico.run((BOARD_CODE / "parts.py").read_text(), files)
    return tabulate(sorted(json.loads(done.stdout)), intfmt=",")


def _ticks_table(shared: Path) -> str:
    rows = []
    for case in CASES:
        figures = measure_ticks(case, shared)
        names = ("worst", "capture", "busy", "missed", "heap", "allocated", "words")
        rows.append([case.name, *(figures[key] for key in names)])
    headers = ["worst tick, ms", "of which capture", "busy", "missed", "heap", "allocated", "heard"]
    return tabulate(rows, headers, floatfmt=("", ".1f", ".1f", ".1%"), intfmt=",")


def _tensorflow_mfccs(clips: np.ndarray) -> np.ndarray:
    import tensorflow as tf

    spectra = tf.abs(tf.signal.stft(clips.astype(np.float32) / 32767, 480, 320))
    mels = tf.signal.linear_to_mel_weight_matrix(40, 257, SAMPLE_RATE, 20, 4000)
    logs = tf.math.log(tf.tensordot(spectra, mels, 1) + 1e-6)
    return tf.signal.mfccs_from_log_mel_spectrograms(logs)[..., :10].numpy()


def _accuracy_table(shared: Path) -> str:
    files = find_audio(shared / "speech/testing")
    labels = DS_CNN_LABELS.split(",")
    spoken = [labels.index(name if (name := f.parent.name) in labels else "unknown") for f in files]
    clips = np.stack([np.pad(read_audio(file), (0, SAMPLE_RATE))[:SAMPLE_RATE] for file in files])
    peaks = np.abs(clips.astype(int)).max(axis=1, keepdims=True).clip(1)
    scaled = np.rint(clips * (32767 / peaks)).astype(np.int16)
    model = load_model(shared / DS_CNN)
    info = open_model(model).input_info[0]

    def theirs(clips: np.ndarray) -> np.ndarray:
        steps = np.rint(_tensorflow_mfccs(clips) / info.scale) + info.zero_point
        return steps.clip(-128, 127).astype(np.int8)

    def accuracy(features: np.ndarray) -> float:
        with open_target("unix") as unix:
            scores = np.frombuffer(run_records(model, features.tobytes(), unix), np.int8)
        return float(np.mean(scores.reshape(len(files), -1).argmax(axis=1) == spoken))

    rows = [
        ("TensorFlow's, clips scaled to a peak of 1", theirs(scaled)),
        ("ours, the same clips", np.stack(hearing.features(model, scaled, least_peak=32767))),
        ("TensorFlow's, clips as recorded", theirs(clips)),
        ("ours with the causal gain, as recorded", np.stack(hearing.features(model, clips))),
    ]
    table = [(name, accuracy(features)) for name, features in rows]
    return tabulate(table, ["MFCCs", f"DS-CNN on {len(files)} clips"], floatfmt=".1%")


def _command_line() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--accuracy", action="store_true", help="needs the [train] extra")
    args = parser.parse_args()
    for table in [_accuracy_table] if args.accuracy else [_parts_table, _ticks_table]:
        print(table(args.shared), end="\n\n", flush=True)


if __name__ == "__main__":
    main(_command_line)
