"""A curved quality, by linear solves.

Where it is positive, the quality peaks at a vertex of the upper convex hull of the feasible
(weight, score) points. Between two known vertices, any other lies in the triangle that their
chord and their tangents enclose. The apex bounds the quality there, and one linear solve across
the tip either finds a new vertex or proves that none can beat the best.

The better the record, the fewer and the easier those solves. So a first trace only *scouts*: it
gives each solve little effort, and takes the answer on trust. If all were proven, that is all.
"""

import heapq
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from math import floor, inf

from abduce.arrays import Ints
from abduce.errors import InputError
from abduce.problem.linear import INFINITY, LinearProblem
from abduce.problem.route import Route
from abduce.problem.solution import Status
from abduce.solvers.answer import Answer
from abduce.solvers.control import Control
from abduce.solvers.pipeline import optimise
from abduce.solvers.plane import Plane, Point, Stratum
from abduce.solvers.priced import Found
from abduce.targets.qualities import Quality
from abduce.targets.weights import TOLERANCE, Weights

# Scores are raised by this factor before a solve looks above them, to clear the rounding noise.
_LIFT = 1 + Fraction(1, 2**36)
_ZERO = Fraction(0)
_SCOUTING_EFFORT = 50_000_000
# How closely a tip is found. Where solves are hard, it pays not to meet the record's point again.
_HALVINGS, _HALVINGS_IF_HARD = 8, 40


class BelowMeanError(InputError):
    """No feasible subgroup lies on or above the mean."""


@dataclass(frozen=True)
class Vertex:
    weight: Fraction
    score: Fraction
    slope: Fraction  # of a line through it with no feasible point above


def _apex(left: Vertex, right: Vertex) -> Point | None:
    if left.slope <= right.slope:
        return None
    width = right.weight - left.weight
    run = (right.score - left.score - right.slope * width) / (left.slope - right.slope)
    return (left.weight + run, left.score + left.slope * run) if 0 < run < width else None


class _Trace:
    """The search for the best subgroup of a quality above `record`."""

    def __init__(self, plane: Plane, quality: Quality, control: Control, record: float) -> None:
        self.scouting, self.hard = inf, False  # the effort of a scout, and whether one fell short
        self.plane, self.quality, self.control, self.record = plane, quality, control, record
        self.levels: Ints | None = None
        self.stopped: Status | None = None
        self.open = 0.0  # a bound on what a stop has left
        self.route, self.effort = Route(), 0
        # The empty set and the whole table need not be feasible: their quality is 0.
        steepest, lowest = plane.slopes
        self.ends = Vertex(_ZERO, _ZERO, steepest), Vertex(plane.total, _ZERO, lowest)

    @property
    def level(self) -> float:
        """What does not exceed this is no better than the record."""
        return self.record * (1 + TOLERANCE / 4)

    def value(self, point: Point) -> float:
        return self.quality.value(*point) if point[1] > 0 else 0.0

    def under(self, score: Fraction) -> float:
        """A bound on the quality of subgroups with at most this score."""
        if score <= 0:
            return 0.0
        empty, whole = self.ends
        corners = score / empty.slope, whole.weight + (score / whole.slope if whole.slope else 0)
        return max(self.value((weight, score)) for weight in corners)

    def above(
        self, stratum: Stratum, slope: Fraction, height: Fraction, control: Control
    ) -> tuple[Vertex | None, Fraction]:
        """The point furthest above a line, if any is, and a bound on a parallel line's height."""
        problem, constant = stratum.tilted(slope, self.plane.total)
        unit = problem.objective.unit
        need = min(max(floor((height - constant) / unit) + 1, -INFINITY), INFINITY)
        control = replace(control, effort=min(control.effort, self.scouting))
        answer, vertex = optimise(problem, control, need=need), None
        self.route, self.effort = self.route.then(answer.route), self.effort + answer.effort
        if not answer.proven and self.scouting < self.control.effort and not control.stopped():
            self.hard = True
        elif not answer.proven:
            self.stopped = answer.status
        if answer.best is not None:
            point = self.plane.point(problem.context.extent(answer.best.levels))
            vertex = Vertex(*point, slope)
            if (value := self.value(point)) > self.level:
                self.levels, self.record = answer.best.levels, value
        return vertex, answer.bound * unit + constant

    def last_below(self, start: Vertex, apex: Point) -> Point:
        """A point on the way to the apex, up to which the quality does not beat the record."""
        point = start.weight, start.score
        for halving in range(1, 1 + (_HALVINGS_IF_HARD if self.hard else _HALVINGS)):
            step = ((apex[0] - start.weight) / 2**halving, (apex[1] - start.score) / 2**halving)
            further = point[0] + step[0], point[1] + step[1]
            if self.value(further) <= self.record:
                point = further
        return point[0], point[1] * _LIFT

    def below(
        self, slope: Fraction, height: Fraction, left: Vertex, right: Vertex, lightest: Fraction
    ) -> float:
        """A bound on the quality in a triangle, once this line has cut off its tip."""
        ends = [
            (height - own.score + own.slope * own.weight) / (own.slope - slope)
            for own in (left, right)
            if own.slope != slope
        ]
        if len(ends) < 2 or not left.weight < ends[0] < ends[1] < right.weight:
            return inf
        ends[0] = min(max(ends[0], lightest), ends[1])
        return max(self.value((weight, height + slope * weight)) for weight in ends)

    def around(self, top: Vertex, stratum: Stratum) -> None:
        """Trace the hull on both sides of its highest vertex."""
        triangles: list[tuple[float, int, Point, Vertex, Vertex]] = []
        order, quiet = count(), replace(self.control, progress=None)

        def add(left: Vertex, right: Vertex) -> None:
            if apex := _apex(left, right):
                heapq.heappush(triangles, (-self.value(apex), next(order), apex, left, right))

        add(self.ends[0], top)
        add(top, self.ends[1])
        while triangles and (bound := -triangles[0][0]) > self.level:
            self.control.tell_gap("Tracing the hull", self.record, bound)
            apex, left, right = heapq.heappop(triangles)[2:]
            # Only the tip of the triangle can beat the record, so the solve looks there alone.
            start, end = self.last_below(left, apex), self.last_below(right, apex)
            slope = (end[1] - start[1]) / (end[0] - start[0])
            vertex, roof = self.above(stratum, slope, start[1] - slope * start[0], quiet)
            if self.stopped:
                lightest = self.plane.lightest(stratum.problem)
                bound = min(bound, self.below(slope, roof, left, right, lightest))
                self.open = max(self.open, bound, *(-own[0] for own in triangles))
                return
            if vertex is not None and left.weight < vertex.weight < right.weight:
                add(left, vertex)
                add(vertex, right)

    def run(self, problem: LinearProblem, scouting: float = inf) -> "_Trace":
        self.scouting = scouting
        self.trace(problem)
        if self.hard:
            self.scouting, self.open = inf, 0.0
            self.trace(problem)
        if self.open <= self.level:
            self.stopped = None
        return self

    def trace(self, problem: LinearProblem) -> None:
        for stratum in self.plane.strata(problem):
            flat, constant = stratum.tilted(_ZERO, self.plane.total)
            roof, top = flat.ceiling() * flat.objective.unit + constant, None
            if not self.stopped and self.under(roof) > self.level:
                top, roof = self.above(stratum, _ZERO, _ZERO, self.control)
            if self.stopped:
                self.open = max(self.open, self.under(roof))
            elif top is not None and top.score > 0:
                self.around(top, stratum)


