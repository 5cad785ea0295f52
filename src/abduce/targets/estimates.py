"""One-sided tests and 95% intervals for a subgroup that was fixed before these rows were seen.

Each test is that of its interval: p is below 0.025 exactly when the interval excludes 0 on the
side that is tested. scipy is imported where it is needed, since most solves do without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import frexp, hypot, inf, sqrt
from statistics import NormalDist

import numpy as np

from abduce.arrays import Floats, Ints, Mask

TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)
# Below this skewness of an estimate, a t test at 5% rejects at most 5.3%, and is left as it is.
_HARMLESS_SKEW = 0.03
# The expansion that corrects for skew diverges past this.
_MOST_SKEW = 1.0
# A t test holds its level on two values with so many of each, and with so many sampling units.
_ENOUGH_OF_EACH, _ENOUGH_UNITS = 10, 20

Interval = tuple[float, float]
# Groups of rows, each with the factor by which its mean counts.
Cells = Sequence[tuple[float, Mask]]


@dataclass(frozen=True)
class Estimate:
    method: str
    value: float | None  # None where a group is empty
    interval: Interval | None = None
    p_value: float = 1.0

    def times(self, factor: float) -> "Estimate":
        value = None if self.value is None else self.value * factor
        interval = self.interval and (self.interval[0] * factor, self.interval[1] * factor)
        return Estimate(self.method, value, interval, self.p_value)


def wilson(hits: float, trials: float) -> Interval:
    centre, margin = hits + Z**2 / 2, Z * sqrt(hits * (trials - hits) / trials + Z**2 / 4)
    low, high = (centre - margin) / (trials + Z**2), (centre + margin) / (trials + Z**2)
    return low if hits else 0.0, high if hits < trials else 1.0


def newcombe(a: int, first: int, b: int, second: int) -> Interval:
    """For a/first - b/second."""
    (low, high), (other_low, other_high) = wilson(a, first), wilson(b, second)
    p, q = a / first, b / second
    return p - q - hypot(p - low, other_high - q), p - q + hypot(high - p, q - other_low)


def two_proportions(a: int, positives: int, b: int, negatives: int) -> Estimate:
    """Fisher's test and Newcombe's interval for a/positives - b/negatives."""
    from scipy.stats import hypergeom

    method = "Fisher's exact test"
    if not positives or not negatives:
        return Estimate(method, None)
    p_value = min(1.0, float(hypergeom.sf(a - 1, positives + negatives, positives, a + b)))
    low, high = newcombe(a, positives, b, negatives)
    # At the margin the two methods can differ. The more cautious one then decides for both.
    if p_value >= TAIL or low <= 0:
        p_value, low = max(p_value, TAIL), min(low, 0.0)
    return Estimate(method, a / positives - b / negatives, (low, high), p_value)


@dataclass(frozen=True)
class Sampling:
    """How an estimate varies from sample to sample."""

    method: str
    value: float
    variance: float
    freedom: float
    skews: Interval = (0.0, 0.0)  # its least and greatest plausible skewness

    def tested(self, sign: int = 1) -> Estimate:
        """Against 0, on the side of `sign`."""
        from scipy import special

        if not self.variance > 0 or self.freedom < 1:
            return Estimate(self.method, self.value)
        error, quantile = sqrt(self.variance), float(special.stdtrit(self.freedom, 1 - TAIL))
        # Skew misleads on one side alone. On the other, the plain t is already cautious.
        above, below = (min(max(own, 0), _MOST_SKEW) for own in (-self.skews[0], self.skews[1]))
        interval = (
            self.value - error * _skewed(quantile, above),
            self.value + error * _skewed(quantile, below),
        )
        statistic = _unskewed(sign * self.value / error, above if sign > 0 else below)
        p_value = float(special.stdtr(self.freedom, -statistic))
        return Estimate(self.method, self.value, interval, p_value)


def _skewed(t: float, skew: float) -> float:
    """A quantile of the t statistic on the side where skew stretches it: Cornish and Fisher's
    first term, and the leading part of their second."""
    return t + skew * (2 * t * t + 1) / 6 + skew**2 * t * t * t * 5 / 18


def _unskewed(statistic: float, skew: float) -> float:
    """The inverse, where it is positive."""
    low, high = 0.0, statistic
    if not skew or statistic <= _skewed(0, skew):
        return statistic - skew / 6
    for _ in range(100):
        middle = (low + high) / 2
        low, high = (middle, high) if _skewed(middle, skew) < statistic else (low, middle)
    return low


@dataclass(frozen=True)
class _Cell:
    factor: float
    shares: Floats  # of its rows' case weights
    mean: float
    residuals: Floats
    step: float  # between the two values of all cells together, or 0 if they have more

    @classmethod
    def of(cls, factor: float, values: Floats, cases: Floats, step: float) -> "_Cell":
        shares, values = cases[cases > 0] / cases.sum(), values[cases > 0]
        mean = float(shares @ values) if np.ptp(values) else float(values[0])
        return cls(factor, shares, mean, values - mean, step)

    @property
    def size(self) -> float:
        """Kish's effective number of rows."""
        return max(1 / float(self.shares @ self.shares), 1 + 1e-9)

    @property
    def well_mixed(self) -> bool:
        """Whether it holds two values, and enough of each for a t test to hold its level."""
        highs = np.count_nonzero(self.residuals == self.residuals.max())
        lows = np.count_nonzero(self.residuals == self.residuals.min())
        return bool(self.step and np.ptp(self.residuals) and min(highs, lows) >= _ENOUGH_OF_EACH)

    @property
    def spread(self) -> float:
        """The variance of one row. Of two values, the rarer counts as seen at least twice."""
        seen = float(self.shares @ self.residuals**2) * self.size / (self.size - 1)
        rarest = 2 / (self.size + 4)
        return max(seen, self.step**2 * rarest * (1 - rarest))

    @property
    def skew(self) -> float:
        """A sample understates it, by about this factor where the tail is long."""
        seen = float(self.shares @ (self.residuals / sqrt(self.spread or 1)) ** 3)
        return seen * (1 + 20 / self.size)


