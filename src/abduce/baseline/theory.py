"""The formulas of Vinogradov (2022).

All but `hypotheses_needed` describe the Boolean algebra of n attributes, with no counter-examples
and with hypotheses drawn without regard to the split. They guarantee nothing about other data.
"""

from math import ceil, exp, expm1, inf, lgamma, log, log1p, log2, pi, sqrt

import numpy as np

from abduce.errors import InputError

_LARGEST_EXPONENT = 700.0


def _need(holds: bool, what: str) -> None:
    if not holds:
        raise InputError(f"This formula needs {what}.")


def hypotheses_needed(n: int, eps: float, delta: float) -> int:
    """With this many, with probability 1 - delta, every description of n attributes that one
    hypothesis covers with probability above eps is covered: (n ln 2 + ln(1/delta)) / eps."""
    _need(n >= 0 and 0 < eps < 1 and 0 < delta < 1, "n >= 0, and eps and delta between 0 and 1")
    count = (n * log(2) - log(delta)) / eps
    _need(count < inf, "a larger eps")
    return ceil(count)


def mixing_bound(c: float) -> float:
    """Proposition 2: the monotonic chain's distance from uniform after n (ln n + c) / 2 steps."""
    inner = exp(min(-c, _LARGEST_EXPONENT))
    return sqrt(expm1(inner)) / 2 if inner < _LARGEST_EXPONENT else inf


def mixing_distance(n: int, steps: int) -> float:
    """The exact total variation distance that `mixing_bound` bounds."""
    from scipy.stats import binom

    _need(n >= 1 and steps >= 0, "n >= 1 and steps >= 0")
    ones = np.arange(n + 1)
    law = (ones == 0).astype(np.float64)
    for _ in range(steps):
        law = law / 2 + np.roll(law * (n - ones), 1) / (2 * n) + np.roll(law * ones, -1) / (2 * n)
    return float(np.abs(law - binom.pmf(ones, n, 0.5)).sum() / 2)


def expected_coupling_time(n: int) -> float:
    """Proposition 3: n times the n-th harmonic number."""
    from scipy.special import digamma

    _need(n >= 1, "n >= 1")
    return n * (float(digamma(n + 1.0)) + np.euler_gamma)


def coupling_tail(n: int, steps: int) -> float:
    """Proposition 4: the probability that coupling takes at least this many steps."""
    _need(n >= 1, "n >= 1")
    if steps < 1:
        return 1.0
    # The law of the number of settled coordinates, short of all; sums of positive terms are stable.
    settled = np.arange(n)
    law = (settled == 0).astype(np.float64)
    for _ in range(steps - 1):
        law = law * settled / n + np.append(0, (law * (n - settled) / n)[:-1])
    return float(law.sum())


def _log_covered(hypotheses: int) -> float:
    _need(hypotheses >= 1, "at least one hypothesis")
    return log1p(-(0.5 ** min(hypotheses, 2000)))


def zero_risk_probability(n: int, hypotheses: int) -> float:
    """Lemma 4: the probability that the hypotheses cover all n training objects."""
    return exp(n * _log_covered(hypotheses))


def _misses(n: int, delta: float) -> int:
    _need(
        0 < delta < 1 and abs(delta * n - round(delta * n)) < 1e-9,
        "0 < delta < 1, and a whole delta n",
    )
    return round(delta * n)


def overfitting_probability(n: int, hypotheses: int, delta: float) -> float:
    """Theorem 1: the probability of no training error and exactly delta n test errors."""
    k = _misses(n, delta)
    ways = lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
    return exp(ways + (2 * n - k) * _log_covered(hypotheses) - k * hypotheses * log(2))


def overfitting_tail(n: int, hypotheses: int, delta: float) -> float:
    """The probability of no training error and at least delta n test errors."""
    from scipy.stats import binom

    missed = binom.sf(_misses(n, delta) - 1, n, 0.5 ** min(hypotheses, 2000))
    return zero_risk_probability(n, hypotheses) * float(missed)


def overfitting_bound(n: int, hypotheses: int, delta: float) -> float:
    """The paper's bound on both, with sigma = N / log2(n) - 1."""
    _need(n >= 2 and 0 < delta < 1, "n >= 2 and 0 < delta < 1")
    exponent = -hypotheses / log2(n) * delta * n * log(n) + n * log(2) - log(n) / 2
    return (
        exp(exponent) / sqrt(2 * pi * delta * (1 - delta)) if exponent < _LARGEST_EXPONENT else inf
    )
