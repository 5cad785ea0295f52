"""The price on conditions, and lists on the rows left, against brute force through every route."""

from dataclasses import replace
from fractions import Fraction

import highspy
import numpy as np
import pandas as pd
import pytest
from oracle import exact, random_case, score_weights

import abduce
from abduce.report.solutions import proof
from abduce.solvers.program import presolve

PRICES = (0.02, 0.1, 0.25, None)


def priced_case(seed, **shape):
    case = random_case(seed, limits=(2, 3, 4, None), **shape)
    case.options["price"] = PRICES[seed % 4]
    if case.options["price"] is None:
        case.options["max_conditions"] = None
        case.feasible = random_case(seed, limits=(None,) * 4, **shape).feasible
        case.feasible = [d for d in case.feasible if d.length <= 4]
    return case


def check(result, feasible, value, subgroup=None):
    if not feasible:
        assert result.status == "infeasible"
        return
    subgroup = subgroup or result.best
    price = exact(subgroup.price)
    nets = [(round(float(value(d) - price * max(d.length - 1, 0)), 9), -d.length) for d in feasible]
    assert result.status == "optimal"
    assert subgroup.objective == pytest.approx(max(nets)[0], abs=1e-8) == subgroup.bound
    assert len(subgroup.conditions) == -max(nets)[1]
    same = [d for d in feasible if np.array_equal(d.rows, subgroup.mask)]
    assert float(value(same[0])) == pytest.approx(subgroup.gross, abs=1e-8)


def test_every_route(route, monkeypatch):
    monkeypatch.setattr(presolve, "FEW_CONDITIONS", 3)
    shortened = 0
    for seed in range(120):
        case = priced_case(seed, rows=20, columns=3)
        result = abduce.solve(case.problem(), **route)
        check(result, case.feasible, lambda d, w=case.weights: d.total(w))
        if result.best:
            shortened += (
                result.best.exact_score < max(d.total(case.weights) for d in case.feasible) - 1e-9
            )
    assert shortened > 10


@pytest.mark.parametrize(("quality", "exponent"), [("binomial", 0.5), ("shift", 0), ("wracc", 1)])
@pytest.mark.parametrize("solver", ["auto", "highs"])
def test_qualities(quality, exponent, solver):
    for seed in range(32):
        case = priced_case(seed)
        y = case.frame[case.options["target"]].to_numpy()
        d = np.ones(len(y)) if case.cases() is None else case.cases().to_numpy()

        def value(own, y=y, d=d):
            n, excess = d @ own.rows, (d * (y - d @ y / d.sum())) @ own.rows
            if quality == "wracc":
                return excess / d.sum()
            return excess * n ** (exponent - 1) if n and abs(excess) > 1e-12 else 0

        feasible = [own for own in case.feasible if quality == "wracc" or value(own) >= 0]
        if feasible or not case.feasible:
            check(abduce.solve(case.problem(quality=quality), solver=solver), feasible, value)


@pytest.mark.parametrize("make", [abduce.to_pyomo, abduce.to_pulp])
def test_views(make):
    for seed in range(24):
        case = priced_case(seed)
        result = make(case.problem(), closure=False).solve()
        check(result, case.feasible, lambda d, w=case.weights: d.total(w))


def test_the_exported_program_holds_the_price(tmp_path):
    for seed in range(24):
        case, solver = priced_case(seed, floors=False), highspy.Highs()
        abduce.export(case.problem(), tmp_path / "p.mps")
        for option, value in {"output_flag": False, "mip_rel_gap": 0.0}.items():
            solver.setOptionValue(option, value)
        solver.readModel(str(tmp_path / "p.mps"))
        solver.run()
        best = abduce.solve(case.problem()).objective
        assert solver.getObjectiveValue() == pytest.approx(best, abs=1e-6)


