"""Small inputs with known answers, each for a kind of fault, through every route."""

import json
import pickle
import signal
import threading
import time
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from places import INSTANCES

import abduce
from abduce.baseline.minimal import smallest_set
from abduce.solvers.control import Control
from abduce.solvers.program import highs
from abduce.solvers.program.formulation import Program
from abduce.solvers.program.presolve import presolve
from abduce.solvers.program.prover import Prover
from abduce.solvers.shortest import shorten

OPTIMA = json.loads((INSTANCES / "optima.json").read_text())


def solved(route, context=False, target="y", options=None, **columns):
    problem = abduce.Problem.from_table(
        pd.DataFrame(columns), context=context, target=target, **options or {}
    )
    return abduce.solve(problem, **route)


@pytest.mark.parametrize("name", OPTIMA)
def test_instances(name, route):
    if name == "anes1996" and not route["presolve"]:
        pytest.skip("HiGHS alone does not finish a real survey")
    result = abduce.solve(abduce.read(INSTANCES / f"{name}.toml"), **route)
    [expected] = OPTIMA[name]["optimum"].values()
    assert (str(result.best.exact_score) if result.best else result.status) == expected


def test_the_readme_floor_binds(survey):
    assert abduce.solve(survey).best.co_outcomes["own_leaning"] < 0.2
    result = abduce.solve(abduce.read(INSTANCES / "anes1996.toml"))
    assert result.solver == "highs"
    assert 0 < result.program[1] < survey.context.conditions
    record, before = result.to_dict(), survey.context.conditions
    assert record["presolve"] == {"before": before, "after": result.program[1]}
    assert record["nodes"] > 0
    removed = f"The search removed {before - result.program[1]:,} of {before:,} conditions"
    assert removed in " ".join(str(result).split())


def test_highs_gets_credit_only_for_what_it_did(monkeypatch):
    columns = {"a": [1, 1, 0, 0], "b": [1, 0, 1, 0], "c": [1, 0, 0, 0], "y": [1, 0, 0, 0]}
    assert "HiGHS confirmed that no" in " ".join(str(solved({}, **columns)).split())
    assert "HiGHS" not in str(solved({"solver": "search"}, **columns))
    given = solved({"presolve": False}, **columns)
    assert "only confirmed what it was given" in " ".join(str(given).split())
    assert (given.nodes, given.to_dict()["highs"]["improved"]) == (0, False)
    monkeypatch.setattr("abduce.solvers.pipeline.warm_start", lambda *_: None)
    assert solved({"presolve": False}, **columns).to_dict()["highs"]["improved"]
    linear = given.problem.linear
    intent = linear.candidate(linear.context.intent(given.best.mask))
    assert shorten(linear, intent, Control(), by_highs=True).route.saved == 2


def test_weights_too_fine_for_highs_are_proven_by_the_search():
    options = {"objective": "w"}
    columns = {"a": [1, 0, 0], "b": [0, 1, 0], "w": [10**15, 10**15 + 1, -(10**15) - 9]}
    result = solved({"presolve": False}, True, None, options, **columns)
    assert (result.best.description, result.solver) == ("b", "search")


@pytest.mark.parametrize(
    ("floor", "description", "score"), [(None, "a", 1), (0.5, "b", 0.5), (0.75, None, None)]
)
def test_floors(route, floor, description, score):
    options = {"co_outcomes": ["z"], "ivanov": floor and {"z": floor}}
    result = solved(
        route, True, options=options, y=[1, 1, 0, 0], z=[0, 1, 1, 0], a=[1, 1, 0, 0], b=[0, 1, 0, 0]
    )
    assert (result.best and result.best.description, result.score) == (description, score)
    assert result.status == ("optimal" if score else "infeasible")


def test_floors_need_negative_rows(route):
    result = solved(
        route,
        True,
        options={"ivanov": {"z": 0.5}},
        y=[1, 0, 0],
        z=[0, 1, 0],
        a=[1, 1, 0],
        b=[1, 0, 0],
    )
    assert (result.best.description, result.score) == ("a", 0.5)


def test_a_floor_can_make_the_optimum_negative(route):
    assert solved(route, options={"ivanov": {"z": 1}}, x=[1, 2], y=[1, 0], z=[0, 1]).score == -1


@pytest.mark.parametrize(("limit", "interval", "xor"), [(1, 0.5, 0), (2, 1, 0.5)])
def test_length_limits(route, limit, interval, xor):
    options = {"max_conditions": limit}
    assert solved(route, options=options, x=[1, 2, 3], y=[0, 1, 0]).score == interval
    assert (
        solved(route, options=options, a=[0, 0, 1, 1], b=[0, 1, 0, 1], y=[0, 1, 1, 0]).score == xor
    )


