"""What must hold of the machine code, and no emulator would notice."""

import re

import pytest
from nn8_build import native
from nn8_build.steps import run
from nn8_host.targets import QEMU_TARGETS


@pytest.mark.parametrize("name", ["sim:pico", *QEMU_TARGETS])
def test_the_engine_takes_at_most_20_kb(target_named, name):
    assert native.build("_nn8", target_named(name).arch).stat().st_size <= 20_000


@pytest.mark.parametrize(("name", "has_them"), [("sim:esp32", True), ("sim:esp32s2", False)])
def test_mac16_and_loops_are_kept_from_the_s2(target_named, name, has_them):
    arch, objects = target_named(name).arch, []
    for module in native.modules():
        native.build(module, arch)
        objects += native.objects(module, arch)
    code = run(native.tool(arch, "objdump"), "-d", "-j", ".text", *objects)
    found = re.search(r"\t(loop|ld(inc|dec)|u?mul[as]?\.[ad][ad]|[rw]sr\.(acc|m\d))", code)
    assert bool(found) == has_them
