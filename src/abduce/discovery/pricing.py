"""What a condition must add to earn its place."""

from fractions import Fraction
from math import log, sqrt

import numpy as np

from abduce.problem.linear import LinearProblem
from abduce.problem.problem import Problem
from abduce.targets.weights import rational

# In standard errors of a subgroup's score: the price, and what a search reaches by chance alone.
PRICE, _CHANCE = 0.6, 3.0
# With more columns than this, chance offers more, and the price rises with it.
_USUAL_COLUMNS = 30


def price_of(problem: Problem, linear: LinearProblem) -> Fraction:
    """The price of each condition past the first, in units of what is maximised."""
    given = problem.options.subgroup.price
    if not problem.priced_by_noise:
        return rational(float(given)) if given else Fraction(0)
    norm, cases = float(np.linalg.norm(linear.objective.floats())), problem.aim.cases
    everyone, rows = float(cases.mass * cases.unit), max(2, int(np.count_nonzero(cases.whole)))
    columns = max(len(problem.cast.covariates), _USUAL_COLUMNS)
    price = PRICE * sqrt(log(columns, _USUAL_COLUMNS))

    def worth(share: float) -> float:
        """To a subgroup of this share of the rows, whose score has this standard error."""
        error, n = norm * sqrt(share * (1 - share)), share * everyone
        low, high = (problem.quality.value(n, z * error) for z in (_CHANCE, _CHANCE + price))
        return high - low

    smallest = min(max(problem.least_size, 1) / rows, 0.5)
    # Three digits are enough, and let --price repeat the run.
    return rational(float(f"{max(worth(0.5), worth(smallest), 0):.3g}"))
