"""Each expression, quality and option against brute force, through both solvers."""

from fractions import Fraction
from math import log2

import numpy as np
import pandas as pd
import pytest
from oracle import exact, optimum, random_case, score_weights

import abduce
from abduce.solvers.program import presolve

SOLVERS = [{"solver": "auto"}, {"solver": "search"}, {"solver": "highs"}]
NEAR = Fraction(1, 10**12)


@pytest.fixture(autouse=True)
def probe_small_programs(monkeypatch):
    monkeypatch.setattr(presolve, "FEW_CONDITIONS", 3)


def drawn_constraint(kind, case, random):
    """A constraint, and the same as a test of a description."""
    frame, k = case.frame, int(random.integers(1, 5))
    cases = np.array(
        [exact(d) for d in (frame.d if "weights" in case.options else [1] * len(frame))]
    )
    z1, v = (np.array([0 if pd.isna(x) else exact(x) for x in frame[n]]) for n in ("z1", "v"))
    seen, rows = cases * frame.z1.notna().to_numpy(), random.choice(len(frame), 2, replace=False)
    conditions = [d.conditions[0][:3] for d in case.feasible if d.length == 1] or [None]
    condition = conditions[random.integers(len(conditions))]
    text = condition and " ".join(str(part) for part in condition if part is not None)
    last = [name for name in frame if name.startswith("x")][-1]
    size, uses = abduce.size(), abduce.uses
    table = {
        "size": lambda: (size == k + 1, lambda d: d.rows.sum() == k + 1),
        "count": lambda: (
            abduce.count(frame.z0 == 1) >= 0.6 * size,
            lambda d: frame.z0[d.rows].sum() >= Fraction(3, 5) * int(d.rows.sum()),
        ),
        "total": lambda: (
            abduce.total(frame.v) <= k / 2,
            lambda d: d.total(v * cases) <= Fraction(k, 2) + NEAR,
        ),
        "mean": lambda: (
            abduce.mean("z1") <= k / 5,
            lambda d: (
                d.total(seen) > 0 and d.total(z1 * cases) <= Fraction(k, 5) * d.total(seen) + NEAR
            ),
        ),
        "arithmetic": lambda: (
            1 - (abduce.score() - abduce.score("z0")) / 2
            >= 0.9 + abduce.length() / 10 - 0.01 * size,
            lambda d: (
                1 - d.total(case.weights - score_weights(frame.z0, case.cases())) / 2 + NEAR
                >= Fraction(90 + 10 * d.length - int(d.rows.sum()), 100)
            ),
        ),
        "uses": lambda: (uses("x0") + uses(last) <= 1, lambda d: d.uses("x0") + d.uses(last) <= 1),
        "must use": lambda: (uses(last) >= 1, lambda d: d.uses(last) == 1),
        "cost": lambda: (
            3 * uses("x0") - size <= -k,
            lambda d: 3 * d.uses("x0") - d.rows.sum() <= -k,
        ),
        "long": lambda: (abduce.length() >= 2, lambda d: d.length >= 2),
        "requires": lambda: (abduce.requires(text), lambda d: d.has(*condition)),
        "forbids": lambda: (abduce.forbids(text), lambda d: not d.has(*condition)),
        "includes": lambda: (abduce.includes(rows.tolist()), lambda d: d.rows[rows].all()),
        "excludes": lambda: (abduce.excludes(rows.tolist()), lambda d: not d.rows[rows].any()),
    }
    return table["size" if condition is None and kind in ("requires", "forbids") else kind]()


KINDS = ["size", "count", "total", "mean", "arithmetic", "uses", "must use", "cost", "long"]
KINDS += ["requires", "forbids", "includes", "excludes"]


@pytest.mark.parametrize("kind", KINDS)
def test_expressions(kind):
    for seed in range(40):
        case, random = random_case(seed, floors=False), np.random.default_rng(seed)
        kinds = [kind, random.choice(KINDS)][: 1 + seed % 2]
        drawn = [drawn_constraint(name, case, random) for name in kinds]
        problem = case.problem().subject_to(*(constraint for constraint, _ in drawn))
        feasible = [d for d in case.feasible if all(holds(d) for _, holds in drawn)]
        for solver in SOLVERS:
            case.check(abduce.solve(problem, **solver), feasible)


def test_custom_objectives():
    for seed in range(60):
        case = random_case(seed)
        weights = np.random.default_rng(seed).integers(-9, 6, len(case.frame))
        for solver in SOLVERS:
            result = abduce.solve(case.problem().maximize(weights), **solver)
            case.check(result, value=lambda d, w=weights: d.total(w))


def test_tikhonov_with_floors():
    for seed in range(60):
        case = random_case(seed)
        mixed = case.weights + Fraction(7, 10) * score_weights(case.frame.z1, case.cases())
        for solver in SOLVERS:
            result = abduce.solve(case.problem(tikhonov={"z1": 0.7}), **solver)
            case.check(result, value=lambda d, w=mixed: d.total(w))


def entropy(ones, total):
    return (
        -sum(p * log2(p) for p in (ones / total, 1 - ones / total) if p > 1e-15) * total
        if total > 1e-12
        else 0
    )


