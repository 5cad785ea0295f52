"""A whole problem solved: each class and direction, regularised as its options say."""

from dataclasses import replace
from functools import reduce

from abduce.discovery.conflicts import find_conflicts
from abduce.discovery.expectation import Forecast
from abduce.discovery.prepare import Fit, prepare, variants
from abduce.discovery.subgroups import solve_list
from abduce.discovery.tuning import Tuning, tune
from abduce.kernels.clock import now
from abduce.problem.problem import Problem
from abduce.problem.route import Route
from abduce.problem.solution import Solution, Status
from abduce.solvers.control import Control

_WORST_FIRST: tuple[Status, ...] = ("interrupted", "time_limit", "optimal", "infeasible")
_TUNING_SHARE = 0.8  # of the time


def settled(problem: Problem, control: Control) -> tuple[Problem, Tuning | None]:
    """One direction and class, with its regularisation chosen if that is left to the data."""
    if not problem.options.regularization.tuned:
        return problem, None
    tuning = tune(problem, control.part(_TUNING_SHARE))
    return tuning.chosen.applied(problem), tuning


def fit(problem: Problem, control: Control) -> Fit:
    """The same, ready to solve."""
    return prepare(settled(problem, control)[0], control)


def _one_list(variant: Problem, control: Control) -> Solution:
    problem, tuning = settled(variant, control)
    fitted = replace(prepare(problem, control), tuning=tuning)
    solution = solve_list(fitted, control)
    forecast = Forecast(problem, len(solution.subgroups))
    return replace(
        solution,
        status=fitted.stopped or (tuning and tuning.stopped) or solution.status,
        subgroups=tuple(replace(own, forecast=forecast) for own in solution.subgroups),
        fits=(fitted,),
    )


def discover(problem: Problem, control: Control, explain: bool = True) -> Solution:
    started, asked = now(), variants(problem)
    # Each has an equal share of the time that is left.
    parts = [_one_list(own, control.part(1 / (len(asked) - n))) for n, own in enumerate(asked)]
    parts.sort(key=lambda part: float("inf") if part.objective is None else -part.objective)
    status = min((part.status for part in parts), key=_WORST_FIRST.index)
    explained = status == "infeasible" and explain
    return replace(
        parts[0],
        problem=problem,
        status=status,
        subgroups=tuple(subgroup for part in parts for subgroup in part.subgroups),
        bound=max((part.bound for part in parts if part.bound is not None), default=None),
        route=reduce(Route.then, (part.route for part in parts)),
        conflicts=find_conflicts(parts[0].problem, control) if explained else (),
        fits=tuple(part.fits[0] for part in parts),
        seconds=now() - started,
    )
