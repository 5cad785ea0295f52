"""What brevity costs, and what a floor on the co-outcomes costs."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, pairwise
from math import inf

from abduce.arrays import Ints
from abduce.discovery.expectation import Forecast
from abduce.discovery.prepare import prepare, without_floors
from abduce.discovery.subgroups import best_for_quality, factor_of, finish
from abduce.errors import InputError
from abduce.kernels.clock import now
from abduce.options.groups import DEFAULT_LENGTH
from abduce.problem import expressions
from abduce.problem.linear import INFINITY, Candidate, Inequality, LinearProblem, rows_only
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution, Status, Subgroup, share
from abduce.solvers.answer import Answer
from abduce.solvers.control import Control
from abduce.solvers.pipeline import optimise
from abduce.solvers.priced import valued
from abduce.targets.qualities import SCORE
from abduce.targets.weights import TOLERANCE, Weights, combine, sum_over


@dataclass(frozen=True)
class Point:
    subgroup: Subgroup | None  # None where nothing is feasible
    status: Status
    max_conditions: int | None
    co_score: float | None = None
    lambdas: tuple[float, float] | None = None  # the Tikhonov strengths that reach this point


@dataclass(frozen=True, eq=False)
class TradeOff:
    problem: Problem
    over: str
    points: tuple[Point, ...]
    status: Status
    complete: (
        bool  # over length: no longer description does better; over floor: no point is left out
    )
    co_outcome: str | None = None
    seconds: float = 0.0


def _over_length(problem: Problem, control: Control) -> TradeOff:
    fitted = prepare(problem, control)
    most = problem.given_limit

    def solved(limit: int | None, control: Control) -> Solution:
        own = fitted.problem.varied(max_conditions=limit or "any")
        linear = replace(fitted.linear, max_conditions=limit)
        found = finish(own, linear, best_for_quality(own, linear, control), control)
        forecast = Forecast(problem.varied(max_conditions=limit or "any", price=None))
        return replace(
            found, subgroups=tuple(replace(s, forecast=forecast) for s in found.subgroups)
        )

    points: list[Point] = []
    unlimited: Solution | None = None
    for limit in count(1):
        control.tell("Path", f"at most {limit} conditions")
        found = solved(limit, control)
        points.append(Point(found.best, found.status, limit))
        if found.status in ("time_limit", "interrupted") or limit == most:
            break
        if limit >= min(DEFAULT_LENGTH, problem.context.size) and most is None:
            # The optimum at any length tells where the path ends.
            unlimited = unlimited or solved(None, control.part(0.5))
            reached = [p.subgroup.objective if p.subgroup else -inf for p in points]
            goal = -inf if unlimited.objective is None else unlimited.objective
            goal -= TOLERANCE * abs(goal) if unlimited.best else 0
            if unlimited.status in ("optimal", "infeasible") and reached[-1] >= goal:
                points = points[: next(i for i, value in enumerate(reached) if value >= goal) + 1]
                return TradeOff(problem, "length", tuple(points), unlimited.status, True)
            if limit >= problem.context.size:
                break
    status = fitted.stopped or points[-1].status
    if unlimited is not None:
        points.append(Point(unlimited.best, unlimited.status, None))
    return TradeOff(problem, "length", tuple(points), status, False)


class _Front:
    """The subgroups that no other beats on both the score and a co-outcome's, found so far."""

    def __init__(self, linear: LinearProblem, co: Weights, control: Control) -> None:
        self.linear, self.co, self.control = linear, co, control
        self.points: dict[int, Candidate] = {}  # by the co-outcome's sum
        self.stopped: Status | None = None

    def _solve(self, linear: LinearProblem, need: int = -INFINITY) -> Candidate | None:
        self.control.tell("Path", f"{len(self.points)} points")
        outcome = optimise(linear, replace(self.control, progress=None), need=need)
        if not outcome.proven:
            self.stopped = outcome.status
        return outcome.best if outcome.proven else None

    def co_sum(self, levels: Ints) -> int:
        return sum_over(self.co.whole, self.linear.context.extent(levels))

    def above(self, co_sum: int) -> int:
        return co_sum + self.co.tolerance + 1

    def add(self, floor: int) -> int | None:
        """Add the best point on or above a floor. Returns its co-outcome sum, if there is one."""
        best, need = None, -INFINITY
        # Of the subgroups that tie on the score, the front has the one highest on the co-outcome.
        while found := self._solve(self.linear.subject_to(Inequality(self.co.whole, floor)), need):
            best, need = found, self.linear.least(found, need)
            floor = self.above(self.co_sum(found.levels))
        if best is None or self.stopped:
            return None
        self.points[self.co_sum(best.levels)] = best
        return self.co_sum(best.levels)

    def trace(self, most: int) -> bool:
        """A grid of floors, then the points between while there are at most `most`. True if all."""
        start = self.add(-INFINITY)
        peak = None if start is None else self._solve(replace(self.linear, objective=self.co))
        if start is None or peak is None:
            return not self.stopped
        reached, gaps = start, []
        for step in range(1, most):
            floor = start + (peak.value - start) * step // (most - 1) - self.co.tolerance
            if floor > reached and not self.stopped:
                gaps.append((reached, floor))
                found = self.add(floor)
                reached = reached if found is None else found
        for low, high in gaps:
            while (floor := self.above(low)) < high:
                if len(self.points) > most or (found := self.add(floor)) is None:
                    return False
                low = found
        return not self.stopped

    def hull(self) -> list[int]:
        """The points that some lambda reaches, if no others are missing."""
        hull: list[int] = []
        for point in sorted(self.points):
            while len(hull) > 1 and self.slope(*hull[-2:]) > self.slope(hull[-1], point):
                hull.pop()
            hull.append(point)
        return hull

    def slope(self, left: int, right: int) -> Fraction:
        """The lambda at which two points tie."""
        lost = (self.points[left].value - self.points[right].value) * self.linear.objective.unit
        return lost / ((right - left) * self.co.unit)

    def complete_hull(self) -> None:
        """Add the points above the hull's edges, by Tikhonov solves, until there are none."""
        checked: set[tuple[int, int]] = set()
        while not self.stopped and (edges := set(pairwise(self.hull())) - checked):
            left, right = min(edges)
            checked.add((left, right))
            scores, slope = self.linear.objective, self.slope(left, right)
            mixed = replace(
                self.linear, objective=combine([(Fraction(1), scores), (slope, self.co)])
            )
            edge = self.points[left].value * scores.unit + slope * left * self.co.unit
            found = self._solve(mixed, mixed.need(edge) + 2 * mixed.objective.tolerance + 1)
            if found and (point := self.linear.candidate(found.levels)):
                self.points[self.co_sum(found.levels)] = point