def _welch(cells: list[_Cell], spreads: list[float]) -> tuple[float, float]:
    """The variance of the cells' sum, and its degrees of freedom."""
    parts = np.array([c.factor**2 * own / c.size for c, own in zip(cells, spreads, strict=True)])
    shares = parts / (parts.sum() or 1)
    looseness = sum(share**2 / (c.size - 1) for share, c in zip(shares, cells, strict=True))
    return float(parts.sum()), float(1 / looseness) if looseness else 0.0


def _skew_guarded(plain: Sampling, cells: list[_Cell], effect: float = 1.0) -> Sampling:
    """A small cell often lacks the long tail that its population has, and so seems both steadier
    and less skewed than it is. It therefore borrows from all cells, the more the skewer they are.

    `effect` is the factor by which the design multiplies the variance.
    """
    sizes = [cell.size for cell in cells]
    spread = float(np.average([cell.spread for cell in cells], weights=sizes))
    if not spread or all(cell.well_mixed for cell in cells):
        return plain
    skew = float(
        np.average([c.skew for c in cells], weights=[c.size * bool(c.spread) for c in cells])
    )
    borrowed = skew**2
    spreads = [
        max(c.spread, (c.size * c.spread + borrowed * spread) / (c.size + borrowed)) for c in cells
    ]
    variance, freedom = _welch(cells, spreads)
    thirds = np.array(
        [
            (c.factor * sqrt(own / variance)) ** 3 * float((c.shares**3).sum())
            for c, own in zip(cells, spreads, strict=True)
        ]
    )
    least, most = sorted((float(thirds @ [c.skew for c in cells]), float(thirds.sum() * skew)))
    if max(-least, most) < _HARMLESS_SKEW:
        return plain
    method = f"{plain.method}, corrected for skew"
    freedom = min(freedom, plain.freedom)
    return Sampling(method, plain.value, variance * effect, freedom, (least, most))


