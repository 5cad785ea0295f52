import signal
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from oracle import random_table
from scipy import stats

import abduce
from abduce.inference.nulls import Scheme
from abduce.problem import splits
from abduce.solvers.answer import Answer
from abduce.targets import estimates


def problem_of(frame, **options):
    return abduce.Problem.from_table(frame, **{"target": "y"} | options)


@pytest.mark.parametrize(("negation", "p_value"), [(False, 1 / 70), (True, 2 / 70)])
def test_exact_p_values(negation, p_value):
    y = np.repeat([1, 0], 4)
    frame = pd.DataFrame({"a": y, "y": y} | ({"not_a": 1 - y} if negation else {}))
    result = abduce.test(problem_of(frame, context=True))
    assert (result.p_value, result.test.exhaustive, result.test.error) == (p_value, True, 0)


SCHEMES = [
    ("marginal", {}),
    ("marginal", {"direction": "both", "quality": "binomial"}),
    ("marginal", {"quality": "wracc", "constraints": ["mean(y) <= 0.9"]}),
    ("marginal", {"target": "v", "exclude": ["y", "d"]}),
    ("joint", {"ivanov": {"z0": "80%"}}),
    ("joint", {"ivanov": {"z0": 0.4}}),
    ("target", {"tikhonov": {"z0": 0.5}}),
    ("target", {"rasch": True}),
    ("conditional", {"ivanov": {"z0": "50%"}}),
    (None, {"treatment": "z0", "co_outcomes": []}),
]


@pytest.mark.parametrize(("null", "options"), SCHEMES)
@pytest.mark.parametrize("distribution", [False, True])
def test_p_is_the_share_of_permuted_tables_that_do_as_well(null, options, distribution):
    for seed in range(3):
        frame = random_table(np.random.default_rng(seed), 5, 2).drop(columns="z1")
        frame = frame.assign(y=[1, 0, 1, 0, 1], z0=[0, 1, 1, 0, 1])
        given = {"exclude": ["v", "d"], "co_outcomes": ["z0"]} | options
        moved = {"joint": ["y", "z0"], None: ["z0"]}.get(null, [given.get("target", "y")])

        def statistic(table, given=given):
            try:
                found = abduce.solve(problem_of(table, **given), solver="search").objective
            except abduce.InputError:
                return -np.inf
            return -np.inf if found is None else found

        orders = [
            list(o)
            for o in permutations(range(5))
            if null != "conditional" or frame.z0[list(o)].tolist() == frame.z0.tolist()
        ]
        tables = {frame[moved].iloc[order].to_numpy().tobytes(): order for order in orders}
        values = [
            statistic(frame.assign(**{n: frame[n].to_numpy()[order] for n in moved}))
            for order in tables.values()
        ]
        expected = np.mean(np.array(values) >= statistic(frame) - 1e-9)
        result = abduce.test(
            problem_of(frame, **given), null=null, permutations=200, distribution=distribution
        )
        assert result.p_value == pytest.approx(expected)
        if distribution and result.solution.best:
            assert sorted(result.test.distribution) == pytest.approx(sorted(values))


@pytest.fixture(scope="module")
def weak():
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.integers(0, 6, (120, 3))).add_prefix("x")
    y, z, t = (1 * (random.random(120) < 0.4 + 0.2 * (frame.x0 > 2)) for _ in range(3))
    return frame.assign(y=y, z=z, d=random.uniform(0.5, 2, 120), t=random.permutation(t))


def plain(frame, **options):
    """Without conditions on the extra columns, which the options may give a job."""
    return problem_of(frame, exclude=["z", "d", "t"], **options)


def test_one_seed_gives_one_p_on_any_number_of_workers(weak):
    tests = [abduce.test(plain(weak), permutations=199, threads=n).test for n in (1, 2, 3)]
    assert tests[0] == tests[1] == tests[2]
    assert tests[0].p_value == (1 + tests[0].exceedances) / 200
    assert 0 < tests[0].error < 0.04
    assert abduce.test(plain(weak), permutations=199, distribution=True).p_value == tests[0].p_value


def test_sequential_stopping(weak):
    test = abduce.test(plain(weak, max_conditions=4), stop_after=5).test
    assert test.stopped_early
    assert test.p_value == 5 / test.permutations > 5 / 999


def test_ctrl_c_reports_the_permutations_done(weak):
    def interrupt(task, *_):
        if task == "Permuting":
            signal.raise_signal(signal.SIGINT)

    result = abduce.test(plain(weak), permutations=10**6, progress=interrupt)
    assert result.status == "interrupted"
    assert 0 < result.test.permutations < 10**6
    assert result.p_value == (1 + result.test.exceedances) / (1 + result.test.permutations)


