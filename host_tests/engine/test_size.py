"""A native module is copied to RAM, and on an ESP32 to its scarce executable part."""

import pytest
from nn8_build import native
from nn8_host.targets import QEMU_TARGETS


@pytest.mark.parametrize("name", ["sim:pico", *QEMU_TARGETS])
def test_the_engine_takes_at_most_20_kb(target_named, name):
    assert native.build("_nn8", target_named(name).arch).stat().st_size <= 20_000
