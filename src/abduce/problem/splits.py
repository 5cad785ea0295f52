"""Random splits of a problem's rows that keep the outcome's distribution in every part."""

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.errors import InputError
from abduce.problem.problem import Problem


def generator(seed: int, purpose: str, number: int = 0) -> np.random.Generator:
    """A stream of its own for each task, so that no result depends on who runs which."""
    return np.random.default_rng([seed, number, *purpose.encode()])


def _ranks(problem: Problem, random: np.random.Generator) -> Ints:
    """A rank for each row: by stratum and the target, else at random. A unit has one rank."""
    design = problem.target.design
    strata, units = design.strata, design.units
    if design.options.unit is None:
        keys = (random.random(problem.rows), *problem.target.balanced_by, strata)
        return np.argsort(np.lexsort(keys))
    home = np.zeros(units.max() + 1, np.int64)
    home[units] = strata
    return np.argsort(np.lexsort((random.random(len(home)), home)))[units]


def folds(problem: Problem, count: int, random: np.random.Generator) -> Ints:
    """Each row's fold. Neighbours in rank are dealt to the folds in a random order."""
    ranks = _ranks(problem, random)
    hands = random.permuted(np.tile(np.arange(count), (ranks.max() // count + 1, 1)), axis=1)
    return hands.ravel()[ranks]


def held_out(problem: Problem, share: float, random: np.random.Generator) -> Mask:
    """This share of the rows, evenly spaced in rank."""
    ranks = _ranks(problem, random) * share + random.random()
    rows: Mask = np.floor(ranks + share) > np.floor(ranks)
    if rows.all() or not rows.any():
        raise InputError(f"A share of {share:g} leaves no rows in one of the two parts.")
    return rows


def weights_within(problem: Problem, rows: Mask) -> Floats:
    """The target's weights on some rows, on the scale of all, so that scores there compare."""
    weights = problem.aim.target_weights.floats() * rows
    if problem.target.centred:
        # Covering all of these rows must score 0.
        cases = problem.aim.cases.whole * rows
        weights = weights - cases * weights.sum() / max(1, cases.sum())
    scaled: Floats = weights * len(rows) / max(1, int(rows.sum()))
    return scaled
