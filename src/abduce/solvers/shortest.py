"""The shortest description of an extent: the program over the conditions of its intent.

The rows inside merge into one. Of those outside, only the hardest to exclude are included, and
more are added while a solution lets any through.
"""

from dataclasses import dataclass, replace

import numpy as np

from abduce.fca.context import used_chains
from abduce.fca.jit import Codes, Ints, Mask, now
from abduce.problem.levels import useful_levels
from abduce.problem.linear import Candidate, LinearProblem
from abduce.problem.weights import Weights
from abduce.solvers.control import Control
from abduce.solvers.program.formulation import Choices, Program
from abduce.solvers.program.highs import Prover
from abduce.solvers.search.driver import search

_ROWS_AT_ONCE, _LOOKED_AT = 100, 1000
# A solve that was stopped still gets this long to shorten its description.
_GRACE_SECONDS = 0.5


@dataclass(frozen=True)
class Shortened:
    best: Candidate
    proven: bool
    program: tuple[int, int] | None


def _hardest(problem: LinearProblem, intent: Ints, drops: Codes, among: Mask) -> Ints:
    """Of these rows, those that the fewest conditions of the intent drop, without repeats."""
    rows, count = np.flatnonzero(among), _LOOKED_AT
    if len(rows) > count:
        # Rows spread evenly over the table show the common patterns, which may be few.
        most = np.searchsorted(np.cumsum(np.bincount(drops[rows])), count // 2)
        rows = np.concatenate((rows[drops[rows] <= most][:count], rows[:: 4 * len(rows) // count]))
    rows = rows[np.argsort(drops[rows], kind="stable")]
    part, key = problem.context.part(rows, intent), np.zeros(len(rows), np.int64)
    for chain in used_chains(intent):
        key = key * 0x5851F42D4C957F2D + (part.depths(chain) < int(intent[chain]))
    return rows[np.sort(np.unique(key, return_index=True)[1])[:_ROWS_AT_ONCE]]


def _core(problem: LinearProblem, extent: Mask, intent: Ints, outside: Ints) -> LinearProblem:
    """The problem whose optimum, 1, is reached by the descriptions that keep `outside` out."""
    rows = np.concatenate(([extent.argmax()], outside))
    inside = (np.arange(len(rows)) == 0).astype(np.int64)
    constraints = [replace(row, rows=inside * (row.rows @ extent)) for row in problem.constraints]
    limit = problem.context.size if problem.max_conditions is None else problem.max_conditions
    context = problem.context.part(rows, intent)
    return LinearProblem(context, Weights(2 * inside - 1), tuple(constraints), limit)


def shorten(problem: LinearProblem, best: Candidate, control: Control, by_highs: bool) -> Shortened:
    """The fewest conditions with the same extent that meet the constraints on descriptions."""
    context = problem.context
    if control.stopped():
        control = Control(control.options, deadline=now() + _GRACE_SECONDS)
    extent = context.extent(best.levels)
    intent = context.intent(extent)
    drops = context.drops(intent)
    outside, program = _hardest(problem, intent, drops, ~extent), None
    while True:
        core = _core(problem, extent, intent, outside)
        start = core.candidate(np.minimum(intent, problem.leeway(best.levels)[1]))
        if by_highs:
            prover = Prover(Program(core, Choices.among(*useful_levels(core, 1))), control, start)
            stopped, program = prover.shorten(), prover.program.size
            found = prover.best
        else:
            outcome = search(core, control, start, runs=0)
            stopped, found = None if outcome.proven else outcome.status, outcome.best
        assert found is not None
        levels = np.minimum(intent, problem.leeway(found.levels)[1])
        leaked = context.extent(levels) & ~extent
        if not leaked.any():
            checked = problem.candidate(levels)
            if checked is None or checked.value != best.value:
                raise RuntimeError("The solvers disagree on the best subgroup. Please report this.")
            return Shortened(checked, stopped is None, program)
        if stopped:
            return Shortened(best, False, program)
        outside = np.concatenate((outside, _hardest(problem, intent, drops, leaked)))
