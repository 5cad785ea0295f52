"""The searches behind a rule set, under one allowance of effort, so that results repeat."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from abduce.arrays import Ints
from abduce.discovery.rules.task import Rule, Task
from abduce.fca.context import Context
from abduce.packed.layout import Packed, pack_problem
from abduce.problem.linear import LinearProblem
from abduce.problem.solution import Status
from abduce.sampling.warm_start import warm_start
from abduce.solvers.answer import Answer
from abduce.solvers.control import Control
from abduce.solvers.search.driver import search

CALL = 200_000  # the effort of any call, however small its table
# About this many cuts of a chain are stored, and this many are tried in a step of local search.
_STORED, _SCANNED = 256, 24


def _packing(context: Context) -> int:
    stored = int(np.minimum(context.chains.top, _STORED).sum())
    return CALL + context.rows * (40 + 2 * len(context.columns) + stored // 20)


def _climbing(context: Context, runs: int) -> int:
    scanned = int(np.minimum(context.chains.top, _SCANNED).sum())
    return CALL // 2 + runs * scanned * (60 + context.rows // 16)


@dataclass
class Work:
    control: Control
    allowance: float = inf
    spent: int = 0
    nodes: int = 0

    def stopped(self) -> Status | None:
        return self.control.stopped() or ("time_limit" if self.spent >= self.allowance else None)

    def search(self, problem: LinearProblem, need: int, effort: float, runs: int) -> Answer:
        """The best rule that reaches `need`, as far as this effort goes, and a bound."""
        most = min(effort, self.allowance - self.spent)
        control = replace(self.control, effort=most, progress=None)
        answer = search(problem, control, need=need, runs=runs)
        self.spent += answer.effort + _packing(problem.context) + _climbing(problem.context, runs)
        self.nodes += answer.route.nodes
        return answer


class RuleFinder:
    """Good rules for some gains, by the Markov chain and local search. It packs them only once."""

    def __init__(self, task: Task, gains: Ints, longest: int, need: int, work: Work) -> None:
        self.task, self.gains, self.longest, self.work = task, gains, longest, work
        self.packed = self._pack(gains, need)
        self._centred: Packed | None = None

    def _pack(self, gains: Ints, need: int) -> Packed:
        self.work.spent += _packing(self.task.linear.context)
        return pack_problem(self.task.subgroups(gains, self.longest), need)

    def _climb(self, packed: Packed, limit: int, need: int, runs: int) -> Rule | None:
        work, limited = self.work, replace(packed, criteria=packed.criteria._replace(limit=limit))
        work.spent += _climbing(self.task.linear.context, runs)
        found = warm_start(limited, None, need, runs, work.control.options.seed, work.spent)
        return None if found is None else self.task.rule(found.levels)

    def best(self, limit: int, need: int, runs: int) -> Rule | None:
        """A rule with from one to `limit` conditions."""
        found = self._climb(self.packed, limit, need, runs)
        if found is not None and not found.length:
            # The whole table hides all other rules, until scaled gains make it worthless.
            scaled = self.gains * (int(self.task.harm.sum()) / int(self.gains.sum()))
            self._centred = self._centred or self._pack(scaled.astype(np.int64), 1)
            found = self._climb(self._centred, limit, 1, runs)
        return found if found is not None and found.length else None