def quality_value(name, frame, target, cases, rows, sign):
    y, d = frame[target].to_numpy(), np.ones(len(frame)) if cases is None else cases.to_numpy()
    n, total, hits, ones = d @ rows, d.sum(), d @ (y * rows), d @ y
    excess = sign * (hits - n * ones / total)
    if name == "wracc":
        return excess / total
    if excess < 1e-12:
        return 0 if excess > -1e-12 else -1
    if name == "chi-square":
        table = np.array([[hits, n - hits], [ones - hits, total - n - ones + hits]])
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / total
        return ((table - expected) ** 2 / expected).sum()
    if name == "information-gain":
        return (entropy(ones, total) - entropy(hits, n) - entropy(ones - hits, total - n)) / total
    return n ** {"binomial": 0.5, "shift": 0, "size^0.3": 0.3, "size^1": 1}[name] * excess / n


@pytest.mark.parametrize(
    "name", ["wracc", "binomial", "shift", "size^0.3", "size^1", "chi-square", "information-gain"]
)
def test_qualities(name):
    refused = 0
    for seed in range(50):
        case = random_case(
            seed, numeric=name not in ("chi-square", "information-gain"), floors=seed % 4
        )
        sign = 1 if seed % 4 else -1
        problem = case.problem(quality=name, direction="high" if sign > 0 else "low")

        def value(d, case=case, sign=sign):
            return quality_value(
                name, case.frame, case.options["target"], case.cases(), d.rows, sign
            )

        best = optimum(case.feasible, value)
        if best and best[0] < 0 and name == "size^1":
            continue
        for solver in SOLVERS:
            if best and best[0] < 0 and name != "wracc":
                refused += 1
                with pytest.raises(abduce.InputError, match="below the mean"):
                    abduce.solve(problem, **solver)
            else:
                case.check(abduce.solve(problem, **solver), value=value)
    assert refused < 30


def test_treatment_effect():
    for seed in range(50):
        case = random_case(seed, floors=False)
        y, t = (np.array([exact(x) for x in case.frame[n]]) for n in (case.options["target"], "z0"))
        d = np.array(
            [exact(x) for x in (case.frame.d if "weights" in case.options else [1] * len(y))]
        )
        p = d @ t / d.sum()
        v = (y - d @ y / d.sum()) * (t / p - (1 - t) / (1 - p))
        if len(set(v[d > 0])) > 1:
            case.weights = score_weights(v, case.cases())
            for solver in SOLVERS:
                case.check(abduce.solve(case.problem(treatment="z0", co_outcomes=["z1"]), **solver))


@pytest.mark.parametrize("overlap", [0, 0.3, 0.5, 1])
def test_top_k(overlap):
    for seed in range(30):
        case = random_case(seed)
        for solver in SOLVERS:
            result, allowed = (
                abduce.solve(case.problem(), top=4, max_overlap=overlap, **solver),
                case.feasible,
            )
            for subgroup in result.subgroups:
                assert subgroup.score == pytest.approx(
                    max(d.total(case.weights) for d in allowed), abs=1e-8
                )
                assert any(np.array_equal(d.rows, subgroup.mask) for d in allowed)
                shared = [
                    (d, int((d.rows & subgroup.mask).sum()), int((d.rows | subgroup.mask).sum()))
                    for d in allowed
                ]
                allowed = [
                    d
                    for d, both, either in shared
                    if both <= exact(overlap) * either and both < either
                ]
            assert len(result.subgroups) == 4 or all(d.total(case.weights) <= NEAR for d in allowed)
            assert all(subgroup.score > 0 for subgroup in result.subgroups[1:])


def test_both_directions_flip_the_co_outcomes_too():
    for seed in range(40):
        case = random_case(seed, floors=False)
        z0 = score_weights(case.frame.z0, case.cases())
        for solver in SOLVERS:
            result = abduce.solve(case.problem(), direction="both", ivanov={"z0": 0}, **solver)
            for subgroup in result.subgroups:
                sign = 1 if subgroup.direction == "high" else -1
                scores = [
                    sign * d.total(case.weights)
                    for d in case.feasible
                    if sign * d.total(z0) >= -NEAR
                ]
                assert subgroup.score == pytest.approx(max(scores), abs=1e-8)
            assert {subgroup.direction for subgroup in result.subgroups} == {"high", "low"}
            assert result.score == max(subgroup.score for subgroup in result.subgroups)


def test_conflicts_are_minimal_and_their_reach_is_exact():
    seen = 0
    for seed in range(120):
        case, random = random_case(seed, floors=False), np.random.default_rng(seed)
        drawn = [
            drawn_constraint(str(k), case, random) for k in random.choice(KINDS, 3, replace=False)
        ]
        named = {
            str(n): (constraint.named(str(n)), holds) for n, (constraint, holds) in enumerate(drawn)
        }
        result = abduce.solve(case.problem().subject_to(*(c for c, _ in named.values())))
        if result.status == "infeasible":
            seen += 1
            tests = [named[conflict.constraint][1] for conflict in result.conflicts]
            met = {tuple(bool(holds(d)) for holds in tests) for d in case.feasible}
            assert (True,) * len(tests) not in met
            assert all(tuple(i != j for j in range(len(tests))) in met for i in range(len(tests)))
    assert seen > 20
    frame = pd.DataFrame({"age": [20, 30, 40, 50], "y": [0, 1, 1, 0]})
    problem = abduce.Problem.from_table(frame, target="y", min_size=3)
    conflicts = abduce.solve(problem.subject_to("mean(age) <= 25", "length() >= 0")).conflicts
    assert [(c.constraint, c.alone, c.with_others) for c in conflicts] == [
        ("size() >= 3", (None, 4), (None, 2)),
        ("mean(age) <= 25", (20, None), (30, None)),
    ]
