import ast
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from places import ROOT

import abduce
from abduce.problem.parsing import parse_constraint

FRAME = pd.DataFrame(
    {
        "age": [20, 30, 40, 50, 60],
        "sex": list("FMFMF"),
        "z": [1, 0, None, 1, 0],
        "y": [1, 1, 0, 0, None],
    },
    index=list("abcde"),
)


@pytest.fixture
def problem():
    return abduce.Problem.from_table(FRAME, target="y")


def test_weights(problem):
    assert problem.dropped == 1
    assert problem.weights().to_dict() == {"a": 0.5, "b": 0.5, "c": -0.5, "d": -0.5}
    assert problem.weights("z").tolist() == [0.5, -1, 0, 0.5]
    large = abduce.Problem.from_table(FRAME.assign(y=1e15 + np.array([0, 1, 2, 3, 4])), target="y")
    assert large.weights().tolist() == pytest.approx([-2 / 3, -1 / 3, 0, 1 / 3, 2 / 3])


def test_a_scored_column_becomes_a_co_outcome(problem):
    floored = problem.subject_to(abduce.score("z") >= 0.1)
    assert (problem.cast.covariates, floored.cast.covariates) == (
        ("age", "sex", "z"),
        ("age", "sex"),
    )
    assert abduce.solve(floored).best.co_outcomes == {"z": 0.5}


def test_series_are_aligned_by_label(problem):
    cost = pd.Series({"x": 0, "d": 1, "c": 1, "b": 9, "a": 1})
    assert abduce.solve(problem.subject_to(abduce.total(cost) <= 5)).best.extent.tolist() == ["a"]
    with pytest.raises(abduce.InputError, match="lacks the labels 'b'"):
        problem.subject_to(abduce.total(cost.drop("b")) <= 5)


def test_only_a_bare_bound_replaces_the_default_limit(problem):
    assert problem.subject_to(abduce.length() <= 7).max_conditions == 7
    assert problem.subject_to(abduce.length() + abduce.uses("age") <= 7).max_conditions == 4
    assert (
        problem.with_options(max_conditions=2).subject_to(abduce.length() <= 7).max_conditions == 2
    )


def test_some_rows_stay_some_rows_under_new_options(problem):
    part = problem.take(np.array([1, 2])).with_options(exclude=["sex"])
    assert part.weights().to_dict() == {"b": 1, "c": -1}


def test_a_custom_weight_vector():
    problem = abduce.Problem.from_table(FRAME[["age"]], objective=[-1, 2, -1, 3, -5])
    assert abduce.solve(problem).best.exact_score == Fraction(4)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("mean(age) >= 30", "abc"),
        ("30 <= mean(AGE)", "abc"),
        ("count(sex == F) >= 70% * size()", "a"),
        ("2 * (size() - 1) / 4 = 1", "abc"),
        ("total('age') - -1 <= 21", "a"),
        ("excludes(age <= 20)", "b"),
        ('has(sex == "M") + uses(z) >= 2', "b"),
    ],
)
def test_constraints_as_text(problem, text, rows):
    assert "".join(abduce.solve(problem.with_options(constraints=[text])).best.extent) == rows


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').system('true') <= 1", "no function '__import__'"),
        ("size() * size() <= 4", "linear"),
        ("mean(age) + 1 <= 4", "only be compared with a number"),
        ("mean(age) <= size()", "only be compared with a number"),
        ("size() < 4", "<=, >= or =="),
        ("size() <= 1 / 0", "divides by zero"),
        ("size()", "expected <=, >= or == at the end"),
        ("mean(agee) <= 4", "Did you mean 'age'"),
        ("mean(sex) <= 4", "must be 0/1"),
        ("count(sex == X) <= 4", "no such value"),
        ("has(sex != F) >= 1", "negations=True"),
        ("uses(y) <= 0", "gives no conditions"),
        ("(" * 500 + "1", "less nesting"),
    ],
)
def test_bad_constraints(problem, text, cause):
    with pytest.raises(abduce.InputError, match=cause):
        problem.subject_to(parse_constraint(text))


def test_chained_comparisons_are_refused():
    with pytest.raises(abduce.InputError, match="two constraints"):
        _ = 1 <= abduce.size() <= 3


def test_imports_follow_the_layers():
    order = "options errors arrays,limits,keywords kernels data fca targets problem"
    order += " packed sampling solvers discovery inference,baseline files report api cli"
    layers = [names.split(",") for names in order.split()]
    rank = {name: place for place, names in enumerate(layers) for name in names}
    for path in (ROOT / "src" / "abduce").glob("*/**/*.py"):
        own = path.relative_to(ROOT / "src" / "abduce").parts[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("abduce."):
                other = node.module.split(".")[1]
                assert other == own or rank[other] < rank[own], f"{path} imports {node.module}"


def test_losses_under_a_curved_quality():
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": [0, 0, 5, 7]})
    best = abduce.solve(abduce.Problem.from_table(frame, target="y", quality="shift")).best
    assert (best.description, best.quality_losses) == ("x > 3", (4,))
    assert best.losses == pytest.approx((4 / 6,))
