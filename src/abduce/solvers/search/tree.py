"""Depth-first branch and bound from a stack of nodes.

Invariant: every description that beats the incumbent lies in a node on the stack, or is dominated
by one that does. `bounds[i]` is at least the objective of all such descriptions in node i.

A node (node.py) goes through these steps, and starts again whenever a loose end moves:

    visit           offer its loosest description to the incumbent
    shrink_ranges   the plain bound (bounds.py), repeated while it gains
    share_evenly    a bound that charges for the positive rows that are dropped (even.py)
    settle_ranges   fix the ranges that have a best end (dominance.py)
    share_rows      the Lagrangian bound, in the second tree alone (lagrangian.py)

In a problem with sets of labels, `bound_by_labels` (labels.py) comes before all these.
If it survives, one of its ranges is split in two (branching.py).
"""

from typing import NamedTuple

import numpy as np

from abduce.arrays import Codes, CodeTable, Ints
from abduce.kernels.jit import long_kernel, step, unsigned
from abduce.kernels.structs import CStruct
from abduce.packed.forms import FIRST_CONSTRAINT, OBJECTIVE, Forms, described, evaluate
from abduce.packed.incumbent import Incumbent, needed, offer
from abduce.packed.layout import Criteria
from abduce.packed.sets import Sets, extent, grain, snap
from abduce.problem.linear import INFINITY
from abduce.solvers.search.bounds import shrink_ranges, tighten
from abduce.solvers.search.branching import NO_CHAIN, branch_by_doubt, branch_by_gain, weigh_ranges
from abduce.solvers.search.dominance import settle_ranges
from abduce.solvers.search.even import share_evenly
from abduce.solvers.search.labels import (
    NO_SET,
    Labels,
    label_bound,
    set_aside,
    take_back,
    widest_set,
)
from abduce.solvers.search.lagrangian import (
    Shares,
    dominate,
    gather,
    reprice,
    shared_slack,
    worth_sharing,
)
from abduce.solvers.search.node import (
    PRUNED,
    UNKNOWN,
    Node,
    OpenChains,
    Workspace,
    count_cuts,
    find_inner,
    list_open,
)

# The plain bound is repeated while the slacks shrink to less than this share.
_WORTH_A_PASS = 0.7
# The Lagrangian bound is repeated while the cuts shrink to less than this share, and so often.
_WORTH_A_SHARING, _MOST_SHARINGS = 0.8, 3
_SPLITS, _COLD_SPLITS = 4, 16


class Stack(NamedTuple):
    low: CodeTable  # [depth, chain]
    high: CodeTable  # [depth, chain]
    bounds: Ints  # [depth]


class Odometer(CStruct):
    """How far a run has come."""

    depth: int  # the nodes on the stack
    nodes: int  # those taken from it
    effort: int  # stands in for time, at very roughly a nanosecond, so that budgets repeat exactly
    sharings: int


@step
def visit(
    sets: Sets, forms: Forms, criteria: Criteria, work: Workspace, best: Incumbent, cuts: Codes
) -> int:
    """Make a description's extent the outer set, and offer it. Returns its length."""
    length = extent(sets, work.outer, cuts)
    evaluate(sets, forms, work.values, work.outer)
    offer(sets, forms, criteria, best, cuts, length, work.values)
    return length


@step
def _forget_losses(work: Workspace, count: int) -> None:
    for form in range(work.values.size):
        for place in range(count):
            work.loss[form, work.open[place]] = UNKNOWN


@step
def share_rows(
    sets: Sets,
    forms: Forms,
    criteria: Criteria,
    work: Workspace,
    shares: Shares,
    node: Node,
    opened: OpenChains,
    need: int,
    run: Odometer,
) -> int:
    """Apply the Lagrangian bound, and leave its best description in `shares.choice`."""
    find_inner(sets, work, node, opened.total, 0, False)
    rows, margin = gather(forms, work, shares, node, opened.total)
    margin += work.values[OBJECTIVE] - need
    for form in range(FIRST_CONSTRAINT, work.values.size):
        most = work.values[form] + described(sets, forms, form, node.low, node.high)
        margin += shares.price[form] * (most - forms.floor[form] + 1)
    if work.values.size == 1:
        dominate(criteria, work, shares, node, opened)
    for chain in range(node.low.size):
        shares.choice[chain] = node.low[chain]
    splits = _SPLITS if run.sharings else _COLD_SPLITS
    run.sharings += 1
    run.effort += rows * opened.total + 4 * splits * shares.starts[rows]
    least = shared_slack(work, shares, node, opened, rows, margin, splits)
    return PRUNED if least < 0 else need + int(min(least, INFINITY / 2))


