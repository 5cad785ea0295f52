"""A price on conditions: maximise the quality, less the price of each condition past the first.

A best description of k conditions is also a plain optimum under the limit k. So the limits are
taken in turn, and each is asked only for what repays its extra conditions. That level is known
before the search starts, and prunes far more than a price inside the bounds could.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from math import floor
from typing import NamedTuple

from abduce.problem.linear import INFINITY, LinearProblem
from abduce.problem.route import Route
from abduce.solvers.answer import Answer
from abduce.solvers.control import Control


class Found(NamedTuple):
    """An answer, with its objective and a bound on that, on the scale of the quality."""

    answer: Answer
    value: Fraction
    bound: Fraction


# The best subgroup of a problem, among those that exceed a value if one is given.
Solve = Callable[[LinearProblem, Fraction | None], Found]


def valued(problem: LinearProblem, answer: Answer, factor: Fraction = Fraction(1)) -> Found:
    """For a quality that is `factor` times the objective. Rounding noise counts as 0."""
    weights = problem.objective
    value, bound = (
        units * weights.unit * factor if abs(units) > weights.tolerance else Fraction(0)
        for units in (answer.best.value if answer.best else 0, answer.bound)
    )
    return Found(answer, value, bound)


def exceeding(
    problem: LinearProblem, value: Fraction | None, factor: Fraction = Fraction(1)
) -> int:
    """The fewest units of the objective with which such a quality exceeds a value."""
    if value is None or not factor:
        return -INFINITY if value is None or value < 0 else INFINITY
    units = floor(value / factor / problem.objective.unit) + problem.objective.tolerance + 1
    return min(max(units, -INFINITY), INFINITY)


def charge(length: int, price: Fraction) -> Fraction:
    return price * max(length - 1, 0)


def limits(problem: LinearProblem, price: Fraction) -> Iterator[tuple[LinearProblem, Fraction]]:
    """The problem under each limit up to its own, with what that many conditions cost."""
    if not price:
        yield problem, price
        return
    longest = min(problem.context.size, problem.max_conditions or problem.context.size)
    for length in range(min(1, longest), longest + 1) if problem.max_conditions != 0 else (0,):
        yield replace(problem, max_conditions=length), charge(length, price)


def _net(found: Found, price: Fraction) -> Fraction:
    return found.value - charge(found.answer.best.length if found.answer.best else 0, price)


def best_priced(
    problem: LinearProblem,
    price: Fraction,
    solve: Solve,
    control: Control,
    above: Fraction | None = None,
) -> Found:
    """The best subgroup by its net value, if that exceeds `above`. Of a tie, the shorter wins."""
    if not price:
        return solve(problem, above)
    route = Route()
    if problem.max_conditions is None:
        # Nothing longer than the plain optimum can pay.
        plain = solve(problem, above)
        if plain.answer.best is None or not plain.answer.proven:
            return plain._replace(value=_net(plain, price))
        problem, route = (
            replace(problem, max_conditions=plain.answer.best.length),
            plain.answer.route,
        )
    best: Found | None = None
    stopped, least_open, roof = None, price, price
    steps = list(limits(problem, price))
    for limited, cost in steps:
        # After a stop, only the longest limit is still visited: for its warm start and its bound.
        if stopped and control.stopped() and limited is not steps[-1][0]:
            continue
        level = None if above is None else above + cost
        found = solve(limited, level)
        # What closed the bound on the winner says more than what refuted the other limits.
        won = found.answer.best is not None
        route = found.answer.route.then(route) if won else route.then(found.answer.route)
        if won:
            best, above = found, _net(found, price)
        if not found.answer.proven and not stopped:
            stopped, least_open = found.answer.status, cost
        roof = found.bound if level is None else max(found.bound, level)
        roof = level if found.answer.status == "infeasible" and level is not None else roof
    if best is None:
        answer = Answer(stopped or "infeasible", None, problem.ceiling(), route)
        return Found(answer, Fraction(0), roof - least_open)
    value = _net(best, price)
    bound = max(value, roof - least_open) if stopped else value
    status = stopped if stopped and bound > value else "optimal"
    return Found(
        replace(best.answer, status=status, route=route, shortest=not stopped), value, bound
    )
