"""A problem's list of subgroups, for one direction and one class."""

from dataclasses import replace
from fractions import Fraction

from abduce.arrays import Ints, Mask
from abduce.errors import InputError
from abduce.problem.linear import INFINITY, Form, Inequality, LinearProblem
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution, Subgroup
from abduce.solvers.answer import Answer
from abduce.solvers.control import Control
from abduce.solvers.hull import best_on_hull
from abduce.solvers.pipeline import break_tie, optimise
from abduce.solvers.shortest import shorten
from abduce.targets.weights import CAPACITY, Weights, combine, rational, rounding_room

# A subgroup's share of the weight must exceed the rounding error by this factor.
_CLEARLY = 10**6


def apart_from(rows: Mask, max_overlap: float) -> Inequality:
    """Jaccard overlap with these rows of at most J: |A & B| <= J |A | B|, and A is not B."""
    most, inside, outside = rational(max_overlap), Weights(rows * 1), Weights(~rows * 1)
    weights = combine([(Fraction(-1), inside), (most, outside)])
    return Form(weights, constant=most * inside.mass).at_least_zero(strictly=most == 1)


def valued(problem: Problem, linear: LinearProblem, outcome: Answer) -> tuple[float, float]:
    """An outcome's objective and bound, on the scale of the problem's linear quality."""
    quality, weights = problem.quality, linear.objective
    value = weights.number(outcome.best.value if outcome.best else 0)
    return quality.value(1, value), quality.value(1, weights.number(outcome.bound))


def best_for_quality(
    problem: Problem, linear: LinearProblem, control: Control, need: int = -INFINITY
) -> tuple[Answer, float, float]:
    """The outcome for the best subgroup, with its quality and a bound on that."""
    quality = problem.quality
    if not quality.curved:
        outcome = break_tie(linear, optimise(linear, control, need=need), control)
        return outcome, *valued(problem, linear, outcome)
    return best_on_hull(linear, problem.binding.cases, quality, control, need)


def refuse_if_blurred(linear: LinearProblem, cases: Weights, levels: Ints) -> None:
    """Rounding is relative to the whole table, so it could hide any mean of a few light rows."""
    if not any(row.slack for row in linear.constraints):
        return
    rows, weights = linear.context.extent(levels), cases.floats()
    resolved = _CLEARLY * rounding_room(len(rows)) / CAPACITY
    light = weights[rows].sum() / weights.sum() < min(resolved, rows.mean() / 100)
    if light and not all(row.holds(levels, rows, surely=True) for row in linear.constraints):
        raise InputError(
            "The best subgroup weighs too little for floating point to tell whether it meets the "
            "constraints. Leave out the rows with the smallest case weights, or raise --min-size."
        )


def finish(
    problem: Problem, linear: LinearProblem, found: tuple[Answer, float, float], control: Control
) -> Solution:
    """From a solver's outcome to a subgroup with its shortest description, checked on the data."""
    outcome, objective, bound = found
    if outcome.best is None:
        known = None if outcome.proven else bound
        return Solution(problem, outcome.status, outcome.route, (), known)
    levels, route, shortest = outcome.best.levels, outcome.route, outcome.shortest
    solver = control.options.solver
    # Under a length limit, a proof covers the length too.
    if solver == "auto" or linear.max_conditions is None or not (outcome.proven and shortest):
        # Once a tie has proved too hard, only the search is asked: it gives up by itself.
        shortened = shorten(linear, outcome.best, control, solver != "search" and shortest)
        levels, route = shortened.levels, route.then(shortened.route)
        shortest = shortened.proven and (shortest or linear.max_conditions is None)
    checked = linear.candidate(levels)
    if checked is None or checked.value != outcome.best.value:
        raise RuntimeError("A solver's answer does not hold on the data. Please report this.")
    refuse_if_blurred(linear, problem.binding.cases, levels)
    loosest = linear.leeway(levels)[0]
    subgroup = Subgroup(problem, levels, loosest, objective, bound, outcome.status, shortest)
    return Solution(problem, outcome.status, route, (subgroup,), bound)


def solve_list(problem: Problem, linear: LinearProblem, control: Control) -> Solution:
    """Up to `top` subgroups, each the best among those that overlap little with earlier ones."""
    solution = last = finish(problem, linear, best_for_quality(problem, linear, control), control)
    positive = linear.objective.tolerance + 1
    while last.status == "optimal" and len(solution.subgroups) < problem.options.subgroup.top:
        linear = linear.subject_to(
            apart_from(last.subgroups[0].mask, problem.options.subgroup.max_overlap)
        )
        found = best_for_quality(problem, linear, control, positive)
        last = finish(problem, linear, found, control)
        solution = replace(
            solution,
            status="optimal" if last.status == "infeasible" else last.status,
            subgroups=solution.subgroups + last.subgroups,
            route=solution.route.then(last.route),
        )
    return solution