def _over_floor(problem: Problem, control: Control) -> TradeOff:
    options, names = problem.options.regularization, problem.binding.co_outcomes
    if not names:
        raise InputError("A path over the floor needs a co-outcome. Name one with --co-outcome.")
    if options.tikhonov or options.rasch or problem.quality is not SCORE:
        raise InputError(
            "A path over the floor is of the plain score: no Tikhonov, Rasch or quality."
        )
    outcome = expressions.score(names[0]) if len(names) == 1 else expressions.term("sum_score")
    free = without_floors(problem)
    if len(names) > 1:
        free = problem.varied(ivanov_sum=None)
    fitted = prepare(free, control)
    linear, co = fitted.linear, rows_only(problem.binding.form(outcome))
    front = _Front(linear, co, control)
    complete = front.trace(problem.options.path.points)
    if not complete:
        front.complete_hull()
    hull = [] if front.stopped else front.hull()
    slopes = [0.0, *(float(front.slope(*edge)) for edge in pairwise(hull)), inf]
    lambdas = dict(zip(hull, pairwise(slopes), strict=False))
    # One forecast serves all points: a floor narrows the search, and so adds no optimism.
    points, forecast = (
        [],
        Forecast(free.varied(max_conditions=linear.max_conditions or "any", price=None)),
    )
    for co_sum, best in sorted(front.points.items()):
        proven = Answer("optimal", best, best.value)
        found = valued(linear, proven, factor_of(problem))
        subgroup = finish(fitted.problem, linear, found, control).subgroups[0]
        subgroup = replace(subgroup, forecast=forecast)
        co_score = share(co, subgroup.mask)
        points.append(
            Point(subgroup, "optimal", linear.max_conditions, co_score, lambdas.get(co_sum))
        )
    status = front.stopped or fitted.stopped or ("optimal" if points else "infeasible")
    name = names[0] if len(names) == 1 else "the co-outcomes' sum"
    return TradeOff(problem, "floor", tuple(points), status, complete, name)


def trace_path(problem: Problem, control: Control) -> TradeOff:
    options, started = problem.options, now()
    if options.path.over is None:
        raise InputError("Say what to vary: --over floor or --over length.")
    if problem.lists_several or options.regularization.tuned:
        raise InputError(
            "A path follows one subgroup: leave out --top, --direction both, --each-class "
            "and --regularize."
        )
    path = (_over_length if options.path.over == "length" else _over_floor)(problem, control)
    return replace(path, seconds=now() - started)
