"""Row weights as integers, so that sums compare exactly and in any order.

For an outcome v with case weights d, w = d (v - mean) / (sum of its positive entries).
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import Floats, Ints, Mask
from abduce.kernels.jit import kernel

# Absolute sums stay below this: exact in a double, and with room in an int64 for summed bounds.
CAPACITY = 2**52
# For figures that pass through floating point after the sums: HiGHS, and curved qualities.
TOLERANCE = 1e-9
_MOST_DECIMALS = 9


@kernel
def sum_over(weights: Ints, rows: Mask) -> int:
    """`weights @ rows`, which NumPy would first convert to integers, and then not vectorise."""
    total = 0
    for row in range(rows.size):
        total += weights[row] * rows[row]
    return total


def rounding_room(rows: int) -> int:
    """The units by which two sums of rounded weights can differ though they are equal."""
    return 2 * rows + 64


def rational(number: float | Fraction) -> Fraction:
    """A number as it was typed: 0.1 is 1/10."""
    return number if isinstance(number, Fraction) else Fraction(str(number))


def common_unit(units: list[Fraction]) -> Fraction:
    """The largest number of which all these are whole multiples."""
    top = gcd(*(unit.numerator for unit in units))
    return Fraction(top or 1, lcm(*(unit.denominator for unit in units)))


@dataclass(frozen=True, eq=False)
class Weights:
    """Row i weighs `whole[i] * unit`: exactly, or rounded where integers cannot hold it."""

    whole: Ints
    unit: Fraction = Fraction(1)
    tolerance: int = 0  # sums that differ by no more than this many units count as equal
    unrounded: Floats | None = None

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Weights":
        """Weights for finite numbers. Short decimals are held exactly."""
        numbers = values.astype(np.float64, copy=False)
        mass = float(np.abs(numbers).sum())
        for places in range(_MOST_DECIMALS + 1):
            scale = 10**places
            # A glance at the first rows saves most full passes.
            if mass * scale <= CAPACITY and all(
                np.array_equal(np.rint(part * scale) / scale, part)
                for part in (numbers[:64], numbers)
            ):
                return cls(np.rint(numbers * scale).astype(np.int64), Fraction(1, scale))
        return cls.rounded(numbers)

    @classmethod
    def rounded(cls, values: Floats, terms: float = 0.0) -> "Weights":
        """`terms` is the absolute sum of the terms behind the values, if these partly cancelled."""
        exponent = int(np.frexp(max(np.abs(values).sum(), terms))[1]) - 51
        whole = np.rint(np.ldexp(values, -exponent)).astype(np.int64)
        return cls(whole, Fraction(2) ** exponent, rounding_room(len(values)), values)

    @cached_property
    def mass(self) -> int:
        return int(np.abs(self.whole).sum())

    @cached_property
    def net(self) -> int:
        return int(self.whole.sum())

    @property
    def exact(self) -> bool:
        return self.tolerance == 0

    def floats(self) -> Floats:
        if self.unrounded is not None:
            return self.unrounded
        if self.unit.numerator == 1 and self.unit.denominator <= CAPACITY:
            # Dividing gives a decimal back as it was typed, which multiplying by 0.01 may not.
            return self.whole / self.unit.denominator
        return np.multiply(self.whole, float(self.unit), dtype=np.float64)

    def number(self, units: int) -> float:
        """A sum of these weights, with rounding noise shown as 0."""
        noise = abs(units) <= self.tolerance
        return 0.0 if noise else units * self.unit.numerator / self.unit.denominator

    def total(self, rows: Mask) -> Fraction:
        return sum_over(self.whole, rows) * self.unit

    def times(self, other: "Weights") -> "Weights":
        """The row-wise product."""
        fits = self.mass * int(np.abs(other.whole).max(initial=0)) <= CAPACITY
        if fits and self.exact and other.exact:
            return Weights(self.whole * other.whole, self.unit * other.unit)
        return Weights.rounded(self.floats() * other.floats())


def combine(terms: list[tuple[Fraction, Weights]]) -> Weights:
    """A linear combination of one or more weight vectors."""
    unit = common_unit([factor * weights.unit for factor, weights in terms])
    parts = [(int(factor * w.unit / unit) if w.mass else 0, w) for factor, w in terms]
    fits = sum(abs(times) * weights.mass for times, weights in parts) <= CAPACITY
    if not (fits and all(weights.exact for _, weights in terms)):
        scaled = np.array([float(factor) * weights.floats() for factor, weights in terms])
        return Weights.rounded(scaled.sum(axis=0), np.abs(scaled).sum())
    whole = parts[0][0] * parts[0][1].whole
    for times, weights in parts[1:]:
        whole += times * weights.whole
    return Weights(whole, unit)


def contrast(outcome: Floats, cases: Weights) -> Weights | None:
    """The score's weights for an outcome with NaN in missing cells; None if it is constant."""
    counted = ~np.isnan(outcome) & (cases.floats() > 0)
    everyone = bool(counted.all())
    seen = outcome if everyone else outcome[counted]
    if not len(seen) or seen.min() == seen.max():
        return None
    if not everyone:
        cases, outcome = cases.times(Weights(counted * 1)), np.where(counted, outcome, seen[0])
    values = Weights.of(outcome)
    shifted = values.whole - values.whole.min()
    if values.exact and cases.exact and cases.mass**2 * int(shifted.max()) <= CAPACITY // 2:
        total = int(cases.whole @ shifted)
        common = gcd(cases.mass, total)
        whole = cases.whole * (shifted * (cases.mass // common) - total // common)
        return Weights(whole, Fraction(1, int(np.maximum(whole, 0).sum())))
    # A second centring restores the digits lost to a large mean or to one very heavy row.
    shares = cases.floats() / cases.floats().sum()
    centred = outcome - (shares * outcome).sum()
    raw = shares * (centred - (shares * centred).sum())
    return Weights.rounded(raw / np.maximum(raw, 0).sum())
