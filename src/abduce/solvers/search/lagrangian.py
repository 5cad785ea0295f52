"""The dearest bound: shares as in even.py, but fitted to the node, and with constraints priced in.

Every row in doubt splits its weight among the chains that could drop it. A positive row's shares
add up to its weight. A negative row offers each chain a reward, and adds the rest of its weight to
the bound outright. Any split is valid: this is the Lagrangian dual of the program's closure rows.
The split follows `usage`, a running mean of how often each cut was among the best, which drives it
towards the LP bound.
"""

from typing import NamedTuple

import numpy as np

from abduce.arrays import Codes, Floats, Ints
from abduce.kernels import bits
from abduce.kernels.jit import phase, step, unsigned, wide
from abduce.packed.forms import Forms, described
from abduce.packed.layout import Rules
from abduce.packed.sets import Sets
from abduce.problem.linear import INFINITY
from abduce.solvers.search.bounds import Span, Work, rank_gains

_DOMINATED = -(2.0**100)
# How sharply shares follow usage, and how fast usage follows the best cuts.
_SHARPNESS, _RATE = 30.0, 0.8 / 30
# With fewer combinations of cuts than this, trying them out is cheaper than sharing rows.
_SHARING_BOXES = 2.0**21
_PRICE_RATE = 0.5


class Shares(NamedTuple):
    """One thread's scratch space. A *shared* row is one that several ranges could drop."""

    dropping: Codes  # [slot, chain]: the first cut that drops the row
    ranges: Codes  # the node as it was when the rows were gathered
    entries: Codes  # the cuts that drop each shared row, one row after another
    starts: Ints  # [shared row]: its first entry
    weight: Floats  # [shared row]
    cuts: Floats  # [SOLE ... USAGE, cut]
    peak: Floats  # [2, chain]: each chain's best net gain, and room to rank them
    choice: Codes  # [chain]: its best cut
    price: Floats  # [form]: its Lagrange multiplier; 1 for the objective


# For each cut: its gain on the rows that only it can drop; the positive and the negative weight of
# its shared rows; 0 or _DOMINATED; its net gain; exp(_SHARPNESS * usage); its usage.
SOLE, POSITIVE, NEGATIVE, BARRED, NET, PULL, USAGE = range(7)


@step
def gather(forms: Forms, work: Work, shares: Shares, node: Codes, count: int) -> tuple[int, float]:
    """List the rows in doubt with the cuts that drop them.

    Returns the number of shared rows, and a bound on the rounding error of sums over them all.
    """
    cuts = shares.cuts
    for place in range(count):
        chain = work.open[place]
        shares.ranges[0, chain], shares.ranges[1, chain] = node[0, chain], node[1, chain]
        for kind in range(BARRED + 1):
            for cut in range(unsigned(node[0, chain]), unsigned(node[1, chain] + 1)):
                cuts[kind, cut] = 0
    rows, start, mass = 0, 0, 0.0
    for word in range(work.outer.size):
        doubtful = work.outer[word] & ~work.inner[word]
        while doubtful:
            slot = unsigned(64 * word + bits.lowest_bit(doubtful))
            doubtful &= doubtful - np.uint64(1)
            weight, stop = 0.0, start
            for form in range(shares.price.size):
                weight += shares.price[form] * forms.weights[form, slot]
            for place in range(unsigned(count)):
                chain = unsigned(work.open[place])
                cut = shares.entries[unsigned(stop)] = shares.dropping[slot, chain]
                stop += cut <= node[1, chain]
            mass += abs(weight) * (stop - start)
            if stop == start + 1:
                cuts[SOLE, unsigned(shares.entries[start])] -= weight
            elif stop > start:
                for entry in range(unsigned(start), unsigned(stop)):
                    cuts[POSITIVE + (weight < 0), unsigned(shares.entries[entry])] += abs(weight)
                shares.weight[rows], shares.starts[rows + 1] = weight, stop
                rows, start = rows + 1, stop
    return rows, mass * (64 * work.outer.size + cuts.shape[1]) * 2.0**-50


@step
def dominate(rules: Rules, work: Work, shares: Shares, node: Codes, span: Span) -> None:
    """Bar the cuts that another of their chain beats, whatever the other chains do.

    This holds only without constraints. The sums are then whole numbers, and exact.
    """
    sure, count, _ = span
    cuts = shares.cuts
    for place in range(count):
        chain = work.open[place]
        low, high = node[0, chain], node[1, chain]
        at_best = at_worst = record = assured = 0.0
        node[1, chain] = low
        for cut in range(low + 1, high + 1):
            at_best += cuts[SOLE, cut] + cuts[NEGATIVE, cut]
            at_worst += cuts[SOLE, cut] - cuts[POSITIVE, cut]
            if at_best > record:
                record, node[1, chain] = at_best, cut
            else:
                cuts[BARRED, cut] = _DOMINATED
            if at_worst > assured + rules.tolerance and place < sure:
                assured, node[0, chain] = at_worst, cut


