"""A program solved by HiGHS, with every answer checked against the data in integers."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import floor

import numpy as np

from abduce.arrays import Floats, Ints
from abduce.problem.linear import INFINITY, Candidate, LinearProblem
from abduce.problem.route import Route
from abduce.solvers.answer import Answer, conclude
from abduce.solvers.control import Control
from abduce.solvers.program import highs
from abduce.solvers.program.formulation import Program
from abduce.solvers.program.highs import Run, UnresolvedError, failure
from abduce.targets.weights import TOLERANCE

# The largest absolute sum of an objective in which HiGHS's tolerances stay below one unit.
_RESOLUTION = 2**40


def resolves(problem: LinearProblem) -> bool:
    """Whether HiGHS tells objectives apart as finely as the problem's weights promise."""
    return not problem.objective.exact or problem.objective.mass <= _RESOLUTION


class Prover:
    """Solves one program, first for the objective and then for the fewest conditions."""

    def __init__(
        self,
        program: Program,
        control: Control,
        best: Candidate | None,
        allows: Callable[[Ints], bool] = lambda _: True,
    ) -> None:
        """`allows` checks a description against the rows that the program's problem lacks."""
        self.allows = allows
        self.program, self.control, self.best = program, control, best
        self.values: Floats | None = None  # HiGHS's solution for `best`, if it found that
        self.nodes = 0

    def run(self, gap: float, unit: float) -> Run:
        ran = highs.run(self.program, self.control, self.start(), gap, unit)
        self.nodes += ran.nodes
        return ran

    def start(self) -> Floats | None:
        if self.values is None and self.best is not None:
            return self.program.point(self.best.levels)
        return self.values

    def check(self, levels: Ints) -> Candidate | None:
        found = self.program.problem.candidate(levels)
        return found if found is not None and self.allows(levels) else None

    def maximise(self) -> Answer:
        program, problem = self.program, self.program.problem
        # The objective is a whole number of units, so a gap below one unit is no gap.
        weights = problem.objective
        resolved = weights.exact and resolves(problem)
        tolerance = 0 if resolved else max(weights.tolerance, weights.mass * TOLERANCE / 4)
        gap = (tolerance + 0.5) * program.scale
        unit = float(problem.objective.unit) / program.scale
        known = self.best  # a solution that the program still has
        while True:
            ran = self.run(gap, unit)
            bound = floor(np.clip(ran.bound / program.scale + 0.5, -INFINITY, problem.ceiling()))
            if ran.values is not None:
                levels = program.levels(ran.values)
                found = self.check(levels)
                if found is not None and problem.beats(found, self.best):
                    self.best, self.values = found, ran.values
                if found is None and (stopped := self.control.stopped()):
                    ran = replace(ran, stopped=stopped)
                reached = problem.least(self.best, -INFINITY) + 2 * tolerance
                if bound > reached and not ran.stopped:
                    # The solution passed only within HiGHS's tolerances.
                    program.forbid(levels)
                    known = known if found is None else None
                    continue
            elif known is not None and not ran.stopped:
                raise failure("a solution that holds on the data")
            return conclude(ran.stopped, self.best, bound, Route("highs"), weights.tolerance)

    def shorten(self) -> bool:
        """Find the fewest conditions that score as much as `best`. Returns whether it is proven."""
        program, problem, best = self.program, self.program.problem, self.best
        assert best is not None
        least = problem.least(best, -INFINITY)
        program.add_inequality(problem.reaching(least))
        variables, ones, fixed = program.length
        program.cost = variables, -ones, -fixed
        if len(program.lower) <= highs.TINY and not problem.constraints:
            # Mostly the relaxation already rules out one condition fewer, in a third of the time.
            with suppress(UnresolvedError):
                ran = highs.run(program, self.control, None, 0.5, 0, relaxed=True)
                if not ran.stopped and -np.inf < ran.bound < 0.99 - best.length:
                    return True
        while True:
            try:
                ran = self.run(0.5, 0)
            except UnresolvedError:
                return False
            # What is no shorter would not be taken, and needs no check.
            if ran.values is not None and ran.bound > 0.5 - best.length:
                levels = program.levels(ran.values)
                found = self.check(levels)
                if found is None or found.value < least:
                    program.forbid(levels)
                    if ran.stopped or self.control.stopped():
                        return False
                    continue
                if found.length < best.length:
                    self.best, self.values = found, ran.values
            return ran.values is not None and not ran.stopped

    def solve(self, shortest: bool = False) -> Answer:
        given, answer = self.best, self.maximise()
        counted = shortest or self.program.problem.max_conditions is not None
        if answer.status == "optimal" and counted and self.best and self.best.length:
            answer = replace(answer, shortest=self.shorten(), best=self.best)
        size, improved = self.program.size, self.best is not given
        route = Route("highs", program=size, highs_nodes=self.nodes, improved=improved)
        return replace(answer, route=route)
