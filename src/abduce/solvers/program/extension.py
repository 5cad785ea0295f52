"""A program with a user's own variables and rows, which only HiGHS can evaluate.

The search still presolves. With the user's variables at their most helpful values, the rows are
ordinary constraints of a relaxed problem; the first few binaries are tried both ways. Its optimum
bounds the true one. Probing keeps every description that reaches a level near that bound, without
any dominance, and HiGHS solves what is left. If nothing is there, the level falls.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.errors import InputError
from abduce.packed.sets import every_level
from abduce.problem.linear import INFINITY, Candidate, Flag, Form, Inequality, LinearProblem, raised
from abduce.solvers.answer import Answer
from abduce.solvers.control import Control
from abduce.solvers.program.formulation import Choices, Program
from abduce.solvers.program.highs import Prover
from abduce.solvers.program.matrix import total
from abduce.solvers.program.presolve import ranges_reaching
from abduce.solvers.search.driver import search
from abduce.targets.weights import TOLERANCE, Weights, rational

_TRIED_BINARIES = 5
# The first step down, as a share of the objective's positive weight. Each next step doubles.
_FIRST_STEP = 0.002
_ROW_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Row:
    """<s, rows> + the raised flags' weights + <own variables, own> >= floor."""

    rows: Floats | None
    flags: dict[Flag, float]
    own: dict[int, float]
    floor: float

    @property
    def on_subgroup(self) -> bool:
        return self.rows is not None or bool(self.flags)

    def most(self, lower: Floats, upper: Floats) -> float:
        """What the user's variables can add within these bounds."""
        return sum(weight * (upper if weight > 0 else lower)[v] for v, weight in self.own.items())

    def holds(self, levels: Ints, extent: Mask, values: Floats) -> bool:
        parts = [weight for flag, weight in self.flags.items() if raised(flag, levels)]
        parts += [self.most(values, values), 0 if self.rows is None else float(self.rows @ extent)]
        return bool(sum(parts) >= self.floor - _ROW_TOLERANCE * max(1, *map(abs, parts)))


@dataclass(frozen=True)
class Extension:
    rows: list[Row]
    lower: Floats  # of the user's variables
    upper: Floats
    integer: Mask

    def relaxations(self, problem: LinearProblem) -> list[LinearProblem]:
        """Problems without the user's variables. Each feasible subgroup is feasible in one."""
        binary = self.integer & (self.lower == 0) & (self.upper == 1)
        linked = dict.fromkeys(
            v for row in self.rows if row.on_subgroup for v in row.own if binary[v]
        )
        tried, relaxed = list(linked)[:_TRIED_BINARIES], []
        for values in product((0, 1), repeat=len(tried)):
            lower, upper = self.lower.copy(), self.upper.copy()
            lower[tried] = upper[tried] = values
            rows = [_relax(row, row.most(lower, upper), problem.context.rows) for row in self.rows]
            relaxed.append(problem.subject_to(*filter(None, rows)))
        return relaxed


def _relax(row: Row, help_: float, size: int) -> Inequality | None:
    """The row with its own variables fixed, or None if it then always holds."""
    weights = np.zeros(size) if row.rows is None else row.rows
    terms = np.append(weights, list(row.flags.values()))
    margin = help_ - row.floor + TOLERANCE * (abs(row.floor) + abs(help_))
    if margin + np.minimum(terms, 0).sum() > 0 or (margin == 0 and terms.min() >= 0):
        return None
    flags = {flag: rational(float(weight)) for flag, weight in row.flags.items()}
    return Form(Weights.of(weights), flags, constant=Fraction(margin)).at_least_zero()


class _ExtendedProver(Prover):
    def __init__(
        self, problem: LinearProblem, choices: Choices, extension: Extension, control: Control
    ) -> None:
        weighted = [row.rows for row in extension.rows if row.rows is not None]
        program = Program(problem, choices, others=weighted)
        self.extension = extension
        self.own = program.add_variables(
            len(extension.lower), extension.integer, extension.lower, extension.upper
        )
        for row in extension.rows:
            own = (self.own[list(row.own)], np.array(list(row.own.values())), 0.0)
            weights = np.zeros(problem.context.rows) if row.rows is None else row.rows
            program.add_row(
                total([(1, program.linear(weights, row.flags, 0)), (1, own)]), row.floor, np.inf
            )
        super().__init__(program, control, None)

    def own_values(self, values: Floats) -> Floats:
        return np.where(self.extension.integer, np.rint(values[self.own]), values[self.own]) + 0.0

    def check(self, levels: Ints, values: Floats) -> Candidate | None:
        extent, own = self.program.problem.context.extent(levels), self.own_values(values)
        if not all(row.holds(levels, extent, own) for row in self.extension.rows):
            raise InputError(
                "HiGHS's solution meets a constraint of yours only within its tolerances. Make "
                "the big-M constants smaller."
            )
        return super().check(levels, values)


def solve_extended(
    problem: LinearProblem, extension: Extension, control: Control
) -> tuple[Answer, Floats | None]:
    """The outcome, and the values of the user's variables in it."""
    first, level = every_level(problem.context)

    def by_highs(choices: Choices, need: int) -> tuple[Answer, Floats | None]:
        levelled = problem if need > 0 else problem.non_empty()
        if need > -INFINITY:
            levelled = levelled.subject_to(problem.reaching(need))
        prover = _ExtendedProver(levelled, choices, extension, control)
        outcome = prover.solve(shortest=True)
        return outcome, None if prover.values is None else prover.own_values(prover.values)

    if not control.options.presolve:
        return by_highs(Choices.among(first, level), -INFINITY)
    cases = [(case, search(case, control)) for case in extension.relaxations(problem)]
    bound = max((found.bound for _, found in cases if found.status != "infeasible"), default=None)
    if bound is None:
        return Answer("infeasible", None, 0), None
    need, step = bound - problem.objective.tolerance, int(problem.ceiling() * _FIRST_STEP) + 1
    while not control.stopped():
        ranges = np.array(
            [
                ranges_reaching(case, found.best, need, control)[0]
                for case, found in cases
                if found.best is not None and found.best.value >= need
            ]
        )
        if control.stopped():
            break
        low, high = first[:-1] + ranges[:, 0].min(axis=0), first[:-1] + ranges[:, 1].max(axis=0)
        outcome, values = by_highs(Choices.within(level, low, high), need)
        if outcome.status != "infeasible" or need == -INFINITY:
            return replace(outcome, bound=min(bound, max(outcome.bound, need - 1))), values
        bound, need, step = need - 1, need - step, 2 * step
        need = need if need > problem.ceiling() - problem.objective.mass else -INFINITY
    return Answer(control.stopped() or "time_limit", None, bound), None
