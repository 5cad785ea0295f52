"""The shortest description of an extent: the program over the conditions of its intent.

The rows inside merge into one. Of those outside, only the hardest to exclude are included, and
more are added while a solution lets any through.
"""

from dataclasses import dataclass, replace

import numpy as np

from abduce.arrays import Codes, CodeTable, Ints, Mask
from abduce.fca.chains import Chains, depth
from abduce.fca.context import Context
from abduce.kernels.jit import kernel, step
from abduce.packed.levels import useful_levels
from abduce.problem.linear import Candidate, LinearProblem
from abduce.problem.route import Route
from abduce.solvers.control import Control
from abduce.solvers.program.formulation import Choices, Program
from abduce.solvers.program.prover import Prover
from abduce.solvers.search.driver import search
from abduce.targets.weights import Weights, sum_over

_ROWS_AT_ONCE, _COVERED = 100, 2**30


@dataclass(frozen=True)
class Shortened:
    levels: Ints
    proven: bool
    route: Route


@step
def _count_drops(chains: Chains, intent: Ints, chain: int, counts: Codes) -> None:
    coding, level = chains.coding[chain], intent[chain]
    operator, value, bins = chains.operator[chain], chains.value[chain], chains.bins[coding]
    codes = chains.codes[coding]
    for row in range(counts.size):
        counts[row] += depth(operator, value, bins, codes[row]) < level


@kernel
def _fill_hardest(chains: Chains, intent: Ints, among: Mask, work: CodeTable, out: Ints) -> int:
    drops, shared = work[0], work[1]
    for row in range(drops.size):
        drops[row] = 0 if among[row] else _COVERED
    for chain in range(intent.size):
        if intent[chain]:
            _count_drops(chains, intent, chain, drops)
    for count in range(out.size):
        fewest, hardest = np.int32(_COVERED), 0
        for row in range(drops.size):
            fewest = min(fewest, drops[row])
        if fewest == _COVERED:
            return count
        while drops[hardest] > fewest:
            hardest += 1
        out[count], shared[:] = hardest, 0
        for chain in range(intent.size):
            coding = chains.coding[chain]
            bins, code = chains.bins[coding], chains.codes[coding, hardest]
            if depth(chains.operator[chain], chains.value[chain], bins, code) < intent[chain]:
                _count_drops(chains, intent, chain, shared)
        for row in range(drops.size):
            drops[row] = _COVERED if shared[row] == fewest else drops[row]
    return out.size


def _hardest(context: Context, intent: Ints, among: Mask) -> Ints:
    """Of these rows, those that the fewest conditions of the intent drop.

    A row is left out if every condition that drops one of those before it drops it too.
    """
    rows, work = np.empty(_ROWS_AT_ONCE, np.int64), np.empty((2, context.rows), np.int32)
    return rows[: _fill_hardest(context.chains, intent, among, work, rows)]


def _core(problem: LinearProblem, extent: Mask, intent: Ints, outside: Ints) -> LinearProblem:
    """The problem whose optimum, 1, is reached by the descriptions that keep `outside` out."""
    rows = np.concatenate(([extent.argmax()], outside))
    inside = (np.arange(len(rows)) == 0).astype(np.int64)
    constraints = [
        replace(row, rows=inside * sum_over(row.rows, extent)) for row in problem.constraints
    ]
    limit = problem.context.size if problem.max_conditions is None else problem.max_conditions
    context = problem.context.part(rows, intent)
    return LinearProblem(
        context, Weights(2 * inside - 1), tuple(constraints), limit, problem.surcharge
    )


def shorten(problem: LinearProblem, best: Candidate, control: Control, by_highs: bool) -> Shortened:
    """The fewest conditions with the same extent that meet the constraints on descriptions."""
    context, control = problem.context, control.with_grace()
    extent = context.extent(best.levels)
    intent = context.intent(extent)
    outside, route = _hardest(context, intent, ~extent), Route()
    # Each condition is taken as tight as the extent and the constraints on descriptions allow.
    start = Candidate(np.minimum(intent, problem.leeway(best.levels)[1]), 1, best.length)
    while True:
        core = _core(problem, extent, intent, outside)
        if by_highs:
            choices = Choices.among(*useful_levels(core, 1))
            prover = Prover(Program(core, choices, merge=False), control, start)
            proven, found = prover.shorten(), prover.best
            nodes = route.highs_nodes + prover.nodes
            route = Route(highs_nodes=nodes, shortening=prover.program.size)
        else:
            answer = search(core, control, start, runs=0)
            proven, found = answer.proven and answer.shortest, answer.best
        assert found is not None
        if found is start:
            return Shortened(start.levels, proven, route)
        levels = np.minimum(intent, problem.leeway(found.levels)[1])
        leaked = context.extent(levels) & ~extent
        if not leaked.any():
            saved = best.length - found.length if by_highs else 0
            return Shortened(levels, proven, replace(route, saved=saved))
        if not proven:
            return Shortened(best.levels, False, route)
        outside = np.concatenate((outside, _hardest(context, intent, leaked)))
