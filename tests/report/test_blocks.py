"""Blocks as text and as HTML, and what else reaches standard output."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from places import INSTANCES

from abduce.report.blocks import Grid, Text, as_html, as_text

MARKUP = ["<b>&amp;", "[bold]a[/bold]", "{{ 1 + 1 }}", ":smile:", "007", "1e3", "\"'>", "$a$"]


def test_the_layout_of_a_grid():
    grid = Grid(("name", "n", "note"), [("a", "1,000", ""), ("longer", "2", "x")], "<><")
    assert as_text([grid, Grid((), [("a", "b")], "<<")]).splitlines() == [
        "  name        n  note",
        "  a       1,000",
        "  longer      2  x",
        "",
        "  a  b",
    ]


@pytest.mark.parametrize(
    ("label", "width"),
    [
        ("東京", 4),
        ("\N{GRINNING FACE}", 2),
        ("\N{HEAVY BLACK HEART}\N{VARIATION SELECTOR-16}", 2),
        ("\N{THUMBS UP SIGN}\N{EMOJI MODIFIER FITZPATRICK TYPE-4}", 2),
        ("cafe\N{COMBINING ACUTE ACCENT}", 4),
    ],
)
def test_columns_line_up_by_width_on_the_screen(label, width):
    def shown(text):
        return as_text([Grid(("abc", "def", "n"), [(text, text, "1"), ("a", "b", "2")], "<>>")])

    assert shown(label) == shown("#" * width).replace("#" * width, label)


def test_cells_stay_text_in_a_terminal():
    lines = as_text([Grid((), [(text,) for text in [*MARKUP, "\x1b[1m\n"]], "<")]).splitlines()
    assert [line.strip() for line in lines] == [*MARKUP, r"\u001b[1m\n"]


@pytest.mark.parametrize("text", MARKUP)
def test_cells_stay_text_in_html(text):
    roles = ("heading", "description", "note")
    html = as_html([*(Text(text, role) for role in roles), Grid((text,), [(text,)], ">")])
    root = ElementTree.fromstring(f"<main>{html}</main>")
    for path in ("h3", "p/code", "p[@class='note']", ".//thead/tr/th", ".//tbody/tr/td"):
        assert "".join(root.find(path).itertext()) == text
    assert root.find(".//td").get("style") == "text-align:right"
    assert html.count("$") == html.count("<span>$</span>")


def python(*words):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)
    return done.stdout


def test_highs_prints_nothing_into_json():
    # HiGHS writes past sys.stdout, so only another process shows it.
    out = python("-m", "abduce", "solve", INSTANCES / "groups.toml", "--no-presolve", "--json")
    assert json.loads(out)["solver"] == "highs"


def test_a_plain_solve_loads_neither_parser_nor_templates():
    code = "import sys; from abduce.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = set(python("-c", code, "solve", INSTANCES / "groups.toml").split())
    assert "abduce.report.blocks" in loaded
    assert not {"lark", "jinja2", "rich.console"} & loaded
