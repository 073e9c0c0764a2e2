import shutil

import pytest
from nn8_build import demo
from nn8_build.simulated_microphone import WiredPico


@pytest.fixture(scope="session")
def say():
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng, which `make setup` installs")
    return lambda *words: demo.say(words)


@pytest.fixture(scope="session")
def wired_pico(pico):
    """Through `pico`, so that a missing emulator skips or fails as it does elsewhere."""
    return WiredPico
