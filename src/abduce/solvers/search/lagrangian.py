"""The dearest bound: shares as in even.py, but fitted to the node, and with constraints priced in.

Every row in doubt splits its weight among the chains that could drop it. A positive row's shares
add up to its weight. A negative row offers each chain a reward, and adds the rest of its weight to
the bound outright. Any split is valid: this is the Lagrangian dual of the program's closure rows.
The split follows `usage`, a running mean of how often each cut was among the best, which drives it
towards the LP bound.
"""

from typing import NamedTuple

import numpy as np

from abduce.arrays import Codes, CodeTable, Floats, Ints
from abduce.kernels import bits
from abduce.kernels.jit import step, unsigned, wide
from abduce.packed.forms import FIRST_CONSTRAINT, OBJECTIVE, Forms, described
from abduce.packed.layout import Criteria
from abduce.packed.sets import Sets
from abduce.problem.linear import INFINITY
from abduce.solvers.search.node import Node, OpenChains, Workspace, rank_gains

_DOMINATED = -(2.0**100)
# How sharply shares follow usage, and how fast usage follows the best cuts.
_SHARPNESS, _RATE = 30.0, 0.8 / 30
# With fewer combinations of cuts than this, trying them out is cheaper than sharing rows.
_SHARING_BOXES = 2.0**21
_PRICE_RATE = 0.5


class Shares(NamedTuple):
    """One thread's scratch space. A *shared* row is one that several ranges could drop."""

    least_room: int  # under a length limit, rows are shared only with room for so many conditions
    dropping: CodeTable  # [slot, chain]: the first cut that drops the row
    gathered: Node  # the node as it was when the rows were gathered
    entries: Codes  # the cuts that drop each shared row, one row after another
    starts: Ints  # [shared row]: its first entry
    weight: Floats  # [shared row]
    sole: Floats  # [cut]: its gain on the rows that no other chain can drop
    positive: Floats  # [cut]: the positive weight of its shared rows
    negative: Floats  # [cut]: their negative weight, as a gain
    barred: Floats  # [cut]: 0 or _DOMINATED
    net: Floats  # [cut]: its net gain
    usage: Floats  # [cut]
    pull: Floats  # [cut]: exp(_SHARPNESS * usage)
    peak: Floats  # [chain]: its best net gain
    top: Floats  # the largest peaks, descending
    choice: Codes  # [chain]: its best cut
    price: Floats  # [form]: its Lagrange multiplier; 1 for the objective


@step
def _clear(work: Workspace, shares: Shares, node: Node, count: int) -> None:
    for place in range(count):
        chain = work.open[place]
        low, high = node.low[chain], node.high[chain]
        shares.gathered.low[chain], shares.gathered.high[chain] = low, high
        for sums in (shares.sole, shares.positive, shares.negative, shares.barred):
            for cut in range(unsigned(low), unsigned(high + 1)):
                sums[cut] = 0


@step
def _list_droppers(
    work: Workspace, shares: Shares, node: Node, count: int, slot: int, start: int
) -> int:
    """List the node's cuts that drop a row, from the entry `start` on. Returns where they stop."""
    stop = start
    for place in range(unsigned(count)):
        chain = unsigned(work.open[place])
        # No branch could be foreseen here, so each cut is written, and kept only if in range.
        cut = shares.entries[unsigned(stop)] = shares.dropping[unsigned(slot), chain]
        stop += cut <= node.high[chain]
    return stop


@step
def gather(
    forms: Forms, work: Workspace, shares: Shares, node: Node, count: int
) -> tuple[int, float]:
    """List the rows in doubt with the cuts that drop them.

    Returns the number of shared rows, and a bound on the rounding error of sums over them all.
    """
    _clear(work, shares, node, count)
    rows, start, mass = 0, 0, 0.0
    for word in range(work.outer.size):
        doubtful = work.outer[word] & ~work.inner[word]
        while doubtful:
            slot = unsigned(64 * word + bits.lowest_bit(doubtful))
            doubtful &= doubtful - np.uint64(1)
            weight = 0.0
            for form in range(shares.price.size):
                weight += shares.price[form] * forms.weights[form, slot]
            stop = _list_droppers(work, shares, node, count, slot, start)
            mass += abs(weight) * (stop - start)
            if stop == start + 1:
                shares.sole[unsigned(shares.entries[start])] -= weight
            elif stop > start:
                sums = shares.negative if weight < 0 else shares.positive
                for entry in range(unsigned(start), unsigned(stop)):
                    sums[unsigned(shares.entries[entry])] += abs(weight)
                shares.weight[rows], shares.starts[rows + 1] = weight, stop
                rows, start = rows + 1, stop
    return rows, mass * (64 * work.outer.size + shares.net.size) * 2.0**-50