def test_each_later_subgroup_is_the_best_on_the_rows_left(route):
    later = 0
    for seed in range(32):
        case = priced_case(seed, rows=24, columns=3)
        result, left = abduce.solve(case.problem(), top=3, **route), np.ones(24, bool)
        target, cases = case.frame[case.options["target"]], case.cases()
        for subgroup in result.subgroups:
            weights = score_weights(target.where(left), cases)
            check(result, case.feasible, lambda d, w=weights: d.total(w), subgroup)
            assert subgroup.objective > 0 or left.all()
            left, later = left & ~subgroup.mask, later + subgroup.place
            assert subgroup.covered.rows == pytest.approx(1 - left.mean())
        if (
            0 < len(result.subgroups) < 3
            and target[left & (cases is None or cases > 0)].nunique() > 1
        ):
            weights = score_weights(target.where(left), cases)
            assert all(d.total(weights) < 1e-9 for d in case.feasible if d.length == 1)
    assert later > 20


def test_a_stopped_solve_has_a_valid_bound(monkeypatch):
    stopped = 0
    for seed in range(60):
        case = priced_case(seed, rows=25, columns=3, floors=False)
        best, calls = abduce.solve(case.problem()).objective, iter(range(10**6))
        with monkeypatch.context() as patch:
            patch.setattr(
                "abduce.solvers.control.Control.stopped",
                lambda _, calls=calls, seed=seed: "time_limit" if next(calls) >= seed % 5 else None,
            )
            result = abduce.solve(case.problem(), solver="search")
        stopped += result.status == "time_limit"
        assert result.objective - 1e-9 <= best <= result.bound + 1e-9
        assert result.status == "time_limit" or result.objective == pytest.approx(best)
    assert stopped > 20


@pytest.fixture(scope="module")
def three_causes():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((3000, 8)).round(3)).add_prefix("x")
    caused = ((frame.x0 > 0.7) & (frame.x1 > 0.4)) | (frame.x2 > 0.88) | (frame.x3 < 0.08)
    return abduce.Problem.from_table(
        frame.assign(y=random.random(3000) < np.where(caused, 0.8, 0.05)), target="y"
    )


def test_the_default_names_each_cause_once_and_no_noise(three_causes):
    result = abduce.solve(three_causes, top=3)
    assert {frozenset(c.column for c in s.conditions) for s in result.subgroups} == {
        frozenset(names) for names in (["x0", "x1"], ["x2"], ["x3"])
    }
    text = " ".join(str(result).split())
    assert f"each condition past the first pays {result.price:g}" in text
    assert "say max_conditions=4" in text
    assert text.count("covered so far") == 3
    assert abduce.solve(three_causes, price=result.price).objective == result.objective


@pytest.mark.parametrize(
    ("options", "priced"),
    [
        ({}, True),
        ({"max_conditions": "auto"}, True),
        ({"max_conditions": 4}, False),
        ({"constraints": ["length() <= 3"]}, False),
        ({"price": 0}, False),
        ({"max_conditions": 2, "price": 0.01}, True),
        ({"target": None, "objective": "x7", "exclude": "y"}, False),
    ],
)
def test_a_stated_limit_means_the_plain_optimum(three_causes, options, priced):
    result = abduce.solve(three_causes, **options)
    assert (result.price > 0) == priced
    charged = Fraction(str(result.price)) * max(len(result.best.conditions) - 1, 0)
    assert result.objective == pytest.approx(result.score - charged)


def test_a_stopped_list_says_which_entries_are_proven(survey):
    whole = abduce.solve(survey, top=3)
    first, second = whole.subgroups[:2]
    opened = replace(second, status="time_limit", bound=0.75)
    text = proof(replace(whole, status="time_limit", subgroups=(first, opened)))
    assert "Subgroup 1 is proven best in its place. In place 2, no description" in text
    assert text.endswith(f"past the first pays {second.price:g}. The list is unfinished.")
    assert "above 0.7500 once" in text and second.price != first.price
