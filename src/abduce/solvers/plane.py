"""Subgroups as points (weight, score), as precise for light ones as for heavy ones.

Integers resolve a sum only relative to the largest terms that it could hold, and a curved quality
divides by the subgroup's weight, or by that of the rest. So subgroups that leave all heavy rows
on one side are solved for again, in a *stratum* whose weights are those of the light rows alone.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from abduce.arrays import Mask
from abduce.problem.linear import Inequality, LinearProblem
from abduce.targets.weights import Weights, combine

Point = tuple[Fraction, Fraction]

# A stratum answers for rows down to this share of its heaviest.
_DEPTH = 2.0**-10
_NOISE = 2.0**-46


@dataclass(frozen=True, eq=False)
class Plane:
    scores: Weights
    cases: Weights

    @property
    def total(self) -> Fraction:
        return self.cases.mass * self.cases.unit

    @cached_property
    def slopes(self) -> tuple[Fraction, Fraction]:
        """The largest and the smallest score of a row, for its weight."""
        cases = self.cases.floats()
        ratios = self.scores.floats()[cases > 0] / cases[cases > 0]
        return Fraction(ratios.max()), Fraction(ratios.min())

    def lightest(self, problem: LinearProblem) -> Fraction:
        """No subgroup that meets the problem's floor on the size weighs less."""
        return problem.least_size * int(self.cases.whole.min()) * self.cases.unit

    def point(self, rows: Mask) -> Point:
        if self.scores.exact and self.cases.exact:
            return self.cases.total(rows), self.scores.total(rows)
        cases = self.cases.floats()
        # All scores sum to 0, so the lighter side tells both figures without cancellation.
        lighter = cases[rows].sum() <= self.total / 2
        side = rows if lighter else ~rows
        weight, scores = Fraction(cases[side].sum()), self.scores.floats()[side]
        usual = self.scores.mass * self.scores.unit * weight / self.total
        noise = abs(scores.sum()) <= _NOISE * (np.abs(scores).sum() + float(usual))
        score = Fraction(0 if noise else scores.sum())
        return (weight, score) if lighter else (self.total - weight, -score)

    def strata(self, problem: LinearProblem) -> list["Stratum"]:
        cases, found = self.cases.floats(), [Stratum(problem, self, False)]
        light = cases < _DEPTH * cases.max()
        while cases[light].any():
            parts = (Weights.rounded(w.floats() * light) for w in (self.scores, self.cases))
            part, heavy = Plane(*parts), (~light).astype(np.int64)
            outside, inside = Inequality(-heavy, 0), Inequality(heavy, int(heavy.sum()))
            found.append(Stratum(problem.subject_to(outside), part, False))
            found.append(Stratum(problem.subject_to(inside), part, True))
            light = cases < _DEPTH * cases[light].max()
        return found


@dataclass(frozen=True, eq=False)
class Stratum:
    problem: LinearProblem
    light: Plane  # with no weight on the heavy rows
    holds_heavy: bool

    def tilted(self, slope: Fraction, total: Fraction) -> tuple[LinearProblem, Fraction]:
        """The problem of maximising score - slope * weight, and the constant that it leaves out."""
        weights = combine([(Fraction(1), self.light.scores), (-slope, self.light.cases)])
        # Each row is rounded by half a unit. A tolerance for the whole table would hide small sums.
        weights = replace(weights, tolerance=0)
        constant = -slope * total - weights.net * weights.unit if self.holds_heavy else Fraction(0)
        return replace(self.problem, objective=weights), constant
