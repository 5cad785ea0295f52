"""Where to split a node.

A bound errs by what the ranges seem to gain, so the range that gains the most is halved by its
gain. On the standard tables that leaves up to 100 times fewer nodes than going by its loss.
"""

from abduce.arrays import Codes
from abduce.kernels.jit import phase, step, wide
from abduce.packed.forms import GAIN, Forms, dropped
from abduce.packed.layout import Rules
from abduce.packed.sets import Sets, grain, snap
from abduce.solvers.search.bounds import Work
from abduce.solvers.search.lagrangian import Shares, doubt

# The looser half's share of the gain. A little over half gives the smallest trees.
_LOOSER_SHARE = 0.55


@step
def weigh_ranges(sets: Sets, forms: Forms, work: Work, node: Codes, count: int) -> None:
    """Set each open range's width."""
    for place in range(count):
        chain = work.open[place]
        low, high, width = node[0, chain], node[1, chain], 0.0
        for form in range(work.values.size if low < high else 0):
            gain = dropped(sets, forms, 2 * form + GAIN, work.outer, low, high)
            width = max(width, gain / (work.slack[form] + 1))
        work.width[chain] = width


@phase
def _halve_gain(sets: Sets, forms: Forms, work: Work, chain: int, low: int, high: int) -> int:
    """About the first cut of a range that has the looser half's share of the objective's gain."""
    size, poor, enough, cut, least = grain(sets, chain, low, high), low, high, high, 0.0
    while poor < cut and enough - poor > max(1, (high - low) >> 3):
        gain = dropped(sets, forms, GAIN, work.outer, low, cut)
        if cut == high:
            least = gain * _LOOSER_SHARE
            if gain == 0:
                break
        elif gain >= least:
            enough = cut
        else:
            poor = cut
        cut = snap(sets, chain, (poor + enough) >> 1, poor, size)
        cut = cut if cut < enough else poor
    return (poor + enough + 1) >> 1


@step
def pick_branch(
    sets: Sets,
    forms: Forms,
    rules: Rules,
    work: Work,
    shares: Shares | None,
    node: Codes,
    count: int,
    by_doubt: bool,
) -> tuple[int, int]:
    """The chain to split, and the first cut of its tighter half. Chain -1 if none is open."""
    best, widest = -1, -1.0
    for place in range(count):
        chain = work.open[place]
        low, high, width = node[0, chain], node[1, chain], 0.0
        # A split settles all of a range of two cuts, and only part of a longer one.
        if shares is not None and by_doubt:
            for cut in range(low + 1, high + 1):
                width += doubt(shares, cut) * (1.0 if high == low + 1 else 0.5)
        else:
            width = work.width[chain] * (1.0 if high == low + 1 else 0.7)
            # A chain in use weighs on every description here, and an optional one on a few.
            width *= 1.5 if rules.counted and low > sets.first[chain] else 1.0
        if low < high and width > widest:
            best, widest = chain, width
    if best < 0:
        return best, 0
    low, high = wide(node[0, best]), wide(node[1, best])
    if shares is None or not by_doubt:
        return best, _halve_gain(sets, forms, work, best, low, high)
    for split in range(low + 1, high + 1):
        widest -= doubt(shares, split)
        if widest <= 0:
            break
    return best, split
