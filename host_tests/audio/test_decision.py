import pytest
from kws.decision import Decision

LABELS = ("go", "stop", "Unknown", "_noise_")
QUIET = [(0, 0, 1, 0)] * 10


def fired(rows, threshold=0.8, average=1, hold_off_ms=0, lead_in=QUIET):
    """Each word that fires, with its row. Rows hold probabilities, and are 50 ms apart."""
    decision = Decision(LABELS, 1 / 256, -128, threshold, average, hold_off_ms)
    results = [decision.update([round(255 * p) - 128 for p in row], 50) for row in lead_in + rows]
    return [(row - len(lead_in), LABELS[word]) for row, word in enumerate(results) if word >= 0]


def go(*probabilities):
    return [(p, 0, 1 - p, 0) for p in probabilities]


def test_a_word_fires_once_however_long_it_lasts():
    assert fired(go(0.5, *[0.9] * 100)) == [(1, "go")]


def test_it_fires_again_after_it_has_dropped():
    assert fired(go(0.9, 0.9, 0.1, 0.9)) == [(0, "go"), (3, "go")]


def test_the_threshold_is_inclusive():
    assert fired(go(203 / 255, 204 / 255)) == [(1, "go")]
    assert fired(go(254 / 255, 1), threshold=1) == [(1, "go")]


def test_the_mean_ignores_a_spike():
    assert fired(go(1, 0, 0, 0.6, 1, 1), average=3) == [(5, "go")]


def test_the_hold_off_delays_another_word_but_does_not_lose_it():
    assert fired(go(1) + [(0, 1, 0, 0)] * 9, hold_off_ms=200) == [(0, "go"), (4, "stop")]


def test_the_likelier_word_wins():
    assert fired([(0.4, 0.6, 0, 0)], threshold=0.3) == [(0, "stop")]


def test_background_classes_never_fire():
    assert fired([(0, 0, 1, 0), (0, 0, 0, 1)]) == []


def test_nothing_fires_while_the_front_end_settles():
    assert fired(go(*[1] * 12, 0, 1), lead_in=[]) == [(13, "go")]


def test_the_score_is_the_mean():
    decision = Decision(["go"], 1 / 256, 0, 0.5, 2, 0, signed=False)
    assert [decision.update([score], 500) for score in (0, 102, 204)] == [-1, -1, 0]
    assert decision.score == pytest.approx(0.6)


@pytest.mark.parametrize("settings", [(0, 3, 0), (80, 3, 0), (0.8, 0, 0), (0.8, 3, -1)])
def test_senseless_settings_are_refused(settings):
    with pytest.raises(ValueError, match="threshold"):
        Decision(LABELS, 1 / 256, -128, *settings)
