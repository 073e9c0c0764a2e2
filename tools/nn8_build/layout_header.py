"""Writes the C core's layout.h from nn8/layout.py: `python -m nn8_build.layout_header`."""

import textwrap

from nn8 import layout

from nn8_build.steps import ROOT

HEADER = ROOT / "native_modules" / "engine" / "layout.h"


def _wrap(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="    ", subsequent_indent="    ")


def text() -> str:
    constants = {n: v for n, v in vars(layout).items() if n.isupper() and type(v) is int}
    lines = ["// Generated from lib/nn8/layout.py by `python -m nn8_build.layout_header`.", ""]
    lines += ["#ifndef NN8_LAYOUT_H", "#define NN8_LAYOUT_H", ""]
    lines += [f"#define NN8_{name} {value}" for name, value in constants.items()]
    lines += ["", "#ifndef __ASSEMBLER__", "#include <stdint.h>"]
    for record, _ in dict.fromkeys(layout.RECORDS):
        fields = _wrap("int32_t " + ", ".join(record._fields) + ";")
        lines += ["", "typedef struct {", fields, f"}} nn8_{record.__name__.lower()}_step;"]
    return "\n".join([*lines, "", "#endif", "#endif", ""])


if __name__ == "__main__":
    HEADER.write_text(text())
