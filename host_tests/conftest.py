"""Fixtures for every test: the places where MicroPython runs, and the shared data."""

import os
from pathlib import Path

import pytest
from nn8_host.errors import Refusal
from nn8_host.targets import open_target
from nn8_host.targets.pico import serve_pico

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption(
        "--on",
        metavar="TARGET",
        default="sim:pico",
        help="where tests that use the `board` fixture run: any target, such as /dev/ttyACM0, "
        "or sim:pico-usb for the emulated Pico reached through mpremote like a real one",
    )
    parser.addoption(
        "--slow", action="store_true", help="also run the tests marked slow, as CI does"
    )


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("takes minutes; pass --slow")


@pytest.fixture(scope="session")
def target_named():
    """Opens targets by name, once each. One that is missing skips the test, but fails it in CI."""
    opened = {}

    def get(name):
        if name not in opened:
            try:
                opened[name] = open_target(name)
            except Refusal as refusal:
                if os.environ.get("CI"):
                    raise
                pytest.skip(str(refusal))
        return opened[name]

    yield get
    for target in opened.values():
        target.close()


@pytest.fixture(scope="session")
def unix(target_named):
    return target_named("unix")


@pytest.fixture(scope="session")
def pico(target_named):
    return target_named("sim:pico")


@pytest.fixture(scope="session")
def board(request):
    """The target that `--on` names. Tests that use it must not depend on which that is."""
    name = request.config.getoption("--on")
    if name == "sim:pico-usb":
        with serve_pico() as device, open_target(device) as target:
            yield target
    else:
        with open_target(name) as target:
            yield target


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs other people's models and recordings, in ../shared")
    return SHARED
