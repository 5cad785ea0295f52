"""The searches behind a rule set, under one allowance of effort, so that results repeat."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from abduce.arrays import Ints
from abduce.discovery.rules.task import Rule, Task
from abduce.packed.layout import pack_problem
from abduce.problem.linear import Candidate, LinearProblem
from abduce.problem.solution import Status
from abduce.sampling.warm_start import warm_start
from abduce.solvers.answer import Answer
from abduce.solvers.control import Control
from abduce.solvers.search.driver import search

# In units of effort: any call, and for each row and chain the packing and one run of the chain.
CALL, _PACKING, _RUN = 500_000, 6, 3


@dataclass
class Work:
    control: Control
    allowance: float = inf
    spent: int = 0
    nodes: int = 0

    def stopped(self) -> Status | None:
        return self.control.stopped() or ("time_limit" if self.spent >= self.allowance else None)

    def _charge(self, problem: LinearProblem, runs: int) -> None:
        context = problem.context
        self.spent += CALL + (context.rows + 500) * context.size * (_PACKING + _RUN * runs)

    def _climb(self, problem: LinearProblem, need: int, runs: int) -> Candidate | None:
        self._charge(problem, runs)
        packed = pack_problem(problem, need)
        return warm_start(packed, None, need, runs, self.control.options.seed, self.spent)

    def sample(self, task: Task, gains: Ints, limit: int, need: int, runs: int) -> Rule | None:
        """A good rule with conditions, by the Markov chain and local search."""
        found = self._climb(task.subgroups(gains, limit), need, runs)
        if found is not None and not found.length:
            # The whole table hides all other rules, until scaled gains make it worthless.
            scaled = gains * (int(task.harm.sum()) / int(gains.sum()))
            found = self._climb(task.subgroups(scaled.astype(np.int64), limit), 1, runs)
        return task.rule(found.levels) if found is not None and found.length else None

    def search(self, problem: LinearProblem, need: int, effort: float, runs: int) -> Answer:
        """The best rule that reaches `need`, as far as this effort goes, and a bound."""
        most = min(effort, self.allowance - self.spent)
        control = replace(self.control, effort=most, progress=None)
        answer = search(problem, control, need=need, runs=runs)
        self._charge(problem, runs)
        self.spent, self.nodes = self.spent + answer.effort, self.nodes + answer.route.nodes
        return answer
