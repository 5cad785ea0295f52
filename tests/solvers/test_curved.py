"""Curved qualities where case weights span many orders of magnitude, and their ties."""

from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from oracle import covariates, descriptions, exact, random_table

import abduce
from abduce.solvers import hull
from abduce.solvers.control import Control
from abduce.solvers.pipeline import optimise
from abduce.solvers.search import driver

QUALITIES = ["binomial", "shift", "size^0.3", "chi-square", "information-gain"]


def quality(name, y, d, rows):
    """From fractions, with logarithms to 60 digits. Below the mean it is -1."""
    n, total, hits, ones = sum(d[rows]), sum(d), sum((d * y)[rows]), sum(d * y)
    excess = hits - n * ones / total
    if excess <= 0:
        return -float(excess < 0)
    if name == "chi-square":
        return float(excess**2 * total**3 / (n * (total - n) * ones * (total - ones)))
    if name != "information-gain":
        return float(n) ** {"binomial": 0.5, "shift": 0, "size^0.3": 0.3}[name] * float(excess / n)

    def spread(*parts):
        numbers = [Decimal(p.numerator) / p.denominator for p in map(Fraction, parts) if p]
        return sum(p * (sum(numbers) / p).ln() for p in numbers)

    with localcontext(prec=60):
        split = spread(hits, n - hits) + spread(ones - hits, total - n - ones + hits)
        return float((spread(ones, total - ones) - split) / Decimal(2).ln()) / float(total)


def check_weighted(seed):
    random = np.random.default_rng(seed)
    frame, name = random_table(random), QUALITIES[seed % 5]
    powers = random.uniform(-6, 6, len(frame)) if seed % 3 else random.choice([-6, 6], len(frame))
    frame["d"] = 10.0**powers * random.uniform(1, 2, len(frame))
    target = "v" if seed % 5 < 3 and seed % 2 else "y"
    limit, size = random.choice([1, 2, 3, None]), int(random.choice([1, 1, 3]))
    problem = abduce.Problem.from_table(
        frame[[*covariates(frame), target, "d"]],
        target=target,
        weights="d",
        quality=name,
        max_conditions=limit or "any",
        min_size=size,
    )
    y, d = (np.array([exact(x) for x in frame[column]]) for column in (target, "d"))
    lengths = {}
    for one in sorted(descriptions(frame, covariates(frame), limit), key=lambda one: one.length):
        if one.rows.sum() >= size:
            lengths.setdefault(tuple(one.rows), one.length)
    values = {rows: quality(name, y, d, np.array(rows)) for rows in lengths}
    best = max(values.values())
    result = abduce.solve(problem, solver=["auto", "search", "search", "highs"][seed % 4])
    assert result.status == "optimal"
    assert values[tuple(result.best.mask)] == pytest.approx(best, rel=2e-9, abs=0)
    assert result.objective == result.bound == pytest.approx(best, rel=2e-9, abs=0)
    tied = [lengths[rows] for rows, value in values.items() if value >= best * (1 - 1e-12)]
    assert limit is None or len(result.best.conditions) <= min(tied)


def test_case_weights_from_a_millionth_to_a_million():
    for seed in range(60):
        check_weighted(seed)


def test_what_scouts_take_on_trust_is_proven_later(monkeypatch):
    monkeypatch.setattr("abduce.solvers.hull._SCOUTING_EFFORT", 0)
    monkeypatch.setattr("abduce.solvers.search.driver._OPENING_EFFORT", 0)
    monkeypatch.setattr("abduce.solvers.search.driver.warm_start", lambda *_: None)
    for seed in range(60, 100):
        check_weighted(seed)


