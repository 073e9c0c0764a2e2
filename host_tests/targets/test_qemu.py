"""The QEMU targets: their clock, their faults, and the port's own start-up code."""

import json
import struct

import pytest
from nn8_host.errors import Refusal
from nn8_host.targets import QEMU_TARGETS, BoardError
from nn8_host.targets.library import native_arch


@pytest.fixture(params=QEMU_TARGETS)
def target(request, target_named):
    return target_named(request.param)


def test_it_asks_for_the_build_that_it_gets(target):
    script = "import sys; print(sys.implementation._mpy, sys.implementation._machine, end='')"
    mpy, machine = target.run(script).stdout.split(" ", 1)
    assert native_arch(int(mpy), machine) == target.arch


def time_loops(target, counts):
    script = f"""
import micropython, rig
@micropython.viper
def spin(n: int):
    while n:
        n -= 1
def timed(n):
    rig.start()
    spin(n)
    return rig.stop()
timed(0)
print([timed(n) for n in {counts}])
"""
    return json.loads(target.run(script).stdout)


def test_the_clock_counts_every_instruction(target):
    counts = [10, 11, 12, 13, 1000, 100_001]
    times = time_loops(target, counts)
    each = round((times[-1] - times[0]) / (counts[-1] - counts[0]))
    assert 3 <= each <= 12
    # Reading the clock takes a branch more when its 64-bit arithmetic carries.
    fixed = [time - each * count for time, count in zip(times, counts, strict=True)]
    assert max(fixed) - min(fixed) <= 3


@pytest.mark.slow
def test_the_clock_outlasts_its_32_bit_counter(target):
    short, long = time_loops(target, [10**6, 10**9])
    assert long > 2**32 * 25 / 32
    assert long / short == pytest.approx(1000, rel=1e-3)


def test_exceptions_and_collections_cross_many_frames(target):
    script = """
import gc, micropython
@micropython.native
def down(depth):
    mine = [depth] * 3
    try:
        return down(depth - 1) if depth else 1 // 0
    except ZeroDivisionError as error:
        gc.collect()
        [[-1] * 3 for _ in range(20)]
        if mine == [depth] * 3 and depth < 30:
            raise error
        return mine
print(down(40))
"""
    assert target.run(script).stdout == "[30, 30, 30]\n"


def test_arithmetic_that_needs_the_compiler_library(target):
    script = """
import array, struct, time
time.sleep_ms(5_000_123)
print(7 / 4, struct.unpack("d", struct.pack("d", -1.25))[0], array.array("d", [3])[0])
print(list(struct.pack("<d", 1.5)), time.ticks_ms() // 1000)
"""
    expected = f"1.75 -1.25 3.0\n{list(struct.pack('<d', 1.5))} 5000\n"
    assert target.run(script).stdout == expected


def test_a_fault_is_reported(target):
    script = """
import micropython
@micropython.viper
def read(address: int) -> int:
    return ptr32(address)[0]
print("before")
read(0x0f000001)
"""
    with pytest.raises(BoardError, match=r"CPU faulted.*address 0x0f00000") as failure:
        target.run(script, timeout=20)
    assert failure.value.stdout == "before\n"


def test_files_beyond_the_disk_are_refused(target_named):
    with pytest.raises(Refusal, match="emulator's disk"):
        target_named("sim:m33").run("pass", {"big": bytes(9 << 20)})
