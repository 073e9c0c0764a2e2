"""nn8 as pip installs it: outside the checkout, with no compiler and no MicroPython on PATH."""

import json
import os
import subprocess
import sys

import pytest
from nn8_build import demo, micropython
from nn8_build.steps import ROOT
from nn8_host.audio.hearing import wav_bytes
from nn8_host.targets.pico import serve_pico
from support.probe import probe

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["wheel", "git"])
def nn8(request, tmp_path_factory):
    """Runs the installed command in a folder of its own."""
    home = tmp_path_factory.mktemp(request.param)
    requirement = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        build = ["pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", home, ROOT]
        subprocess.run([sys.executable, "-m", *build], check=True)
        (requirement,) = home.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
    programs = home / "venv/bin"
    install = ["install", "--quiet", "--no-compile", "--only-binary=:all:", requirement]
    subprocess.run([programs / "pip", *install], check=True)

    def run(*arguments, **environment):
        env = {"PATH": str(programs), "HOME": os.environ["HOME"], **environment}
        command = [programs / "nn8", *arguments]
        return subprocess.run(command, cwd=home, env=env, capture_output=True, text=True)

    run.home = home
    (home / "net.tflite").write_bytes(probe().tflite)
    (home / "in.bin").write_bytes(probe().record)
    return run


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done


def test_it_converts_and_runs_without_micropython_and_says_how_to_go_faster(nn8):
    succeeded(nn8("convert", "net.tflite", "-o", "net.nn8"))
    done = succeeded(nn8("run", "net.nn8", "--input", "in.bin", "--output", "out.bin"))
    assert (nn8.home / "out.bin").read_bytes() == probe().expected
    assert "NN8_MICROPYTHON" in done.stderr


def test_it_runs_the_shipped_native_code_when_given_micropython(nn8):
    arguments = ["net.tflite", "--input", "in.bin", "--output", "fast.bin", "--backend", "native"]
    succeeded(nn8("run", *arguments, NN8_MICROPYTHON=str(micropython.unix_port())))
    assert (nn8.home / "fast.bin").read_bytes() == probe().expected


def test_it_listens_with_the_bundled_model(nn8):
    speech = nn8.home / "stop.wav"
    speech.write_bytes(wav_bytes(demo.say(("stop",))))
    detections = json.loads(succeeded(nn8("listen", "kws", speech, "--json")).stdout)
    assert [detection["label"] for detection in detections] == ["stop"]


def test_it_deploys(nn8):
    with serve_pico() as device:
        report = json.loads(succeeded(nn8("deploy", "net.tflite", "--on", device, "--json")).stdout)
    backends = {outcome["name"]: outcome["backend"] for outcome in report["outcomes"]}
    assert backends == dict.fromkeys(["front end", "net.nn8", "lib/kws/model.nn8"], "native")


def test_an_emulator_is_refused_with_the_way_to_get_it(nn8):
    assert "make setup" in nn8("bench", "kws", "--on", "sim:pico").stderr


def test_editors_get_types_for_the_boards_modules(nn8):
    (nn8.home / "robot.py").write_text("import kws, nn8\nnn8.Model(kws.infer(b'')).rum()\n")
    mypy = ["mypy", "--python-executable", nn8.home / "venv/bin/python", "robot.py"]
    done = subprocess.run([sys.executable, "-m", *mypy], cwd=nn8.home, capture_output=True)
    assert b'"Model" has no attribute "rum"' in done.stdout
    assert b"Found 1 error" in done.stdout