def _cells(values: Floats, cells: Cells, cases: Floats) -> tuple[list[_Cell], float]:
    """With values and factors near 1, so that their powers stay in range; and the scale."""
    sizes = (float(np.abs(values).max()), max(abs(factor) for factor, _ in cells))
    by, factor_by = (2.0 ** (frexp(size)[1] - 1) for size in sizes)
    values = values / by
    ends = values.min(), values.max()
    step = float(ends[1] - ends[0]) if np.isin(values, ends).all() else 0.0
    own = [_Cell.of(factor / factor_by, values, cases * rows, step) for factor, rows in cells]
    return own, by * factor_by


def welch(values: Floats, cells: Cells, sign: int = 1) -> Estimate:
    """A sum of independent groups' means, each times its factor."""
    method = "Welch's t test"
    if min(np.count_nonzero(rows) for _, rows in cells) < 2:
        return Estimate(method, None)
    own, scale = _cells(values, cells, np.ones(len(values)))
    value = sum(cell.factor * cell.mean for cell in own)
    plain = Sampling(method, value, *_welch(own, [cell.spread for cell in own]))
    return _skew_guarded(plain, own).tested(sign).times(scale)


def between_units(influence: Floats, strata: Ints, units: Ints) -> tuple[float, int]:
    """The variance of a sum of rows' influences, between units within strata, and its freedom."""
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    totals = np.bincount(unit, influence)
    _, home, sizes = np.unique(strata[first], return_inverse=True, return_counts=True)
    # A stratum's only unit is measured from the overall mean, 0, which errs on the safe side.
    centres = np.where(sizes > 1, np.bincount(home, totals) / sizes, 0)
    factors = sizes / np.maximum(sizes - 1, 1)
    variance = float(factors[home] @ (totals - centres[home]) ** 2)
    return variance, len(totals) - max(1, int(np.count_nonzero(sizes > 1)))


def linearised(
    values: Floats, cells: Cells, cases: Floats, strata: Ints, units: Ints, sign: int = 1
) -> Estimate:
    """The same for weighted means, with the variance between sampling units within strata."""
    method = "linearised t test"
    if min(np.count_nonzero(cases * rows) for _, rows in cells) < 2:
        return Estimate(method, None)
    own, scale = _cells(values, cells, cases)
    value = sum(cell.factor * cell.mean for cell in own)
    influence, unseen, fewest = np.zeros(len(values)), 0.0, inf
    for cell, (_, rows) in zip(own, cells, strict=True):
        rows = rows & (cases > 0)
        held = np.bincount(units[rows], cell.shares)
        if held.max() > 1 - 1e-9:
            # One unit cannot show how units differ.
            return Estimate(method, value * scale)
        terms = cell.factor * cell.shares * cell.residuals
        if (count := 1 / float(held @ held)) < _ENOUGH_UNITS:
            # Each of a few units has pulled the mean towards itself (Bell and McCaffrey, 2002).
            terms, fewest = terms / np.sqrt(1 - held[units[rows]]), min(fewest, count)
        if not terms.any():
            unseen += cell.factor**2 * cell.spread / count * bool(cell.step)
        influence[rows] += terms
    variance, freedom = between_units(influence, strata, units)
    plain = Sampling(method, value, variance + unseen, min(freedom, max(fewest - 1, 1)))
    simple = _welch(own, [cell.spread * (1 - 1 / cell.size) for cell in own])[0]
    return _skew_guarded(plain, own, plain.variance / (simple or 1)).tested(sign).times(scale)


def holm(p_values: list[float]) -> list[float]:
    adjusted, worst = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(np.argsort(p_values, kind="stable")):
        adjusted[place] = worst = min(1.0, max(worst, (len(p_values) - rank) * p_values[place]))
    return adjusted
