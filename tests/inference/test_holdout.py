"""Hold-out tests hold their level, and agree with their own intervals, signs and tables."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from places import INSTANCES
from scipy import special, stats

import abduce
from abduce.targets import estimates


def residuals_of_a_rare_event(random, rows):
    """y - p has mean 0 everywhere, and nearly all its spread where the balance is high."""
    balance = np.abs(random.normal(835, 484, rows))
    chance = special.expit(0.0055 * balance - 10.65)
    return (random.random(rows) < chance) - chance, balance > random.uniform(1200, 1800)


def lognormal(random, rows):
    return random.lognormal(size=rows), np.arange(rows) < rows // 40


def unequal_spread(random, rows):
    inside = np.arange(rows) < rows // 10
    return random.normal(size=rows) * np.where(inside, 4, 1), inside


@pytest.mark.parametrize("null", [residuals_of_a_rare_event, lognormal, unequal_spread])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_level_holds_and_p_agrees_with_the_interval(null, sign):
    random, rejected = np.random.default_rng(0), 0
    for _ in range(600):
        values, inside = null(random, 1000)
        estimate = estimates.welch(values, [(1, inside), (-1, ~inside)], sign)
        rejected += estimate.p_value <= 0.05
        assert (estimate.p_value < 0.025) == (sign * estimate.interval[sign < 0] > 0)
    assert rejected <= 0.07 * 600


def test_fishers_p_agrees_with_its_interval():
    for a, b, (first, second) in product(
        range(13), range(0, 13, 2), [(12, 12), (12, 200), (90, 14)]
    ):
        estimate = estimates.two_proportions(a, first, b, second)
        assert (estimate.p_value < 0.025) == (estimate.interval[0] > 0)
        assert estimate.interval[0] <= estimate.value <= estimate.interval[1]


@pytest.fixture(scope="module")
def shifted():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.integers(0, 4, 1200), "t": random.integers(0, 2, 1200)})
    return frame.assign(y=random.normal(size=1200) + 3 * (frame.x > 1) * (1 + frame.t))


@pytest.mark.parametrize("design", [{}, {"weights": "d"}])
@pytest.mark.parametrize(("direction", "sign"), [("high", 1), ("low", -1)])
@pytest.mark.parametrize("question", [{"exclude": "t"}, {"treatment": "t"}])
def test_an_estimate_is_inside_less_outside(shifted, question, direction, sign, design):
    options = {"target": "y", "direction": direction, "max_conditions": 1} | question | design
    result = abduce.test(abduce.Problem.from_table(shifted.assign(d=2), **options), holdout=0.5)
    held = shifted.drop(result.solution.problem.table.index)
    means = held.groupby([result.solution.best.covers(held), "t"]).y
    levels = means.mean().unstack().diff(axis=1)[1] if "treatment" in question else None
    levels = held.groupby(result.solution.best.covers(held)).y.mean() if levels is None else levels
    [own] = result.test.subgroups
    assert own.estimate.value == pytest.approx(levels[True] - levels[False])
    assert (own.figures.inside.value, own.figures.outside.value) == pytest.approx(
        (levels[True], levels[False])
    )
    assert min(sign * end for end in own.estimate.interval) > 0
    assert own.figures.contrasts[0].interval == own.estimate.interval
    assert result.p_value < 1e-6
    assert ("weighted mean" in str(result)) == bool(design)


def test_the_table_of_a_rate_agrees_with_scipy():
    frame = pd.DataFrame(
        {"x": np.repeat([1, 0], [70, 80]), "y": np.repeat([1, 0, 1, 0], [56, 14, 48, 32])}
    )
    figures = abduce.solve(abduce.Problem.from_table(frame, target="y")).best.figures
    difference, ratio = figures.contrasts
    assert figures.inside.interval == pytest.approx(
        stats.binomtest(56, 70).proportion_ci(method="wilson")
    )
    assert difference.interval == pytest.approx((0.052431, 0.333873), abs=1e-6)
    risk = stats.contingency.relative_risk(56, 70, 48, 80)
    assert (ratio.value, *ratio.interval) == pytest.approx(
        (risk.relative_risk, *risk.confidence_interval())
    )


def test_an_ordinal_target_shows_its_labels():
    frame = pd.DataFrame({"x": range(6), "y": ["few", "few", "some", "many", "many", "many"]})
    problem = abduce.Problem.from_table(frame, target="y", ordinal={"y": ["few", "some", "many"]})
    words = " ".join(str(abduce.solve(problem)).split())
    assert "between few and some" in words
    assert "0 = few, 1 = some, 2 = many" in words


def test_a_floor_that_the_learning_rows_cannot_meet_gives_no_p(run):
    words = ["test", INSTANCES / "anes1996.toml", "--solver", "auto"]
    status, out, _ = run(*words, "--ivanov", "own_leaning=0.4")
    assert "cannot be met on the learning rows" in " ".join(out.split())
    assert (status, "p =" in out) == (3, False)
    assert run(*words)[0] == 0


def test_the_page_leads_with_the_held_out_rows(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((400, 6))).add_prefix("x")
    frame = frame.assign(y=random.integers(0, 2, 400), t=random.integers(0, 2, 400))
    result = abduce.test(abduce.Problem.from_table(frame, target="y", treatment="t"), holdout=0.5)
    result.report(tmp_path / "page.html")
    lead = (tmp_path / "page.html").read_text().partition("</header>")[0]
    held, learned = result.test.subgroups[0].figures.inside.value, result.solution.best.effects[0]
    assert f"by {100 * held:+.1f} points" in lead
    assert f"{100 * learned:+.1f}" not in lead
    assert "This may be chance" in lead
    assert str(result).startswith("This may be chance")
    assert "inside, treated" in str(result)


def test_a_subgroup_in_few_sampling_units_is_not_overrated():
    random, units, rejected = np.random.default_rng(0), np.arange(600) // 30, np.zeros(4)
    for _ in range(300):
        values = random.normal(size=20)[units] + random.normal(size=600)
        for count in range(1, 5):
            cells = [(1, units < count), (-1, units >= count)]
            estimate = estimates.linearised(values, cells, np.ones(600), 0 * units, units)
            rejected[count - 1] += estimate.p_value <= 0.05
            assert (estimate.interval is None) == (count == 1)
    assert rejected.max() <= 0.07 * 300


@pytest.mark.parametrize(("inside", "outside", "real"), [(6, 0.6, False), (50, 0, True)])
def test_weights_do_not_make_a_pure_group_certain(inside, outside, real):
    values = np.concatenate((np.ones(inside), np.arange(50) < 50 * outside))
    rows, units = np.arange(len(values)) < inside, np.arange(len(values))
    cells = [(1, rows), (-1, ~rows)]
    estimate = estimates.linearised(values, cells, np.ones(len(values)), 0 * units, units)
    assert (estimate.interval[0] > 0, estimate.p_value < 0.025) == (real, real)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_unit_of_the_target_does_not_matter(shifted, scale):
    tests = [
        abduce.test(abduce.Problem.from_table(shifted.assign(y=shifted.y * by), target="y"))
        for by in (1, scale)
    ]
    assert tests[1].p_value == pytest.approx(tests[0].p_value, rel=1e-6)
    assert "difference" in str(tests[1])
