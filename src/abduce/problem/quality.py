"""Quality functions of a subgroup's weight n and its score."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log, log1p

from abduce.problem.problem import Problem

_EXPONENTS = {"binomial": 0.5, "shift": 0.0}


@dataclass(frozen=True)
class Quality:
    """A function of (n, score). Where the score is positive, its sublevel sets are convex."""

    value: Callable[[float, float], float]
    curved: bool = False


def _divergence(expected: float, surplus: float) -> float:
    """A cell's part o ln(o / e) - (o - e) of the information gain, without cancellation."""
    x = surplus / expected if expected > 0 else 0.0
    if abs(x) < 1e-4:
        return expected * x * x * (1 / 2 - x / 6 + x * x / 12)
    return expected * ((1 + x) * log1p(x) - x if x > -1 else 1)


def quality_of(problem: Problem) -> Quality:
    name, binding = problem.options.quality, problem.binding
    if name in ("score", "treatment"):
        return Quality(lambda n, score: score)
    # A fraction, so that the weight of a light rest survives where n is one too.
    everyone, excess = binding.cases.mass * binding.cases.unit, binding.excess
    if name == "wracc":
        return Quality(lambda n, score: score * excess / everyone)
    if name in _EXPONENTS or name.startswith("size^"):
        a = _EXPONENTS[name] if name in _EXPONENTS else float(name.removeprefix("size^"))
        return Quality(lambda n, score: score * excess / n ** (1 - a) if n > 0 else 0, a < 1)
    cases, values = binding.cases.floats(), binding.target.values
    ones, zeros = float(cases @ values) / everyone, float(cases @ (1 - values)) / everyone

    def chi_square(n: float, score: float) -> float:
        spread = n * (everyone - n) * ones * zeros
        return (score * excess) ** 2 * everyone / spread if spread > 0 else 0.0

    def information_gain(n: float, score: float) -> float:
        more = binding.sign * score * excess
        sides = ((n, more), (everyone - n, -more))
        nats = sum(_divergence(w * ones, d) + _divergence(w * zeros, -d) for w, d in sides)
        return nats / log(2) / everyone

    return Quality(chi_square if name == "chi-square" else information_gain, curved=True)
