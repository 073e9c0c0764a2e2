"""The walk through one inference checks itself, so it only has to reach its end."""

import json
import re

from nn8_build.steps import ROOT


def test_the_page_runs_on_a_board(board):
    page = (ROOT / "docs/by-hand.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    assert len(json.loads(board.run(script).stdout)) == 4
