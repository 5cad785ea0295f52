"""Sets of labels for the warm start.

Given the other conditions, the best set keeps the labels whose rows have a positive sum.
"""

from collections.abc import Iterator

from abduce.arrays import Ints
from abduce.problem.linear import Candidate, LinearProblem

_TRIED = 3  # of the best moves, in case constraints rule some out


def _moves(problem: LinearProblem, levels: Ints) -> Iterator[tuple[float, Ints]]:
    """Each description that a best set makes of this one, beside its conditions or for one."""
    context, limit = problem.context, problem.max_conditions
    bases = [context.without(levels, chain) for chain in context.conditions_in(levels)]
    has_room = limit is None or context.length(levels) < limit
    for base in [levels] * has_room + bases:
        for head, sums in problem.label_sums(context.extent(base)).items():
            if not base[head] and (sums < 0).any():
                moved = base.copy()
                moved[head], moved[context.members[head]] = 1, sums < 0
                yield float(sums[sums > 0].sum()), moved


def with_best_sets(problem: LinearProblem, start: Candidate | None) -> Candidate | None:
    """The end of a climb by such moves, or `start` if none helps."""
    best = start
    while True:
        levels = problem.context.nothing() if best is None else best.levels
        moves = sorted(_moves(problem, levels), key=lambda move: -move[0])[:_TRIED]
        found = (problem.candidate(moved) for _, moved in moves)
        better = next((own for own in found if own and problem.beats(own, best)), None)
        if better is None or (best is not None and better.value <= best.value):
            return better or best
        best = better
