"""One node at a time, on tables long enough for every layer and part of a range to matter.

Whatever the kernel cuts from a node must fall short. All descriptions are scored by NumPy alone.
"""

from dataclasses import replace
from functools import reduce

import numba
import numpy as np
import pandas as pd
import pytest

import abduce
from abduce.packed import layout, sets
from abduce.problem.linear import INFINITY
from abduce.solvers.control import Control
from abduce.solvers.search.even import share_evenly
from abduce.solvers.search.explorer import Explorer
from abduce.solvers.search.node import Node, OpenChains, new_workspace


def generated(random):
    rows = int(random.choice([150, 400, 1100]))
    frame = pd.DataFrame({f"x{n}": random.integers(0, k, rows) for n, k in enumerate((45, 7, 4))})
    signal = random.choice([0, 0.3]) * ((frame.x0 > 15) & (frame.x1 < 5))
    frame = frame.mask(random.random(frame.shape) < random.choice([0, 0.05]))
    frame["x3"] = random.choice(["p", "q"], rows)
    frame["y"] = random.random(rows) < 0.3 + signal
    frame["z"] = random.random(rows) < 0.5
    frame["d"] = [np.ones, random.random, lambda n: random.integers(0, 4, n)][random.integers(3)](
        rows
    )
    floors = {"z": random.choice([-0.01, 0.02])} if random.random() < 0.3 else {}
    limit = random.choice([2, 3, 4, "any"])
    return abduce.Problem.from_table(
        frame, target="y", weights="d", co_outcomes=["z"], ivanov=floors, max_conditions=limit
    ).linear


def scores(linear, levels):
    """The objective of every choice among each chain's levels; -INFINITY if it is infeasible."""
    context = linear.context
    kept = [context.depths(chain) >= own[:, None] for chain, own in enumerate(levels)]

    def combined(parts):
        return reduce(lambda a, b: (a[:, None] & b).reshape(-1, context.rows), parts) * 1.0

    left, right = combined(kept[:2]), combined(kept[2:])

    def total(weights):
        return ((left * weights) @ right.T).reshape([len(own) for own in levels])

    feasible = total(np.ones(context.rows)) > 0
    feasible &= sum(np.ix_(*[(own > 0) * 1 for own in levels])) <= (linear.max_conditions or 99)
    for row in linear.constraints:
        feasible &= total(row.rows) >= row.floor
    return np.where(feasible, total(linear.objective.whole).astype(np.int64), -INFINITY)