@pytest.mark.parametrize(("below", "unfinished"), [(0, 9), (1, 0)])
def test_an_unfinished_permutation_counts_unless_its_bound_is_too_low(
    weak, below, unfinished, monkeypatch
):
    def stopped(linear, control, need, shelf):
        return Answer("time_limit", None, need - below)

    monkeypatch.setattr("abduce.inference.permutation.reaches", stopped)
    test = abduce.test(plain(weak), permutations=9).test
    assert (test.unfinished, test.p_value) == (unfinished, (1 + unfinished) / 10)


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({}, "permutation"),
        ({"co_outcomes": ["z"]}, "permutation"),
        ({"treatment": "t"}, "holdout"),
        ({"treatment": "t", "permutations": 99}, "permutation"),
        ({"ivanov": {"z": 0}}, "holdout"),
        ({"constraints": ["count(z == 1) >= 5"], "co_outcomes": ["z"]}, "holdout"),
        ({"weights": "d"}, "holdout"),
        ({"target": "x0"}, "holdout"),
    ],
)
def test_the_default_is_valid(weak, options, method):
    record = abduce.test(plain(weak, **options)).to_dict()
    assert record["test"]["method"] == method
    assert record["test"].get("null") == (
        None if method == "holdout" else "treatment" if "treatment" in options else "marginal"
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"tikhonov": {"z": 1}, "null": "marginal"}, "marginal null is invalid"),
        ({"weights": "d", "permutations": 99}, "No permutation test is exact"),
        ({"co_outcomes": ["d"], "null": "conditional"}, "needs discrete co-outcomes"),
        ({"null": "joint"}, "is about co-outcomes"),
        ({"treatment": "t", "null": "marginal"}, "shuffle the treatment"),
        ({"holdout": 0.5, "permutations": 99}, "not both"),
    ],
)
def test_invalid_pairings_are_refused(weak, options, reason):
    with pytest.raises(abduce.InputError, match=reason):
        abduce.test(plain(weak, **options))


def test_a_series_of_the_target_moves_with_it(weak):
    by_series = plain(weak).subject_to(abduce.count(weak.y == 1) <= 20)
    by_name = plain(weak).subject_to("count(y) <= 20")
    assert (
        abduce.test(by_series, permutations=99).test == abduce.test(by_name, permutations=99).test
    )


def test_conditional_permutations_stay_within_patterns(weak):
    scheme = Scheme.of(plain(weak, co_outcomes=["z"], null="conditional"))
    order = scheme.drawn(np.random.default_rng(0))
    assert sorted(order) == list(range(120)) != order.tolist()
    assert np.array_equal(weak.z.to_numpy()[order], weak.z)


def test_fisher_newcombe_and_holm():
    estimate = estimates.two_proportions(56, 70, 48, 80)
    assert estimate.p_value == pytest.approx(0.0063247111, abs=1e-10)
    assert estimate.interval == pytest.approx((0.052431, 0.333873), abs=1e-6)
    assert estimates.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_means_and_the_linearised_variance(weak):
    values, inside = weak.d.to_numpy(), weak.x0.to_numpy() > 2
    reference = stats.ttest_ind(
        values[inside], values[~inside], equal_var=False, alternative="greater"
    )
    assert estimates.welch(values, [(1, inside), (-1, ~inside)]).p_value == pytest.approx(
        reference.pvalue
    )
    y, d, s = weak.y.to_numpy(), values, inside * 1.0
    p1, p0 = np.average(s, weights=d * y), np.average(s, weights=d * (1 - y))
    u = d * (y * (s - p1) / (d @ y) - (1 - y) * (s - p0) / (d @ (1 - y)))
    totals = u.reshape(3, 10, 4).sum(axis=2)
    error = np.sqrt(10 * totals.var(axis=1, ddof=1).sum())
    estimate = estimates.linearised(
        s, [(1, y == 1), (-1, y == 0)], d, np.arange(120) // 40, np.arange(120) // 4
    )
    assert estimate.p_value == pytest.approx(stats.t.sf((p1 - p0) / error, 27))


def test_the_hold_out_is_stratified_frozen_and_corrected(weak):
    result = abduce.test(plain(weak), holdout=0.4, top=2, max_overlap=0.5)
    held = weak.drop(result.solution.problem.table.index)
    assert len(held) == 48
    assert abs(held.y.sum() - 0.4 * weak.y.sum()) <= 1
    raw = []
    for subgroup in result.solution.subgroups:
        table = pd.crosstab(subgroup.covers(held), held.y)
        raw.append(stats.fisher_exact(table, alternative="greater").pvalue)
    assert [c.estimate.p_value for c in result.test.subgroups] == pytest.approx(raw)
    assert result.p_value == pytest.approx(min(1, 2 * min(raw)))


def test_sampling_units_are_never_split(weak):
    problem = problem_of(
        weak.assign(psu=np.arange(120) // 5, stratum=np.arange(120) // 30),
        unit="psu",
        strata="stratum",
    )
    held = splits.held_out(problem, 0.5, np.random.default_rng(0))
    assert set(held.reshape(24, 5).sum(axis=1)) == {0, 5}
    assert held.reshape(4, 30).sum(axis=1).tolist() == [15] * 4
    assert "linearised" in str(abduce.test(problem, bootstraps=3))


def test_stability(weak):
    frame = weak.assign(y=np.where(np.arange(120) % 12, weak.x1 > 2, weak.y))
    stable = abduce.test(plain(frame, max_conditions=1), permutations=9, bootstraps=30).stability
    assert stable.columns.to_dict() == {"x1": 1, "x0": 0, "x2": 0}
    assert np.array_equal(stable.rows, weak.x1 > 2)