@phase
def _split_rows(work: Work, shares: Shares, node: Codes, count: int, rows: int) -> float:
    """Set each cut's net gain under the present split. Returns the weight left over."""
    net, pull, usages, entries = (
        shares.cuts[NET],
        shares.cuts[PULL],
        shares.cuts[USAGE],
        shares.entries,
    )
    for place in range(count):
        chain = work.open[place]
        strength, last = 1.0, 0.0
        for cut in range(wide(shares.ranges[0, chain]) + 1, shares.ranges[1, chain] + 1):
            index = unsigned(cut)
            usage = 1.0 if cut <= node[0, chain] else usages[index] * (cut <= node[1, chain])
            if usage != last:
                strength, last = np.exp(_SHARPNESS * usage), usage
            net[index], pull[index] = shares.cuts[SOLE, index], strength
    rest = 0.0
    for row in range(unsigned(rows)):
        start, stop = unsigned(shares.starts[row]), unsigned(shares.starts[row + unsigned(1)])
        weight = shares.weight[row]
        if weight > 0:
            # The chains most likely to drop the row pay the most for it.
            total = 0.0
            for entry in range(start, stop):
                total += pull[unsigned(entries[entry])]
            each = weight / total
            for entry in range(start, stop):
                net[unsigned(entries[entry])] -= each * pull[unsigned(entries[entry])]
        else:
            # The reward fades once the usages add up to more than 1.
            odds = np.exp(-_SHARPNESS)
            for entry in range(start, stop):
                odds *= pull[unsigned(entries[entry])]
            reward = -weight / (1 + odds) if odds < 1e9 else 0.0
            rest -= weight + reward
            for entry in range(start, stop if reward else start):
                net[unsigned(entries[entry])] += reward
    return rest


@phase
def _choose_cuts(work: Work, shares: Shares, node: Codes, count: int) -> None:
    """Turn the net gains into running sums, and find each chain's peak."""
    net = shares.cuts[NET]
    for place in range(count):
        chain = work.open[place]
        start = shares.ranges[0, chain]
        total, peak, net[start], shares.choice[chain] = 0.0, _DOMINATED / 2, 0.0, node[0, chain]
        for cut in range(unsigned(start), unsigned(node[1, chain] + 1)):
            total += net[cut]
            net[cut] = total + shares.cuts[BARRED, cut]
            if net[cut] > peak and wide(cut) >= node[0, chain]:
                peak, shares.choice[chain] = net[cut], cut
        shares.peak[0, chain] = peak


@step
def shared_slack(
    work: Work, shares: Shares, node: Codes, span: Span, rows: int, margin: float, splits: int
) -> float:
    """The least slack over a few splits, each of which also shrinks the ranges.

    `margin` is the slack of the outer set itself, with an allowance for rounding.
    """
    sure, count, room = span
    net, usage, peaks, top = shares.cuts[NET], shares.cuts[USAGE], shares.peak[0], shares.peak[1]
    least = np.inf
    for _ in range(splits):
        slack = margin + _split_rows(work, shares, node, count, rows)
        _choose_cuts(work, shares, node, count)
        for place in range(sure):
            slack += peaks[work.open[place]]
        if sure < count:
            slack += rank_gains(work, peaks, top, span)
        least = min(least, slack)
        if slack < 0:
            break
        for place in range(count):
            chain = work.open[place]
            peak, choice = peaks[chain], shares.choice[chain]
            if place < sure:
                while net[node[0, chain]] < peak - slack and node[0, chain] < choice:
                    node[0, chain] += 1
            elif peak < top[room - 1]:
                # To be used, this chain must push out the weakest of those counted.
                peak, choice = top[room - 1], node[0, chain]
                shares.choice[chain] = choice
            while net[node[1, chain]] < peak - slack and node[1, chain] > choice:
                node[1, chain] -= 1
            for cut in range(unsigned(node[0, chain] + 1), unsigned(node[1, chain] + 1)):
                usage[cut] += _RATE * ((wide(cut) <= choice) - usage[cut])
    return least


@step
def doubt(shares: Shares, cut: int) -> float:
    """A cut's part in the bound's excess: its shared positive weight, if it is half in use."""
    usage = shares.cuts[USAGE, cut]
    return float((usage * (1 - usage) + 0.02) * (shares.cuts[POSITIVE, cut] + 1))


@step
def worth_sharing(
    work: Work, node: Codes, span: Span, least_room: int, bound: int, need: int
) -> bool:
    """Whether the plain bound is so far off, on so many chains, that the subtree will be large.

    With room for fewer than `least_room` more conditions, it is taken to be small.
    """
    sure, count, room = span
    if (sure < count and room < least_room) or need < -INFINITY // 2:
        return False
    hoped, lacking = bound - work.values[0] + 1, max(need - work.values[0], 1)
    boxes = 1.0
    for place in range(count):
        boxes *= max(1.2, node[1, work.open[place]] - node[0, work.open[place]])
    return bool(boxes >= _SHARING_BOXES and count * np.log(hoped / lacking) > 2)


@step
def reprice(sets: Sets, forms: Forms, work: Work, shares: Shares) -> None:
    """Raise the price of each constraint that the visited choice violates; lower the others."""
    for form in range(1, work.values.size):
        value = work.values[form] + described(sets, forms, form, shares.choice, shares.choice)
        lack = (forms.floor[form] - value) / forms.mass[form]
        change = _PRICE_RATE * forms.mass[0] / forms.mass[form] * min(max(lack, -0.1), 0.1)
        shares.price[form] = max(0.0, shares.price[form] + change)
