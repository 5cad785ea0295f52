"""Shares, sums, duality, paths and the choice of a strength."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from oracle import random_case, score_weights
from places import INSTANCES

import abduce

NEAR = Fraction(1, 10**12)


def test_floors_as_shares_and_on_the_sum(route):
    for seed in range(30):
        case = random_case(seed, floors=False)
        frame = case.frame.assign(z1=case.frame.z1.fillna(1))
        case.frame, total = frame, frame.z0 - frame.z1
        for options, values in (
            ({"ivanov": {"z0": "60%"}}, frame.z0),
            ({"ivanov_sum": "60%", "reverse": ["z1"]}, total),
        ):
            if values[frame.d > 0].nunique() > 1:
                weights = score_weights(values, case.cases())
                floor = Fraction(3, 5) * max(d.total(weights) for d in case.feasible) - NEAR
                feasible = [d for d in case.feasible if d.total(weights) >= floor]
                case.check(abduce.solve(case.problem(**options), **route), feasible)


def test_an_ordinal_co_outcome_counts_by_rank():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [0, 1, 1], "z": ["low", "high", "mid"]})
    problem = abduce.Problem.from_table(
        frame, target="y", co_outcomes=["z"], ordinal={"z": ["low", "mid", "high"]}
    )
    assert problem.weights("z").tolist() == [-1, 1, 0]


def test_a_tikhonov_optimum_is_the_ivanov_optimum_at_its_own_floors():
    for seed in range(100):
        problem = random_case(seed, floors=False).problem()
        strengths = dict(
            zip(("z0", "z1"), np.random.default_rng(seed).uniform(0, 2, 2), strict=True)
        )
        best = abduce.solve(problem, tikhonov=strengths).best
        assert abduce.solve(problem.subject_to(*abduce.dual_floors(best))).score == pytest.approx(
            best.score
        )


def test_the_converse_fails():
    problem = abduce.read(INSTANCES / "groups.toml")
    assert abduce.solve(problem).best.description == "group == b"
    reached = {
        abduce.solve(problem, ivanov=None, tikhonov={"z": k / 10}).best.description
        for k in range(60)
    }
    assert reached == {"group == a", "group == c"}
    marks = [(p.subgroup.description, p.lambdas) for p in abduce.path(problem, "floor").points]
    assert marks == [("group == a", (0, 1)), ("group == b", None), ("group == c", (1, np.inf))]


@pytest.mark.parametrize("points", [2, 3, 100])
def test_the_path_over_the_floor(points):
    cut_short = 0
    for seed in range(60):
        case = random_case(seed, floors=False, weights=False, rows=25, columns=3)
        case.frame["z0"] = case.frame.z0 + case.frame.d.round(1) - case.frame.y
        z0 = score_weights(case.frame.z0)
        cloud = {
            (round(float(d.total(z0)), 10), round(float(d.total(case.weights)), 10))
            for d in case.feasible
        }
        front = sorted(
            p for p in cloud if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in cloud)
        )
        path = abduce.path(
            case.problem(co_outcomes=["z0"], exclude=[*case.options["exclude"], "z1"]),
            "floor",
            points=points,
        )
        found = [(round(p.co_score, 10), round(p.subgroup.score, 10)) for p in path.points]
        assert set(found) <= set(front)
        assert (found[0], found[-1]) == (front[0], front[-1])
        assert found == front if path.complete else len(front) > points
        cut_short += not path.complete
        for (co, score), point in zip(found, path.points, strict=True):
            low = max([0] + [(s - score) / (co - c) for c, s in front if c < co])
            high = min([np.inf] + [(score - s) / (c - co) for c, s in front if c > co])
            if abs(low - high) > 1e-6:
                assert point.lambdas == (
                    pytest.approx((low, high), rel=1e-5) if low < high else None
                )
    assert (cut_short > 0) == (points < 100)


def test_the_path_over_length(route):
    for seed in range(25):
        case = random_case(seed, floors=False, rows=25, columns=3, limits=(None,))
        path = abduce.path(case.problem(max_conditions=None), "length", **route)
        best = [
            max(d.total(case.weights) for d in case.feasible if d.length <= k) for k in range(1, 12)
        ]
        assert path.complete
        assert [p.subgroup.score for p in path.points] == pytest.approx(
            best[: best.index(best[-1]) + 1]
        )


def planted(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(0, 8, (rows, 6))).add_prefix("x")
    chance = np.where(frame.x0 > 3, 0.8, 0.2)
    return frame.assign(**{name: 1 * (random.random(rows) < chance) for name in ("y", "z0", "z1")})


def test_auto_shortens_an_overfitted_description_without_co_outcomes():
    frame = planted(200).assign(
        **dict(zip("abcd", np.random.default_rng(1).random((4, 200)).round(2), strict=True))
    )
    problem = abduce.Problem.from_table(frame, target="y", exclude=["z0", "z1"])
    assert len(abduce.solve(problem, max_conditions=4).best.conditions) > 2
    result = abduce.solve(problem, regularize="auto")
    assert result.best.description == "x0 > 3"
    assert [row["length"] for row in result.to_dict()["regularization"][0]["curve"]] == [1, 2, 3, 4]
    assert "Cross-validation chose" in str(result)


def test_auto_tries_every_method_and_repeats_on_any_threads():
    problem = abduce.Problem.from_table(
        planted(80), target="y", co_outcomes=["z0", "z1"], max_conditions=2
    )
    one, two = (abduce.solve(problem, regularize="auto", threads=n).fits[0].tuning for n in (1, 2))
    assert {setting.method for setting in one.settings} == {"none", "ivanov", "tikhonov", "rasch"}
    assert np.array_equal(one.scores, two.scores)


def test_nothing_leaks_from_a_held_out_fold():
    # On noise, a subgroup that had seen its held-out rows would score far above 0 on them.
    means = []
    for seed in range(8):
        frame = planted(100, seed).drop(columns="x0")
        problem = abduce.Problem.from_table(
            frame, target="y", co_outcomes=["z0", "z1"], max_conditions=2
        )
        means.append(abduce.solve(problem, regularize="auto").fits[0].tuning.means.mean())
    assert abs(np.mean(means)) < 0.06 < 0.15 < abduce.solve(problem).score
