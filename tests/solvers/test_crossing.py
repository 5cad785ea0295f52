"""Cross tables keep every description that reaches the need. NumPy alone scores them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from oracle import random_case

import abduce
from abduce.packed import sets
from abduce.packed.layout import pack_problem
from abduce.solvers.search import axes, crossing, driver, trees


def generated(random):
    rows = int(random.choice([200, 700, 1300]))
    sizes = {"x0": random.choice([9, 25]), "x1": 7, "x2": 3}
    frame = pd.DataFrame({name: random.integers(0, k, rows) for name, k in sizes.items()})
    signal = random.choice([0, 0.3]) * ((frame.x0 > 3) & (frame.x1 < 5))
    frame["x3"] = random.choice(list("pqrstu"), rows, p=[0.5, 0.2, 0.1, 0.1, 0.05, 0.05])
    frame = frame.mask(random.random(frame.shape) < random.choice([0, 0.1]))
    frame["y"] = random.random(rows) < 0.3 + signal
    frame["y"] = frame.y + random.choice([0, 0.5]) * random.normal(size=rows)
    frame["d"] = random.lognormal(0, random.choice([0, 2]), rows)
    limit = int(random.choice([1, 2, 3, 3, 4]))
    return abduce.Problem.from_table(frame, target="y", weights="d", max_conditions=limit).linear


def scored(packed):
    """For each set of chains within the limit, the objective at every choice of their cuts."""
    linear, level = packed.problem, packed.sets.level
    kept = [
        linear.context.depths(chain) >= level[low + 1 : high + 1, None]
        for chain, (low, high) in enumerate(packed.ranges.T)
    ]
    for length in range(1, linear.max_conditions + 1):
        for chains in combinations(range(len(kept)), length):
            rows = np.ones(linear.context.rows, bool)
            for chain in chains[:-1]:
                rows = rows[..., None, :] & kept[chain]
            yield list(chains), rows @ (kept[chains[-1]] * linear.objective.whole).T


@pytest.mark.parametrize("block", range(4))
def test_what_reaches_the_need_is_left(block, monkeypatch):
    monkeypatch.setattr(sets, "FEWEST_STORED", 1)
    monkeypatch.setattr(sets, "MOST_STORED", [255, 4][block % 2])
    monkeypatch.setattr(axes, "RESOLUTIONS", [(64, 8), (6, 3, 2)][block // 2])
    monkeypatch.setattr(axes, "_MOST_AMOUNT", [2**16 - 1, 20][block % 2])
    monkeypatch.setattr(crossing, "_NARROW", [1, 2][block % 2])
    monkeypatch.setattr(crossing, "_CELLS", (100, 500))
    held = ruled_out = 0
    for seed in range(12 * block, 12 * block + 12):
        packed = pack_problem(generated(np.random.default_rng(seed)), 1, dominance=False)
        tables = list(scored(packed))
        best = max(int(table.max(initial=0)) for _, table in tables)
        for need in (best, best * 3 // 4):
            sieve, first = crossing.Crossing(packed, need), packed.ranges[0]
            left = [node for own in sieve.sets() for node in sieve.sift(own, need)[0]]
            low, high = np.array(left + sieve.rest()).transpose(1, 0, 2)
            for chains, table in tables:
                cuts = np.tile(first, ((table >= need).sum(), 1))
                cuts[:, chains] += np.argwhere(table >= need) + 1
                within = (low <= cuts[:, None]) & (cuts[:, None] <= high)
                assert within.all(axis=2).any(axis=1).all()
                held += len(cuts)
                ruled_out += not (high[:, chains] > first[chains]).all(axis=1).any()
    assert held > 100
    assert ruled_out > 100


def test_axes_fall_in_size_where_ties_make_fewer_bins_more():
    counts = [122, 19, 178, 5, 12, 44, 162, 7, 64, 1, 11, 12, 18, 10, 243, 61, 86, 20, 3, 11, 197]
    counts += [18, 31, 9, 155, 33, 19, 7, 72, 25, 22, 141, 126, 9, 32, 100]
    cells = np.repeat([*range(35), np.nan], counts)
    frame = pd.DataFrame({"x": cells, "y": np.arange(len(cells)) % 2})
    linear = abduce.Problem.from_table(frame, target="y", missing_conditions=False).linear
    [own] = crossing.Crossing(pack_problem(linear), 1).codings
    assert [axis.size for axis in own] == [36, 19, 15, 13]


@pytest.mark.parametrize("block", range(3))
def test_a_search_by_cross_tables_finds_the_optimum(block, monkeypatch):
    crossed = []

    def alone(self, like, _, least, each):
        crossed.append(least)
        start(self, like, 1e9, least, each)

    start = trees.CrossedTree.__init__
    monkeypatch.setattr(trees.CrossedTree, "__init__", alone)
    monkeypatch.setattr(axes, "RESOLUTIONS", [(64,), (4, 2), (3,)][block])
    monkeypatch.setattr(crossing, "_NARROW", [1, 1.5, 1.5][block])
    monkeypatch.setattr(crossing, "_MOST_VALUES", [8, 8, 2][block])
    monkeypatch.setattr(driver, "_FEWEST_TO_CROSS", 0)
    monkeypatch.setattr(driver, "least_effort", applies)
    monkeypatch.setattr(driver, "warm_start", lambda *_: None)
    monkeypatch.setattr(driver, "_OPENING_EFFORT", 0)
    monkeypatch.setattr(driver, "_TASK_EFFORT", 8)
    for seed in range(120 * block, 120 * block + 120):
        case = random_case(80_000 + seed, seed % 2, limits=(1, 2, 3), rows=30, columns=3, levels=7)
        case.check(abduce.solve(case.problem(), solver="search", threads=1 + seed % 2))
    assert len(crossed) > 30


def applies(packed):
    return 0 if crossing.least_effort(packed) < np.inf else np.inf
