import json
import re
import subprocess
import sys

import numpy as np
import pytest
from audio.sounds import tone, voice
from nn8_build.simulated_microphone import adc_readings, i2s_readings
from nn8_host.targets import BoardError
from nn8_host.targets.library import library_files
from nn8_host.targets.pico import serve_pico

PIO = "kws.I2SMicrophone(16, 17, 18, {})"
DRIVER = "kws.i2s.I2SMicrophone(16, 17, 18, {})"  # As on an ESP32.
ADC = "kws.AdcMicrophone(26, {})"
EACH = pytest.mark.parametrize("kind", [PIO, DRIVER, ADC], ids=["pio", "driver", "adc"])


def wire(wired_pico, kind, samples, **options):
    readings = (adc_readings if kind == ADC else i2s_readings)(samples, **options)
    return wired_pico(readings, adc=kind == ADC)


def record(pico, microphone, pauses_ms):
    """The samples from a read after each pause, and how many were lost."""
    script = f"""
import kws, micropython, time
from array import array
def record(microphone, pauses):
    chunks = [array("h", bytes(2 * microphone.capacity)) for _ in pauses]
    counts = [0] * len(pauses)
    microphone.readinto(chunks[0])
    micropython.heap_lock()
    for index in range(len(pauses)):
        time.sleep_ms(pauses[index])
        counts[index] = microphone.readinto(chunks[index])
    micropython.heap_unlock()
    with open("samples", "wb") as file:
        for chunk, count in zip(chunks, counts):
            file.write(memoryview(chunk)[:count])
    print(microphone.lost)
with {microphone} as microphone:
    record(microphone, {pauses_ms})
"""
    done = pico.run(script, fetch=["samples"])
    return np.frombuffer(done.files["samples"], np.int16).astype(float), int(done.stdout)


@EACH
def test_every_sample_arrives_without_the_offset(wired_pico, kind):
    noise = np.random.default_rng(0).normal(0, 3000, 16000)  # A slip of one sample would show.
    with wire(wired_pico, kind, noise, offset=0.2) as pico:
        samples, lost = record(pico, kind.format(""), [50, 0, 1, 100, 7, 120, 50, 50, 50])
    assert lost == 0 and len(samples) >= 16 * 427
    start = np.correlate(noise, samples[:4000]).argmax()
    errors = (samples - noise[start : start + len(samples)])[4000:]
    assert abs(errors).max() < 300  # The filter that removes the offset has a little noise.


@EACH
def test_lost_audio_is_counted(wired_pico, kind):
    with wire(wired_pico, kind, tone(440, 1)) as pico:
        _, lost = record(pico, kind.format("buffer_ms=100"), [50, 300, 50])
    assert lost == pytest.approx(16 * 200, abs=16 * 12)  # The driver takes 11 ms to read.


@pytest.mark.parametrize(
    ("kind", "amplitude", "offset", "verdict"),
    [
        (PIO, 8192, -0.06, "the signal is good"),
        (ADC, 8192, 0.1, "the signal is good"),
        (PIO, 256, 0, "too quiet: speak up, or try gain=64"),
        (PIO, 60000, 0, "clipping"),
        (ADC, 60000, 0, "clipping"),
        (ADC, 4096, 0.7, "large offset"),
    ],
)
def test_the_check(wired_pico, kind, amplitude, offset, verdict):
    with wire(wired_pico, kind, tone(1000, 1.5, amplitude), offset=offset) as pico:
        report = pico.run(f"import kws; print({kind.format('')}.check(0.3))").stdout
    level, peak, found, clipped, lost = map(float, re.findall(r"-?\d[\d.]*", report)[:5])
    assert verdict in report and lost == 0
    assert found == pytest.approx(100 * offset, abs=0.5)
    if verdict == "clipping":
        assert clipped == pytest.approx(100 * np.mean(abs(tone(1000, 1, amplitude)) > 32767), abs=1)
    else:
        assert peak == pytest.approx(20 * np.log10(amplitude / 32768), abs=0.3)
        assert level == pytest.approx(peak - 3, abs=0.5)  # It samples only some.