@step
def dominate(
    criteria: Criteria, work: Workspace, shares: Shares, node: Node, opened: OpenChains
) -> None:
    """Bar the cuts that another of their chain beats, whatever the other chains do.

    This holds only without constraints. The sums are then whole numbers, and exact.
    """
    for place in range(opened.total):
        chain = work.open[place]
        low, high = node.low[chain], node.high[chain]
        at_best = at_worst = record = assured = 0.0
        node.high[chain] = low
        for cut in range(low + 1, high + 1):
            at_best += shares.sole[cut] + shares.negative[cut]
            at_worst += shares.sole[cut] - shares.positive[cut]
            if at_best > record:
                record, node.high[chain] = at_best, cut
            else:
                shares.barred[cut] = _DOMINATED
            if at_worst > assured + criteria.tolerance and place < opened.sure:
                assured, node.low[chain] = at_worst, cut


@step
def _set_pulls(shares: Shares, node: Node, chain: int) -> None:
    """Give each gathered cut of a chain its pull, and start its net gain at its sole gain."""
    pull, last = 1.0, 0.0
    for cut in range(wide(shares.gathered.low[chain]) + 1, shares.gathered.high[chain] + 1):
        index = unsigned(cut)
        if cut <= node.low[chain]:
            usage = 1.0
        elif cut <= node.high[chain]:
            usage = shares.usage[index]
        else:
            usage = 0.0
        if usage != last:
            pull, last = np.exp(_SHARPNESS * usage), usage
        shares.net[index], shares.pull[index] = shares.sole[index], pull


@step
def _charge(shares: Shares, start: int, stop: int, weight: float) -> None:
    """Split a positive row among the cuts that drop it. Those most in use pay the most."""
    net, pull, entries = shares.net, shares.pull, shares.entries
    total = 0.0
    for entry in range(unsigned(start), unsigned(stop)):
        total += pull[unsigned(entries[entry])]
    each = weight / total
    for entry in range(unsigned(start), unsigned(stop)):
        net[unsigned(entries[entry])] -= each * pull[unsigned(entries[entry])]


@step
def _reward(shares: Shares, start: int, stop: int, gain: float) -> float:
    """Offer each cut that drops a negative row a reward. Returns the rest of its gain."""
    net, pull, entries = shares.net, shares.pull, shares.entries
    # The reward fades once the usages add up to more than 1.
    odds = np.exp(-_SHARPNESS)
    for entry in range(unsigned(start), unsigned(stop)):
        odds *= pull[unsigned(entries[entry])]
    if odds >= 1e9:
        return gain
    reward: float = gain / (1 + odds)
    for entry in range(unsigned(start), unsigned(stop)):
        net[unsigned(entries[entry])] += reward
    return gain - reward


@step
def _split_rows(work: Workspace, shares: Shares, node: Node, count: int, rows: int) -> float:
    """Set each cut's net gain under the present split. Returns the weight left over."""
    for place in range(count):
        _set_pulls(shares, node, work.open[place])
    rest = 0.0
    for row in range(unsigned(rows)):
        start, stop, weight = (
            shares.starts[row],
            shares.starts[row + unsigned(1)],
            shares.weight[row],
        )
        if weight > 0:
            _charge(shares, start, stop, weight)
        else:
            rest += _reward(shares, start, stop, -weight)
    return rest