def test_a_stopped_solve_lowers_the_bound_of_its_triangle(monkeypatch):
    for name, effort in {"_OPENING_EFFORT": 0, "_TASK_EFFORT": 80_000, "_LADDER_START": 0}.items():
        monkeypatch.setattr(driver, name, effort)
    monkeypatch.setattr(driver, "_LADDER_SHARE", 0.8)
    monkeypatch.setattr(driver, "warm_start", lambda *_: None)
    lowered = 0
    for seed in range(15):
        frame = random_table(np.random.default_rng(seed), rows=120, columns=7, levels=9)
        options = {"quality": QUALITIES[seed % 5], "max_conditions": 3, "min_size": 1 + seed}
        problem = abduce.Problem.from_table(frame[[*covariates(frame), "y"]], target="y", **options)
        best = abduce.solve(problem).objective

        def cut_short(linear, control, need):
            flat = linear.objective.net == 0
            return optimise(
                linear, control if flat else replace(control, effort=400_000), need=need
            )

        with monkeypatch.context() as patch:
            patch.setattr(hull, "optimise", cut_short)
            patch.setattr(hull, "_SCOUTING_EFFORT", np.inf)
            bound = abduce.solve(problem).bound
            patch.setattr(hull._Trace, "below", lambda *_: np.inf)
            lowered += bound < abduce.solve(problem).bound
        assert bound >= best * (1 - 1e-9)
    assert lowered >= 5


def test_the_lightest_row_has_the_largest_shift(route):
    frame = pd.DataFrame(
        {"g": ["big1", "big2", "p", "q"], "y": [0, 1, 2, 2.0001], "w": [1e6, 1e6, 1e-9, 1e-9]}
    )
    problem = abduce.Problem.from_table(frame, target="y", weights="w", quality="shift", top=2)
    first, second = abduce.solve(problem, **route).subgroups
    assert (first.description, first.bound) == ("g == q", pytest.approx(1.5001))
    assert (second.description, second.objective) == ("g == p", pytest.approx(1.5))


def test_a_light_row_among_a_hundred_thousand():
    random = np.random.default_rng(0)
    g, y = random.integers(2, 9, 100_000), random.random(100_000)
    w = 10 ** random.uniform(-3, 3, len(g))
    g[:2], y[:2], w[:2] = (0, 1), (2.0001, 2), 1e-3
    frame = pd.DataFrame({"g": g, "y": y, "w": w})
    problem = abduce.Problem.from_table(frame, target="y", weights="w", quality="shift")
    result = abduce.solve(problem)
    assert (result.status, result.best.description) == ("optimal", "g <= 0")
    assert result.bound == pytest.approx(2.0001 - np.average(y, weights=w), rel=1e-9)


@pytest.mark.parametrize("name", ["score", *QUALITIES])
def test_an_open_tie_leaves_the_proof_standing(name, monkeypatch):
    monkeypatch.setattr(Control, "tie_breaking", lambda self, _: replace(self, effort=0))
    monkeypatch.setattr("abduce.solvers.search.driver._OPENING_EFFORT", 0)
    cells = np.random.default_rng(0).random((60, 300)).round(3)
    frame = pd.DataFrame(cells).add_prefix("x").assign(y=np.arange(60) < 6)
    problem = abduce.Problem.from_table(frame, target="y", quality=name, max_conditions=6)
    result = abduce.solve(problem, min_size=6)
    assert (result.status, result.score, result.bound) == ("optimal", 1, result.objective)
    assert not result.best.shortest
    assert "Only the description is not proven shortest" in " ".join(str(result).split())


@pytest.mark.parametrize("constraint", ["mean(age) <= 60", "mean(age) >= 90"])
def test_a_mean_that_rounding_hides_is_refused(constraint):
    frame = pd.DataFrame({"g": list("abpq"), "y": [0, 1, 2, 3], "age": [30, 40, 50, 80.3]})
    options = {"target": "y", "weights": "w", "quality": "shift", "exclude": ["age"]}

    def solved(light):
        table = frame.assign(w=[1e6, 1e6, light, light])
        return abduce.solve(abduce.Problem.from_table(table, constraints=[constraint], **options))

    with pytest.raises(abduce.InputError, match="weighs too little"):
        solved(1e-9)
    best = solved(1e-4 / 3).best
    assert (best and best.description) == ("g == p" if "60" in constraint else None)
