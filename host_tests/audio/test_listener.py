import json

import numpy as np
import pytest
from audio.test_infer import TFLITE, oracle_scores, random_windows
from nn8_build import demo
from nn8_build.simulated_microphone import i2s_readings
from nn8_host.audio import hearing, read_audio
from nn8_host.audio.hearing import wav_bytes
from nn8_host.models import load_model

WORDS = ("go", "left", "stop")
# A source that gives speech.wav in chunks of the sizes in turn, any number of times.
CHUNKED = """
import gc, json, micropython
from array import array
import kws
from kws.source import Source

class Chunked(Source):
    def __init__(self, sizes, passes=1):
        super().__init__(max(sizes))
        self.file = open("speech.wav", "rb")
        self.file.seek(44)
        self.sizes, self.passes, self.turn = sizes, passes, 0

    def readinto(self, samples):
        self.turn = (self.turn + 1) % len(self.sizes)
        size = self.sizes[self.turn]
        count = self.file.readinto(samples, 2 * size) // 2
        if count < size:
            self.passes -= 1
            self.finished = not self.passes
            self.file.seek(44)
        return count

def words_of(listener, between=lambda: None):
    words = []
    while not listener.source.finished:
        words.append(listener.poll())
        between()
    return [word for word in words if word]
"""


@pytest.fixture(scope="module")
def speech(say):
    return {"speech.wav": wav_bytes(say(*WORDS))}


def test_the_demo(board, say):
    lines = board.run(demo.SCRIPT.read_text(), {"speech.wav": wav_bytes(say(*demo.WORDS))}).stdout
    *heard, summary = lines.splitlines()
    assert [line.split()[3] for line in heard] == [w for w in demo.WORDS if w != "window"]
    assert " 0 missed" in summary


@pytest.mark.parametrize("sizes", [[800], [37], [2048], [0, 1, 1500, 320, 7, 799]])
def test_one_event_for_each_word_however_the_audio_comes(unix, speech, sizes):
    script = CHUNKED + f"print(*words_of(kws.Listener(Chunked({sizes}))))"
    assert tuple(unix.run(script, speech).stdout.split()) == WORDS


def test_each_result_is_the_oracles_for_the_latest_window(say):
    model, clip = load_model("kws"), say("right")
    [heard] = hearing.trace(model, [clip])
    [frames] = hearing.features(model, [hearing.with_quiet(clip)])
    ends = (heard.times_ms + hearing.QUIET_MS) // 20
    windows = b"".join(frames[end - 49 : end].tobytes() for end in ends[ends >= 49])
    assert heard.scores[ends >= 49].tolist() == oracle_scores(TFLITE, windows)
    assert len(set(map(bytes, heard.scores))) > 5


def test_infer_and_the_listener_do_not_disturb_each_other(board, speech):
    script = """
window = open("window", "rb").read()
seen = set()
def infer():
    micropython.heap_lock()
    kws.infer(window)
    micropython.heap_unlock()
    seen.add(tuple(kws.scores))
listener = kws.Listener(Chunked([800]))
words = words_of(listener, infer)
listener.model.run()
seen.add(tuple(kws.scores))
print(json.dumps([words, list(seen), listener.model is kws.model]))
"""
    printed = board.run(CHUNKED + script, speech | {"window": random_windows(1)}).stdout
    assert json.loads(printed) == [list(WORDS), oracle_scores(TFLITE, random_windows(1)), True]


def test_two_listeners_have_a_window_each(unix, speech):
    script = """
first, second = kws.Listener(Chunked([800])), kws.Listener(Chunked([300], 9))
print(*words_of(first, second.poll))
"""
    assert tuple(unix.run(CHUNKED + script, speech).stdout.split()) == WORDS


def test_an_hour_of_audio_leaves_the_heap_unchanged(unix, say):
    clip = say(*WORDS)
    passes = -(-3600 * 16000 // len(clip))
    script = f"""
def listen(listener):
    words = 0
    gc.collect()
    # The total also counts what is taken and given back, such as a large function's frame.
    used, total = gc.mem_alloc(), micropython.mem_total()
    while not listener.source.finished:
        words += listener.poll() is not None
    print(words, gc.mem_alloc() - used, micropython.mem_total() - total)
listen(kws.Listener(Chunked([800], {passes})))
"""
    printed = unix.run(CHUNKED + script, {"speech.wav": wav_bytes(clip)}).stdout
    assert printed.split() == [str(3 * passes), "0", "0"]


def test_other_tasks_run_while_a_word_is_awaited(pico, speech):
    script = """
import asyncio, kws
ticker = kws.Ticker(20)
async def control():
    while True:
        await ticker.wait_async()
async def main():
    asyncio.create_task(control())
    async for word in kws.Listener(kws.WavFile("speech.wav", realtime=True)):
        print(word)
asyncio.run(main())
print(ticker.missed, ticker.ticks)
"""
    *words, missed, ticks = pico.run(script, speech).stdout.split()
    assert (tuple(words), missed) == (WORDS, "0")
    assert int(ticks) == pytest.approx(20 * 5.5, abs=4)


@pytest.mark.parametrize("name", ["alexa", "hey_jarvis", "okay_nabu"])
def test_a_wake_word_fires_on_its_own_recordings_alone(shared, name):
    model = load_model(shared / f"models/stateful/{name}.json")
    files = sorted((shared / "audio").glob("*.wav"))
    traces = hearing.trace(model, map(read_audio, files))
    counts = [len(hearing.replay(model, trace)) for trace in traces]
    assert counts == [int(file.name.startswith(name)) for file in files]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "stream", "recording", "word"),
    [
        ("stateful/okay_nabu.json", False, "okay_nabu_2", "Okay Nabu"),
        ("core/kws_ref_model.tflite", True, "yes", "9"),
    ],
)
def test_other_models_keep_up_with_a_microphone(
    wired_pico, shared, source, stream, recording, word
):
    samples = np.pad(read_audio(shared / f"audio/{recording}.wav"), 12000)
    script = f"""
import kws, micropython
def listen(microphone):
    listener, ticker = kws.Listener(microphone), kws.Ticker(20)
    micropython.heap_lock()
    for _ in range({len(samples) // 800}):
        ticker.wait()
        if word := listener.poll():
            print(word)
    print(ticker.missed, microphone.lost)
    micropython.heap_unlock()
kws.load("other.nn8")
listen(kws.I2SMicrophone(16, 17, 18))
"""
    model = load_model(shared / "models" / source, stream)
    with wired_pico(i2s_readings(samples)) as pico:
        *words, counts = pico.run(script, {"other.nn8": model}).stdout.splitlines()
    # Without labels, DS-CNN's silence and unknown count as words too.
    assert ([w for w in words if w not in ("10", "11")], counts) == ([word], "0 0")
