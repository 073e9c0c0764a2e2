"""Made-up signals, and the front ends run on a target."""

import json

import numpy as np

FEED = """
import json, gc, micropython
from array import array
import kws

def hear(frontend, samples, chunks, frames, levels):
    start = made = turn = 0
    while start < len(samples):
        stop = min(start + chunks[turn % len(chunks)], len(samples))
        if frontend.backend != "python":
            micropython.heap_lock()
        new = frontend.feed(samples, frames, start, stop, made)
        if frontend.backend != "python":
            micropython.heap_unlock()
        if new:
            levels.write(frontend.levels)
        start, made, turn = stop, made + new, turn + 1
    return made

job = json.load(open("job"))
frontend = kws.Frontend(**job["settings"])
frames = bytearray(8000)
with open("frames", "wb") as out, open("levels", "wb") as levels:
    for index in range(job["clips"]):
        gc.collect()
        with open(str(index), "rb") as file:
            samples = array("h", range(file.seek(0, 2) // 2))
            file.seek(0)
            file.readinto(samples)
        frontend.reset()
        made = hear(frontend, samples, job["chunks"], frames, levels)
        out.write(memoryview(frames)[: made * frontend.channels])
        samples = None
"""


def frontend_on(target, clips, chunks=(160,), **settings):
    """All the clips' frames, and the last frame's levels after each chunk that completed one."""
    files = {str(index): clip.astype("<i2").tobytes() for index, clip in enumerate(clips)}
    job = {"settings": settings, "clips": len(clips), "chunks": chunks}
    files["job"] = json.dumps(job).encode()
    result = target.run(FEED, files, fetch=["frames", "levels"]).files
    channels = 10 if settings.get("kind") == "mfcc" else 40
    frames = np.frombuffer(result["frames"], np.int8).reshape(-1, channels)
    return frames, np.frombuffer(result["levels"], "<i4").reshape(-1, 40)


def tone(hz, seconds, amplitude=8000):
    return np.rint(amplitude * np.sin(2 * np.pi * hz * np.arange(int(16000 * seconds)) / 16000))


def voice(seed, length):
    """Harmonics of a gliding pitch that swell and fade, over a little noise."""
    random = np.random.default_rng(seed)
    phase = 2 * np.pi * np.linspace(*random.uniform(90, 260, 2), length).cumsum() / 16000
    wave = sum(random.uniform(0.2, 1) / k * np.sin(k * phase) for k in range(1, 25))
    wave = wave * np.sin(np.linspace(0, np.pi, length)) ** 2 + random.normal(0, 0.02, length)
    return np.rint(wave * (32767 / abs(wave).max())).astype(np.int16)


def hard_clips(length):
    """Signals at the edges of the arithmetic."""
    random = np.random.default_rng(1)
    steps = np.arange(length)
    clips = [
        np.zeros(length),
        np.full(length, -32768),
        np.full(length, 32767),
        np.where(steps % 2, 32767, -32768),
        np.where(steps // 2 % 2, 32767, -32768),
        np.where(steps // 9 % 2, 32767, -32768),
        random.choice([-32768, 32767], length),
        np.where(steps % 320 == 240, -32768, random.integers(-3, 4, length)),
        random.integers(-1, 2, length),
        tone(1000, length / 16000, 32767),
        voice(2, length),
        voice(3, length) // 300,
    ]
    return [clip.astype(np.int16) for clip in clips]