@step
def _choose_cut(shares: Shares, node: Node, chain: int) -> None:
    """Turn a chain's net gains into running sums, and find its peak."""
    net, start, low = shares.net, shares.gathered.low[chain], node.low[chain]
    net[start], shares.choice[chain] = 0.0, low
    total, peak = 0.0, _DOMINATED / 2
    for cut in range(unsigned(start), unsigned(node.high[chain] + 1)):
        total += net[cut]
        net[cut] = total + shares.barred[cut]
        if net[cut] > peak and wide(cut) >= low:
            peak, shares.choice[chain] = net[cut], cut
    shares.peak[chain] = peak


@step
def _trim(shares: Shares, node: Node, chain: int, least: float, both_ends: bool) -> None:
    """Pull in the tight end, or both, past the cuts that net less than `least`."""
    net, choice = shares.net, shares.choice[chain]
    while both_ends and net[node.low[chain]] < least and node.low[chain] < choice:
        node.low[chain] += 1
    while net[node.high[chain]] < least and node.high[chain] > choice:
        node.high[chain] -= 1


@step
def _follow_choice(shares: Shares, node: Node, chain: int) -> None:
    """Move each cut's usage towards 1 up to the chain's best cut, and towards 0 after it."""
    usage, choice = shares.usage, shares.choice[chain]
    for cut in range(unsigned(node.low[chain] + 1), unsigned(node.high[chain] + 1)):
        used = 1.0 if wide(cut) <= choice else 0.0
        usage[cut] += _RATE * (used - usage[cut])


@step
def shared_slack(
    work: Workspace,
    shares: Shares,
    node: Node,
    opened: OpenChains,
    rows: int,
    margin: float,
    splits: int,
) -> float:
    """The least slack over a few splits, each of which also shrinks the ranges.

    `margin` is the slack of the outer set itself, with an allowance for rounding.
    """
    least = np.inf
    for _ in range(splits):
        slack = margin + _split_rows(work, shares, node, opened.total, rows)
        for place in range(opened.total):
            _choose_cut(shares, node, work.open[place])
        for place in range(opened.sure):
            slack += shares.peak[work.open[place]]
        if opened.sure < opened.total:
            slack += rank_gains(work, shares.peak, shares.top, opened)
        least = min(least, slack)
        if slack < 0:
            break
        for place in range(opened.total):
            chain, sure = work.open[place], place < opened.sure
            peak = shares.peak[chain]
            if not sure and peak < shares.top[opened.room - 1]:
                # To be used, this chain must push out the weakest of those counted.
                peak, shares.choice[chain] = shares.top[opened.room - 1], node.low[chain]
            _trim(shares, node, chain, peak - slack, sure)
            _follow_choice(shares, node, chain)
    return least


@step
def doubt(shares: Shares, cut: int) -> float:
    """A cut's part in the bound's excess: its shared positive weight, if it is half in use."""
    usage = shares.usage[cut]
    return float((usage * (1 - usage) + 0.02) * (shares.positive[cut] + 1))


@step
def worth_sharing(
    work: Workspace, shares: Shares, node: Node, opened: OpenChains, bound: int, need: int
) -> bool:
    """Whether the plain bound is so far off, on so many chains, that the subtree will be large."""
    little_room = opened.sure < opened.total and opened.room < shares.least_room
    if little_room or need < -INFINITY // 2:
        return False
    value = work.values[OBJECTIVE]
    hoped, lacking = bound - value + 1, max(need - value, 1)
    boxes = 1.0
    for place in range(opened.total):
        boxes *= max(1.2, node.high[work.open[place]] - node.low[work.open[place]])
    return bool(boxes >= _SHARING_BOXES and opened.total * np.log(hoped / lacking) > 2)


@step
def reprice(sets: Sets, forms: Forms, work: Workspace, shares: Shares) -> None:
    """Raise the price of each constraint that the visited choice violates; lower the others."""
    for form in range(FIRST_CONSTRAINT, work.values.size):
        value = work.values[form] + described(sets, forms, form, shares.choice, shares.choice)
        lack = (forms.floor[form] - value) / forms.mass[form]
        rate = _PRICE_RATE * forms.mass[OBJECTIVE] / forms.mass[form]
        shares.price[form] = max(0.0, shares.price[form] + rate * min(max(lack, -0.1), 0.1))
