"""Conditions on missing cells, and on columns of 0 and 1. All tables are generated."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from oracle import covariates, random_case

import abduce

SOLVERS = ["auto", "search", "highs"]
SIGNAL = pd.DataFrame({"income": [None, None, None, 1, 2, 3, 4, 5], "y": [1, 1, 1, 0, 0, 1, 0, 0]})


def best(frame, **options):
    return abduce.solve(abduce.Problem.from_table(frame, target="y", **options)).best


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_gap_is_a_finding(solver):
    found = best(SIGNAL, solver=solver)
    assert (found.description, found.score) == ("income is missing", 0.75)
    assert not found.conditions[0].drops_missing
    assert "is" not in best(SIGNAL, solver=solver, missing_conditions=False).description.split()


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_threshold_does_not_pose_for_non_response(solver):
    frame = pd.DataFrame({"x": [1, 2, None, 1, 2, 9], "a": list("pppqqq"), "y": [1, 1, 0, 0, 0, 0]})
    options = {"solver": solver, "max_conditions": 2}
    found = best(frame, **options)
    assert found.description == "x is known and a == p"
    assert found.conditions[0].drops_missing
    assert str(found.intent) == "x <= 5 and a == p"
    assert best(frame, **options, forbid=["x is known"]).description == "x <= 5 and a == p"


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_value_comes_before_a_gap(solver):
    frame = SIGNAL.assign(employed=SIGNAL.income.notna().map({True: "yes", False: "no"}))
    assert best(frame, solver=solver).description == "employed == no"
    assert best(frame, require=["income is missing"]).description == "income is missing"
    boxes = pd.DataFrame({"box": ["ticked", None] * 2, "y": [1, 0] * 2})
    assert best(boxes, solver=solver).description == "box == ticked"


def test_constraints_against_brute_force():
    for seed in (seed for seed in range(150) if seed % 5):
        case = random_case(60_000 + seed, floors=False)
        for name in [name for name in covariates(case.frame) if case.frame[name].hasnans][:1]:
            op = ("is missing", "is known")[seed % 2]
            problem, solver, wanted = case.problem(), SOLVERS[seed % 3], seed % 4 // 2
            if name in problem.cast.covariates:
                has = problem.subject_to(abduce.has(f"{name} {op}") == wanted)
                feasible = [d for d in case.feasible if d.has(name, op, None) == wanted]
                case.check(abduce.solve(has, solver=solver), feasible)
                uses = problem.subject_to(abduce.uses(name) == wanted)
                feasible = [d for d in case.feasible if d.uses(name) == wanted]
                case.check(abduce.solve(uses, solver=solver), feasible)


def test_a_resample_without_missing_cells():
    problem = abduce.Problem.from_table(SIGNAL, target="y")
    free = abduce.solve(problem.take(np.arange(3, 8)), min_size=5).best
    assert str(free.intent) == "all rows"
    required = problem.with_options(require=["income is known"]).take(np.arange(3, 8))
    assert "income is known" in abduce.solve(required).best.description


def test_the_baseline_learns_from_gaps():
    problem = abduce.Problem.from_table(SIGNAL, target="y")
    predicted = abduce.induce(problem).predict(SIGNAL)
    assert predicted.positive.tolist() == SIGNAL.y.astype(bool).tolist()
    assert set(predicted.hypothesis.dropna()) == {"income is missing", "income > 2 and income <= 3"}


SCALE = ["Never", "Sometimes", "Often", "Always"]


@pytest.mark.parametrize("direction", ["high", "low"])
@pytest.mark.parametrize(
    "cells",
    [
        ["", "", 1, 2.5, 3, 4],
        ["", -99, 1, 2.5, 3, 4],
        ["NA", -99, 1, 2.5, 3, 4],
        ["?", -99, 1, 2, 3, 4],
        ["", "N/A", "a", "b", "c", "dog"],
        ["-99", "", "a", "b", "c", "dog"],
        ["Don't know", "", *SCALE],
        ["", "NA", "2020-01-01", "2020-01-02", "2020-01-03", "2020-01-04"],
    ],
)
def test_every_spelling_of_a_gap(cells, direction, tmp_path):
    path = tmp_path / "t.csv"
    pd.DataFrame({"x": cells * 2, "y": [1, 1, 0, 0, 0, 0] * 2}).to_csv(path, index=False)
    result = abduce.solve(abduce.read(path, target="y", missing=[-99], direction=direction))
    found, expected = result.best, [1] * 4 if direction == "high" else [0] * 8
    assert found.description == ("x is missing" if direction == "high" else "x is known")
    assert pd.read_csv(path).query(found.query).y.tolist() == expected
    selected = duckdb.execute(f"SELECT y FROM read_csv(?) WHERE {found.sql}", [str(path)])
    assert [y for (y,) in selected.fetchall()] == expected
    result.save(tmp_path / "r.json")
    assert abduce.apply(tmp_path / "r.json", path).marks.in_subgroup.tolist() == list(found.mask)


BINARY = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 0, 1, 1]})


def test_zero_and_one_read_as_equalities():
    found = best(BINARY)
    assert (found.description, found.sql, found.query) == ("x == 1", '"x" = 1', "`x` == 1")
    assert best(BINARY, direction="low").description == "x == 0"
    assert found.covers(pd.DataFrame({"x": [0, 1, 2, None]})).tolist() == [0, 1, 0, 0]
    for text in ("x > 0", "x >= 1", "x == 1", "x != 0"):
        assert best(BINARY, require=[text]).description == text
        assert best(BINARY, forbid=[text]).score == 0
    counts = abduce.Problem.from_table(pd.concat([BINARY, BINARY.assign(x=2)]), target="y")
    assert abduce.solve(counts.take(np.arange(4))).best.description == "x > 0"


@pytest.mark.parametrize(
    ("frame", "options", "needed"),
    [
        (BINARY * [2, 1], {}, 1),
        (BINARY * [2, 1], {"missing_conditions": False}, 2),
        (BINARY.assign(y=list("abcc")) * [2, 1], {"positive": ["a", "b"]}, 2),
        (BINARY.assign(x=pd.to_timedelta(BINARY.x, "h")), {}, 2),
        (BINARY, {}, 2),
        (SIGNAL, {}, 2),
    ],
)
def test_a_result_has_the_first_format_that_holds_it(frame, options, needed, tmp_path):
    abduce.solve(abduce.Problem.from_table(frame, target="y", **options)).save(tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text())["format"] == needed
    assert abduce.apply(tmp_path / "r.json", frame).subgroups[0].score > 0
