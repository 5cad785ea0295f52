"""What a subgroup should score on new rows.

A search flatters its winner. Cross-validation measures by how much: the whole search is run again
on part of the rows, and its winner's score there is set against that on the others. The effort is
fixed. So a long table is sampled first, and a hard search gives the best that it has by then.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.discovery.prepare import prepare
from abduce.discovery.subgroups import solve_list
from abduce.errors import InputError
from abduce.problem.problem import Problem
from abduce.problem.solution import Expected, Subgroup, share
from abduce.problem.splits import folds, generator, weights_within
from abduce.solvers.control import Control
from abduce.targets.estimates import Z, between_units

# The rows x chains of a sample, which has at least so many rows; and those of all folds together.
_SAMPLE_CELLS, _FEWEST_ROWS, _ALL_CELLS = 250_000, 1_000, 1_500_000
# What a solve costs whatever its size, in such cells; and how many solves a curved quality takes.
_OVERHEAD_CELLS, _SOLVES_ON_A_HULL = 50_000, 10
_FOLDS, _FEWEST_FOLDS, _MOST_REPEATS = 10, 5, 3
_SEARCH_EFFORT = 5_000_000
# A lucky winner is also a stable one, so cross-validation errs the same way as the score does.
# The variance grows by about this factor, and the optimism is known to about this share of itself.
_LUCK, _DOUBT = 1.45, 0.3


def _variance(weights: Floats, rows: Mask, problem: Problem) -> float:
    """Of a fixed subgroup's score from one sample of these many rows to the next."""
    influence, floor = weights * rows, 0.0
    for side in (weights > 0, weights < 0) if problem.target.centred else ():
        if mass := weights @ side:
            influence = influence - weights * side * (weights @ (side & rows) / mass)
            # A subgroup that splits a few rows perfectly is not therefore certain.
            floor += float(weights**2 @ side / mass) ** 2
    design = problem.target.design
    if design.options.unit is None:
        return float(np.var(influence)) * len(rows) + floor
    return between_units(influence, design.strata, design.units)[0] + floor


@dataclass(frozen=True, eq=False)
class Forecast:
    """For the list of one class and direction. Nothing is worked out until it is asked for."""

    problem: Problem
    length: int = 1  # of the list

    def _sample(self) -> Problem:
        problem = self.problem
        wanted = max(_FEWEST_ROWS, _SAMPLE_CELLS // max(1, problem.context.size))
        if problem.rows < 1.5 * wanted:
            return problem
        units = problem.target.design.units
        random = generator(problem.options.solver.seed, "sample")
        drawn = random.random(units.max() + 1) < wanted / problem.rows
        return problem.sample(np.flatnonzero(drawn[units])) if drawn.sum() > _FOLDS else problem

    def _plan(self, sample: Problem) -> tuple[int, int]:
        """How many folds the effort allows, and how many repeats of them."""
        cost = (sample.rows * sample.context.size + _OVERHEAD_CELLS) * self.length
        allowed = _ALL_CELLS // (cost * (_SOLVES_ON_A_HULL if sample.quality.curved else 1))
        count = min(max(allowed, _FEWEST_FOLDS), _FOLDS, sample.rows)
        return count, min(max(allowed // count, 1), _MOST_REPEATS)

    def _gaps(self, sample: Problem, held: Mask) -> list[tuple[float, float]]:
        """For each place in the list, the score on the learning rows less that on the others: in
        the whole table, and among the rows that earlier places leave."""
        control = replace(Control(self.problem.options.solver).inner(), effort=_SEARCH_EFFORT)
        training = sample.sample(np.flatnonzero(~held)).varied(top=self.length)
        try:
            found = solve_list(prepare(training, control), control).subgroups
        except InputError:
            # Such as a Rasch model without an estimate: this part of the rows has no answer.
            return []
        # Optimism falls with the square root of the rows that the search has.
        scale = sqrt(training.rows / self.problem.rows)
        scale *= 1 if sample.target.centred else self.problem.rows / sample.rows

        def gap(problem: Problem, rows: Mask) -> float:
            weights = weights_within(problem, ~held) - weights_within(problem, held)
            return scale * float(weights @ rows)

        gaps, left = [], np.ones(sample.rows, bool)
        for subgroup in found:
            rows, later = subgroup.rule.mask(sample.table), subgroup.problem.left is not None
            whole = gap(sample, rows)
            gaps.append((whole, gap(replace(sample, left=left), rows) if later else whole))
            left = left & ~rows
        return gaps

    @cached_property
    def optimism(self) -> list[Floats]:
        """The mean gaps, for each place in the list that most folds reach."""
        sample, seed = self._sample(), self.problem.options.solver.seed
        count, repeats = self._plan(sample)
        dealt = (folds(sample, count, generator(seed, "forecast", n)) for n in range(repeats))
        parts = [own == fold for own in dealt for fold in range(count)]
        gaps = [self._gaps(sample, held) for held in parts if held.any() and not held.all()]
        reached = ([own[place] for own in gaps if len(own) > place] for place in range(self.length))
        return [np.mean(own, axis=0) for own in reached if 2 * len(own) > len(gaps)]

    def __call__(self, subgroup: Subgroup, among_left: bool) -> Expected | None:
        """None if most parts of the rows have no such subgroup."""
        problem = subgroup.problem
        if not subgroup.levels.any() and problem.target.centred:
            return Expected(0.0, 0.0, 0.0)
        if subgroup.place >= len(self.optimism):
            return None
        optimism = max(0.0, float(self.optimism[subgroup.place][int(among_left)]))
        weights = problem.aim.target_weights if among_left else problem.target.weights
        variance = (
            _LUCK * _variance(weights.floats(), subgroup.mask, problem) + (_DOUBT * optimism) ** 2
        )
        score, margin = share(weights, subgroup.mask), Z * sqrt(variance)
        # Optimism can use up a score, but is no reason to expect the opposite.
        score = max(score - optimism, min(score, 0.0))
        most = 1.0 if problem.target.centred else np.inf
        return Expected(*np.clip([score, score - margin, score + margin], -most, most).tolist())
