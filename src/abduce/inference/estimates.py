"""One-sided tests and 95% intervals for a subgroup that was fixed before these rows were seen."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from abduce.arrays import Floats, Ints, Mask

# Up to this many rows, a numeric target gets a permutation p-value, which skew cannot mislead.
SHUFFLED_ROWS, SHUFFLES = 5000, 9999


@dataclass(frozen=True)
class Estimate:
    method: str
    value: float | None  # None where a group is empty
    interval: tuple[float, float] | None
    p_value: float


def two_proportions(a: int, positives: int, b: int, negatives: int) -> Estimate:
    """Fisher's test and Newcombe's interval for a/positives - b/negatives."""
    method = "Fisher's exact test"
    if not positives or not negatives:
        return Estimate(method, None, None, 1.0)
    # scipy.stats takes over half a second to import, and permutation tests do without it.
    from scipy import stats

    p_value = float(stats.hypergeom.sf(a - 1, positives + negatives, positives, a + b))
    first, second = (
        stats.binomtest(hits, trials).proportion_ci(method="wilson")
        for hits, trials in ((a, positives), (b, negatives))
    )
    p, q = a / positives, b / negatives
    below, above = (
        np.hypot(p - first.low, second.high - q),
        np.hypot(first.high - p, q - second.low),
    )
    return Estimate(method, p - q, (float(p - q - below), float(p - q + above)), min(1.0, p_value))


def _by_t(method: str, value: float, variance: float, freedom: float) -> Estimate:
    if variance <= 0 or freedom < 1:
        return Estimate(method, value, None, 1.0)
    error = float(np.sqrt(variance))
    margin = float(special.stdtrit(freedom, 0.975)) * error
    return Estimate(
        method,
        value,
        (value - margin, value + margin),
        float(special.stdtr(freedom, -value / error)),
    )


def welch(values: Floats, cells: list[tuple[int, Mask]]) -> Estimate:
    """A signed sum of independent groups' means."""
    method, groups = "Welch's t test", [(sign, values[rows]) for sign, rows in cells]
    if min(len(group) for _, group in groups) < 2:
        return Estimate(method, None, None, 1.0)
    parts = np.array([group.var(ddof=1) / len(group) for _, group in groups])
    spread = sum(part**2 / (len(group) - 1) for part, (_, group) in zip(parts, groups, strict=True))
    value = float(sum(sign * group.mean() for sign, group in groups))
    return _by_t(method, value, parts.sum(), parts.sum() ** 2 / spread if spread else 0)


def two_means(values: Floats, inside: Mask, random: np.random.Generator) -> Estimate:
    estimate = welch(values, [(1, inside), (-1, ~inside)])
    if len(values) > SHUFFLED_ROWS or estimate.value is None:
        return estimate
    size, centred = int(inside.sum()), values - values.mean()
    observed = centred[inside].sum() - 1e-9 * np.abs(centred).sum()
    hits = sum(
        random.choice(centred, size, replace=False).sum() >= observed for _ in range(SHUFFLES)
    )
    method = "permutation test of the mean, Welch's interval"
    return Estimate(method, estimate.value, estimate.interval, float(1 + hits) / (1 + SHUFFLES))


def linearised(
    values: Floats, cells: list[tuple[int, Mask]], cases: Floats, strata: Ints, units: Ints
) -> Estimate:
    """A signed sum of weighted means, with the variance between sampling units within strata."""
    method, value, influence = "linearised t test", 0.0, np.zeros(len(values))
    for sign, rows in cells:
        weights = cases * rows
        if np.count_nonzero(weights) < 2:
            return Estimate(method, None, None, 1.0)
        mean = weights @ values / weights.sum()
        value += sign * mean
        influence += sign * weights * (values - mean) / weights.sum()
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    totals = np.bincount(unit, influence)
    _, home, sizes = np.unique(strata[first], return_inverse=True, return_counts=True)
    # A stratum's only unit is measured from the overall mean, 0, which errs on the safe side.
    centres = np.where(sizes > 1, np.bincount(home, totals) / sizes, 0)
    factors = sizes / np.maximum(sizes - 1, 1)
    variance = float(factors[home] @ (totals - centres[home]) ** 2)
    return _by_t(
        method, float(value), variance, len(totals) - max(1, int(np.count_nonzero(sizes > 1)))
    )


def holm(p_values: list[float]) -> list[float]:
    adjusted, worst = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(np.argsort(p_values, kind="stable")):
        adjusted[place] = worst = min(1.0, max(worst, (len(p_values) - rank) * p_values[place]))
    return adjusted
