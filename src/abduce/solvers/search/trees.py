"""Pools of open nodes. Each tree by itself covers all that a search has left to prove."""

from dataclasses import dataclass
from functools import partial
from operator import itemgetter

from abduce.packed.twins import without_twins
from abduce.problem.linear import INFINITY
from abduce.solvers.search.axes import Map
from abduce.solvers.search.crossing import Crossing
from abduce.solvers.search.explorer import Explorer, OpenNode

TASKS = 32
_POOL_BYTES = 2**27


@dataclass
class Tree:
    explorer: Explorer
    pool: list[OpenNode]  # by ascending bound
    task_effort: int
    turns: float = 1  # its effort for each unit of another tree's
    need: int = -INFINITY  # it looks no lower, whatever the search needs
    effort: int = 0

    def refill(self, least: int, bound: int, each: Map) -> None:
        """Add nodes that were held back, under this bound."""

    def take(self, count: int) -> list[OpenNode]:
        if not self.pool or len(self.pool) * (self.pool[0][1].nbytes + 200) < _POOL_BYTES:
            self.pool, taken = self.pool[:-count], self.pool[-count:]
        else:
            # The least promising nodes close soonest, which keeps the pool from growing.
            taken, self.pool = self.pool[:count], self.pool[count:]
        return taken

    def prune(self, least: int) -> int:
        """Drop the nodes that cannot reach `least`. Returns a bound on all else."""
        least = max(least, self.need)
        self.pool = sorted((node for node in self.pool if node[0] >= least), key=itemgetter(0))
        return self.pool[-1][0] if self.pool else least - 1


class CrossedTree(Tree):
    """Its nodes are what cross tables leave, and come a few sets of codings at a time."""

    def __init__(self, like: Tree, turns: float, least: int, each: Map) -> None:
        self.crossing = Crossing(without_twins(like.explorer.packed), least, each)
        self.waiting, pool = self.crossing.sets(), [(INFINITY, n) for n in self.crossing.rest()]
        super().__init__(like.explorer, pool, like.task_effort, turns)

    def refill(self, least: int, bound: int, each: Map) -> None:
        if len(self.pool) < TASKS:
            sets = [self.waiting.pop() for _ in self.waiting[-TASKS:]]
            for nodes, effort in each(partial(self.crossing.sift, need=least), sets):
                self.pool += [(bound, node) for node in nodes]
                self.effort += effort

    def prune(self, least: int) -> int:
        bound = super().prune(least)
        return INFINITY if self.waiting else bound
