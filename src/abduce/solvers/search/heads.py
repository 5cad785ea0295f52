"""The first decisions in a node: which sets of labels are in use.

A set that may yet come into use could drop any rows, so no bound says anything about it. Such a
node is split on the set's head, here. The kernel gets only *settled* nodes, in which each set is
either closed or in use; the members of one in use are then chains that cost nothing.
"""

import numpy as np

from abduce.arrays import Codes
from abduce.packed.layout import Packed
from abduce.problem.linear import INFINITY


class Heads:
    def __init__(self, packed: Packed) -> None:
        problem, self.first = packed.problem, packed.sets.first[:-1]
        context, criteria = problem.context, packed.criteria
        self.counts, self.members = context.counts, context.members
        # The sets that gain most by themselves come first, as they give good incumbents early.
        gains = {head: -np.minimum(sums, 0).sum() for head, sums in problem.label_sums().items()}
        self.heads = np.array(sorted(gains, key=lambda head: -gains[head]), np.int64)
        self.surcharge = context.surcharges[self.heads]
        self.least, self.most = problem.surcharge or (0, INFINITY)
        # Where a condition costs nothing, members may go ahead without their head.
        self.matter = criteria.protected[self.heads] | criteria.counted | bool(problem.surcharge)

    def length(self, ranges: Codes) -> int:
        """The fewest conditions in a node."""
        return int(np.count_nonzero((ranges[0] > self.first) & self.counts))

    def settle(self, ranges: Codes, room: int) -> list[Codes] | None:
        """The parts of a node that has room for so many more conditions, or None if it is settled.

        Members of sets that cannot be in use are closed in place.
        """
        heads, (low, high) = self.heads, ranges
        for head in heads[low[heads] == self.first[heads]].tolist():
            own = self.members[head]
            if (low[own] > self.first[own]).any():
                if high[head] == low[head]:
                    return []
                low[head], room = high[head], room - 1
        used = low[heads] > self.first[heads]
        paid = int(self.surcharge[used].sum())
        pending = (low[heads] < high[heads]) & self.matter
        possible = pending & (self.surcharge <= self.most - paid) & (room > 0)
        reach = np.sort(self.surcharge[possible])[::-1][: max(room, 0)].sum()
        if room < 0 or paid > self.most or paid + reach < self.least:
            return []
        high[heads[pending & ~possible]] = low[heads[pending & ~possible]]
        for head in heads[high[heads] == self.first[heads]].tolist():
            high[self.members[head]] = low[self.members[head]]
        if not possible.any():
            return None
        head, with_set = heads[possible.argmax()], ranges.copy()
        with_set[0, head], high[head] = high[head], low[head]
        return [ranges, with_set]
