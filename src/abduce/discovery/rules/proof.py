"""From a first set to a proven one.

Column generation solves the relaxation. Its prices bound every set, and a set's objective exceeds
that bound by at least what its rules fall short of the rate. So a set that reaches some target has
only rules within the gap between the two. These are listed, and their best combination is found.
"""

from dataclasses import dataclass
from math import inf

from abduce.discovery.rules.combination import best_among
from abduce.discovery.rules.enumeration import rules_within
from abduce.discovery.rules.generation import Generation, Prices
from abduce.discovery.rules.scout import Scout
from abduce.discovery.rules.task import Rules, Task
from abduce.discovery.rules.work import Work
from abduce.problem.solution import Status

# The most rules x positive rows that are listed.
_MOST_CELLS = 50_000_000
# The scout's effort for each unit of the proof's: beside pricing, beside listing, and beside
# listing at a rate of 0. There any pure rule is within the gap, and the list rarely ends.
_PRICING, _LISTING, _UNBOUNDED = 0.25, 0.3, 4


@dataclass(frozen=True)
class Proof:
    status: Status
    rules: Rules
    bound: int
    rounds: int = 0
    columns: int = 0  # the rules that pricing brought in
    listed: int = 0  # those within the gap


def _reach(scout: Scout, prices: Prices, target: int) -> int | None:
    """Find the best set that reaches a target, if any. Returns how many rules that took, or None
    if it was not finished."""
    generation, task, work, listed = scout.generation, scout.task, scout.work, {}
    ratio = _LISTING if prices.rate * task.budget > task.worth.mean() else _UNBOUNDED
    for rule in rules_within(task, prices, target - prices.bound(task), work):
        listed[rule.key] = rule
        # Past the memory for a proof, the time that is left goes to finding a better set.
        scout.catch_up(inf if len(listed) * len(rule.cover) > _MOST_CELLS else ratio)
        if task.objective(generation.best) <= target:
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
    scout = Scout(generation)
    for _ in generation.converge():
        scout.catch_up(_PRICING)
    if not generation.closed:
        scout.combine()
    prices, bound, listed = generation.proven, generation.bound, 0
    while prices and (gap := task.objective(generation.best) - bound) >= task.step:
        if work.stopped():
            break
        # The list grows steeply with the gap, so a wide one is closed by parts.
        steps = gap // task.step
        part = steps if gap <= task.worth.mean() else (steps + 2) // 3
        target = task.objective(generation.best) - (steps - part + 1) * task.step
        if (count := _reach(scout, prices, target)) is not None:
            bound, listed = target + 1, count
    objective = task.objective(generation.best)
    # No loss lies between two multiples of the step.
    bound = objective - max(0, objective - bound) // task.step * task.step
    status: Status = "optimal" if bound == objective else work.stopped() or "time_limit"
    rounds, columns = generation.rounds, len(generation.master.known)
    return Proof(status, generation.best, bound, rounds, columns, listed)
