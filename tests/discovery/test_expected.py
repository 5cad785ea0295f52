"""What a result says of new rows, of rows with missing cells, and when time runs out."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import abduce
from abduce.discovery import expectation
from abduce.kernels import clock


def generated(rows, seed, lift=0.25):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((rows, 8)).round(2)).add_prefix("x")
    return frame.assign(y=random.random(rows) < 0.3 + lift * ((frame.x0 > 0.4) & (frame.x1 > 0.3)))


def test_the_expected_score_is_near_the_true_one_where_the_printed_one_is_not():
    others, rows = generated(20_000, 999), []
    weights = abduce.Problem.from_table(others, target="y").weights()
    for seed in range(30):
        problem = abduce.Problem.from_table(generated(200, seed), target="y", max_conditions=2)
        best = abduce.solve(problem).best
        true, expected = weights @ best.covers(others), best.expected
        rows.append(
            (best.score - true, expected.score - true, expected.low <= true <= expected.high)
        )
    printed, error, covered = np.mean(rows, axis=0)
    assert abs(error) < 0.04 < 0.1 < printed
    assert covered >= 0.85


@pytest.mark.parametrize(("lift", "doubted"), [(0, True), (0.5, False)])
def test_the_first_line_says_when_it_may_be_chance(lift, doubted):
    result = abduce.solve(abduce.Problem.from_table(generated(400, 1, lift), target="y"))
    assert str(result).startswith("This may be chance") == doubted
    expected = json.loads(result.to_json())["subgroups"][0]["expected"]
    assert set(expected) == {"score", "low", "high"}
    assert (expected["low"] <= 0) == doubted
    assert pickle.loads(pickle.dumps(result)).best.expected == result.best.expected


def test_nothing_is_resampled_until_it_is_shown_and_then_a_fixed_amount(monkeypatch):
    sizes, solve_list = [], expectation.solve_list

    def counted(fit, control):
        sizes.append(fit.problem.rows)
        return solve_list(fit, control)

    monkeypatch.setattr(expectation, "solve_list", counted)
    problem = abduce.Problem.from_table(generated(100_000, 0), target="y", min_size=50_000)
    result = abduce.solve(problem, max_conditions=1)
    assert (result.best.description, result.score > 0, sizes) == ("x0 > 0.4", True, [])
    assert "on new rows" in str(result)
    assert 0 < sum(sizes) < 100_000
    assert result.best.expected.score == pytest.approx(result.score, abs=0.005)


def test_rows_dropped_for_a_missing_cell_are_counted():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, None, None, None, None], "y": [0, 0, 1, 1, 0, 0, 0, 1]})
    result = abduce.solve(abduce.Problem.from_table(frame, target="y"))
    [condition] = result.to_dict()["subgroups"][0]["conditions"]
    assert (result.best.description, condition["missing"]) == ("x > 2", {"rows": 4, "rate": 0.25})
    assert "4 rows 25.0%" in " ".join(str(result).split())


@pytest.fixture
def hurried(monkeypatch):
    """A progress function that moves the clock past any limit once this task is under way."""

    def during(name):
        def progress(task, *_):
            if task == name:
                monkeypatch.setattr("abduce.solvers.control.now", lambda: clock.now() + 10_000)

        return progress

    return during


def test_permutations_end_at_the_time_limit_with_a_valid_p(hurried):
    problem = abduce.Problem.from_table(generated(400, 1, 0.5), target="y")
    result = abduce.test(problem, permutations=10**6, progress=hurried("Permuting"))
    assert (result.status, result.solution.status) == ("time_limit", "optimal")
    assert (result.test.exceedances, result.test.unfinished) == (1, 1)
    assert result.p_value == 2 / (1 + result.test.permutations)
    assert "Time ran out" in str(result)


def test_folds_end_at_the_time_limit(hurried):
    problem = abduce.Problem.from_table(generated(200, 1, 0.5), target="y")
    tuned = abduce.solve(problem, regularize="auto", progress=hurried("Cross-validating"))
    assert (tuned.status, tuned.best is not None) == ("time_limit", True)
    assert "Only these folds were finished" in " ".join(str(tuned).split())


def test_progress_shows_the_time_left():
    lines = []
    problem = abduce.Problem.from_table(generated(100, 1), target="y", max_conditions=1)
    abduce.test(problem, permutations=99, progress=lambda _, detail, __: lines.append(detail))
    assert lines[-1] == "99 of 99; about 0 s left"


def test_a_tuned_problem_is_tested_on_held_out_rows():
    problem = abduce.Problem.from_table(generated(100, 1), target="y", regularize="auto")
    assert abduce.test(problem).to_dict()["test"]["method"] == "holdout"
