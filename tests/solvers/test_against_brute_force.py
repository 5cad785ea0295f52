"""Every route and every pruning rule, held against enumeration on seeded random problems."""

from dataclasses import replace

import numpy as np
import pytest
from kernel_alone import check_kernel, explored
from oracle import optimum, random_case

import abduce
from abduce.packed import layout, sets
from abduce.packed.layout import pack_problem
from abduce.problem.linear import INFINITY
from abduce.solvers.control import Control
from abduce.solvers.pipeline import reaches
from abduce.solvers.program import presolve
from abduce.solvers.search import driver, trees
from abduce.solvers.search.explorer import Explorer

ROUTES = [{"solver": "auto"}, {"solver": "search"}, {"solver": "highs"}, {"presolve": False}]


@pytest.mark.parametrize("block", range(20))
def test_all_routes(block, monkeypatch):
    # Half the blocks probe to the end, where small programs would go to HiGHS as they are.
    monkeypatch.setattr(presolve, "FEW_CONDITIONS", 40 * (block % 2))
    for seed in range(100 * block, 100 * block + 100):
        case = random_case(seed)
        problem = case.problem()
        for route in ROUTES:
            case.check(abduce.solve(problem, **route))


@pytest.mark.parametrize("block", range(8))
def test_bounds_without_a_warm_start(block, monkeypatch):
    if block % 2:
        monkeypatch.setattr(sets, "FEWEST_STORED", 1)
        monkeypatch.setattr(sets, "MOST_STORED", 1 + block // 4)
        # Few classes put unequal weights into one word, where planes are not exact.
        monkeypatch.setattr(layout, "_CLASSES", 2)
    for seed in range(60 * block, 60 * block + 60):
        case = random_case(
            10_000 + seed, floors=seed % 2, rows=30, columns=3, limits=(2, 3, 4, None)
        )
        check_kernel(case)


@pytest.mark.parametrize("block", range(4))
def test_the_two_bounds_agree_on_tables_too_large_to_enumerate(block):
    for seed in range(25 * block, 25 * block + 25):
        random = np.random.default_rng(seed)
        frame = random_case(seed, rows=150, columns=6, levels=12, limits=(1,)).frame
        frame["y"] = (frame.y + frame.z0 + (frame.x0.rank() > 60) + (frame.x1.rank() < 99) > 2) * 1
        options = {
            "target": random.choice(["y", "v"]),
            "max_conditions": random.choice([4, 5, "any"]),
        }
        options["ivanov"] = {"z0": 0.15} if seed % 3 == 0 else {}
        others = {"y", "v", "d", "z1", "z0"} - {options["target"]}
        linear = abduce.Problem.from_table(frame, exclude=others, **options).linear
        plain, shared = explored(linear, False), explored(linear, True)
        assert (plain is None) == (shared is None)
        if plain is not None:
            assert abs(plain.value - shared.value) <= linear.objective.tolerance
            assert explored(linear, True, linear.least(plain, -INFINITY)) is not None


def test_rounds_and_restarts(monkeypatch):
    for name in ("_OPENING_EFFORT", "_TASK_EFFORT", "_LONG_RUN"):
        monkeypatch.setattr(driver, name, 2000)
    monkeypatch.setattr(driver, "_PATIENCE", 0.02)
    monkeypatch.setattr(driver, "_LADDER_START", 0)
    monkeypatch.setattr(trees, "_POOL_BYTES", 2000)
    for seed in range(150):
        case = random_case(20_000 + seed, rows=25, columns=3)
        case.check(abduce.solve(case.problem(), solver="search", threads=1 + seed % 3))


def test_yes_or_no_searches():
    for seed in range(200):
        case = random_case(30_000 + seed, numeric=False, weights=False)
        linear, best = (
            case.problem().linear,
            optimum(case.feasible, lambda d, c=case: d.total(c.weights)),
        )
        if best is not None:
            assert reaches(linear, Control(), linear.need(best[0])).status == "optimal"
            assert reaches(linear, Control(), linear.need(best[0]) + 1).status == "infeasible"


def test_the_bound_is_valid_wherever_the_search_stops():
    for seed in range(100):
        case = random_case(40_000 + seed, rows=30, columns=3, numeric=False, weights=False)
        linear, best = (
            case.problem().linear,
            optimum(case.feasible, lambda d, c=case: d.total(c.weights)),
        )
        whole = pack_problem(linear)
        for effort in (1, 3000, 10_000) if best else ():
            found = Explorer(whole, seed % 2 or None).run(
                [(INFINITY, whole.root())], None, -INFINITY, effort, Control()
            )
            bounds = [bound for bound, _ in found.open] + ([found.best.value] if found.best else [])
            assert max(bounds) >= linear.need(best[0])


def test_the_ladder_lowers_the_bound_and_keeps_it_valid(monkeypatch):
    for name in ("_OPENING_EFFORT", "_TASK_EFFORT", "_LADDER_START"):
        monkeypatch.setattr(driver, name, 8)
    lower = 0
    for seed in range(40):
        shape = {"rows": 100, "columns": 6, "levels": 12, "limits": (1,)}
        linear = random_case(60_000 + seed, **shape).problem(max_conditions=4).linear
        whole, bounds = driver.search(linear, Control()), {}
        for share in (0, 0.9) if whole.best else ():
            with monkeypatch.context() as patch:
                patch.setattr(driver, "_LADDER_SHARE", share)
                bounds[share] = driver.search(linear, Control(effort=whole.effort // 3)).bound
            assert bounds[share] >= whole.best.value - linear.objective.tolerance
        lower += bool(bounds and bounds[0.9] < bounds[0])
    assert lower >= 10


def test_what_a_floor_on_the_size_implies():
    checked = 0
    for seed in range(150):
        case = random_case(70_000 + seed, floors=False, rows=30, columns=2)
        linear = case.problem(min_size=2 + seed % 20).linear
        large = [d.rows for d in case.feasible if d.rows.sum() >= 2 + seed % 20]
        for rows in large[:: len(large) // 20 + 1]:
            for row in linear.implied(int(linear.objective.whole @ rows)):
                assert row.rows @ rows >= row.floor
                checked += row.rows @ rows == row.floor
    assert checked > 100


def test_the_score_ignores_the_order_of_rows_and_columns():
    for seed in range(100):
        case = random_case(50_000 + seed, rows=60, columns=5, levels=9, limits=(1,))
        case.options["max_conditions"] = 3
        shuffled = replace(case, frame=case.frame.sample(frac=1, random_state=seed).iloc[:, ::-1])
        assert abduce.solve(shuffled.problem()).score == pytest.approx(
            abduce.solve(case.problem()).score
        )
