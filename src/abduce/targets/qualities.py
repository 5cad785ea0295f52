"""The seam for qualities: functions of a subgroup's weight n and its score."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import log, log1p
from typing import Protocol

from abduce.errors import InputError
from abduce.targets.target import Target
from abduce.targets.weights import Weights

# As a fraction, n keeps the weight of a light rest, which a float would round away.
Number = float | Fraction


class Quality(Protocol):
    """Where the score is positive, its sublevel sets are convex."""

    @property
    def curved(self) -> bool:
        """If not, it is a multiple of the score."""

    def value(self, n: Number, score: Number) -> float: ...


@dataclass(frozen=True)
class Power:
    """n^exponent x shift, where n x shift is `factor` x score."""

    factor: float
    exponent: float = 1.0

    @property
    def curved(self) -> bool:
        return self.exponent < 1

    def value(self, n: Number, score: Number) -> float:
        return float(score * self.factor / n ** (1 - self.exponent)) if n > 0 else 0.0


SCORE = Power(1.0)


class _Contingency:
    """A statistic of the two-by-two table of the subgroup and a 0/1 outcome."""

    curved = True

    def __init__(self, target: Target, cases: Weights) -> None:
        if (labels := target.labels) is None:
            raise InputError("Chi-square and information gain need a 0/1 target, on its own.")
        self.everyone, self.excess = _total(cases), target.excess(cases)
        self.ones, self.zeros = (
            float(cases.floats() @ rows) / self.everyone for rows in (labels, ~labels)
        )


class ChiSquare(_Contingency):
    def value(self, n: Number, score: Number) -> float:
        spread = n * (self.everyone - n) * self.ones * self.zeros
        return (score * self.excess) ** 2 * self.everyone / spread if spread > 0 else 0.0


class InformationGain(_Contingency):
    def value(self, n: Number, score: Number) -> float:
        more = score * self.excess
        nats = sum(
            _divergence(weight * self.ones, surplus) + _divergence(weight * self.zeros, -surplus)
            for weight, surplus in ((n, more), (self.everyone - n, -more))
        )
        return nats / log(2) / self.everyone


def _divergence(expected: float, surplus: float) -> float:
    """A cell's part o ln(o / e) - (o - e) of the information gain, without cancellation."""
    x = surplus / expected if expected > 0 else 0.0
    if abs(x) < 1e-4:
        return expected * x * x * (1 / 2 - x / 6 + x * x / 12)
    return expected * ((1 + x) * log1p(x) - x if x > -1 else 1)


def _total(cases: Weights) -> Fraction:
    return cases.mass * cases.unit or Fraction(1)


Maker = Callable[[Target, Weights], Quality]


def _power(exponent: float) -> Maker:
    return lambda target, cases: Power(target.excess(cases), exponent)


QUALITIES: dict[str, Maker] = {
    "score": lambda target, cases: SCORE,
    "wracc": lambda target, cases: Power(target.excess(cases) / _total(cases)),
    "binomial": _power(0.5),
    "shift": _power(0),
    "chi-square": ChiSquare,
    "information-gain": InformationGain,
}


def quality_named(name: str, target: Target, cases: Weights) -> Quality:
    """The quality, where the rows count by `cases`."""
    maker = QUALITIES.get(name) or _power(float(name.removeprefix("size^")))
    return maker(target, cases)
