"""A curved quality, by linear solves.

Where it is positive, the quality peaks at a vertex of the upper convex hull of the feasible
(weight, score) points. Between two known vertices, any other lies in the triangle that their
chord and their tangents enclose. The apex bounds the quality there, and one linear solve across
the tip either finds a new vertex or proves that none can beat the best.
"""

import heapq
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count

import numpy as np

from abduce.arrays import Ints
from abduce.errors import InputError
from abduce.problem.linear import Candidate, Inequality, LinearProblem
from abduce.problem.quality import Quality
from abduce.solvers.answer import Answer
from abduce.solvers.control import Control
from abduce.solvers.pipeline import optimise
from abduce.targets.weights import TOLERANCE, Weights, combine


@dataclass(frozen=True)
class Vertex:
    weight: Fraction
    score: Fraction
    slope: Fraction  # of a line through it with no feasible point above


Point = tuple[Fraction, Fraction]


def _apex(left: Vertex, right: Vertex) -> Point | None:
    if left.slope <= right.slope or left.weight >= right.weight:
        return None
    run = (right.score - left.score - right.slope * (right.weight - left.weight)) / (
        left.slope - right.slope
    )
    return left.weight + run, left.score + left.slope * run


def _last_below(start: Vertex, apex: Point, quality: Quality, record: float) -> Point:
    """A point on the way to the apex, up to which the quality stays below the record."""
    point = start.weight, start.score
    for halving in range(1, 9):
        step = ((apex[0] - start.weight) / 2**halving, (apex[1] - start.score) / 2**halving)
        further = point[0] + step[0], point[1] + step[1]
        if quality.value(*map(float, further)) < record * (1 - TOLERANCE):
            point = further
    return point


def _ends(scores: Weights, cases: Weights) -> tuple[Vertex, Vertex]:
    """The empty set and the whole table. They need not be feasible: their quality is 0."""
    counted = np.flatnonzero(cases.whole)
    ratios = scores.whole[counted] / cases.whole[counted]
    steepest, lowest = (
        int(scores.whole[row]) * scores.unit / (int(cases.whole[row]) * cases.unit)
        for row in counted[[ratios.argmax(), ratios.argmin()]]
    )
    zero = Fraction(0)
    return Vertex(zero, zero, steepest), Vertex(cases.mass * cases.unit, zero, lowest)


def best_on_hull(
    problem: LinearProblem, cases: Weights, quality: Quality, control: Control
) -> tuple[Answer, float, float]:
    """The outcome for the best subgroup, with its quality and a bound on that."""
    scores, quiet = problem.objective, replace(control, progress=None)

    def vertex(levels: Ints, slope: Fraction) -> tuple[Vertex, float]:
        rows = problem.context.extent(levels)
        point = Vertex(cases.total(rows), scores.total(rows), slope)
        return point, quality.value(float(point.weight), float(point.score))

    def tilted(slope: Fraction) -> LinearProblem:
        return replace(problem, objective=combine([(Fraction(1), scores), (-slope, cases)]))

    first = optimise(problem, control)
    best, nodes, status = first.best, first.nodes, first.status
    if first.proven and best is not None and best.value < -scores.tolerance:
        raise InputError(
            "Every subgroup that meets the constraints lies below the mean, where this quality "
            "cannot be proven. Use the default quality, or loosen the constraints."
        )
    if first.proven and (best is None or best.value <= scores.tolerance):
        return first, 0.0, 0.0
    empty, whole = _ends(scores, cases)
    if best is None or not first.proven:
        # The hull is still under the first solve's bound.
        roof = Vertex(whole.weight / 2, max(first.bound * scores.unit, Fraction(0)), Fraction(0))
        apexes = filter(None, (_apex(empty, roof), _apex(roof, whole)))
        reached = vertex(best.levels, Fraction(0))[1] if best and best.value > 0 else 0.0
        return (
            first,
            reached,
            max([reached, *(quality.value(*map(float, apex)) for apex in apexes)]),
        )

    top, record = vertex(best.levels, Fraction(0))
    triangles: list[tuple[float, int, Vertex, Vertex]] = []
    order = count()

    def add(left: Vertex, right: Vertex) -> None:
        if apex := _apex(left, right):
            heapq.heappush(triangles, (-quality.value(*map(float, apex)), next(order), left, right))

    add(empty, top)
    add(top, whole)
    while triangles and -triangles[0][0] >= record * (1 - TOLERANCE):
        control.tell_gap("Tracing the hull", record, -triangles[0][0])
        _, _, left, right = triangles[0]
        # Only the tip of the triangle can reach the record, so the solve looks there alone.
        apex = _apex(left, right)
        assert apex is not None
        start, end = (_last_below(side, apex, quality, record) for side in (left, right))
        slope = (end[1] - start[1]) / (end[0] - start[0])
        along = tilted(slope)
        above = along.need(start[1] - slope * start[0]) + 2 * along.objective.tolerance + 1
        outcome = optimise(along, quiet, need=above)
        nodes += outcome.nodes
        if outcome.best is not None:
            point, value = vertex(outcome.best.levels, slope)
            tied = value >= record * (1 - TOLERANCE) and problem.max_conditions is not None
            if value > record * (1 + TOLERANCE) or (tied and outcome.best.length < best.length):
                best, record = outcome.best, value
        if not outcome.proven:
            status = outcome.status
            break
        heapq.heappop(triangles)
        if outcome.best is not None and left.weight < point.weight < right.weight:
            add(left, point)
            add(point, right)
    if quality.scale_free and status == "optimal" and problem.max_conditions is not None:
        # A whole edge ties here, so a shorter description may lie between two vertices.
        point = vertex(best.levels, Fraction(0))[0]
        weighed = Inequality((cases.whole > 0).astype(np.int64), 1)
        ray = tilted(point.score / point.weight).subject_to(weighed)
        outcome = optimise(ray, quiet, ray.candidate(best.levels))
        best, status = outcome.best if outcome.proven and outcome.best else best, outcome.status
    found: Candidate | None = problem.candidate(best.levels)
    bound = record if status == "optimal" or not triangles else max(record, -triangles[0][0])
    return replace(first, status=status, best=found, nodes=nodes), record, bound
