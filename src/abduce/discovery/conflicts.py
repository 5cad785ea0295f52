"""Why a problem is infeasible: a smallest set of constraints that conflict, and their reach."""

from dataclasses import replace
from fractions import Fraction

from abduce.arrays import Ints
from abduce.problem.expressions import Constraint, Expression, Mean, Sense
from abduce.problem.linear import INFINITY, LinearProblem
from abduce.problem.problem import Problem
from abduce.problem.solution import Conflict
from abduce.solvers.control import Control
from abduce.solvers.pipeline import optimise, reaches
from abduce.targets.weights import Weights

# The verdict is proven by now, so its explanation should not keep the user waiting.
_SECONDS = 10.0


def _only(problem: Problem, constraints: list[Constraint]) -> LinearProblem:
    rows = [
        row for c, own in problem.inequalities if any(c is d for d in constraints) for row in own
    ]
    return replace(problem.linear, constraints=tuple(rows))


def _quantity(constraint: Constraint) -> Expression | Mean:
    left = constraint.left
    return left if isinstance(left, Mean) else left - Expression(constraint.right.terms)


def _measure(problem: Problem, quantity: Expression | Mean, levels: Ints) -> Fraction:
    rows = problem.context.extent(levels)
    if isinstance(quantity, Expression):
        return problem.binding.form(quantity).value(levels, problem.context.length(levels), rows)
    above, below = problem.binding.ratio(quantity)
    return above.total(rows) / below.total(rows)


def _extreme(
    problem: Problem, base: LinearProblem, constraint: Constraint, sense: Sense, control: Control
) -> float | None:
    """How far a constraint's quantity can go one way. Each solve must beat the one before."""
    quantity, reached = _quantity(constraint), None
    while True:
        level = constraint.right.constant if reached is None else reached
        trial = Constraint(quantity, sense, Expression((), level))
        beyond, *domain = problem.binding.inequalities(trial, strictly=True)
        step = replace(base, objective=Weights(beyond.rows)).subject_to(*domain)
        answer = optimise(step if reached is None else step.subject_to(beyond), control)
        if not answer.proven:
            return None
        if answer.best is None:
            return None if reached is None else float(reached)
        reached = _measure(problem, quantity, answer.best.levels)
        if isinstance(quantity, Expression) and not (beyond.flags or beyond.per_condition):
            return float(reached)


def find_conflicts(problem: Problem, control: Control) -> tuple[Conflict, ...]:
    control = replace(control.searching(), progress=None).within(_SECONDS)
    needed = [constraint for constraint, _ in problem.inequalities]
    for constraint in reversed(needed):
        others = [other for other in needed if other is not constraint]
        if reaches(_only(problem, others), control, -INFINITY).status == "infeasible":
            needed = others

    def reach(
        constraint: Constraint, others: list[Constraint]
    ) -> tuple[float | None, float | None]:
        base, sense = _only(problem, others), constraint.sense
        return (
            None if sense == ">=" else _extreme(problem, base, constraint, "<=", control),
            None if sense == "<=" else _extreme(problem, base, constraint, ">=", control),
        )

    conflicts = []
    for constraint in needed:
        others, alone = (
            [other for other in needed if other is not constraint],
            reach(constraint, []),
        )
        together = reach(constraint, others) if others else alone
        conflicts.append(Conflict(str(constraint), str(_quantity(constraint)), alone, together))
    return tuple(conflicts)
