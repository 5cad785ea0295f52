"""A bound from the sums of each label, for the widest set of labels that is open.

Whatever the other chains do, a label's rows add at most their positive weight in the outer set,
less their negative weight in the inner set of those other chains. An open label adds at least 0,
since the set may drop it:

    label                     A     B     C
    positive, outer           9     2     4
    negative, inner           3     5     1
    adds at most              6     0     3       bound 9

Once all other chains are closed, the bound is the value of the best set. So without constraints, a
set of many labels is never split: the other chains are, and the set follows.
"""

from typing import NamedTuple

import numpy as np

from abduce.arrays import Codes, CodeTable, Floats, Ints
from abduce.kernels import bits
from abduce.kernels.jit import step, unsigned, wide
from abduce.packed.forms import OBJECTIVE, Forms, dropped
from abduce.packed.layout import Packed
from abduce.packed.sets import Sets
from abduce.solvers.search.node import Node, OpenChains, Workspace, find_inner, rank_gains

NO_SET = -1
# A set's *breadth* is the sum of sqrt(share of the rows) over its open labels: 4.5 for 20 equal
# ones. On a narrower set the other bounds do better, unless nothing else is open.
LEAST_BREADTH = 4.5


class Labels(NamedTuple):
    """One thread's scratch space."""

    least_breadth: float
    breadth: Floats  # [chain]: what a member adds to that of its set
    first: Ints  # [set]: its first member. That of label l is the chain first + l
    size: Ints  # [set]: its number of labels
    codes: CodeTable  # [set, slot]: the label + 1, or 0 for a missing cell
    total: Ints  # [label + 1]: its sum over the outer set
    most: Ints  # [label + 1]: what it adds at most, if it is kept
    tight: Codes  # [label]: its member's tight end, while that is set aside
    choice: Codes  # [chain]: the loosest description, with the best set


def label_codes(packed: Packed) -> Codes:
    chains = packed.problem.context.chains
    return (
        chains.codes[chains.coding[list(packed.problem.context.members)]].take(packed.rows, 1) + 1
    )


def new_labels(packed: Packed, codes: Codes) -> Labels:
    context = packed.problem.context
    first, past = np.array([(own.start, own.stop) for own in context.members.values()]).T.copy()
    total, most = np.empty((2, (past - first).max() + 1), np.int64)
    tight, choice = np.empty((2, context.size), np.int32)
    breadth = np.zeros(context.size)
    for head, own in context.members.items():
        counts = context.column_of(head).counts()
        breadth[own] = np.sqrt(counts / counts.sum())
    return Labels(LEAST_BREADTH, breadth, first, past - first, codes, total, most, tight, choice)


@step
def widest_set(labels: Labels, node: Node) -> int:
    """The set for this bound, or NO_SET if it would not pay."""
    widest, most, others = NO_SET, 0.0, 0
    for own in range(labels.first.size):
        breadth, count = 0.0, 0
        for member in range(labels.first[own], labels.first[own] + labels.size[own]):
            if node.low[member] < node.high[member]:
                breadth, count = breadth + labels.breadth[member], count + 1
        if count > 1 and breadth > most:
            widest, most, others = own, breadth, -count
    for chain in range(unsigned(node.low.size)):
        others += node.low[chain] < node.high[chain]
    return widest if most >= labels.least_breadth or others == 0 else NO_SET


@step
def set_aside(labels: Labels, node: Node, own: int) -> None:
    """Close a set's members for a while, so that the node's open chains are the others."""
    for label in range(labels.size[own]):
        member = labels.first[own] + label
        labels.tight[label], node.high[member] = node.high[member], node.low[member]


@step
def take_back(labels: Labels, node: Node, own: int) -> None:
    for label in range(labels.size[own]):
        node.high[labels.first[own] + label] = labels.tight[label]


@step
def _sum_labels(forms: Forms, work: Workspace, labels: Labels, own: int) -> int:
    """Fill `total` and `most`. Returns the positive weight of the outer set."""
    codes, weights, positive = labels.codes[own], forms.weights[OBJECTIVE], 0
    for place in range(labels.size[own] + 1):
        labels.total[place] = labels.most[place] = 0
    for word in range(work.outer.size):
        left, inner = work.outer[word], work.inner[word]
        while left:
            bit = unsigned(bits.lowest_bit(left))
            left &= left - np.uint64(1)
            slot = unsigned(64 * word) + bit
            weight, place = weights[slot], unsigned(codes[slot])
            labels.total[place] += weight
            labels.most[place] += max(weight, 0) + min(weight, 0) * wide(
                inner >> bit & np.uint64(1)
            )
            positive += max(weight, 0)
    return positive


@step
def label_bound(
    sets: Sets,
    forms: Forms,
    work: Workspace,
    labels: Labels,
    node: Node,
    opened: OpenChains,
    own: int,
) -> tuple[int, int, int]:
    """For a set that is set aside: the bound, the value of `choice`, and the positive weight."""
    find_inner(sets, work, node, opened.sure, 0, False)
    positive = _sum_labels(forms, work, labels, own)
    for chain in range(node.low.size):
        labels.choice[chain] = node.low[chain]
    bound, value = max(labels.most[0], 0), labels.total[0]
    for label in range(labels.size[own]):
        member, total, most = (
            labels.first[own] + label,
            labels.total[label + 1],
            labels.most[label + 1],
        )
        if labels.tight[label] > node.low[member] and total < 0:
            labels.choice[member], total, most = labels.tight[label], 0, max(most, 0)
        bound, value = bound + most, value + total
    if opened.sure < opened.total:
        side = forms.gain[OBJECTIVE]
        for chain in work.open[opened.sure : opened.total]:
            work.gain[chain] = dropped(
                sets, forms, side, work.inner, node.low[chain], node.high[chain]
            )
        bound += rank_gains(work, work.gain, work.top, opened)
    return min(bound, positive), value, positive