@step
def _share_and_settle(
    sets: Sets,
    forms: Forms,
    criteria: Criteria,
    work: Workspace,
    node: Node,
    opened: OpenChains,
    need: int,
    run: Odometer,
) -> tuple[int, bool]:
    """Even shares, and then dominance. Returns a bound, and whether a loose end moved."""
    if opened.total == 0:
        return INFINITY, False
    run.effort += opened.total * (10 + work.outer.size // 2)
    bound, moved = share_evenly(sets, forms, work, node, opened, need)
    if bound < need or moved:
        return bound, moved
    weigh_ranges(sets, forms, work, node, opened.total)
    return bound, settle_ranges(sets, criteria, work, node, opened.total)


@step
def bound_node(
    sets: Sets,
    forms: Forms,
    criteria: Criteria,
    work: Workspace,
    shares: Shares,
    best: Incumbent,
    node: Node,
    run: Odometer,
) -> tuple[int, int, bool]:
    """Shrink a node until little moves.

    Returns its bound or PRUNED, the number of open chains, and whether to branch by doubt.
    """
    bound, last_slacks, length, sharings = INFINITY, np.inf, 0, 0
    moved = True
    while True:
        if moved:
            length = visit(sets, forms, criteria, work, best, node.low)
        opened = list_open(sets, work, node, criteria.limit - length)
        if opened.total == 0 or opened.room < 0:
            break
        if moved:
            _forget_losses(work, opened.total)
        need = needed(criteria, best, length)

        run.effort += (opened.total + 4) * work.values.size * (30 + work.outer.size // 2)
        plain, slacks, moved = shrink_ranges(sets, forms, work, node, opened, need)
        bound = min(bound, plain)
        if bound < need:
            break
        if moved or slacks < _WORTH_A_PASS * last_slacks:
            last_slacks = np.inf if moved else slacks
            continue

        opened = list_open(sets, work, node, opened.room)
        even, moved = _share_and_settle(sets, forms, criteria, work, node, opened, need, run)
        bound = min(bound, even)
        if bound < need:
            break
        if moved:
            continue

        if not shares.weight.size:
            return bound, opened.total, False
        if sharings == 0 and not worth_sharing(work, shares, node, opened, plain, need):
            return bound, opened.total, False
        if sharings == _MOST_SHARINGS:
            return bound, opened.total, opened.sure == opened.total
        before = count_cuts(work, node, opened.total)
        shared = share_rows(sets, forms, criteria, work, shares, node, opened, need, run)
        bound = min(bound, shared)
        if bound < need:
            break
        paid = count_cuts(work, node, opened.total) < _WORTH_A_SHARING * before
        sharings = sharings + 1 if paid else _MOST_SHARINGS
        visit(sets, forms, criteria, work, best, shares.choice)
        reprice(sets, forms, work, shares)
        moved = True
    return PRUNED, 0, False


@step
def bound_by_labels(
    sets: Sets,
    forms: Forms,
    criteria: Criteria,
    work: Workspace,
    labels: Labels,
    best: Incumbent,
    node: Node,
    run: Odometer,
) -> tuple[int, int]:
    """Bound a node with its widest set left free.

    Returns the bound or PRUNED, and how many other chains are open and weighed for branching. With
    none, the node is left to `bound_node`.
    """
    own = widest_set(labels, node)
    if own == NO_SET:
        return INFINITY, 0
    set_aside(labels, node, own)
    length = visit(sets, forms, criteria, work, best, node.low)
    opened = list_open(sets, work, node, criteria.limit - length)
    bound, value, positive = label_bound(sets, forms, work, labels, node, opened, own)
    run.effort += 100 * work.outer.size + 10 * node.low.size
    need, count = needed(criteria, best, length), 0
    if bound >= need and work.values.size == 1:
        _forget_losses(work, opened.total)
        for chain in work.open[: opened.total]:
            tighten(sets, forms, work, OBJECTIVE, node, chain, positive - need)
        count, work.slack[OBJECTIVE] = list_open(sets, work, node, opened.room).total, bound - need
        weigh_ranges(sets, forms, work, node, count)
    take_back(labels, node, own)
    if value >= need:
        # Branching reads the outer set, so the loosest description is visited last.
        for cuts in (labels.choice, node.low):
            visit(sets, forms, criteria, work, best, cuts)
    return (bound, count) if bound >= needed(criteria, best, length) else (PRUNED, 0)


@step
def _split(sets: Sets, stack: Stack, top: int, chain: int, cut: int, exactly: bool) -> None:
    """Leave a range's looser half in the node at `top`, and put the half from `cut` on above it."""
    low, high = stack.low, stack.high
    for other in range(unsigned(low.shape[1])):
        low[top + 1, other], high[top + 1, other] = low[top, other], high[top, other]
    size = 1 if exactly else grain(sets, chain, low[top, chain], high[top, chain])
    cut = snap(sets, chain, cut, low[top, chain], size)
    # On a long range both halves end at one stored cut, which is the cheapest to work with.
    high[top, chain], low[top + 1, chain] = cut - 1 if size == 1 else cut, cut


@long_kernel
def explore(
    sets: Sets,
    forms: Forms,
    criteria: Criteria,
    work: Workspace,
    shares: Shares,
    labels: Labels,
    best: Incumbent,
    stack: Stack,
    run: Odometer,
    effort: int,
    first_will_do: bool,
) -> None:
    """Work through the stack until it is empty or full, or the effort is spent.

    Blank `shares` or `labels` turn that bound off.
    """
    while 0 < run.depth < stack.bounds.size and run.effort < effort:
        if first_will_do and best.mark.found:
            break
        top = run.depth - 1
        node = Node(stack.low[top], stack.high[top])
        run.nodes += 1
        bound, count, by_doubt = INFINITY, 0, False
        if labels.first.size:
            bound, count = bound_by_labels(sets, forms, criteria, work, labels, best, node, run)
            stack.bounds[top] = min(bound, stack.bounds[top])
        if bound != PRUNED and count == 0:
            bound, count, by_doubt = bound_node(
                sets, forms, criteria, work, shares, best, node, run
            )
        if by_doubt:
            chain, cut = branch_by_doubt(work, shares, node, count)
        else:
            chain, cut = branch_by_gain(sets, forms, criteria, work, node, count)
        if chain == NO_CHAIN:
            run.depth -= 1
        else:
            _split(sets, stack, top, chain, cut, by_doubt)
            stack.bounds[top + 1] = stack.bounds[top] = min(bound, stack.bounds[top])
            run.depth += 1
