"""On the emulated Pico, whose time repeats exactly."""

import json

import pytest


def loop(pico, hz, work_us):
    """The ticker's figures, its answers, and when each tick began."""
    script = f"""
import json, kws, micropython, time
def loop(ticker, work):
    answers, starts = [None] * len(work), [0] * len(work)
    micropython.heap_lock()
    for tick in range(len(work)):
        answers[tick] = ticker.wait()
        starts[tick] = time.ticks_us()
        time.sleep_us(work[tick])
    micropython.heap_unlock()
    figures = ticker.ticks, ticker.missed, ticker.worst_us, ticker.busy
    print(json.dumps([figures, answers, [start - starts[0] for start in starts]]))
loop(kws.Ticker({hz}), {work_us})
"""
    return json.loads(pico.run(script).stdout)


def test_it_does_not_drift(pico):
    (ticks, missed, worst_us, busy), answers, starts = loop(pico, 300, [200, 1000] * 450)
    # A period in whole microseconds would lose 300.
    assert starts[-1] - starts[1] == pytest.approx(898e6 / 300, abs=100)
    assert (ticks, missed, all(answers)) == (899, 0, True)
    assert 1000 < worst_us < 1300
    assert busy == pytest.approx((worst_us - 400) * 300 / 1e6, abs=0.01)


def test_a_late_tick_is_counted_and_the_grid_kept(pico):
    (_, missed, worst_us, _), answers, starts = loop(pico, 20, [0, 120_000, 0, 0, 0])
    assert (missed, answers) == (2, [True, True, False, True, True])
    assert starts == pytest.approx([0, 50_000, 170_000, 200_000, 250_000], abs=500)
    assert worst_us == pytest.approx(120_000, abs=300)
