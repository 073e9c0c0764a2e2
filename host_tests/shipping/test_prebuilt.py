"""What firmware/native ships: up to date, installable with mip, and right on its CPU."""

import json
import subprocess
import sys

import pytest
from nn8_build import native, prebuilt
from nn8_host.models import load_model
from nn8_host.targets import library
from nn8_host.targets.pico import serve_pico
from support.probe import probe

TARGETS = {
    "x64": "unix",
    "armv6m": "sim:pico",
    "armv7emsp": "sim:m33",
    "rv32imc": "sim:esp32c3",
    "xtensawin": "sim:esp32",
    "xtensawin-s2": "sim:esp32s2",
}
STALE = "firmware/native is stale: run `make native` and commit the result"
FRONT_END = """
from array import array
from kws.frontend import Frontend
frames = []
for backend in ("native", "python"):
    frames.append(bytearray(40))
    Frontend(backend=backend).feed(array("h", (n * n % 9001 for n in range(480))), frames[-1])
print(frames[0] == frames[1], len(set(frames[0])) > 5)
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "net.tflite").write_bytes(probe().tflite)
    return load_model(tmp_path / "net.tflite")


def test_the_binaries_are_built_from_the_present_source():
    assert json.loads(prebuilt.DIGESTS.read_text()) == prebuilt.source_digests(), STALE


def test_the_manifests_list_the_present_library():
    for name, data in prebuilt.text_files().items():
        assert (prebuilt.FOLDER / name).read_bytes() == data, STALE


@pytest.mark.parametrize("arch", library.ARCHS)
def test_each_manifest_gives_the_oracles_answer_on_its_cpu(arch, model, target_named):
    target = target_named(TARGETS[arch])
    if target.arch != arch:
        pytest.skip(f"this machine does not load {arch} code")
    folder = prebuilt.FOLDER / arch
    urls = json.loads((folder / "package.json").read_text())["urls"]
    files = {f"mip/{name}": (folder / url).read_bytes() for name, url in urls}
    # Only the manifest's files are on the path, so none of the checkout's can stand in.
    script = "import sys; sys.path[:] = ['mip']\n"
    script += "".join(f"import {module}\n" for module in native.modules())
    files["net.nn8"] = model
    models = probe().script("net.nn8") + probe().script("net.nn8", "viper")
    assert target.run(script + models, files).stdout == "native True\nviper True\n"
    assert target.run(script + FRONT_END, files).stdout == "True True\n"


@pytest.mark.slow
@pytest.mark.parametrize("arch", library.ARCHS)
def test_mip_installs_each_manifest(arch, model):
    """On a Pico, where only the armv6m module can load and any other must fall back."""
    manifest = prebuilt.FOLDER / arch / "package.json"
    with serve_pico(files={"net.nn8": model}) as device:
        mpremote = [sys.executable, "-m", "mpremote", "connect", device]
        subprocess.run([*mpremote, "mip", "install", manifest], check=True, timeout=600)
        script = "import kws\n" + probe().script("net.nn8")
        stdout = subprocess.check_output([*mpremote, "exec", script], text=True, timeout=120)
    assert stdout.split() == ["native" if arch == "armv6m" else "viper", "True"]
