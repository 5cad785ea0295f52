"""The hold-out test: learn everything on one part, freeze the descriptions, test on the other."""

from dataclasses import dataclass, replace

import numpy as np

from abduce.discovery.solve import discover
from abduce.inference.estimates import Estimate, holm, linearised, two_means, two_proportions, welch
from abduce.inference.nulls import has_design
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution, Subgroup
from abduce.problem.splits import design, generator, held_out
from abduce.solvers.control import Control

DEFAULT_SHARE = 0.5


@dataclass(frozen=True)
class Confirmation:
    """How one subgroup fares on the held-out rows."""

    size: int
    quantity: str  # what the estimate is of
    estimate: Estimate
    adjusted: float  # the p-value after Holm's correction


@dataclass(frozen=True)
class HoldoutTest:
    rows: int
    subgroups: tuple[Confirmation, ...]

    @property
    def p_value(self) -> float:
        """For the null that none of the subgroups differs from the rest."""
        return min((subgroup.adjusted for subgroup in self.subgroups), default=1.0)


def confirm(subgroup: Subgroup, held: Problem) -> Confirmation:
    own = subgroup.problem.options
    variant = replace(
        held.options, positive=own.positive, direction=own.direction, each_class=False
    )
    binding = held.changed(options=variant).binding
    inside, target, sign = subgroup.rule.mask(held.table), binding.target, binding.sign
    values, cells = sign * target.values, [(1, inside), (-1, ~inside)]
    quantity = "difference of means"
    if binding.treatment is not None:
        quantity, treated = "difference of effects", binding.treatment.values == 1
        cells = [(s * arm, rows & (treated == (arm > 0))) for s, rows in cells for arm in (1, -1)]
    elif target.binary:
        quantity, wanted = "score", target.values == (sign > 0)
        values, cells = inside.astype(np.float64), [(1, wanted), (-1, ~wanted)]
    if has_design(held):
        estimate = linearised(values, cells, binding.cases.floats(), *design(held))
    elif quantity == "score":
        a, b = (int((inside & rows).sum()) for _, rows in cells)
        estimate = two_proportions(a, int(cells[0][1].sum()), b, int(cells[1][1].sum()))
    elif binding.treatment is not None:
        estimate = welch(values, cells)
    else:
        estimate = two_means(values, inside, generator(held.options.seed, "means"))
    return Confirmation(int(inside.sum()), quantity, estimate, estimate.p_value)


def holdout_test(problem: Problem, control: Control) -> tuple[Solution, HoldoutTest]:
    random = generator(problem.options.seed, "holdout")
    rows = held_out(problem, problem.options.holdout or DEFAULT_SHARE, random)
    solution = discover(problem.take(np.flatnonzero(~rows)), control)
    held = problem.changed(table=problem.table.take(np.flatnonzero(rows)))
    found = [confirm(subgroup, held) for subgroup in solution.subgroups]
    adjusted = holm([confirmation.adjusted for confirmation in found])
    confirmed = tuple(replace(c, adjusted=p) for c, p in zip(found, adjusted, strict=True))
    return solution, HoldoutTest(held.rows, confirmed)