def random_node(whole, random):
    node = whole.root()
    for chain, (low, high) in enumerate(node.T.copy()):
        if random.random() < 0.25:
            low += random.integers((high - low) // 2 + 1)
        node[:, chain] = low, low + random.integers(high - low + 1) // random.choice([1, 1, 2])
    return node


@pytest.mark.parametrize("block", range(6))
def test_a_node_keeps_a_best_description_within_its_bound(block, monkeypatch):
    monkeypatch.setattr(sets, "FEWEST_STORED", 1)
    monkeypatch.setattr(sets, "MOST_STORED", [255, 12, 3][block % 3])
    monkeypatch.setattr(layout, "_CLASSES", [32, 2][block % 2])
    checked = 0
    for seed in range(30 * block, 30 * block + 30):
        random = np.random.default_rng(seed)
        linear = generated(random)
        whole = layout.pack_problem(linear, 1, dominance=seed % 2 == 0)
        explorer, level = Explorer(whole), whole.sets.level
        for _ in range(10):
            node = random_node(whole, random)
            table = scores(linear, [level[low : high + 1] for low, high in node.T])
            nodes, best = [(INFINITY, node)], int(table.max())
            # Follow one path down the tree, with each node's own optimum as the level to reach.
            while best > 0:
                step = explorer.run(nodes, None, best, 1, Control())
                if step.best is not None:
                    assert step.best.value == best
                    break
                reached = [
                    int(table[tuple(map(slice, low - node[0], high - node[0] + 1))].max())
                    for _, (low, high) in step.open
                ]
                assert max(reached, default=None) == best
                assert all(
                    bound >= best
                    for (bound, _), v in zip(step.open, reached, strict=True)
                    if v == best
                )
                picked = random.integers(len(reached))
                nodes, best = [(INFINITY, step.open[picked][1])], reached[picked]
                checked += 1
    assert checked > 200


@numba.njit(_nrt=False)
def shared_evenly(held, forms, work, node, opened, need):
    return share_evenly(held, forms, work, node, opened, need)[0]


@pytest.mark.parametrize("stored", [255, 3])
def test_even_shares_are_never_tighter_than_their_definition(stored, monkeypatch):
    """The bound has room to spare, so a share that is too large seldom changes an optimum."""
    monkeypatch.setattr(sets, "FEWEST_STORED", 1)
    monkeypatch.setattr(sets, "MOST_STORED", stored)
    bounded = 0
    for seed in range(60):
        random = np.random.default_rng(seed)
        linear = replace(generated(random), constraints=())
        whole, weights = layout.pack_problem(linear, 1), linear.objective.whole
        work, level, chains = new_workspace(whole), whole.sets.level, range(linear.context.size)
        depths = np.array([linear.context.depths(chain) for chain in chains])
        for _ in range(10):
            node = random_node(whole, random)
            outer = (depths >= level[node[0], None]).all(axis=0)
            listed = random.permutation(np.flatnonzero(node[0] < node[1]))
            # Of the optional chains, one at most leaves its loose end.
            sure, optional = np.split(listed, [len(listed) - random.choice([0, 2])])
            droppers = (depths[sure] < level[node[1, sure], None]).sum(axis=0) + (len(optional) > 0)
            sixths = np.array([6, 6, 3, 2, 0])[np.minimum(droppers, 4)]
            nets = {
                chain: (depths[chain] < level[node[0, chain] : node[1, chain] + 1, None])
                @ (-weights * sixths * outer)
                for chain in listed
            }
            peaks = {chain: int(nets[chain].max()) for chain in listed}
            peaks |= dict.fromkeys(optional, extra := max(map(peaks.get, optional), default=0))
            value = int(weights @ outer)
            outright = -int((np.minimum(weights, 0) * outer) @ (6 - sixths))
            bound = 6 * value + outright + sum(peaks[chain] for chain in sure) + extra
            need = bound // 6 - (bound // 6 - value) // random.choice([20, 1000])

            in_slots = outer[whole.rows] & (whole.rows >= 0)
            work.outer[:] = np.packbits(in_slots, bitorder="little").view(np.uint64)
            work.values[0], work.open[: len(listed)], left = value, listed, node.copy()
            opened = OpenChains(len(sure), len(listed), 1)
            found = shared_evenly(whole.sets, whole.forms, work, Node(*left), opened, need)
            assert found >= bound // 6
            for chain, net in nets.items():
                kept = node[0, chain] + np.flatnonzero(net >= peaks[chain] - (bound - 6 * need))
                assert ((left[0, chain] <= kept) & (kept <= left[1, chain])).all()
            bounded += found < INFINITY
    assert bounded > 200


@pytest.mark.parametrize("stored", [255, 7])
def test_packed_sets_are_the_extents_of_their_conditions(stored, monkeypatch):
    monkeypatch.setattr(sets, "FEWEST_STORED", 1)
    monkeypatch.setattr(sets, "MOST_STORED", stored)
    random = np.random.default_rng(stored)
    frame = pd.DataFrame(
        {f"x{k}": random.integers(0, k, 4000) for k in (2, 255, 256, 257, 700)}
        | {f"n{k}": [f"v{n}" for n in random.integers(0, k, 4000)] for k in (3, 254, 255, 600)}
    )
    frame = frame.mask(random.random(frame.shape) < 0.1).assign(y=random.normal(size=4000))
    nominal = [name for name in frame if name[0] == "n"]
    linear = abduce.Problem.from_table(frame, target="y", negations=True, nominal=nominal).linear
    whole = layout.pack_problem(linear, dominance=False)
    held, filled = whole.sets, whole.rows >= 0
    assert np.array_equal(np.sort(whole.rows[filled]), np.arange(4000))
    assert len(held.level) == linear.context.conditions + linear.context.size
    for chain in range(linear.context.size):
        depths = linear.context.depths(chain)[whole.rows]
        for cut in range(held.first[chain], held.first[chain + 1]):
            kept = np.unpackbits(held.table[held.stored[cut]].view(np.uint8), bitorder="little")
            kept[held.order[held.begin[cut] : held.end[cut]]] = 0
            assert np.array_equal(kept, filled & (depths >= held.level[cut]))


def test_the_node_that_the_architecture_page_works_through():
    x, z = [1, 1, 2, 3, 3, 3, 3, 4, 5, 5], [1, 2, 1, 1, 1, 2, 3, 3, 3, 3]
    frame = pd.DataFrame({"x": x, "z": z, "y": [0, 1, 0, 1, 0, 0, 0, 1, 1, 1]})
    linear = abduce.Problem.from_table(frame, target="y", max_conditions="any").linear
    whole = layout.pack_problem(linear, 1, dominance=False)
    above, at_most, node = [0, 2], [1, 3], whole.root()
    node[1, at_most] = node[0, at_most]
    assert whole.sets.level[node[:, above]].T.tolist() == [[0, 4], [0, 2]]

    first = Explorer(whole).run([(INFINITY, node)], None, 3, 1, Control())
    children = [(bound, whole.sets.level[ends[:, above]].T.tolist()) for bound, ends in first.open]
    assert first.best is None
    assert children == [(5, [[0, 2], [0, 2]]), (5, [[3, 3], [0, 2]])]
    second = Explorer(whole).run(first.open, None, 3, 1, Control())
    assert (second.best.value, second.best.levels.tolist()) == (3, [3, 0, 0, 0])
