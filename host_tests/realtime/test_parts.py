"""However a run is cut into parts and pages, it gives the oracle's bytes and allocates nothing."""

import pytest
from engine import cases, test_streaming

# A clock that jumps at random makes parts of every size. The pages hold a few channels.
ERRATIC = """
import nn8, nn8.realtime.paging
from nn8.realtime import cursor
from nn8.realtime import Job

clock = [0, 1]

def now():
    clock[1] = (clock[1] * 75 + 74) % 65537
    clock[0] = clock[0] + (clock[1] % 2500 >> (clock[1] >> 4) % 8) & 0xFFFFFFF
    return clock[0]

cursor.parts._now = now
Model, loaded = nn8.Model, [0]

class Cut:
    def __init__(self, source, backend):
        if not isinstance(source, str):
            with open("cut.nn8", "wb") as file:
                file.write(source)
            source = "cut.nn8"
        loaded[0] += 1
        nn8.realtime.paging.PAGE_BYTES = 20 << loaded[0] % 5
        model = Model(source, backend, paged=loaded[0] % 3 > 0)
        self.inputs, self.outputs, self.push = model.inputs, model.outputs, model.push
        self.job, self.sliced = Job(model), loaded[0] % 3 < 2

    def run(self):
        if self.sliced:
            self.job.start()
            self.job.collect()
        else:
            self.job.model.run()

nn8.Model = Cut
"""


@pytest.fixture(autouse=True)
def erratic(monkeypatch):
    monkeypatch.setattr(cases, "SCRIPT", ERRATIC + cases.SCRIPT)
    monkeypatch.setattr(test_streaming, "SCRIPT", ERRATIC + test_streaming.SCRIPT)


@pytest.mark.parametrize(("backend", "every"), [("native", 1), ("viper", 1), ("python", 7)])
def test_random_layers_and_graphs(unix, backend, every):
    assert cases.wrong_cases(unix, backend, cases.random_cases(4)[::every]) == []


@pytest.mark.parametrize(("backend", "count"), [("native", 40), ("viper", 20), ("python", 4)])
def test_streamed_graphs(unix, backend, count):
    feeds = test_streaming.random_feeds(count, runs=8)
    assert test_streaming.wrong_feeds(unix, backend, feeds) == []


@pytest.mark.parametrize("backend", ["native", "viper"])
def test_with_32_bit_integers(board, backend):
    assert cases.wrong_cases(board, backend, cases.random_cases(4)[::7]) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sim:esp32", "sim:esp32c3", "sim:m33"])
def test_on_other_cpus(target_named, name):
    assert cases.wrong_cases(target_named(name), "native", cases.random_cases(4)[::3]) == []
