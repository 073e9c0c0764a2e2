"""The C core gives the oracle's bytes without a report from ASan or UBSan."""

import pytest
from engine import cases, test_streaming
from nn8_host.targets import BoardError
from realtime.nets import files, small
from realtime.test_parts import ERRATIC


@pytest.mark.parametrize("each", [4, pytest.param(16, marks=pytest.mark.slow)])
def test_random_layers_and_graphs(sanitized, monkeypatch, each):
    monkeypatch.setattr(cases, "SCRIPT", cases.SCRIPT.replace("gc.collect()", "pass"))
    assert cases.wrong_cases(sanitized, "native", cases.random_cases(each)) == []


def test_in_parts_and_pages(sanitized, monkeypatch):
    monkeypatch.setattr(cases, "SCRIPT", ERRATIC + cases.SCRIPT.replace("gc.collect()", "pass"))
    assert cases.wrong_cases(sanitized, "native", cases.random_cases(4)[::3]) == []


def test_streamed_graphs(sanitized):
    feeds = test_streaming.random_feeds(20, runs=8)
    assert test_streaming.wrong_feeds(sanitized, "native", feeds) == []


def test_an_overrun_would_be_reported(sanitized):
    script = """
import nn8
model = nn8.Model("model.nn8", "native")
model._spaces[nn8.layout.STATE] = bytearray(11)
model.run()
"""
    with pytest.raises(BoardError, match="heap-buffer-overflow"):
        sanitized.run(script, files(small()))
