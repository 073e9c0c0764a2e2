"""The file format has one source, is written down, and still opens what releases have stored."""

from pathlib import Path

import pytest
from engine.cases import Case, wrong_cases
from nn8 import layout
from nn8_build import layout_header
from nn8_build.steps import ROOT
from nn8_host.models import layers
from support.oracle import random_records, run_oracle

# Each .nn8 file was converted from the .tflite beside it by the release that began its format.
# Never convert them again: add a folder for each new version.
RELEASED = Path(__file__).with_name("released")


def test_the_c_header_is_fresh():
    assert layout_header.HEADER.read_text() == layout_header.text()


def test_the_manual_names_every_field():
    manual = (ROOT / "docs/format.md").read_text(encoding="utf-8")
    records = [layout.Header, *(record for record, _ in layout.RECORDS)]
    assert [name for r in records for name in r._fields if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("backend", ["native", "viper", "python"])
@pytest.mark.parametrize("version", range(1, layout.VERSION + 1))
def test_released_files_still_give_the_oracles_bytes(unix, backend, version):
    cases = []
    for path in sorted((RELEASED / str(version)).glob("*.nn8")):
        tflite = path.with_suffix(".tflite").read_bytes()
        records = random_records(tflite)
        cases.append(Case(path.name, path.read_bytes(), records, run_oracle(tflite, records)))
    parts = [part for case in cases for part in layers(case.model)]
    assert {part.step.kind for part in parts} >= set(range(layout.KEEP))
    assert any(part.keep for part in parts)
    assert wrong_cases(unix, backend, cases) == []