def test_too_large_a_k_and_equal_columns(route):
    assert len(solved(route, options={"top": 40}, x=[1, 2], y=[0, 1]).subgroups) == 1
    [subgroup] = solved(route, options={"top": 2}, a=[1, 1, 0], b=[1, 1, 0], y=[1, 1, 0]).subgroups
    assert (subgroup.size, len(subgroup.conditions)) == (2, 1)


@pytest.mark.parametrize("kind", [bool, np.uint8, int, float, str, "Int64", "boolean", "category"])
def test_target_types(route, kind):
    result = solved(route, x=[1, 2, 3, 4], y=pd.Series([1, 1, 0, 0]).astype(kind))
    assert (result.best.description, result.score) == ("x <= 2", 1)


def test_missing_cells(route):
    best = solved(route, x=[1, 2, None], y=[0, 1, 1]).best
    assert (best.description, best.score, list(best.extent)) == ("x > 1", 0.5, [1])
    assert best.covers(pd.DataFrame({"x": [None, 5, 0]})).tolist() == [False, True, False]
    assert best.covers(pd.DataFrame({"x": [None, None]})).tolist() == [False, False]


@pytest.mark.parametrize("columns", [{"x": [7, 7]}, {"x": ["a", "a"]}, {}])
def test_nothing_to_find(route, columns):
    result = solved(route, y=[1, 0], **columns)
    assert (result.status, result.score) == ("optimal", 0)
    assert "No subgroup beats the whole table" in str(result)
    assert abduce.test(result.problem).p_value == 1


def test_several_classes(route):
    columns = {"x": list("abc"), "y": list("ABC")}
    for name in "ABC":
        assert solved(route, options={"positive": name}, **columns).score == 1
    each = solved(route, options={"each_class": True}, **columns).subgroups
    assert [(s.positive, s.description, s.score) for s in each] == [
        (n, f"x == {n.lower()}", 1) for n in "ABC"
    ]
    with pytest.raises(abduce.InputError, match="'A', 'B', 'C'"):
        solved(route, **columns)


def test_solver_gap(route):
    options = {"objective": "w"}
    result = solved(
        route, True, None, options, a=[1, 0, 0], b=[0, 1, 0], w=[1_126_000, 1_126_020, -(10**9)]
    )
    assert (result.best.description, result.score) == ("b", 1_126_020)


def test_a_tenth_is_exactly_a_tenth(route):
    problem = abduce.read(INSTANCES / "groups.toml")
    assert abduce.solve(problem, **route).best.exact_score == Fraction(1, 10)
    assert (
        abduce.solve(problem, ivanov={"z": 0.1000000000001}, **route).best.description
        == "group == c"
    )


def test_inexact_binaries_are_rounded(monkeypatch):
    run = highs.run

    def noisy(*arguments, **options):
        answer = run(*arguments, **options)
        return highs.Run(None, np.where(answer.values > 0.5, 0.9999999, 1e-14), answer.bound)

    monkeypatch.setattr(highs, "run", noisy)
    monkeypatch.setattr("abduce.solvers.pipeline.warm_start", lambda *_: None)
    assert solved({"presolve": False}, x=[1, 2, 3], y=[0, 1, 0]).best.exact_score == 1


def test_highs_takes_the_warm_start(survey, monkeypatch):
    load, first = highs.load, []

    def watched(program, model, solver):
        load(program, model, solver)
        solver.cbMipImprovingSolution += lambda e: first.append(e.data_out.objective_function_value)
        return solver

    monkeypatch.setattr(highs, "load", watched)
    monkeypatch.setattr(highs, "_SMALL", 0)
    choices, best, _ = presolve(survey.linear, Control())
    Prover(Program(survey.linear, choices), Control(), best).maximise()
    assert first[0] == pytest.approx(best.value)


def test_repeated_short_solves_outlast_one_time_limit():
    problem, end = abduce.read(INSTANCES / "groups.toml"), time.monotonic() + 2.2
    while time.monotonic() < end:
        for threads in (2, 1):
            assert (
                abduce.solve(problem, presolve=False, time_limit=2, threads=threads).status
                == "optimal"
            )


