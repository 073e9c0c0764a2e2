"""firmware/robot on the emulated Pico, from the microphone's wires to the motors'."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from nn8_build.simulated_microphone import i2s_readings
from nn8_host.audio import find_audio, hearing, read_audio
from nn8_host.models import load_model

FILES = {
    file.name: file.read_bytes()
    for file in (Path(__file__).parents[2] / "firmware/robot").glob("*.py")
}
STILL, AHEAD = [0, 0, 0, 0], [0.5, 0, 0.5, 0]
LEFT, RIGHT = [0, 0.4, 0.4, 0], [0.4, 0, 0, 0.4]
# Runs main.py as it is, with a stand-in for the watchdog that ends the loop.
RUN = """
import micropython, time, app, robot

class Done(Exception):
    pass

class Watchdog:
    def __init__(self, timeout):
        self.tick = 0
        micropython.heap_lock()

    def feed(self):
        self.tick += 1
        {each_tick}
        if self.tick == {ticks}:
            micropython.heap_unlock()
            print(the_robot.ticker.missed, the_robot.faults)
            the_robot.drive.stop = int  # So that the last state is the robot's own choice.
            raise Done

def remember(*parts):
    global the_robot
    the_robot = robot.Robot(*parts)
    return the_robot

app.WDT, app.Robot = Watchdog, remember
{before}
try:
    app.main()
except Done:
    time.sleep_ms(30)
"""


@pytest.fixture
def drive(wired_pico):
    def run(samples, seconds=None, button=None, each_tick="pass", before=""):
        """What the robot printed, and each state of its motors with the time when that began."""
        ticks = round(20 * (seconds or len(samples) / 16000))
        script = RUN.format(ticks=ticks, each_tick=each_tick, before=before)
        # Under its own name main.py would start at boot.
        files = {name.replace("main", "app"): data for name, data in FILES.items()}
        with wired_pico(i2s_readings(samples), watch=(2, 3, 4, 5), buttons={15: button}) as pico:
            printed = pico.run(script, files).stdout.split()
            times, duties = pico.duties()
        states, starts = [], []
        duties = duties.round(2).tolist()
        for time, duty, following in zip(times, duties, duties[1:], strict=False):
            if duty == following and [duty] != states[-1:]:
                states.append(duty)
                starts.append(time)
        return printed, states, starts

    return run


@pytest.mark.slow
def test_recorded_speech_drives_the_motors(drive, shared):
    words, model = ["go", "stop", "left", "right"], load_model("kws")
    scene = np.random.default_rng(0).normal(0, 10, 16000 * 8)
    for index, word in enumerate(words):
        # The model's accuracy is measured elsewhere, so take the clip that it is surest of.
        clips = list(map(read_audio, find_audio(shared / "speech/validation" / word)[:8]))
        sureness = [
            trace.scores[:, hearing.inspect(model).meta["labels"].index(word)].sum()
            for trace in hearing.trace(model, clips)
        ]
        clip = clips[np.argmax(sureness)]
        scene[16000 + 24000 * index :][: len(clip)] += clip
    printed, states, starts = drive(scene)
    assert printed == [*words, "0", "0"]
    assert states == [STILL, AHEAD, STILL, LEFT, STILL, RIGHT, STILL]
    assert starts[4] - starts[3] == pytest.approx(0.6, abs=0.03)


def test_a_move_is_capped_in_speed_and_time(drive, say):
    before = "robot.MOVES['go'] = (100, -999, 10**6); import drive; drive.LONGEST_MOVE_MS = 400"
    _, states, starts = drive(say("go"), before=before)
    assert states == [STILL, [0.5, 0, 0, 0.5], STILL]
    assert starts[2] - starts[1] == pytest.approx(0.4, abs=0.03)


def test_the_button_stops_it_at_once_and_for_good(drive, say):
    printed, states, starts = drive(say("go", "left"), button=2.3)
    assert (printed, states) == (["go", "0", "0"], [STILL, AHEAD, STILL])
    assert starts[2] == pytest.approx(2.3, abs=0.025)


def test_it_does_not_start_with_the_button_down(drive):
    printed, states, _ = drive(np.zeros(16000), button=0)
    assert "starting." in printed and states == [STILL]


@pytest.mark.slow
def test_an_exception_stops_the_motors(drive, say):
    _, states, _ = drive(
        say("go"), each_tick="if self.tick == 46: micropython.heap_unlock(); raise Done"
    )
    assert states == [STILL, AHEAD, STILL]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("each_tick", "seconds", "missed"),
    [
        ("pass", 3, "0"),  # The recording ends, as if the data wire had come off.
        ("if self.tick == 46: time.sleep_ms(60)", None, "1"),
        ("if self.tick == 46: the_robot.microphone.lost += 1", None, "0"),
        ("if self.tick == 44: the_robot.microphone.machine.active(0)", 3, "0"),
    ],
    ids=["dead microphone", "late tick", "lost audio", "no samples"],
)
def test_it_stops_when_it_cannot_trust_its_ears(drive, say, each_tick, seconds, missed):
    printed, states, _ = drive(say("go"), seconds, each_tick=each_tick)
    assert printed[:2] == ["go", missed] and int(printed[2]) > 0
    assert states == [STILL, AHEAD, STILL]


def test_the_readmes_loop_starts_and_stops_a_motor(wired_pico, say):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    script = readme.partition("```python\n")[2].partition("```")[0]
    samples = say("go", "stop")
    script = script.replace("while True", f"for _ in range({len(samples) // 800})")
    with wired_pico(i2s_readings(samples), watch=(2,)) as pico:
        pico.run(script)
        levels = pico.duties()[1][:, 0].round()
    assert [level for level, _ in itertools.groupby(levels)] == [0, 1, 0]
