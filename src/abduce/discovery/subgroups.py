"""A problem's list of subgroups, for one direction and one class."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from abduce.arrays import Ints, Mask
from abduce.discovery.prepare import Fit
from abduce.discovery.pricing import price_of
from abduce.errors import InputError
from abduce.fca.wording import plainest
from abduce.packed.layout import Shelf
from abduce.problem.linear import Form, Inequality, LinearProblem
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution, Subgroup
from abduce.solvers.control import Control
from abduce.solvers.hull import best_on_hull
from abduce.solvers.pipeline import break_tie, optimise
from abduce.solvers.priced import Found, best_priced, cost_of, exceeding, valued
from abduce.solvers.shortest import shorten
from abduce.targets.weights import CAPACITY, Weights, combine, rational, rounding_room

# A subgroup's share of the weight must exceed the rounding error by this factor.
_CLEARLY = 10**6


def apart_from(rows: Mask, max_overlap: float) -> Inequality:
    """Jaccard overlap with these rows of at most J: |A & B| <= J |A | B|, and A is not B."""
    most, inside, outside = rational(max_overlap), Weights(rows * 1), Weights(~rows * 1)
    weights = combine([(Fraction(-1), inside), (most, outside)])
    return Form(weights, constant=most * inside.mass).at_least_zero(strictly=most == 1)


def factor_of(problem: Problem) -> Fraction:
    """A quality that is not curved is the score times this."""
    return Fraction(problem.quality.value(1, 1))


def best_for_quality(
    problem: Problem,
    linear: LinearProblem,
    control: Control,
    price: Fraction = Fraction(0),
    above: Fraction | None = None,
) -> Found:
    """The best subgroup by its quality less its conditions' price, if that exceeds `above`."""

    shelf = Shelf() if price else None

    def straight(limited: LinearProblem, level: Fraction | None) -> Found:
        factor = factor_of(problem)
        answer = optimise(limited, control, need=exceeding(limited, level, factor), shelf=shelf)
        return valued(limited, answer if price else break_tie(limited, answer, control), factor)

    def curved(limited: LinearProblem, level: Fraction | None) -> Found:
        return best_on_hull(limited, problem.aim.cases, problem.quality, control, level)

    if not problem.quality.curved:
        return best_priced(linear, price, straight, control, above)
    if not price or above is not None:
        return best_priced(linear, price, curved, control, above)
    # A short limit may leave only subgroups below the mean, which is no reason to refuse yet.
    dearest = price * linear.context.charged(np.ones(linear.context.size, np.int64))
    found = best_priced(linear, price, curved, control, -1 - price - dearest)
    return curved(linear, None) if found.answer.status == "infeasible" else found


def refuse_if_blurred(linear: LinearProblem, cases: Weights, levels: Ints) -> None:
    """Rounding is relative to the whole table, so it could hide any mean of a few light rows."""
    if not any(row.slack for row in linear.constraints):
        return
    rows, weights = linear.context.extent(levels), cases.floats()
    resolved = _CLEARLY * rounding_room(len(rows)) / CAPACITY
    light = weights[rows].sum() / weights.sum() < min(resolved, rows.mean() / 100)
    length = linear.context.length(levels)
    if light and not all(
        row.holds(levels, length, rows, surely=True) for row in linear.constraints
    ):
        raise InputError(
            "The best subgroup weighs too little for floating point to tell whether it meets the "
            "constraints. Leave out the rows with the smallest case weights, or raise --min-size."
        )


def finish(problem: Problem, linear: LinearProblem, found: Found, control: Control) -> Solution:
    """From a solver's answer to a subgroup with its shortest description, checked on the data."""
    answer, objective, bound = found.answer, float(found.value), float(found.bound)
    if answer.best is None:
        known = None if answer.proven else bound
        return Solution(problem, answer.status, answer.route, (), known)
    levels, route, shortest = answer.best.levels, answer.route, answer.shortest
    solver = control.options.solver
    # Under a length limit, a proof covers the length too.
    if solver == "auto" or linear.max_conditions is None or not (answer.proven and shortest):
        # Once a tie has proved too hard, only the search is asked: it gives up by itself.
        shortened = shorten(linear, answer.best, control, solver != "search" and shortest)
        levels, route = shortened.levels, route.then(shortened.route)
        shortest = shortened.proven and (shortest or linear.max_conditions is None)
    levels = plainest(linear.context, levels, linear.candidate)
    checked = linear.candidate(levels)
    if checked is None or checked.value != answer.best.value:
        raise RuntimeError("A solver's answer does not hold on the data. Please report this.")
    refuse_if_blurred(linear, problem.binding.cases, levels)
    loosest = linear.leeway(levels)[0]
    subgroup = Subgroup(problem, levels, loosest, objective, bound, answer.status, shortest)
    return Solution(problem, answer.status, route, (subgroup,), bound)


def best_subgroup(fit: Fit, control: Control, above: Fraction | None = None) -> Solution:
    problem, linear = fit.problem, fit.linear
    price = price_of(problem, linear)
    found = best_for_quality(problem, linear, control, price, above)
    if price and found.answer.best is not None and linear.context.members:
        # A shorter description must not bring in a dearer set.
        linear = replace(linear, surcharge=(0, linear.context.surcharge(found.answer.best.levels)))
    solution = finish(problem, linear, found, control)
    if not price or solution.best is None or found.answer.best is None:
        return solution
    # A stopped solve may have been shortened since, and then pays less.
    before, after = (
        cost_of(linear, own.levels, price) for own in (found.answer.best, solution.best)
    )
    value = float(found.value + before - after)
    bound = max(value, solution.best.bound)
    subgroup = replace(solution.best, price=float(price), objective=value, bound=bound)
    return replace(solution, subgroups=(subgroup,), bound=bound)


def _after(fit: Fit, last: Mask, covered: Mask) -> Fit:
    """The problem of the next place in a list."""
    overlap = fit.problem.options.subgroup.max_overlap
    if overlap is None:
        return fit.among(~covered)
    return replace(fit, linear=fit.linear.subject_to(apart_from(last, overlap)))


def solve_list(fit: Fit, control: Control) -> Solution:
    """Up to `top` subgroups. The list ends when nothing further has a positive objective."""
    solution = last = best_subgroup(fit, control)
    top, covered = fit.problem.options.subgroup.top, np.zeros(fit.problem.rows, bool)
    while last.best is not None and len(solution.subgroups) < top:
        if stopped := control.stopped():
            return replace(solution, status=stopped)
        covered = covered | last.best.mask
        fit = _after(fit, last.best.mask, covered)
        if not fit.linear.objective.mass:
            break
        last = best_subgroup(fit, control, Fraction(0))
        later = [replace(s, place=len(solution.subgroups), earlier=covered) for s in last.subgroups]
        solution = replace(
            solution,
            status=solution.status if last.status in ("optimal", "infeasible") else last.status,
            subgroups=(*solution.subgroups, *later),
            route=solution.route.then(last.route),
        )
    return solution
