"""From a first set to a proven one.

Column generation solves the relaxation. Its prices bound every set, and a set's objective exceeds
that bound by at least what its rules fall short of the rate. So a set that reaches some target has
only rules within the gap between the two. These are listed, and their best combination is found.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from abduce.discovery.rules.combination import best_among
from abduce.discovery.rules.enumeration import rules_within
from abduce.discovery.rules.generation import Generation, Prices
from abduce.discovery.rules.greedy import improve
from abduce.discovery.rules.task import Rules, Task
from abduce.discovery.rules.work import Work
from abduce.problem.solution import Status

# The most rules x positive rows that are listed, and that are combined for a good set.
_MOST_CELLS, _TRIED_CELLS = 50_000_000, 1_000_000


@dataclass(frozen=True)
class Proof:
    status: Status
    rules: Rules
    bound: int
    rounds: int = 0
    columns: int = 0  # the rules that pricing brought in
    listed: int = 0  # those within the gap


@contextmanager
def limited(work: Work, effort: float) -> Iterator[None]:
    """For a step that may take no more than this."""
    whole = work.allowance
    work.allowance = min(whole, work.spent + effort)
    try:
        yield
    finally:
        work.allowance = whole


def combine_known(generation: Generation, effort: float) -> None:
    """Try for a better set among the master's most promising rules, and polish the best."""
    task, work, relaxed = generation.task, generation.work, generation.relaxed
    if relaxed is None:
        return
    rules, gains = list(generation.master.known.values()), relaxed.duals.astype(np.int64)
    shortfall = [relaxed.rate * r.length + r.cost - relaxed.duals @ r.cover for r in rules]
    order = np.argsort(shortfall, kind="stable")[: _TRIED_CELLS // len(gains) + 50]
    with limited(work, effort):
        target = task.objective(generation.best) - task.step
        found = best_among(task, [rules[place] for place in order], gains, target, work)
    for start in (generation.master.rounded(relaxed), found or generation.best):
        generation.offer(improve(task, start, work))


def _reach(generation: Generation, prices: Prices, target: int) -> int | None:
    """Find the best set that reaches a target, if any. Returns how many rules that took, or None
    if it could not be finished."""
    task, work, listed = generation.task, generation.work, {}
    for rule in rules_within(task, prices, target - prices.bound(task), work):
        listed[rule.key] = rule
        if len(listed) * len(rule.cover) > _MOST_CELLS:
            return None
        work.control.tell("Listing", f"{len(listed):,} rules within the gap")
    if found := best_among(task, list(listed.values()), prices.gains, target, work):
        generation.offer(found)
    return None if work.stopped() else len(listed)


def prove(task: Task, start: Rules, work: Work) -> Proof:
    """`start` must be no worse than the sets without conditions."""
    if not task.budget or not task.loss(start):
        return Proof("optimal", start, task.loss(start))
    generation = Generation(task, start, work)
    generation.converge()
    if task.objective(generation.best) - generation.bound >= task.step:
        combine_known(generation, max(work.spent / 4, 3e8))
    prices, bound, listed = generation.proven, generation.bound, 0
    while prices and (gap := task.objective(generation.best) - bound) >= task.step:
        if work.stopped():
            break
        # The list grows steeply with the gap, so a wide one is closed by parts.
        steps = gap // task.step
        part = steps if gap <= task.worth.mean() else (steps + 2) // 3
        target = task.objective(generation.best) - (steps - part + 1) * task.step
        if (count := _reach(generation, prices, target)) is None:
            break
        bound, listed = target + 1, count
    objective = task.objective(generation.best)
    # No loss lies between two multiples of the step.
    bound = objective - max(0, objective - bound) // task.step * task.step
    status: Status = "optimal" if bound == objective else work.stopped() or "time_limit"
    rounds, columns = generation.rounds, len(generation.master.known)
    return Proof(status, generation.best, bound, rounds, columns, listed)
