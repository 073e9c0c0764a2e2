"""Viper inlines only a module's own constants, so its modules repeat some of layout.py's."""

import re
from pathlib import Path

import nn8
from nn8 import layout

PACKAGE = Path(nn8.__file__).parent


def test_repeated_constants_agree_with_the_layout():
    allowed = {name: {value} for name, value in vars(layout).items() if type(value) is int}
    for record, _ in layout.RECORDS:
        for place, field in enumerate(record._fields):
            allowed.setdefault(field.upper(), set()).add(place)
    allowed["KEEP_WORDS"] = {layout.RECORDS[layout.KEEP][1]}
    paths = [*PACKAGE.glob("viper/*.py"), PACKAGE / "walk.py", PACKAGE / "realtime/parts.py"]
    repeated = [
        (path.name, name, int(value))
        for path in paths
        for name, value in re.findall(r"^_(\w+) = const\((\d+)\)", path.read_text(), re.MULTILINE)
        # The words of its own state share names with fields.
        if name in allowed and (path.name != "parts.py" or hasattr(layout, name))
    ]
    assert len(repeated) > 100
    assert [entry for entry in repeated if entry[2] not in allowed[entry[1]]] == []
