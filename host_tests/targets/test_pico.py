"""The emulated Pico: its counts, its faults, and the fast path against rp2040js alone."""

import random

import pytest
from nn8_host.errors import Refusal
from nn8_host.targets import BoardError
from nn8_host.targets.pico import PicoTarget

# The M0+ manual: subs takes one cycle, and a branch that is taken two.
COUNTDOWN = """
import rig
@micropython.asm_thumb
def countdown(r0):
    label(again)
    sub(r0, 1)
    bne(again)
def timed(count):
    rig.start()
    countdown(count)
    return rig.stop()
timed(1)
"""


def test_cycles_are_those_of_the_manual(pico):
    result = pico.run(COUNTDOWN + "print(timed(1001) - timed(1))")
    assert result.stdout == "3000\n"


def random_thumb(rng, count):
    """Shifts, arithmetic and logic on r0 to r5, and branches over one instruction."""
    for _ in range(count):
        low = rng.randrange(6) | rng.randrange(6) << 3
        yield from rng.choice(
            [
                [rng.randrange(0x60) << 6 | low],
                [0x1800 | rng.randrange(4) << 9 | rng.randrange(6) << 6 | low],
                [0x2000 | rng.randrange(4) << 11 | rng.randrange(6) << 8 | rng.randrange(40)],
                [0x4000 | rng.randrange(16) << 6 | low],
                [rng.choice([0xB200, 0xB240, 0xB280, 0xB2C0, 0xBA00, 0xBA40, 0xBAC0]) | low],
                [0xD000 | rng.randrange(14) << 8, 0x43FF],  # mvns r7, r7
            ]
        )
        # Fold the carry and the result into r7, then stir the result so that it does not die out.
        yield from (0x4147 | (low & 7) << 3, 0x41F7, 0x4078 | rng.randrange(6))


def test_the_fast_path_equals_rp2040js_in_results_and_cycles():
    rng = random.Random(1)
    code = "\n".join(f"    data(2, {word})" for word in random_thumb(rng, 400))
    script = f"""
import gc, hashlib, rig
@micropython.asm_thumb
def scramble(r0, r1, r2, r3):
    mov(r4, r0)
    mov(r5, r1)
    mov(r6, 5)
    mov(r7, 0)
{code}
    mov(r0, r7)
rig.start()
results = [scramble(n * 0x9E3779B1, -n, n << 26, n) for n in range(60)]
results += [hashlib.sha256(b"x" * 999).digest(), 7**150 // 13**40, 1.5**9.5, gc.collect()]
print(rig.stop(), results)
"""
    fast, plain = (PicoTarget(fast_core=fast).run(script).stdout for fast in (True, False))
    assert fast == plain
    assert len(set(fast.split(", "))) > 50


@pytest.mark.parametrize(
    ("access", "cause"),
    [
        ("ptr32(address + 2)[0]", "unaligned 4-byte"),
        ("ptr16(address + 1)[0] = 1", "unaligned 2-byte"),
        ("ptr32(0x30000000)[0]", "invalid memory address"),
    ],
)
def test_it_faults_where_a_real_one_would(pico, access, cause):
    script = f"""
@micropython.viper
def touch(buffer):
    address = int(ptr8(buffer))
    {access}
touch(bytearray(8))
"""
    with pytest.raises(BoardError, match=f"hard fault.*{cause}"):
        pico.run(script)


@pytest.mark.parametrize("misalignment", [0, 1])
def test_rom_files_lie_in_flash_at_the_chosen_alignment(misalignment):
    script = """
import rig, uctypes
for name in ("a", "bc", "def"):
    view = rig.rom(name)
    print(uctypes.addressof(view) >> 28, uctypes.addressof(view) % 4, len(view), view[-1])
"""
    rom = {"a": b"\1", "bc": b"\2" * 300_002, "def": b"\3" * 3}
    stdout = PicoTarget(rom_misalignment=misalignment).run(script, rom=rom).stdout
    assert stdout == "".join(f"1 {misalignment} {len(data)} {data[0]}\n" for data in rom.values())


def test_reading_more_flash_than_the_cache_holds_misses_once_a_line(pico):
    script = """
import binascii, rig
view = rig.rom("big")
rig.start()
binascii.crc32(view)
rig.stop()
print(rig.flash_misses())
"""
    lines = 80_000 // 8
    assert lines <= int(pico.run(script, rom={"big": bytes(80_000)}).stdout) < 1.1 * lines


def test_the_profile_accounts_for_the_timed_cycles():
    pico = PicoTarget(profiling=True)
    script = "import gc, rig\nrig.start()\nfor _ in range(100): gc.collect()\nprint(rig.stop())"
    cycles = int(pico.run(script).stdout)
    assert pico.profile.total == pytest.approx(cycles, rel=0.01)
    busiest = pico.profile.by_function().most_common(1)[0][0]
    assert busiest.startswith("gc_")
    assert "ldr" in pico.profile.listing(busiest)


def test_files_that_do_not_fit_are_refused(pico):
    with pytest.raises(Refusal, match="do not fit"):
        pico.run("pass", {"big": bytes(1_500_000)})
