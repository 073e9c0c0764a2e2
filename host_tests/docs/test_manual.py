"""The manual's examples run, its commands parse, and its links lead somewhere.

A page's Python blocks run in order, as one script, on the Unix port. A comment on the line above
a block changes that: `<!-- host -->` for CPython, `<!-- not run: why -->` for a syntax check alone.
"""

import json
import re
import shlex
import subprocess
import sys

import pytest
from nn8_build.steps import ROOT
from nn8_host.cli import parse
from nn8_host.compiler import compile_graph
from nn8_host.importers import import_bytes
from support.tflite_builder import TfliteBuilder

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- (.*) -->\n)?```(\w+)\n((?s:.*?))^```", re.MULTILINE)


def blocks(page, language):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(note, code) for note, kind, code in found if kind == language]


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def small_model(stream):
    net = TfliteBuilder(1)
    x = net.convolution(net.input((1, 20, 1, 3)), 8, kernel=(5, 1), padding="VALID")
    graph = import_bytes(net.build(net.activation("SOFTMAX", net.dense(x, 3))))
    graph.meta["labels"] = ["idle", "punch", "wave"]
    return compile_graph(graph, stream)


@pages_with("python")
def test_examples_run(unix, page):
    scripts = {"": "", "host": ""}
    for note, code in blocks(page, "python"):
        compile(code, page.name, "exec")
        if not note.startswith("not run: "):
            scripts[note] += code
    if scripts["host"]:
        subprocess.run([sys.executable, "-c", scripts["host"]], check=True)
    names = re.findall(r'"([\w-]+\.nn8)"', scripts[""])
    files = {name: small_model("stream" in name) for name in names}
    assert unix.run(scripts[""] + "\nprint('finished')", files).stdout.endswith("finished\n")


def test_the_walk_through_also_runs_on_a_board(board):
    script = "".join(code for _, code in blocks(ROOT / "docs/by-hand.md", "python"))
    assert len(json.loads(board.run(script).stdout)) == 4


@pages_with("sh")
def test_commands_parse(page):
    for _, code in blocks(page, "sh"):
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith(("nn8 ", ".venv/bin/nn8 ")):
                words = shlex.split(line, comments=True)
                assert parse(words[1:]).command == words[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []
