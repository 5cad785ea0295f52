"""A price on conditions: maximise the quality, less the price of each condition past the first.

A best description of k conditions is also a plain optimum under the limit k. So the limits are
taken in turn, and each is asked only for what repays its extra conditions. That level is known
before the search starts, and prunes far more than a price inside the bounds could.

A set of labels pays as several conditions: one, and its surcharge. Each total surcharge is then
taken in turn too, so that the level is still known beforehand.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from math import floor
from typing import NamedTuple

from abduce.arrays import Ints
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
    unit = weights.unit * factor
    value, bound = (
        units * unit if abs(units) > weights.tolerance else Fraction(0)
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


def _surcharges(problem: LinearProblem, longest: int) -> dict[int, int]:
    """Each total surcharge, with the fewest sets that make it up."""
    fewest = {0: 0}
    for head in problem.context.members:
        own = int(problem.context.surcharges[head])
        for total, count in list(fewest.items()):
            if count < min(longest, fewest.get(total + own, longest + 1)):
                fewest[total + own] = count + 1
    return fewest


def limits(problem: LinearProblem, price: Fraction) -> Iterator[tuple[LinearProblem, Fraction]]:
    """The problem under each limit up to its own, with what that costs, cheapest first."""
    if not price:
        yield problem, price
        return
    size, limit = problem.context.size, problem.max_conditions
    longest = size if limit is None else min(size, limit)
    steps = [
        (length + total, length, total)
        for total, sets in _surcharges(problem, longest).items()
        for length in range(max(sets, min(1, longest)), longest + 1)
    ]
    for paid, length, total in sorted(steps):
        surcharge = (total, total) if problem.context.members else None
        yield replace(problem, max_conditions=length, surcharge=surcharge), charge(paid, price)


def cost_of(problem: LinearProblem, levels: Ints, price: Fraction) -> Fraction:
    return price * problem.context.charged(levels)


def _net(problem: LinearProblem, found: Found, price: Fraction) -> Fraction:
    best = found.answer.best
    return found.value - (cost_of(problem, best.levels, price) if best else 0)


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
            return plain._replace(value=_net(problem, plain, price))
        longest = plain.answer.best.length + problem.context.surcharge(plain.answer.best.levels)
        problem, route = replace(problem, max_conditions=longest), plain.answer.route
    best: Found | None = None
    stopped, roofs = None, []  # `roofs` bound the net value in what is left unproven
    for limited, cost in limits(problem, price):
        # After a stop, one visit stands for all that is left: for its warm start and its bound.
        last = bool(stopped and control.stopped())
        level = None if above is None else above + cost
        found = solve(problem if last else limited, level)
        net = _net(problem, found, price)
        won = found.answer.best is not None and (not last or above is None or net > above)
        # What closed the bound on the winner says more than what refuted the other limits.
        route = found.answer.route.then(route) if won else route.then(found.answer.route)
        if won:
            best, above = found, net
        if not found.answer.proven or (last and found.answer.best):
            stopped = stopped or found.answer.status
            roofs.append((found.bound if level is None else max(found.bound, level)) - cost)
        if last:
            break
    if best is None:
        answer = Answer(stopped or "infeasible", None, problem.ceiling(), route)
        return Found(answer, Fraction(0), max(roofs, default=above or Fraction(0)))
    value = _net(problem, best, price)
    bound = max([value, *roofs])
    status = stopped if stopped and bound > value else "optimal"
    return Found(
        replace(best.answer, status=status, route=route, shortest=not stopped), value, bound
    )
