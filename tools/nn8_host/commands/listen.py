"""nn8 listen: the words in recordings, or those that a board's microphone hears."""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

from nn8_host.audio import find_audio, hearing, read_audio
from nn8_host.audio.options import add_model_arguments
from nn8_host.audio.settings import add_listener_arguments, listener_options
from nn8_host.errors import Refusal
from nn8_host.labels import read_labels
from nn8_host.models import load_model
from nn8_host.targets import open_target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    audio = parser.add_argument("audio", metavar="AUDIO", nargs="+", help="recordings or folders")
    audio.required = False  # With nargs="*", none could follow an option.
    add_listener_arguments(parser)
    live = parser.add_argument_group("a board's microphone, with --on DEVICE")
    live.add_argument("--microphone", type=_pins, metavar="i2s:SCK,WS,SD|adc:PIN")
    live.add_argument("--gain", type=float, help="default: 16 for I2S, 1 for the ADC")
    live.add_argument("--seconds", type=float, help="how long to listen (default: until Ctrl-C)")
    live.add_argument("--check", action="store_true", help="report level, offset and clipping")


def main(args: argparse.Namespace) -> None:
    if bool(args.audio) == bool(args.microphone):
        raise Refusal("give either recordings or --microphone")
    if args.audio and (args.gain or args.seconds or args.check):
        raise Refusal("--gain, --seconds and --check go with --microphone")
    settings = listener_options(args)
    model = load_model(args.model, stream=None)
    loaded = hearing.inspect(model, args.labels)
    if not loaded.meta.get("labels"):
        print("The model has no labels, so classes are numbered; see --labels.", file=sys.stderr)

    if args.microphone:
        found = _listen_live(model, settings, args)
    else:
        files = [file for name in args.audio for file in _recordings(name)]
        traces = hearing.trace(model, map(read_audio, files), args.on)
        found = [
            {"file": file, **detection._asdict()}
            for file, heard in zip(files, traces, strict=True)
            for detection in hearing.replay(loaded, heard, **settings)
        ]
        if not args.json:
            print("\n".join(map(_line, found)) or "no words heard")
    if args.json:
        print(json.dumps(found, indent=2))


def _pins(text: str) -> list[int]:
    if not re.fullmatch(r"i2s:\d+,\d+,\d+|adc:\d+", text.lower().replace(" ", "")):
        raise argparse.ArgumentTypeError("write it as i2s:16,17,18 or adc:26")
    return [int(pin) for pin in text.partition(":")[2].split(",")]


def _recordings(name: str) -> list[str]:
    if not Path(name).is_dir():
        return [name]
    if not (files := find_audio(Path(name))):
        raise Refusal(f"there are no recordings in {name}")
    return [str(file) for file in files]


def _line(found: dict[str, Any]) -> str:
    return "{file}  {time:7.2f} s  {label}  {score:.2f}".format(**found)


def _listen_live(
    model: bytes, settings: dict[str, Any], args: argparse.Namespace
) -> list[dict[str, Any]]:
    if args.on == "unix" or args.on.startswith("sim:"):
        raise Refusal("--microphone needs a board: add --on auto, or its port")
    job = {
        "load": args.model != "kws",
        "labels": args.labels and read_labels(args.labels),
        "pins": args.microphone,
        "microphone": {} if args.gain is None else {"gain": args.gain},
        "listener": settings,
        "check": args.check,
        "seconds": args.seconds,
    }
    found: list[dict[str, Any]] = []
    unfinished = ""

    def echo(text: str) -> None:
        nonlocal unfinished
        *lines, unfinished = (unfinished + text).split("\n")
        for line in lines:
            if line.startswith("["):
                found.append({"file": args.on, **hearing.Detection(*json.loads(line))._asdict()})
                line = _line(found[-1])
            print(line, file=sys.stderr if args.json else sys.stdout, flush=True)

    files = {"job.json": json.dumps(job).encode()} | ({"model.nn8": model} if job["load"] else {})
    script = (hearing.BOARD_CODE / "live.py").read_text()
    with open_target(args.on) as target:
        try:
            target.run(script, files, timeout=None, echo=echo)
        except KeyboardInterrupt:
            print(file=sys.stderr)  # That is how listening ends.
    return found
