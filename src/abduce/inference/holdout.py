"""The hold-out test: learn everything on one part, freeze the descriptions, test on the other."""

from dataclasses import dataclass, field, replace

import numpy as np

from abduce.discovery.solve import discover
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution, Subgroup
from abduce.problem.splits import generator, held_out
from abduce.solvers.control import Control
from abduce.targets.estimates import Estimate, holm
from abduce.targets.figures import Curves, Figures

DEFAULT_SHARE = 0.5


@dataclass(frozen=True)
class Confirmation:
    """How one subgroup fares on the held-out rows."""

    rows: int  # all held-out rows, or those that earlier subgroups of a list leave
    size: int
    quantity: str  # what the estimate is of
    estimate: Estimate
    adjusted: float  # the p-value after Holm's correction
    figures: Figures
    curves: tuple[Curves, ...] = field(compare=False, repr=False)


@dataclass(frozen=True)
class HoldoutTest:
    rows: int
    subgroups: tuple[Confirmation, ...]

    @property
    def p_value(self) -> float | None:
        """For the null that none of the subgroups differs from the rest. None without any."""
        return min((subgroup.adjusted for subgroup in self.subgroups), default=None)


def confirm(subgroup: Subgroup, held: Problem) -> Confirmation:
    own = subgroup.problem.options.question
    target = held.varied(positive=own.positive, direction=own.direction, each_class=False).target
    inside = subgroup.rule.mask(held.table)
    quantity, estimate = target.test(inside)
    figures = target.figures(inside)
    return Confirmation(
        held.rows,
        int(inside.sum()),
        quantity,
        estimate,
        estimate.p_value,
        figures,
        target.curves(inside),
    )


def holdout_test(problem: Problem, control: Control) -> tuple[Solution, HoldoutTest]:
    random = generator(problem.options.solver.seed, "holdout")
    rows = held_out(problem, problem.options.test.holdout or DEFAULT_SHARE, random)
    solution = discover(problem.take(np.flatnonzero(~rows)), control)
    held = problem.held_out(np.flatnonzero(rows))
    found, left = [], held
    for subgroup in solution.subgroups:
        left = held if subgroup.problem.left is None else left
        found.append(confirm(subgroup, left))
        outside = np.flatnonzero(~subgroup.rule.mask(left.table))
        # A table needs a row. On a single one, no later subgroup is confirmed.
        left = left.held_out(outside if len(outside) else np.zeros(1, np.int64))
    adjusted = holm([confirmation.adjusted for confirmation in found])
    confirmed = tuple(
        replace(
            own, adjusted=p, figures=own.figures.no_bolder_than(p, subgroup.problem.target.sign)
        )
        for subgroup, own, p in zip(solution.subgroups, found, adjusted, strict=True)
    )
    return solution, HoldoutTest(held.rows, confirmed)
