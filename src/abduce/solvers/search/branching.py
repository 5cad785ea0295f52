"""Where to split a node.

A bound errs by what the ranges seem to gain, so the range that gains the most is halved by its
gain. On the standard tables that leaves up to 100 times fewer nodes than going by its loss.
"""

from abduce.kernels.jit import step, wide
from abduce.packed.forms import OBJECTIVE, Forms, dropped
from abduce.packed.layout import Criteria
from abduce.packed.sets import Sets, grain, snap
from abduce.solvers.search.lagrangian import Shares, doubt
from abduce.solvers.search.node import IDLE, Node, Workspace

NO_CHAIN = -1
# The looser half's share of the gain. A little over half gives the smallest trees.
_LOOSER_SHARE = 0.55


@step
def weigh_ranges(sets: Sets, forms: Forms, work: Workspace, node: Node, count: int) -> None:
    """Set each open range's width."""
    for place in range(count):
        chain = work.open[place]
        low, high, width = node.low[chain], node.high[chain], 0.0
        if low < high:
            for form in range(work.values.size):
                if work.slack[form] != IDLE:
                    gain = dropped(sets, forms, forms.gain[form], work.outer, low, high)
                    width = max(width, gain / (work.slack[form] + 1))
        work.width[chain] = width


@step
def _halve_gain(sets: Sets, forms: Forms, work: Workspace, chain: int, low: int, high: int) -> int:
    """About the first cut of a range that has the looser half's share of the objective's gain."""
    side, size = forms.gain[OBJECTIVE], grain(sets, chain, low, high)
    least = _LOOSER_SHARE * dropped(sets, forms, side, work.outer, low, high)
    poor, enough = low, high
    while least > 0 and enough - poor > max(1, (high - low) >> 3):
        cut = snap(sets, chain, (poor + enough) >> 1, poor, size)
        if cut >= enough:
            break
        if dropped(sets, forms, side, work.outer, low, cut) >= least:
            enough = cut
        else:
            poor = cut
    return (poor + enough + 1) >> 1


@step
def branch_by_gain(
    sets: Sets, forms: Forms, criteria: Criteria, work: Workspace, node: Node, count: int
) -> tuple[int, int]:
    """The chain to split, or NO_CHAIN if none is open, and the first cut of its tighter half."""
    best, widest = NO_CHAIN, -1.0
    for place in range(count):
        chain = work.open[place]
        low, high, width = node.low[chain], node.high[chain], work.width[chain]
        # A split settles all of a range of two cuts, and only part of a longer one.
        if high > low + 1:
            width *= 0.7
        # A chain in use weighs on every description here, and an optional one on a few.
        if criteria.counted and low > sets.first[chain]:
            width *= 1.5
        if low < high and width > widest:
            best, widest = chain, width
    if best == NO_CHAIN:
        return best, 0
    return best, _halve_gain(sets, forms, work, best, node.low[best], node.high[best])


@step
def branch_by_doubt(work: Workspace, shares: Shares, node: Node, count: int) -> tuple[int, int]:
    """The same under the Lagrangian bound, which errs most where cuts are half in use."""
    best, settled = NO_CHAIN, -1.0
    for place in range(count):
        chain = work.open[place]
        low, high, total = node.low[chain], node.high[chain], 0.0
        for cut in range(low + 1, high + 1):
            total += doubt(shares, cut)
        if high > low + 1:
            total /= 2
        if low < high and total > settled:
            best, settled = chain, total
    if best == NO_CHAIN:
        return best, 0
    split = wide(node.low[best])
    while settled > 0 and split < node.high[best]:
        split += 1
        settled -= doubt(shares, split)
    return best, split