@pytest.mark.parametrize(
    "options", [{}, {"solver": "highs"}, {"presolve": False, "bins": 3}, {"quality": "binomial"}]
)
def test_the_time_limit_gives_the_best_so_far(noise, options):
    problem = abduce.Problem.from_table(noise, target="y", max_conditions="any", **options)
    result = abduce.solve(problem, time_limit=0.3)
    assert result.status == "time_limit"
    assert 0 < result.objective < result.bound
    assert "Not proven" in str(result)


def test_ctrl_c_gives_the_best_so_far(noise):
    problem, threads = abduce.Problem.from_table(noise, target="y"), threading.active_count()
    result = abduce.solve(problem, progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert result.status == "interrupted"
    assert 0 < result.score < result.bound <= 1
    assert threading.active_count() <= threads
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("limit", [3, "any"])
def test_one_subgroup_on_any_number_of_threads(noise, limit):
    problem = abduce.Problem.from_table(
        noise.iloc[:110, -9:].round(1), target="y", max_conditions=limit
    )
    results = [abduce.solve(problem, threads=threads, top=2) for threads in (1, 2, 5)]
    assert len({(r.nodes, *(s.description for s in r.subgroups)) for r in results}) == 1


def test_problems_and_results_pickle(survey):
    result = abduce.solve(pickle.loads(pickle.dumps(survey.subject_to(abduce.mean("age") <= 50))))
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_a_program_past_the_limit_is_refused_before_it_is_built(survey, monkeypatch):
    monkeypatch.setattr("abduce.limits.NONZEROS", 5000)
    with pytest.raises(abduce.InputError, match="Use the default solver"):
        abduce.solve(survey, presolve=False)
    assert abduce.solve(survey).status == "optimal"


def test_a_long_search_for_the_shortest_description():
    cells = np.random.default_rng(0).integers(0, 10, (100, 20))
    cells[0], cells[1] = 2, 7
    frame = pd.DataFrame(cells).add_prefix("x").assign(y=np.arange(100) < 2)
    problem = abduce.Problem.from_table(frame, target="y", max_conditions="any")
    by_search, by_highs = (abduce.solve(problem, solver=name).best for name in ("search", "auto"))
    assert len(by_search.conditions) == len(by_highs.conditions) > 4


@pytest.mark.parametrize("outlier", [1e12, 1e14 / 3])
def test_an_outlier_outside_the_subgroup_does_not_blur_a_constraint(route, outlier):
    options = {"exclude": ["c"], "constraints": ["total(c) <= 50"]}
    result = solved(
        route, options=options, x=[1, 2, 3, 4], y=[1, 1, 0, 0], c=[100 / 3, 200, 5, outlier]
    )
    assert result.best.description == "x <= 1"


@pytest.mark.parametrize("heavy", [1e10, 1e14, 1e17])
def test_one_very_heavy_row(route, heavy):
    columns = {"x": [1, 2, 1, 2, 1, 2], "y": [0, 1, 1, 0, 1, 0], "d": [1, heavy, 1, 1, 1, 1]}
    assert solved(route, options={"weights": "d"}, **columns).score == pytest.approx(
        1 / 3, abs=1e-9
    )


def test_one_very_light_row_has_the_largest_shift():
    columns = {
        "x": [1, 2, 3, 4, 5],
        "y": [0, 2.5, 0.5, 1, 1],
        "d": np.array([1, 1e-10, 1, 1, 1]) / 3,
    }
    result = solved({}, options={"weights": "d", "quality": "shift", "price": 0}, **columns)
    assert result.objective == pytest.approx(1.875, rel=1e-4)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e16])
def test_the_smallest_set_of_hypotheses_at_any_scale_of_weights(scale):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((60, 5)) < 0.5, columns=list("abcde"))
    frame["y"] = (frame.a & frame.b | frame.c & frame.d) ^ (random.random(60) < 0.1)
    frame["w"] = scale * 10 ** random.uniform(-6, 6, 60)
    problem = abduce.Problem.from_table(frame, context=True, target="y", weights="w")
    classifier = abduce.induce(problem, hypotheses=9, tolerance=0.3)
    covered = np.array([classifier.hypothesis(n).covers(frame) for n in range(len(classifier))])

    def risk(predicted):
        return sum(map(Fraction, frame.w[predicted != frame.y]))

    allowed = risk(covered.any(axis=0))
    subsets = map(np.array, product([False, True], repeat=len(covered)))
    fewest = min(taken.sum() for taken in subsets if risk(covered[taken].any(axis=0)) <= allowed)
    smallest, proven = smallest_set(classifier, Control())
    assert (len(smallest), proven) == (fewest, True)
    assert risk(smallest.predict(frame).positive) <= allowed
