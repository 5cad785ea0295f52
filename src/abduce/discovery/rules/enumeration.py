"""Every rule whose value comes near the rate, short of those that another one dominates.

The search finds the best rule in a box of ranges. Around that rule lies a smaller box of rules
that cover no more positive rows and no fewer negative ones. What is left splits into further boxes:

    chain 1   | looser |   dominated    | tighter |
    chain 2            | l. | dom. | t. |
"""

from collections.abc import Iterator

import numpy as np

from abduce.arrays import Codes, Ints
from abduce.discovery.rules.generation import Prices
from abduce.discovery.rules.task import Rule, Task
from abduce.discovery.rules.work import Work
from abduce.fca.conditions import places_in
from abduce.fca.context import used_chains
from abduce.packed.layout import Packed, pack_problem
from abduce.problem.linear import INFINITY, Candidate
from abduce.solvers.search.explorer import Explorer, OpenNode

_SLICE, _BOX = 200_000_000, 100_000


def _dominated(task: Task, packed: Packed, levels: Ints) -> Codes:
    """The loosest and the tightest cuts between which no rule is better than this one."""
    context, used = task.linear.context, used_chains(levels)
    depths = np.array([context.depths(chain) for chain in used]).reshape(-1, context.rows)
    negatives = (depths >= levels[used, None]).all(axis=0) & (task.harm > 0)
    tightest = context.intent(negatives) if negatives.any() else context.chains.top
    loosest, depths = levels.copy(), depths[:, task.positives]
    for place, chain in enumerate(used):
        misses = depths < loosest[used, None]
        kept_out = misses[place] & (misses.sum(axis=0) == 1)
        loosest[chain] = depths[place, kept_out].max(initial=0) + 1
    low = packed.cuts(np.maximum(loosest - 1, 0)) + (loosest > 0)
    return np.array([low, packed.cuts(tightest)], np.int32)


def _around(box: Codes, inner: Codes, chains: list[int]) -> Iterator[Codes]:
    """What is left of a box without the inner one, as far as they differ in these chains."""
    box = box.copy()
    for chain in chains:
        for end, outside in ((0, -1), (1, 1)):
            if (box[end, chain] - inner[end, chain]) * outside > 0:
                part = box.copy()
                part[1 - end, chain] = inner[end, chain] + outside
                box[end, chain] = inner[end, chain]
                yield part


def _best_in(explorer: Explorer, box: Codes, need: int, work: Work) -> Candidate | None:
    best: Candidate | None = None
    nodes: list[OpenNode] = [(INFINITY, box)]
    while nodes and not work.stopped():
        explored = explorer.run(nodes[-1:], best, need, _SLICE, work.control)
        best, nodes = explored.best or best, nodes[:-1] + explored.open
        work.spent, work.nodes = work.spent + explored.effort + _BOX, work.nodes + explored.nodes
    return best


def rules_within(task: Task, prices: Prices, gap: int, work: Work) -> Iterator[Rule]:
    """Each rule that falls short of the rate by at most `gap`, or one that dominates it.

    The list is complete only if the work has not stopped by its end.
    """
    for limit in range(1, task.longest + 1):
        need = prices.rate * limit - gap
        problem = task.subgroups(prices.gains, limit)
        if need > problem.ceiling():
            return
        packed = pack_problem(problem, need)
        explorer, boxes = Explorer(packed), [packed.root()]
        while boxes and not work.stopped():
            box = boxes.pop()
            if (found := _best_in(explorer, box, need, work)) is None:
                continue
            yield task.rule(found.levels)
            work.spent += 3 * _BOX
            # The chains in use come first: once they are fixed, few others fit the limit.
            chains = np.argsort(found.levels == 0, kind="stable").tolist()
            if found.length == limit:
                own = {c for place in places_in(problem.context, found.levels) for c, _ in place}
                chains = [chain for chain in chains if chain in own]
            boxes += _around(box, _dominated(task, packed, found.levels), chains)