def _none_positive(problem: LinearProblem, control: Control, above: Fraction | None) -> Answer:
    if above is not None and above >= 0:
        return Answer("infeasible", None, 0)
    tolerance = problem.objective.tolerance
    answer = optimise(problem, control, need=-INFINITY if above is None else -tolerance)
    if answer.proven and answer.best is not None and answer.best.value < -tolerance:
        raise BelowMeanError(
            "Every subgroup that meets the constraints lies below the mean, where this quality "
            "cannot be proven. Use the default quality, or loosen the constraints."
        )
    return answer


def best_on_hull(
    problem: LinearProblem,
    cases: Weights,
    quality: Quality,
    control: Control,
    above: Fraction | None,
) -> Found:
    """The best subgroup. With `above`, of those that exceed it and do not lie below the mean."""
    plane = Plane(problem.objective, cases)
    trace = _Trace(plane, quality, control, max(float(above or 0), 0.0)).run(
        problem, _SCOUTING_EFFORT
    )
    levels, record, route = trace.levels, trace.record, trace.route
    bound = max(record, trace.open) if trace.stopped else record
    if levels is None:
        answer = _none_positive(problem, control, above).after(route)
        answer = replace(answer, status=trace.stopped or answer.status)
        return Found(answer, _ZERO, Fraction(bound))
    best, shortest = problem.candidate(levels), True
    assert best is not None
    # The quality is proven by now. What ties with it in fewer conditions is a smaller search.
    brief = replace(control.tie_breaking(trace.effort), progress=None)
    while not trace.stopped and shortest and problem.max_conditions and best.length > 1:
        shorter = replace(problem, max_conditions=best.length - 1)
        tie = _Trace(plane, quality, brief, bound * (1 - TOLERANCE)).run(shorter)
        route, shortest = route.then(tie.route), not tie.stopped
        if tie.levels is None:
            break
        best, record = problem.candidate(tie.levels) or best, tie.record
    answer = Answer(trace.stopped or "optimal", best, problem.ceiling(), route, shortest)
    return Found(answer, Fraction(record), Fraction(bound if trace.stopped else record))
