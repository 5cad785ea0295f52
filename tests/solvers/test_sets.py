"""Sets of labels against brute force over all subsets. All tables are generated."""

import highspy
import numpy as np
import pandas as pd
import pytest
from kernel_alone import check_kernel
from modelling import add_rows
from oracle import covariates, exact, optimum, random_case, surcharge

import abduce
from abduce.solvers.program import presolve
from abduce.solvers.search import driver, labels


def sets_case(seed, **more):
    shape = {"columns": 3, "limits": (1, 2, 2)} if seed % 3 else {"columns": 2, "limits": (3, None)}
    shape |= {"rows": 16, "labels": "pqrs", "labelled": 0.7, "levels": 6 if seed % 3 else 4}
    return random_case(70_000 + seed, sets=True, **shape | more)


def has_set(result):
    return bool(result.best) and any(own.op == "in" for own in result.best.conditions)


@pytest.fixture(scope="module")
def cases():
    return [sets_case(seed) for seed in range(60)]


def test_every_route(route, cases, monkeypatch):
    monkeypatch.setattr(presolve, "FEW_CONDITIONS", 3)
    found = 0
    for seed, case in enumerate(cases):
        monkeypatch.setattr(labels, "LEAST_BREADTH", 9.0 * (seed % 2))
        case.check(result := abduce.solve(case.problem(), **route))
        found += has_set(result)
    assert found > 10


@pytest.mark.parametrize("breadth", [0.0, 9.0])
def test_bounds_without_a_warm_start(breadth, cases, monkeypatch):
    monkeypatch.setattr(labels, "LEAST_BREADTH", breadth)
    for case in cases:
        check_kernel(case)


def test_the_bounds_agree_on_longer_tables(monkeypatch):
    for name in ("_OPENING_EFFORT", "_TASK_EFFORT"):
        monkeypatch.setattr(driver, name, 200_000)
    for seed in range(12):
        shape = {"rows": 400, "columns": 3 + seed % 2, "levels": 9, "labels": "abcdefghi"}
        case = random_case(seed, floors=False, limits=(1,), labelled=0.7, **shape)
        problem, scores = case.problem(sets=True, max_conditions=3, solver="search"), []
        for breadth in (0.0, 9.0):
            monkeypatch.setattr(labels, "LEAST_BREADTH", breadth)
            scores.append(abduce.solve(problem, threads=1 + seed % 2).score)
        assert scores[0] == pytest.approx(scores[1], abs=1e-9)


def paid(case, described):
    extra = sum(case.surcharges[name] for name, op, *_ in described.conditions if op == "in")
    return max(described.length + extra - 1, 0)


def best_net(case, price, feasible=None):
    case.surcharges = {name: surcharge(case.frame[name]) for name in covariates(case.frame)}
    cheapest = {}
    for described in sorted(feasible or case.feasible, key=lambda d: paid(case, d)):
        cheapest.setdefault(described.rows.tobytes(), described)
    return float(
        max(d.total(case.weights) - exact(price) * paid(case, d) for d in cheapest.values())
    )


def test_the_price(route, cases):
    found = 0
    for seed, case in enumerate(cases[:40]):
        price = (0.01, 0.04, 0.1, 0.3)[seed % 4]
        result = abduce.solve(case.problem(price=price), **route)
        assert result.status == ("optimal" if case.feasible else "infeasible")
        if case.feasible:
            assert (
                result.objective == pytest.approx(best_net(case, price), abs=1e-8) == result.bound
            )
            assert result.best.gross == pytest.approx(result.score, abs=1e-8)
        found += has_set(result)
    assert found > 3


def constraints_on_a_set(case, seed):
    name, _, kept, _ = next(
        (c for d in case.feasible for c in d.conditions if c[1] == "in"), [0] * 4
    )
    text = f"{name} in {{{', '.join(kept or ())}}}"
    choices = [
        (abduce.requires(text), lambda d: d.has(name, "in", kept)),
        (abduce.forbids(text), lambda d: not d.has(name, "in", kept)),
        (abduce.uses(name) >= 1, lambda d: d.uses(name)),
        (abduce.uses(name) <= 0, lambda d: not d.uses(name)),
        (abduce.length() >= 2, lambda d: d.length >= 2),
    ]
    return choices[seed % 5] if name else None


def test_constraints(route, cases):
    for seed, case in enumerate(cases[:40]):
        if pair := constraints_on_a_set(case, seed):
            result = abduce.solve(case.problem().subject_to(pair[0]), **route)
            case.check(result, list(filter(pair[1], case.feasible)))


def test_a_curved_quality(cases):
    for case in (case for case in cases if "weights" not in case.options and case.feasible):
        best = optimum(case.feasible, lambda d, w=case.weights: d.total(w) / d.rows.sum() ** 0.5)
        if best[0] > 0:
            found = abduce.solve(case.problem(quality="binomial")).best
            assert found.score / found.size**0.5 == pytest.approx(best[0])


def test_views_and_exports(cases, tmp_path):
    for seed, case in enumerate(case for case in cases[:24] if case.feasible):
        problem = case.problem(price=0.02)
        view = (abduce.to_pyomo, abduce.to_pulp)[seed % 2](problem)
        add_rows(view, view.expression(abduce.size()) <= 9)
        result, small = view.solve(), [d for d in case.feasible if d.rows.sum() <= 9]
        assert result.objective == (pytest.approx(best_net(case, 0.02, small)) if small else None)
        abduce.export(problem, tmp_path / "p.mps")
        highs = highspy.Highs()
        highs.silent()
        highs.readModel(str(tmp_path / "p.mps"))
        highs.run()
        assert highs.getObjectiveValue() == pytest.approx(best_net(case, 0.02), abs=1e-4)


@pytest.mark.parametrize("count", [50, 1000])
def test_many_labels_do_not_win_by_chance(count):
    random = np.random.default_rng(count)
    frame = pd.DataFrame(
        {"x": random.integers(count, size=5000), "y": random.integers(2, size=5000)}
    )
    problem = abduce.Problem.from_table(frame, target="y", nominal=["x"], sets=True)
    assert not has_set(abduce.solve(problem))
    sums = problem.weights().groupby(frame.x).sum()
    assert abduce.solve(problem, max_conditions=1).score == pytest.approx(sums[sums > 0].sum())