@pytest.mark.slow
@EACH
def test_the_check_finds_a_loose_wire(wired_pico, kind):
    with wired_pico(np.zeros(1, np.int32), adc=kind == ADC) as pico:
        assert "no signal" in pico.run(f"import kws; print({kind.format('')}.check(0.2))").stdout


def test_words_through_the_adc(wired_pico, say):
    script = """
import kws
listener, ticker = kws.Listener(kws.AdcMicrophone(26)), kws.Ticker(20)
for _ in range(50):
    ticker.wait()
    print(listener.poll() or "", end="")
"""
    with wire(wired_pico, ADC, say("yes"), offset=-0.2) as pico:
        assert pico.run(script).stdout == "yes"


def test_reopening_uses_up_nothing_and_spares_other_state_machines(wired_pico):
    script = """
import kws, rp2
@rp2.asm_pio()
def idle():
    nop()
other = rp2.StateMachine(3, idle, 2000)
other.active(1)
for _ in range(20):
    microphone = kws.I2SMicrophone(16, 17, 18)
print(microphone.check(0.1).problems)
microphone.close()
print([number for number in range(8) if rp2.StateMachine(number).active()])
"""
    with wire(wired_pico, PIO, tone(440, 2)) as pico:
        assert pico.run(script).stdout.split() == ["[]", "[3]"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [PIO, ADC], ids=["pio", "adc"])
def test_nothing_writes_to_ram_after_a_soft_reset(pico, kind):
    watch = """
import machine, time
def moving():
    before = [machine.mem32[0x50000004 + 64 * channel] for channel in range(12)]
    time.sleep_ms(5)
    return [c for c in range(12) if machine.mem32[0x50000004 + 64 * c] != before[c]]
"""
    start = f"import kws; microphone = {kind.format('buffer_ms=500')}; microphone.capture()\n"
    report = "print('moving', len(moving()))\n"
    steps = ["exec", watch + start + report, "soft-reset", "exec", watch + report + start + report]
    files = {f"lib/{name}": data for name, data in library_files(pico.arch).items()}
    with serve_pico(files=files) as device:
        command = [sys.executable, "-m", "mpremote", "connect", device, *steps]
        printed = subprocess.run(command, capture_output=True, text=True, timeout=200).stdout
    assert re.findall(r"moving (\d+)", printed) == ["1", "0", "1"], printed


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("I2SMicrophone(16, 19, 18)", "ws must be the pin after sck"),
        ("I2SMicrophone(16, 17, 18, gain=0)", "gain must be"),
        ("AdcMicrophone(2)", "pin must be from 26"),
        ("AdcMicrophone().readinto(bytearray(9999))", "samples must be an array"),
    ],
)
def test_mistakes_are_named(pico, call, message):
    with pytest.raises(BoardError, match=f"ValueError: {message}"):
        pico.run(f"import kws; kws.{call}")


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
def test_conditioning_is_the_same_on_every_back_end(board, backend):
    words = i2s_readings(3.0 * voice(0, 600), offset=-0.1)
    script = f"""
from array import array
from kws.backends import load_kernels
words, samples = array("I", open("words", "rb").read()), array("h", bytes(1200))
conditioner = array("i", (12, (1 << 20) - 1, 1 << 19, 256, 0, 0, 0))
load_kernels({backend!r})[1].condition(conditioner, words, 600, samples)
print([conditioner[5], list(samples)])
"""
    readings = (words >> 12).tolist()
    mean, centred = readings[0] * 1024, []
    for reading in readings:
        centred.append(reading - mean // 1024)
        mean += centred[-1]
    expected = np.clip(centred, -32768, 32767)
    printed = board.run(script, {"words": words.tobytes()}).stdout
    assert json.loads(printed) == [(expected != centred).sum(), expected.tolist()]
