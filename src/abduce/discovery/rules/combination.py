"""The best set among given rules, by branch and bound in integers.

The bound is that of generation.py, on the rows and the budget that are left. It rises as rules
overlap, and as rows lose their last rule. A node branches on the rules that cover one row.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from abduce.arrays import Floats, Ints
from abduce.discovery.rules.master import Columns
from abduce.discovery.rules.task import Rule, Rules, Task
from abduce.discovery.rules.work import Work

_NODE = 100_000


@dataclass(frozen=True, eq=False)
class _Node:
    chosen: tuple[int, ...]
    paid: int  # for the chosen rules, and for the rows that no rule can cover any more
    room: int
    rules: Ints  # that may still be chosen
    kinds: Ints  # of rows that are still open


class _Combiner:
    def __init__(self, task: Task, rules: Sequence[Rule], gains: Ints, target: int, work: Work):
        columns = Columns.of(task, rules)
        member, kind = columns.kinds()
        self.task, self.work, self.target = task, work, target
        self.cover = np.ascontiguousarray(columns.cover[:, member])
        self.length, self.cost = columns.length, columns.cost + task.price * columns.length
        # Doubles hold these sums exactly, and multiply faster than integers.
        self.worth: Floats = np.bincount(kind, task.worth).astype(np.float64)
        self.gains: Floats = np.bincount(kind, gains).astype(np.float64)
        self.best: tuple[int, ...] | None = None

    def _offer(self, chosen: tuple[int, ...], objective: int) -> None:
        if objective <= self.target:
            self.best, self.target = chosen, objective - self.task.step

    def children(self, node: _Node) -> Generator[_Node]:
        paid, room, kinds = node.paid, node.room, node.kinds
        rules = node.rules[self.length[node.rules] <= room]
        cover = self.cover[rules][:, kinds]
        self.work.spent += _NODE + 3 * cover.size
        worth, gains = self.worth[kinds], self.gains[kinds]
        missing = int(worth.sum())
        self._offer(node.chosen, paid + missing)
        if not len(rules):
            return
        sums = (cover @ np.array([worth, gains]).T).astype(np.int64) - self.cost[rules, None]
        saves, values = sums.T
        self._offer((*node.chosen, int(rules[saves.argmax()])), paid + missing - int(saves.max()))
        length = self.length[rules]
        # Sets that end with the next rule are done with. Others need room for two.
        alive = (saves > 0) & (length + length.min() <= room)
        while alive.any():
            rules, cover, values, length = rules[alive], cover[alive], values[alive], length[alive]
            self.work.spent += _NODE + cover.size
            counts = cover.sum(axis=0, dtype=np.int32)
            lost = counts == 0
            rate = max(0, int((-(-values // length)).max()))
            slack = self.target - paid - int(np.where(lost, worth, gains).sum()) + rate * room
            if slack < 0:
                return
            shortfall = rate * length - values
            alive = shortfall <= slack
            if not alive.all():
                continue
            urgency = (np.minimum(worth - gains, slack) + 1) / np.maximum(counts, 1)
            row = int(np.where(lost, -1, urgency).argmax())
            places = np.flatnonzero(cover[:, row])
            for place in places[np.argsort(shortfall[places], kind="stable")].tolist():
                alive[place], rule = False, int(rules[place])
                yield _Node(
                    (*node.chosen, rule),
                    paid + int(self.cost[rule]) + int(worth @ lost),
                    room - int(length[place]),
                    rules[alive & (shortfall <= slack - shortfall[place])],
                    kinds[~lost & ~cover[place]],
                )


def best_among(
    task: Task, rules: Sequence[Rule], gains: Ints, target: int, work: Work
) -> Rules | None:
    """The best set of these rules with an objective of at most `target`, unless the work stops."""
    rules = [rule for rule in rules if rule.length]
    if not rules:
        return None
    combiner = _Combiner(task, rules, gains, target, work)
    root = _Node((), 0, task.budget, np.arange(len(rules)), np.arange(len(combiner.worth)))
    stack = [combiner.children(root)]
    while stack and not work.stopped():
        if (child := next(stack[-1], None)) is None:
            stack.pop()
        else:
            stack.append(combiner.children(child))
    return None if combiner.best is None else tuple(rules[place] for place in combiner.best)
