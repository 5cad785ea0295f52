"""Depth-first branch and bound from a stack of nodes.

Invariant: every description that beats the incumbent lies in a node on the stack, or is dominated
by one that does. `bounds[i]` is at least the objective of all such descriptions in node i.
"""

import numpy as np

from abduce.arrays import Codes, Ints
from abduce.kernels.jit import kernel, phase, step, unsigned
from abduce.packed.forms import GAIN, Forms, between, described, evaluate
from abduce.packed.incumbent import FOUND, Incumbent, needed, offer
from abduce.packed.layout import Rules
from abduce.packed.sets import Sets, extent, grain, snap
from abduce.problem.linear import INFINITY
from abduce.solvers.search.bounds import (
    Span,
    Work,
    find_inner,
    settle,
    shrink_described,
    shrink_optional,
    tighten,
)
from abduce.solvers.search.branching import pick_branch, weigh_ranges
from abduce.solvers.search.even import share_evenly
from abduce.solvers.search.lagrangian import (
    Shares,
    dominate,
    gather,
    reprice,
    shared_slack,
    worth_sharing,
)

PRUNED = -2 * INFINITY
# Effort stands in for time, at very roughly a nanosecond, so that budgets repeat exactly.
DEPTH, NODES, EFFORT, SHARED, FIRST_WILL_DO, SHARING_ROOM = range(6)

# The plain bound is repeated while the slacks shrink to less than this share.
_WORTH_A_PASS = 0.7
_MOST_SHARINGS = 3
_SPLITS, _COLD_SPLITS = 4, 16


@step
def visit(sets: Sets, forms: Forms, rules: Rules, work: Work, best: Incumbent, cuts: Codes) -> int:
    """Make a description's extent the outer set, and offer it. Returns its length."""
    length = extent(sets, work.outer, cuts)
    evaluate(sets, forms, work.values, work.outer)
    offer(sets, forms, rules, best, cuts, length, work.values)
    return length


@step
def list_open(sets: Sets, work: Work, node: Codes, room: int) -> Span:
    """List the open chains, those in use first. Without room, the unused ones close."""
    used = count = 0
    for chain in range(unsigned(node.shape[1])):
        if node[0, chain] < node[1, chain]:
            if node[0, chain] > sets.first[chain]:
                work.open[count] = work.open[used]
                work.open[used] = chain
                used, count = used + 1, count + 1
            elif room > 0:
                work.open[count] = chain
                count += 1
            else:
                node[1, chain] = node[0, chain]
    return used if count - used > room else count, count, room


@step
def shrink_ranges(
    sets: Sets, forms: Forms, rules: Rules, work: Work, node: Codes, span: Span, need: int
) -> tuple[int, float, bool]:
    """One pass of the plain bound over all forms.

    Returns the objective's bound or PRUNED; the product of the slacks if another pass could
    gain, else infinity; and whether the outer set has changed.
    """
    sure, count, _ = span
    # Only gains are measured on these sets, and the objective has none on its first words.
    start = forms.span[GAIN, 0] if work.values.size == 1 else 0
    find_inner(sets, work, node, sure, start, False)
    bound, slacks, moved, narrowed = PRUNED, 1.0, False, False
    for form in range(work.values.size):
        slack = work.values[form] + between(forms, 2 * form + GAIN, work.outer, work.inner)
        if form > 0:
            slack += described(sets, forms, form, node[0], node[1])
        slack -= forms.floor[form] if form > 0 else need
        if sure < count:
            slack += shrink_optional(sets, forms, work, form, node, span, slack)
        if slack < 0:
            return PRUNED, 0.0, False
        bound = slack + need if form == 0 else bound
        work.slack[form] = slack
        for place in range(sure):
            narrowed |= tighten(sets, forms, work, form, node, work.open[place], slack)
        if form > 0 and forms.parts.size:
            moved |= shrink_described(sets, forms, form, node, slack)
        if moved:
            return bound, 0.0, True
        slacks *= (slack + 1) * 2.0**-26
    return bound, slacks if narrowed else np.inf, moved


@step
def settle_ranges(sets: Sets, rules: Rules, work: Work, node: Codes, count: int) -> bool:
    """Settle the ranges that seem only to gain, or only to lose. Returns whether outer changed."""
    moved = False
    for place in range(count):
        chain = work.open[place]
        low, loses = node[0, chain], False
        for form in range(work.values.size):
            loses |= work.loss[form, chain] != 0
        if low < node[1, chain] and not ((work.width[chain] and loses) or rules.protected[chain]):
            settle(sets, rules, work, node, chain)
            moved |= node[0, chain] > low
    return moved


