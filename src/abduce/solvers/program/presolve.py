"""Narrowing the program before HiGHS gets it.

A *probe* asks a search of limited effort whether one end of a chain's range holds anything of
interest. If the search refutes that, the end goes. Effort grows until the program is small.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from abduce.arrays import Codes, Ints
from abduce.packed.layout import Packed, pack_problem
from abduce.problem.linear import INFINITY, Candidate, LinearProblem
from abduce.problem.route import Route
from abduce.sampling.warm_start import warm_start
from abduce.solvers.control import Control
from abduce.solvers.program.formulation import Choices
from abduce.solvers.search.driver import LATER_RUNS
from abduce.solvers.search.explorer import LONG_ROOM, Explorer, may_share

# HiGHS proves a program of this size in a second or so, and is lost with five times as much.
FEW_CONDITIONS, FEW_ROWS = 40, 500
_LEAST_EFFORT, _GROWTH = 20_000, 4

Verdict = Literal["empty", "occupied", "open"]
Probe = Callable[[Codes, int], Verdict]


def _trim(ranges: Codes, kept: Codes, chain: int, end: int, probe: Probe, effort: int) -> Verdict:
    """Remove as much as probes can from one end of a range, short of the cuts in `kept`.

    Returns the verdict on the next cut, and notes in `kept` one that has to stay.
    """
    inwards = -1 if end else 1
    stride = abs(int(kept[end, chain] - ranges[end, chain]))
    while stride := min(stride, abs(int(kept[end, chain] - ranges[end, chain]))):
        part = ranges.copy()
        part[1 - end, chain] = ranges[end, chain] + inwards * (stride - 1)
        verdict = probe(part, effort)
        if verdict == "empty":
            ranges[end, chain] += inwards * stride
        elif stride > 1:
            stride = (stride + 1) // 2
        else:
            if verdict == "occupied":
                kept[end, chain] = ranges[end, chain]
            return verdict
    return "occupied"


def probe_ends(ranges: Codes, kept: Codes, rows: int, probe: Probe, control: Control) -> None:
    """Probe the ends of all ranges, in place. `kept[0]` to `kept[1]` are cuts that must stay."""
    effort, unsettled = _LEAST_EFFORT, True
    while unsettled:
        unsettled = False
        for chain in np.argsort(ranges[0] - ranges[1], kind="stable"):
            left = int((ranges[1] - ranges[0]).sum())
            if (
                left <= FEW_CONDITIONS
                and min(rows, np.prod(ranges[1] - ranges[0] + 1.0)) <= FEW_ROWS
            ):
                return
            if control.stopped():
                return
            control.tell("Probing", f"{left:,} conditions left")
            for end in (1, 0):
                kept[:, chain] = np.clip(kept[:, chain], *ranges[:, chain])
                unsettled |= _trim(ranges, kept, chain, end, probe, effort) == "open"
        effort *= _GROWTH


def _explorer(packed: Packed) -> Explorer:
    return Explorer(packed, LONG_ROOM if may_share(packed.problem) else None)


def presolve(problem: LinearProblem, control: Control) -> tuple[Choices, Candidate | None, Route]:
    """Choices that hold a warm start and all that beats it."""
    seed = control.options.seed
    best = warm_start(pack_problem(problem), None, -INFINITY, LATER_RUNS, seed)
    packed = pack_problem(problem, problem.least(best, -INFINITY))
    explorer, ranges, nodes = _explorer(packed), packed.root(), 0
    # Without a warm start, either end may give way as far as the other.
    kept = ranges[::-1].copy() if best is None else np.array([packed.cuts(best.levels)] * 2)

    def probe(part: Codes, effort: int) -> Verdict:
        nonlocal best, nodes
        explored = explorer.run([(INFINITY, part)], best, -INFINITY, effort, control)
        nodes += explored.nodes
        if explored.best is not None:
            best = explored.best
            kept[:] = packed.cuts(best.levels)
            return "open"
        return "open" if explored.open else "empty"

    probe_ends(ranges, kept, problem.context.rows, probe, control)
    choices = Choices.within(packed.sets.level, *ranges)
    choices = choices if best is None else choices.including(best.levels)
    counts = problem.context.conditions, choices.conditions
    return choices, best, Route(nodes=nodes, presolve=counts)


def ranges_reaching(
    problem: LinearProblem,
    witness: Candidate,
    need: int,
    control: Control,
    see: Callable[[Candidate], None],
) -> tuple[Ints, int]:
    """Each chain's loosest and tightest level over *all* that reaches `need`, and the nodes."""
    packed = pack_problem(problem, need, dominance=False)
    explorer, ranges, nodes = _explorer(packed), packed.root(), 0
    kept = np.array([packed.cuts(witness.levels)] * 2)

    def probe(part: Codes, effort: int) -> Verdict:
        nonlocal nodes
        explored = explorer.run([(INFINITY, part)], None, need, effort, control, first_will_do=True)
        nodes += explored.nodes
        if explored.best is None:
            return "open" if explored.open else "empty"
        see(explored.best)
        cuts = packed.cuts(explored.best.levels)
        kept[:] = np.minimum(kept[0], cuts), np.maximum(kept[1], cuts)
        return "occupied"

    probe_ends(ranges, kept, problem.context.rows, probe, control)
    return packed.sets.level[ranges], nodes
