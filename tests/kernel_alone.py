"""The search kernel from no incumbent, so that no warm start can hide a wrong pruning."""

import pytest
from oracle import optimum

from abduce.packed.layout import pack_problem
from abduce.problem.linear import INFINITY
from abduce.solvers.control import Control
from abduce.solvers.search.explorer import Explorer


def explored(linear, sharing, need=-INFINITY):
    whole = pack_problem(linear, need)
    explorer, nodes, best = (
        Explorer(whole, 1 if sharing else None),
        [(INFINITY, whole.root())],
        None,
    )
    while nodes:
        found = explorer.run(nodes, best, need, 10**9, Control())
        nodes, best = found.open, found.best or best
    return best


def check_kernel(case):
    linear = case.problem().linear
    best = optimum(case.feasible, lambda d: round(float(d.total(case.weights)), 10))
    for sharing in (False, True):
        if (found := explored(linear, sharing)) is None:
            assert best is None
            continue
        assert float(found.value * linear.objective.unit) == pytest.approx(best[0], abs=1e-8)
        assert linear.candidate(found.levels).value == found.value
        assert linear.max_conditions is None or found.length == best[1]
        # With the optimum as the level, every bound is as tight as it will ever be.
        assert explored(linear, sharing, linear.least(found, -INFINITY)) is not None
