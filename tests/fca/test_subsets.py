"""How a set of labels reads, and what it means on other rows. All tables are generated."""

import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import abduce

LABELS = ["A", "B", "c, d", "O'Hara", "{x}"]
FRAME = pd.DataFrame({"x": [*LABELS, None] * 20, "y": [1, 1, 0, 0, 0, 0] * 20})
OTHER = pd.DataFrame({"x": ["A", "c, d", "o'hara", "new", None, "NA"]})


def solved(frame=FRAME, **options):
    return abduce.solve(abduce.Problem.from_table(frame, target="y", sets=True, **options))


@pytest.mark.parametrize(
    ("options", "text", "kept", "marks"),
    [
        ({}, "x in {A, B}", LABELS[:2], [1, 0, 0, 0, 0, 0]),
        ({"direction": "low"}, "x not in {A, B}", LABELS[2:], [0, 1, 1, 1, 0, 0]),
        (
            {"require": ['x in {"c, d", "O\'Hara", "{x}"}'], "direction": "low"},
            'x in {"O\'Hara", "c, d", "{x}"}',
            LABELS[2:],
            [0, 1, 1, 0, 0, 0],
        ),
    ],
)
def test_every_form_of_a_set(options, text, kept, marks, tmp_path):
    result = solved(**options)
    best, rows = result.best, result.best.extent.tolist()
    assert best.description == text
    assert result.problem.describe(text).conditions == best.conditions
    assert FRAME.query(best.query).index.tolist() == rows
    with closing(sqlite3.connect(":memory:")) as database:
        FRAME.to_sql("t", database, index_label="n")
        assert sorted(n for (n,) in database.execute(f"SELECT n FROM t WHERE {best.sql}")) == rows
    result.save(tmp_path / "r.json")
    saved = json.loads((tmp_path / "r.json").read_text())
    [condition] = saved["subgroups"][0]["conditions"]
    assert (saved["format"], condition["op"], set(condition["value"])) == (2, "in", set(kept))
    assert abduce.apply(tmp_path / "r.json", OTHER).marks.in_subgroup.tolist() == marks


def test_a_set_names_only_the_labels_that_matter():
    frame = pd.DataFrame({"x": [*"ABCDEFG", *"ABCDE"], "a": [*"qqqqqqq", *"ppppp"]})
    best = solved(frame.assign(y=[0] * 7 + [1, 1, 0, 0, 0]), max_conditions=2).best
    assert best.description == str(best.intent) == "x in {A, B} and a == p"
    assert solved(frame.assign(y=frame.x == "A"), max_conditions=2).best.description == "x == A"


def test_a_set_needs_the_option_and_known_labels():
    with pytest.raises(abduce.InputError, match="a set needs sets=True"):
        abduce.Problem.from_table(FRAME, target="y", require=["x in {A, B}"])
    with pytest.raises(abduce.InputError, match="no such value"):
        solved(require=["x in {A, Z}"])
    with pytest.raises(abduce.InputError, match="labels where the other has codes"):
        solved().best.covers(pd.DataFrame({"x": [1, 2]}))
    with pytest.raises(abduce.InputError, match="no variable for has"):
        abduce.to_pulp(solved().problem).expression(abduce.has("x in {A, B}"))


def test_analyses_take_sets():
    problem = solved().problem
    assert abduce.test(problem, permutations=19).p_value == 0.05
    predicted = abduce.induce(problem).predict(FRAME)
    assert predicted.positive.tolist() == FRAME.y.astype(bool).tolist()
    assert [s.description for s in abduce.rules(problem).subgroups] == ["x in {A, B}"]
