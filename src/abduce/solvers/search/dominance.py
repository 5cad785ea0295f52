"""Ranges with a best end, whatever the other chains do.

A range that drops no unwanted row of the outer set is best at its loose end. One that drops no
wanted row is best at its tight end.
"""

from abduce.arrays import Bits
from abduce.kernels import bits
from abduce.kernels.jit import step
from abduce.packed.layout import Criteria
from abduce.packed.sets import Sets, keeps_all
from abduce.solvers.search.node import Node, Workspace, costs_nothing


@step
def _drops_none(sets: Sets, work: Workspace, kind: Bits, cut: int) -> bool:
    bits.set_and(work.spare, work.outer, kind, 0, work.spare.size)
    return keeps_all(sets, work.spare, cut)


@step
def _gains_and_loses(work: Workspace, chain: int) -> bool:
    """Whether a range seems to, by sums that are known already. Those are rounded, or UNKNOWN."""
    loses = False
    for form in range(work.values.size):
        loses |= work.loss[form, chain] != 0
    return bool(loses and work.width[chain] != 0)


@step
def settle_ranges(sets: Sets, criteria: Criteria, work: Workspace, node: Node, count: int) -> bool:
    """Fix such ranges at their best ends. Returns whether a loose end moved."""
    moved = False
    for place in range(count):
        chain = work.open[place]
        low, high = node.low[chain], node.high[chain]
        if low == high or _gains_and_loses(work, chain) or criteria.protected[chain]:
            continue
        # A new condition is not free where conditions are counted.
        free = costs_nothing(sets, chain, low) or not criteria.counted
        if _drops_none(sets, work, criteria.unwanted, high):
            node.high[chain] = low
        elif free and _drops_none(sets, work, criteria.wanted, high):
            node.low[chain], moved = high, True
    return moved
