"""A whole problem solved: each class and direction, regularised as its options say."""

from dataclasses import replace
from functools import reduce

from abduce.discovery.conflicts import find_conflicts
from abduce.discovery.prepare import Fit, prepare, variants
from abduce.discovery.subgroups import solve_list
from abduce.discovery.tuning import tune
from abduce.kernels.clock import now
from abduce.problem.problem import Problem
from abduce.problem.route import Route
from abduce.problem.solution import Solution, Status
from abduce.solvers.control import Control

_WORST_FIRST: tuple[Status, ...] = ("interrupted", "time_limit", "optimal", "infeasible")


def fit(problem: Problem, control: Control) -> tuple[Fit, Control]:
    """One direction and class, ready to solve, and the control to solve it under."""
    if not problem.options.regularization.tuned:
        return prepare(problem, control), control
    tuning = tune(problem, control)
    # The time limit is for each inner solve, so the last one has it afresh.
    control = control.timed()
    return replace(prepare(tuning.chosen.applied(problem), control), tuning=tuning), control


def discover(problem: Problem, control: Control, explain: bool = True) -> Solution:
    started, control = now(), control.timed()
    parts = []
    for variant in variants(problem):
        fitted, own = fit(variant, control)
        part = solve_list(fitted.problem, fitted.linear, own)
        parts.append(replace(part, status=fitted.stopped or part.status, fits=(fitted,)))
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
