"""How a keyword model's listener trades detections in noise against false alarms.

python -m nn8_build.keyword_bench MODEL WORDS NOISE TALK [--thresholds 0.6 0.7 ...]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from nn8_host.audio import SAMPLE_RATE, find_audio, hearing, read_audio
from nn8_host.audio.reading import Samples
from nn8_host.models import add_model_argument, load_model
from nn8_host.train.dataset import Recording, scan
from nn8_host.train.sound import cut, decibels, from_samples, level, to_samples
from tabulate import tabulate

LEAD_IN, LENGTH = 2 * SAMPLE_RATE, 4 * SAMPLE_RATE


def in_noise(recordings: list[Recording], noises: list[Samples], snr: float) -> Iterator[Samples]:
    """Each clip in four seconds of noise that is `snr` dB below the whole clip's RMS."""
    rng = np.random.default_rng(0)
    for index, recording in enumerate(recordings):
        word, noise = from_samples(read_audio(recording.path)), noises[index % len(noises)]
        bed = from_samples(np.resize(noise[rng.integers(len(noise) // 2) :][:LENGTH], LENGTH))
        bed *= level(word) * decibels(-snr) / level(bed)
        yield to_samples(bed + cut(word, -LEAD_IN, LENGTH))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_argument(parser)
    parser.add_argument("words", type=Path, help="a subfolder of one-second clips for each word")
    parser.add_argument("noise", type=Path, help="background recordings")
    parser.add_argument("talk", type=Path, help="running speech that has none of the words")
    parser.add_argument("--snr", type=float, default=10, help="in dB (default: 10)")
    parser.add_argument("--thresholds", type=float, nargs="+", default=[None])
    parser.add_argument("--averages", type=int, nargs="+", default=[None])
    args = parser.parse_args()

    data = load_model(args.model, stream=None)
    model = hearing.inspect(data)
    recordings = scan(args.words).training
    noises = [read_audio(path) for path in find_audio(args.noise)]
    talk = [read_audio(path) for path in find_audio(args.talk)]
    hours = sum(map(len, talk)) / SAMPLE_RATE / 3600
    word_traces = hearing.trace(data, in_noise(recordings, noises, args.snr))
    talk_traces = hearing.trace(data, talk)
    is_command = np.array([one.word in model.meta["labels"] for one in recordings])

    rows = []
    for average in args.averages:
        for threshold in args.thresholds:
            heard = [
                [
                    found.label
                    for found in hearing.replay(model, trace, threshold=threshold, average=average)
                ]
                for trace in (*word_traces, *talk_traces)
            ]
            pairs = list(zip(recordings, heard, strict=False))
            right = np.array([labels == [one.word] for one, labels in pairs])
            wrong = np.array([labels not in ([], [one.word]) for one, labels in pairs])
            alarms = sum(map(len, heard[len(recordings) :]))
            shares = right[is_command], wrong[is_command], wrong[~is_command]
            percentages = [f"{share.mean():.1%}" for share in shares]
            rows.append([average, threshold, *percentages, alarms, round(alarms / hours, 1)])
    print(f"{is_command.sum()} commands, {(~is_command).sum()} other words, {hours:.2f} h of talk")
    headers = ["average", "threshold", "detected", "mistaken", "others fire", "alarms", "an hour"]
    print(tabulate(rows, headers, missingval="default"))


if __name__ == "__main__":
    main()
