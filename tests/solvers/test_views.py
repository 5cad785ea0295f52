"""A user's own rows and variables: amounts of any size, domains, bounds and stopped solves."""

import signal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from modelling import add_rows, variable
from oracle import descriptions, optimum, random_case, score_weights

import abduce
from abduce.solvers.program import extension

both = pytest.mark.parametrize("make", [abduce.to_pyomo, abduce.to_pulp])


def check_amounts(seed):
    """A total that lies on a bound, or misses it by a cent, is tied to it in one of six ways."""
    random = np.random.default_rng(seed)
    rows = int(random.integers(6, 25))
    frame = pd.DataFrame(random.integers(0, 4, (rows, 3)), columns=list("abc"))
    cents = np.rint(10 ** random.uniform(0, random.choice([4, 9, 11]), rows)).astype(int)
    cents *= random.choice([1, -1], rows, p=[0.8, 0.2]) if seed % 5 == 0 else 1
    frame = frame.assign(y=np.append([0, 1], random.integers(0, 2, rows - 2)), m=cents / 100)
    every = descriptions(frame, "abc", 2)
    edge = int(cents[random.choice(every).rows].sum() + random.choice([0, 0, 0, 1, -1]))
    sense, bound = random.choice(["__eq__", "__le__", "__ge__"]), edge / 100
    problem = abduce.Problem.from_table(frame, target="y", exclude=["m"], max_conditions=2)
    view = [abduce.to_pyomo, abduce.to_pulp][seed % 2](problem, closure=False)
    total, way = view.expression(abduce.total("m")), seed // 2 % 6

    def compared(left, right):
        return getattr(left, sense)(right)

    if way == 0:
        add_rows(view, compared(total, bound))
    elif way == 1:
        k = variable(view, "k")
        add_rows(view, total == k, compared(1 * k, bound))
    elif way == 2:
        k = variable(view, "k", whole=True)
        add_rows(view, total == 0.01 * k, compared(1 * k, edge))
    elif way == 3:
        j, k = variable(view, "j"), variable(view, "k")
        add_rows(view, total == j + k, j == 3 * k, compared(j + k, bound))
    elif way == 4:
        pick = variable(view, "pick", 0, 1, whole=True)
        add_rows(view, compared(total, bound * pick), pick + view.s[0] >= 1, pick >= view.s[0])
    else:
        slack = variable(view, "slack", 0, None if sense != "__eq__" else 0)
        add_rows(view, total + (slack if sense == "__le__" else -slack) == bound)
    result = view.solve(presolve=bool(random.random() < 0.7))
    direct = abduce.solve(problem.subject_to(compared(abduce.total("m"), bound)))
    allowed = [d for d in every if compared(int(cents[d.rows].sum()), edge)]
    weights = score_weights(frame.y)
    best = optimum(allowed, lambda d: d.total(weights))
    assert result.status == direct.status == ("optimal" if best else "infeasible")
    if best:
        assert result.best.exact_score == direct.best.exact_score == best[0]
        assert compared(int(cents[result.best.mask].sum()), edge)
        assert len(result.best.conditions) == best[1]


def test_amounts_from_a_cent_to_a_billion_on_a_bound():
    # The last has a total of 6e8 against a bound of 0.05.
    for seed in (*range(72), 3558):
        check_amounts(seed)


def check_units(seed):
    """One model, with each row and each continuous variable in units of its own."""
    case, random = random_case(seed), np.random.default_rng(seed)
    view = [abduce.to_pyomo, abduce.to_pulp][seed % 2](case.problem(), closure=False)
    a, b, c, d, e, f, g = (10.0 ** random.integers(-12, 13, 7)).tolist()
    pick, pairs = variable(view, "pick", 0, 1, True), variable(view, "pairs", whole=True)
    excess, odd = a * variable(view, "excess", 0), b * variable(view, "odd", 0, 1 / b)
    size, ones = view.expression(abduce.size()), view.expression(abduce.count("z0"))
    add_rows(
        view,
        c * size <= c * (2 + 10.0 ** random.integers(2, 16) * pick),
        d * ones >= d * 3 * pick,
        e * excess >= e * (2 * ones - size),
        f * (excess + 2 * view.uses["x0"] + 2 * odd) <= f * 4,
        g * size == g * (2 * pairs + odd),
    )

    def allowed(one):
        size, ones = one.rows.sum(), case.frame.z0 @ one.rows
        cost = max(0, 2 * ones - size) + 2 * one.uses("x0") + 2 * (size % 2)
        return (size <= 2 or ones >= 3) and cost <= 4

    case.check(view.solve(presolve=seed % 3 > 0), list(filter(allowed, case.feasible)))


def test_rows_and_variables_in_any_units():
    # In the last, a bound times a coefficient overshoots by a rounding error.
    for seed in (*range(30), 215):
        check_units(seed)


@both
def test_a_total_of_millions_to_the_cent(make):
    columns = {"a": "1333301221", "b": "1032313012", "c": "0330322130", "y": "0111010101"}
    frame = pd.DataFrame({name: list(map(int, cells)) for name, cells in columns.items()})
    frame["m"] = [
        10138.92,
        10.17,
        18954.52,
        9897562.1,
        3012384.4,
        7933213.79,
        5666378.38,
        6845.07,
        27988.13,
        27.97,
    ]
    view = make(abduce.Problem.from_table(frame, target="y", exclude=["m"], max_conditions=2))
    add_rows(view, view.expression(abduce.total("m")) == 16665774.46)
    assert view.solve().best.exact_score == Fraction(-1, 12)


