"""precision() and recall(), against brute force."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from oracle import exact, random_case

import abduce

NEAR = Fraction(1, 10**12)
FRAME = pd.DataFrame({"x": range(10), "y": [0, 1, 0, 0, 0, 1, 0, 1, 1, 1]})


def measures(case, wanted):
    """The precision and the recall of a description. A weightless one has no precision."""
    cases = case.cases()
    cases = np.array([exact(d) for d in ([1] * len(case.frame) if cases is None else cases)])
    hits = cases * (case.frame.y == wanted).to_numpy()
    return (
        lambda d: d.total(hits) / d.total(cases) if d.total(cases) else None,
        lambda d: d.total(hits) / hits.sum(),
    )


@pytest.mark.parametrize("direction", ["high", "low"])
def test_both_equal_brute_force(route, direction):
    statuses = set()
    for seed in range(12):
        case = random_case(seed, floors=False, numeric=False, limits=(1, 2, 3))
        case.weights = case.weights * (1 if direction == "high" else -1)
        precision, recall = measures(case, direction == "high")
        p, r = (Fraction(int(n), 10) for n in np.random.default_rng(seed).integers(3, 11, 2))
        rated = [d for d in case.feasible if precision(d) is not None]
        exact_enough = [d for d in rated if precision(d) >= p - NEAR]
        problem = case.problem(direction=direction, **route)
        for constraints, feasible in (
            ([abduce.precision() >= p], exact_enough),
            ([f"precision() <= {p}"], [d for d in rated if precision(d) <= p + NEAR]),
            ([f"recall() <= {r * 100}%"], [d for d in case.feasible if recall(d) <= r + NEAR]),
            (
                [abduce.recall() >= r, f"{p} <= precision()"],
                [d for d in exact_enough if recall(d) >= r - NEAR],
            ),
        ):
            result = abduce.solve(problem.subject_to(*constraints))
            case.check(result, feasible)
            statuses.add(result.status)
        widest = problem.maximize(abduce.recall()).subject_to(abduce.precision() >= p)
        case.check(abduce.solve(widest), exact_enough, recall)
    assert statuses == {"optimal", "infeasible"}


def test_they_follow_a_permuted_or_resampled_target():
    options = {"target": "y", "max_conditions": 2}
    options["constraints"] = ["precision() >= 0.6", "recall() >= 0.7"]
    problem, found = abduce.Problem.from_table(FRAME, **options), set()
    for order in np.random.default_rng(0).permuted(np.tile(np.arange(10), (8, 1)), axis=1):
        rows = np.sort(order[:8])
        for derived, frame in (
            (problem.shuffled(["y"], order), FRAME.assign(y=FRAME.y.to_numpy()[order])),
            (problem.take(rows), FRAME.iloc[rows]),
        ):
            fresh = abduce.Problem.from_table(frame, **options)
            first, second = (str(abduce.solve(own).best) for own in (derived, fresh))
            assert first == second
            found.add(first)
    assert len(found) > 4
    assert abduce.solve(problem.take(np.flatnonzero(FRAME.y == 0))).status == "infeasible"


def test_a_conflict_is_told_in_their_terms():
    problem = abduce.Problem.from_table(FRAME, target="y")
    result = abduce.solve(problem.subject_to("precision() >= 0.9", "recall() >= 0.8"))
    reach = {c.quantity: (c.alone[1], c.with_others[1]) for c in result.conflicts}
    assert reach == {"precision()": (1, 0.8), "recall()": (1, 0.6)}


@pytest.mark.parametrize(
    ("target", "text", "cause"),
    [
        ("x", "precision() >= 0.5", "0/1 target"),
        ("x", "recall() >= 0.5", "0/1 target"),
        ("y", "precision() + recall() >= 1", "compared with a number"),
        ("y", "recall(y) >= 1", "takes no argument"),
    ],
)
def test_misuse_is_refused(target, text, cause):
    with pytest.raises(abduce.InputError, match=cause):
        abduce.Problem.from_table(FRAME, target=target, constraints=[text])
