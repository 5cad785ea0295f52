"""Quality functions of a subgroup's weight n and its score."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log2

from abduce.problem.problem import Problem

_EXPONENTS = {"binomial": 0.5, "shift": 0.0}


@dataclass(frozen=True)
class Quality:
    """A function of (n, score). Where the score is positive, its sublevel sets are convex."""

    value: Callable[[float, float], float]
    curved: bool = False
    scale_free: bool = False  # constant along rays from the origin


def _entropy(ones: float, total: float) -> float:
    """Of a 0/1 variable, in bits, times the total."""
    return sum(part * log2(total / part) for part in (ones, total - ones) if 0 < part < total)


def quality_of(problem: Problem) -> Quality:
    name, binding = problem.options.quality, problem.binding
    if name in ("score", "treatment"):
        return Quality(lambda n, score: score)
    everyone, excess = float(binding.cases.mass * binding.cases.unit), binding.excess
    if name == "wracc":
        return Quality(lambda n, score: score * excess / everyone)
    if name in _EXPONENTS or name.startswith("size^"):
        a = _EXPONENTS[name] if name in _EXPONENTS else float(name.removeprefix("size^"))
        return Quality(
            lambda n, score: score * excess / n ** (1 - a) if n > 0 else 0, a < 1, a == 0
        )
    ones = float(binding.cases.floats() @ binding.target.values)
    rate = ones / everyone

    def chi_square(n: float, score: float) -> float:
        spread = n * (everyone - n) * rate * (1 - rate)
        return (score * excess) ** 2 * everyone / spread if spread > 0 else 0.0

    def information_gain(n: float, score: float) -> float:
        inside = n * rate + binding.sign * score * excess
        split = _entropy(inside, n) + _entropy(ones - inside, everyone - n)
        return (_entropy(ones, everyone) - split) / everyone

    return Quality(chi_square if name == "chi-square" else information_gain, curved=True)
