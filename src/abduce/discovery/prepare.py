"""From a problem's regularisation options to the linear problem that the solvers take."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from abduce.arrays import Mask
from abduce.discovery.rasch import RaschFit, fit_rasch
from abduce.errors import InputError
from abduce.problem import expressions
from abduce.problem.expressions import Constraint, Expression
from abduce.problem.linear import LinearProblem, rows_only
from abduce.problem.problem import Problem
from abduce.problem.solution import Status, Subgroup
from abduce.solvers.control import Control
from abduce.solvers.pipeline import optimise
from abduce.targets import variables
from abduce.targets.weights import rational


@dataclass(frozen=True, eq=False)
class Fit:
    """A problem with everything worked out that its options leave to the data."""

    problem: Problem
    linear: LinearProblem
    floors: dict[str, tuple[float, float]] = field(default_factory=dict)  # floor, best score
    rasch: RaschFit | None = None
    tuning: Any = None
    stopped: Status | None = None  # why a best score behind a floor is unproven

    def among(self, left: Mask) -> "Fit":
        """With an objective on these rows alone."""
        problem = replace(self.problem, left=left)
        objective = problem.objective_weights(self.rasch.probabilities() if self.rasch else None)
        return replace(self, problem=problem, linear=replace(self.linear, objective=objective))


def variants(problem: Problem) -> list[Problem]:
    """One problem for each class and direction that is asked for."""
    options = problem.options.question
    if options.direction != "both" and not options.each_class:
        return [problem]
    positives = [options.positive]
    if options.each_class:
        whole = problem.table.whole(problem.target_name)
        positives = [(str(value),) for value in variables.classes(whole)]
    directions = ("high", "low") if options.direction == "both" else (options.direction,)
    return [
        problem.varied(positive=positive, direction=direction, each_class=False)
        for positive in positives
        for direction in directions
    ]


def rasch_of(problem: Problem) -> RaschFit:
    binding = problem.binding
    items = [binding.variable(n, "rasch") for n in (problem.target_name, *binding.co_outcomes)]
    columns = []
    for item in items:
        values = item.values
        if not item.binary:
            whole = problem.table.whole(item.name).compacted()
            if len(whole.values) != 2:
                raise InputError(f"--rasch needs 0/1 items, but {item.name!r} has more values.")
            highest = np.nanmax(problem.table.whole(item.name).numbers())
            values = np.where(np.isnan(values), np.nan, values == highest)
        columns.append(1 - values if item.name in binding.reverse else values)
    names = tuple(item.name for item in items)
    return fit_rasch(
        np.array(columns).T,
        names,
        binding.cases.floats() if problem.options.question.weights else None,
    )


def without_floors(problem: Problem) -> Problem:
    names = problem.binding.co_outcomes
    return problem.varied(ivanov={}, ivanov_sum=None, co_outcomes=names)


def best_score(problem: Problem, outcome: Expression, control: Control) -> tuple[Fraction, Status]:
    """The most that any subgroup scores on an outcome, under the constraints other than floors."""
    weights = rows_only(problem.binding.form(outcome))
    found = optimise(
        replace(without_floors(problem).linear, objective=weights), control.searching()
    )
    return (found.best.value * weights.unit if found.best else Fraction(0)), found.status


def prepare(problem: Problem, control: Control, known: dict[Any, Any] | None = None) -> Fit:
    """Turn floors that are shares into numbers, and fit the Rasch model, where they are asked for.

    Problems that differ only in their regularisation and length may share one `known`.
    """
    known = {} if known is None else known
    floors, added, stopped = {}, [], None
    for outcome, floor in problem.floors():
        if floor.percent:
            if (key := (str(outcome), problem.max_conditions)) not in known:
                known[key] = best_score(problem, outcome, control)
            best, status = known[key]
            level = rational(floor.number) / 100 * best
            floors[str(outcome)] = (float(level), float(best))
            added.append((outcome >= level).named(f"{outcome} >= {float(level):.4f} ({floor})"))
            stopped = stopped or (None if status in ("optimal", "infeasible") else status)
    if added:
        problem = replace(problem, own_constraints=(*problem.own_constraints, *added))
    if not problem.options.regularization.rasch:
        return Fit(problem, problem.linear, floors, stopped=stopped)
    rasch = known["rasch"] = known.get("rasch") or rasch_of(problem)
    linear = replace(problem.linear, objective=problem.objective_weights(rasch.probabilities()))
    return Fit(problem, linear, floors, rasch, stopped=stopped)


def dual_floors(subgroup: Subgroup) -> list[Constraint]:
    """The floors under which a Tikhonov optimum is an Ivanov optimum: its own co-outcome scores."""
    binding = subgroup.problem.binding
    return [
        expressions.score(name) >= binding.score(name).total(subgroup.mask)
        for name in subgroup.problem.options.regularization.tikhonov
    ]