@pytest.fixture
def steps():
    """The best subgroup has 40 rows, and each smaller size has a smaller optimum."""
    frame = pd.DataFrame({"x": np.arange(100) / 4, "y": np.arange(100) < 40})
    return abduce.Problem.from_table(frame, target="y")


@both
@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(
    ("factor", "most", "size"), [(1e-9, 1e12, 40), (1e-12, 7e12, 17), (1e15, 5e-15, 15)]
)
def test_tiny_and_huge_coefficients(make, steps, whole, factor, most, size):
    view = make(steps)
    k = variable(view, "k", 0, most, whole)
    add_rows(view, view.expression(abduce.size()) <= 10 + factor * k)
    result = view.solve()
    assert result.status == "optimal"
    assert result.best.size == (10 if whole and most < 1 else size)
    assert result.best.size <= 10 + factor * result.variables["k"] + 1e-9


@both
@pytest.mark.parametrize("big", [1e3, 1e9, 1e15, 1e25])
@pytest.mark.parametrize("presolve", [True, False])
def test_big_constants_on_binaries(make, steps, big, presolve):
    view = make(steps)
    size, large = view.expression(abduce.size()), variable(view, "large", 0, 1, whole=True)
    add_rows(view, size <= 10 + big * large, size >= 95 * large)
    result = view.solve(presolve=presolve)
    assert (result.status, result.best.size, result.variables) == ("optimal", 10, {"large": 0})


@both
@pytest.mark.parametrize("big", [1e6, 1e12, 1e20])
def test_a_big_constant_that_switches_a_variable(make, steps, big):
    view = make(steps)
    size, large = view.expression(abduce.size()), variable(view, "large", 0, 1, whole=True)
    more = variable(view, "more", 0)
    add_rows(view, size <= 10 + more, more <= big * large, size >= 95 * large)
    result = view.solve()
    assert (result.status, result.best.size) == ("optimal", 10)


@pytest.mark.parametrize(
    ("domain", "size"),
    [
        (lambda: pyo.Set(initialize=[5, 12, 50]), None),
        (lambda: pyo.RangeSet(5, 50, 15), None),
        (lambda: pyo.RangeSet(0.5, 20.5, 1), None),
        (lambda: pyo.RangeSet(0, 0) | pyo.RangeSet(45, 60, 0), None),
        (lambda: pyo.RangeSet(1, 5) | pyo.RangeSet(50, 60), None),
        (lambda: pyo.Set(initialize=[7, 5, 6]), 7),
        (lambda: pyo.RangeSet(1, 5) | pyo.RangeSet(6, 9), 9),
        (lambda: pyo.RangeSet(3, 12), 12),
        (lambda: pyo.RangeSet(3, 12.5, 0), 12),
        (lambda: pyo.Boolean, 1),
        (lambda: pyo.PositiveIntegers, 40),
    ],
)
def test_a_domain_is_read_whole_or_refused(steps, domain, size):
    view = abduce.to_pyomo(steps, closure=False)
    view.model.k = pyo.Var(domain=domain())
    add_rows(view, view.expression(abduce.size()) == view.model.k)
    if size is None:
        with pytest.raises(abduce.InputError, match="variable k must range over an interval"):
            view.solve()
    else:
        assert view.solve().variables == {"k": size}


def test_an_unknown_kind_of_pulp_variable_is_refused(steps):
    view = abduce.to_pulp(steps, closure=False)
    k = variable(view, "k", 45, 60)
    k.cat = "SemiContinuous"
    add_rows(view, view.expression(abduce.size()) == k)
    with pytest.raises(abduce.InputError, match="variable k must range"):
        view.solve()


@both
def test_a_row_on_one_variable_is_its_bound(make, steps):
    results = []
    for bound in (25, None):
        view = make(steps, closure=False)
        k = variable(view, "k", 0, bound)
        add_rows(view, view.expression(abduce.size()) <= k, *([] if bound else [2 * k <= 50]))
        results.append(view.solve())
    assert results[0].route == results[1].route
    assert (results[1].best.size, results[1].variables) == (25, {"k": 25})
    view = make(steps, closure=False)
    add_rows(view, variable(view, "k", 0, 5) >= 6)
    assert view.solve().status == "infeasible"


@both
def test_a_stopped_solve_completes_what_the_search_saw(make, noise):
    view = make(abduce.Problem.from_table(noise[:300], target="y", bins=8), closure=False)
    k = variable(view, "k", 0)
    add_rows(view, view.expression(abduce.size()) <= 2 * k, k + view.uses["x0"] <= 60)
    result = view.solve(progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert result.status == "interrupted"
    assert 0 < result.score < result.bound
    assert result.best.size <= 2 * result.variables["k"] <= 120


@both
def test_an_objective_too_fine_for_highs(make, monkeypatch):
    monkeypatch.setattr(extension, "_TRIED_BINARIES", 0)
    frame = pd.DataFrame({"g": list("abcd"), "w": [10**14, 10**14 + 1, 10**14 - 1, -(10**15)]})
    view = make(abduce.Problem.from_table(frame, objective="w"))
    assert view.solve(presolve=False).best.description == "g == b"