@step
def share_rows(
    sets: Sets,
    forms: Forms,
    rules: Rules,
    work: Work,
    shares: Shares,
    node: Codes,
    span: Span,
    need: int,
    tally: Ints,
) -> int:
    """Apply the Lagrangian bound, and leave its best description in `shares.choice`."""
    count = span[1]
    find_inner(sets, work, node, count, 0, False)
    rows, margin = gather(forms, work, shares, node, count)
    margin += work.values[0] - need
    for form in range(1, work.values.size):
        slack = work.values[form] + described(sets, forms, form, node[0], node[1])
        margin += shares.price[form] * (slack - forms.floor[form] + 1)
    if work.values.size == 1:
        dominate(rules, work, shares, node, span)
    for chain in range(node.shape[1]):
        shares.choice[chain] = node[0, chain]
    splits = _SPLITS if tally[SHARED] else _COLD_SPLITS
    tally[SHARED] += 1
    tally[EFFORT] += rows * count + 4 * splits * shares.starts[rows]
    least = shared_slack(work, shares, node, span, rows, margin, splits)
    return PRUNED if least < 0 else need + int(min(least, INFINITY / 2))


@step
def count_cuts(work: Work, node: Codes, count: int) -> int:
    cuts = 0
    for place in range(count):
        cuts += node[1, work.open[place]] - node[0, work.open[place]]
    return cuts


@phase
def narrow(
    sets: Sets,
    forms: Forms,
    rules: Rules,
    work: Work,
    shares: Shares | None,
    best: Incumbent,
    node: Codes,
    tally: Ints,
) -> tuple[int, int, bool]:
    """Shrink a node until little moves.

    Returns its bound or PRUNED, the number of open chains, and whether `doubt` should branch.
    """
    bound, last, length, sharings = INFINITY, np.inf, 0, 0
    moved = True
    while True:
        if moved:
            length = visit(sets, forms, rules, work, best, node[0])
        span = list_open(sets, work, node, rules.limit - length)
        sure, count, room = span
        if count == 0 or room < 0:
            return PRUNED, 0, False
        for form in range(work.values.size if moved else 0):
            for place in range(count):
                work.loss[form, work.open[place]] = -1
        tally[EFFORT] += (count + 4) * work.values.size * (30 + work.outer.size // 2)
        need = needed(rules, best, length)
        plain, slacks, moved = shrink_ranges(sets, forms, rules, work, node, span, need)
        bound = min(bound, plain)
        if bound < need:
            return PRUNED, 0, False
        if moved or slacks < _WORTH_A_PASS * last:
            last = np.inf if moved else slacks
            continue
        span = list_open(sets, work, node, room)
        sure, count, room = span
        if count:
            tally[EFFORT] += count * (10 + work.outer.size // 2)
            even, moved = share_evenly(sets, forms, work, node, span, need)
            bound = min(bound, even)
            if bound < need:
                return PRUNED, 0, False
        if not moved:
            weigh_ranges(sets, forms, work, node, count)
            moved = settle_ranges(sets, rules, work, node, count)
        if moved:
            continue
        if shares is None:
            return bound, count, False
        wanted = sharings > 0 or worth_sharing(work, node, span, tally[SHARING_ROOM], plain, need)
        if not wanted or sharings >= _MOST_SHARINGS:
            return bound, count, sharings > 0 and sure == count
        before = count_cuts(work, node, count)
        bound = min(bound, share_rows(sets, forms, rules, work, shares, node, span, need, tally))
        if bound < need:
            return PRUNED, 0, False
        paid = count_cuts(work, node, count) < 0.8 * before
        sharings = sharings + 1 if paid else _MOST_SHARINGS
        visit(sets, forms, rules, work, best, shares.choice)
        reprice(sets, forms, work, shares)
        moved = True


@kernel
def explore(
    sets: Sets,
    forms: Forms,
    rules: Rules,
    work: Work,
    shares: Shares | None,
    best: Incumbent,
    stack: Codes,
    bounds: Ints,
    tally: Ints,
    effort: int,
) -> None:
    """Work through the stack until it is empty or full, or the effort is spent.

    Without `shares`, numba leaves the Lagrangian bound out, which shortens most users' first run.
    """
    depth = tally[DEPTH]
    while 0 < depth < bounds.size and tally[EFFORT] < effort:
        if tally[FIRST_WILL_DO] and best.state[FOUND]:
            break
        node = stack[depth - 1]
        tally[NODES] += 1
        bound, count, by_doubt = narrow(sets, forms, rules, work, shares, best, node, tally)
        chain, split = pick_branch(sets, forms, rules, work, shares, node, count, by_doubt)
        if chain < 0:
            depth -= 1
            continue
        child = stack[depth]
        for end in range(2):
            for other in range(unsigned(node.shape[1])):
                child[end, other] = node[end, other]
        # On a long range both halves end at one stored cut, which is the cheapest to work with.
        size = 1 if by_doubt else grain(sets, chain, node[0, chain], node[1, chain])
        child[0, chain] = split = snap(sets, chain, split, node[0, chain], size)
        node[1, chain] = split - (size == 1)
        bounds[depth] = bounds[depth - 1] = min(bound, bounds[depth - 1])
        depth += 1
    tally[DEPTH] = depth
