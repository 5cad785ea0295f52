"""Weighted regressions, with each row's influence on an estimate.

Terms may be collinear. An estimate that they leave open has no value.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.targets.design import Design
from abduce.targets.estimates import Estimate, Sampling, between_units

# An estimate that rests on fewer rows than this cannot tell its own variance from them alone.
_FEW_ROWS = 30


def beside(columns: list[Any], held: Any) -> Any:
    """Some columns, and then a dense or sparse matrix."""
    if not columns:
        return held
    if isinstance(held, np.ndarray):
        return np.column_stack([*columns, held])
    from scipy import sparse

    return sparse.hstack([sparse.csr_array(np.column_stack(columns) * 1.0), held], format="csr")


def dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


@dataclass(frozen=True, eq=False)
class Information:
    """A symmetric matrix, with its pseudo-inverse."""

    matrix: Floats
    inverse: Floats
    rank: int

    @classmethod
    def of(cls, matrix: Floats, sizes: Floats) -> "Information":
        """`sizes` are the terms' sums of squares, by which rounding noise is judged."""
        from scipy.linalg import pinvh

        scale = 1 / np.sqrt(np.where(sizes > 0, sizes, np.inf))
        scales = np.outer(scale, scale)
        inverse, rank = pinvh(matrix * scales, atol=1e-10, return_rank=True)
        return cls(matrix, inverse * scales, int(rank))

    def determines(self, factors: Floats) -> bool:
        return np.allclose(self.matrix @ (self.inverse @ factors), factors, atol=1e-4)


def _robust(influence: Floats, design: Design) -> tuple[float, int]:
    if design.simple:
        return float(influence @ influence), len(influence)
    return between_units(influence, design.strata, design.units)


@dataclass(frozen=True, eq=False)
class LeastSquares:
    terms: Any
    values: Floats
    cases: Floats

    @cached_property
    def information(self) -> Information:
        gram = dense(self.terms.T @ (self.terms * self.cases[:, None]))
        return Information.of(gram, gram.diagonal())

    @cached_property
    def coefficients(self) -> Floats:
        found = np.zeros(self.terms.shape[1])
        # A second pass restores the digits that the normal equations lose.
        for _ in range(2):
            left = self.values - self.terms @ found
            found = found + self.information.inverse @ (self.terms.T @ (self.cases * left))
        return found

    @cached_property
    def residuals(self) -> Floats:
        left: Floats = self.values - self.terms @ self.coefficients
        # What a perfect fit leaves is rounding, in which no subgroup must be found.
        return left * (np.abs(left).max() > 1e-11 * np.abs(self.values).max())  # type: ignore[no-any-return]

    def _pull(self, factors: Floats) -> Floats:
        return self.terms @ (self.information.inverse @ factors)  # type: ignore[no-any-return]

    def influence(self, factors: Floats) -> Floats:
        """How far a unit of each row's case weight moves a sum of the coefficients."""
        return self._pull(factors) * self.residuals

    def estimate(self, factors: Floats, design: Design, sign: int = 1) -> Estimate:
        """A sum of the coefficients, with the sandwich variance (HC1) or that of the design."""
        method = "regression with a robust variance"
        if not self.information.determines(factors):
            return Estimate(method, None)
        pull, rows = self.cases * self._pull(factors), int(np.count_nonzero(self.cases))
        variance, freedom = _robust(pull * self.residuals, design)
        # Kish's count of the rows that carry the estimate.
        carrying = float(pull @ pull) ** 2 / float((pull**4).sum())
        if carrying < _FEW_ROWS:
            pooled = np.average(self.residuals**2, weights=self.cases)
            variance = max(variance, float(pooled * (pull @ pull)))
        left = rows - self.information.rank
        value, variance = float(factors @ self.coefficients), variance * rows / max(left, 1)
        return Sampling(method, value, variance, min(freedom, left, carrying - 1)).tested(sign)


@dataclass(frozen=True, eq=False)
class Cox:
    """Proportional hazards, with Breslow's baseline. Without terms, that is Nelson and Aalen's."""

    terms: Floats
    times: Ints  # by rank
    events: Mask
    cases: Floats

    def at_risk(self, values: Floats) -> Floats:
        """For each time, the sum over the rows that last that long."""
        return np.cumsum(np.bincount(self.times, values)[::-1], dtype=np.float64)[::-1]

    @cached_property
    def deaths(self) -> Floats:
        return np.bincount(self.times, self.cases * self.events)  # type: ignore[return-value]

    def _baseline(self, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's relative risk; and at each time, the risk in all and the baseline's step."""
        logs = self.terms @ coefficients
        risks = np.exp(np.maximum(logs - logs.max(), -300))
        total = self.at_risk(self.cases * risks)
        total[total == 0] = 1
        return risks, total, self.deaths / total

    def _loss(self, coefficients: Floats) -> tuple[float, Floats]:
        """The negative log partial likelihood, and its gradient."""
        risks, total, steps = self._baseline(coefficients)
        loss = self.deaths @ np.log(total) - (self.cases * self.events) @ np.log(risks)
        residuals = self.events - risks * np.cumsum(steps)[self.times]
        return float(loss), -self.terms.T @ (self.cases * residuals)

    def _curvature(self, coefficients: Floats) -> Floats:
        risks, total, steps = self._baseline(coefficients)
        weighted, dying = self.cases * risks, self.deaths > 0
        means = np.array([(self.at_risk(weighted * term) / total)[dying] for term in self.terms.T])
        expected = weighted * np.cumsum(steps)[self.times]
        return (self.terms.T * expected) @ self.terms - (means * self.deaths[dying]) @ means.T  # type: ignore[no-any-return]

    @cached_property
    def coefficients(self) -> Floats:
        start, events = np.zeros(self.terms.shape[1]), self.deaths.sum()
        if not len(start) or not events:
            return start
        from scipy.optimize import minimize

        # A trace of a penalty keeps the optimum finite where a group has no events.
        penalty = 1e-6 * self.cases.mean()

        def loss(at: Floats) -> tuple[float, Floats]:
            value, gradient = self._loss(at)
            return (value + penalty * at @ at / 2) / events, (gradient + penalty * at) / events

        def curvature(at: Floats) -> Floats:
            return (self._curvature(at) + penalty * np.eye(len(at))) / events  # type: ignore[no-any-return]

        options = {"gtol": 1e-7, "maxiter": 50, "initial_trust_radius": 4.0}
        found = minimize(  # type: ignore[call-overload]
            loss, start, jac=True, hess=curvature, method="trust-exact", options=options
        )
        return found.x  # type: ignore[no-any-return]

    @cached_property
    def expected(self) -> Floats:
        """Each row's cumulative hazard at its own time."""
        risks, _, steps = self._baseline(self.coefficients)
        return risks * np.cumsum(steps)[self.times]

    @property
    def residuals(self) -> Floats:
        return self.events - self.expected

    @cached_property
    def information(self) -> Information:
        sizes = (self.cases * self.expected) @ self.terms**2
        return Information.of(self._curvature(self.coefficients), sizes)

    def influence(self, factors: Floats) -> Floats:
        """How far a unit of each row's case weight moves a sum of the coefficients."""
        risks, total, steps = self._baseline(self.coefficients)
        pull = self.terms @ (self.information.inverse @ factors)
        means = self.at_risk(self.cases * risks * pull) / total
        centre = self.events * means[self.times] - risks * np.cumsum(means * steps)[self.times]
        return pull * self.residuals - centre

    def estimate(self, factors: Floats, design: Design, sign: int = 1) -> Estimate:
        """A sum of the coefficients, with Wald's interval; under a design, Lin and Wei's."""
        method = "Wald's test in a Cox model"
        if not self.information.determines(factors):
            return Estimate(method, None)
        variance, freedom = float(factors @ self.information.inverse @ factors), np.inf
        if not design.simple:
            variance, freedom = _robust(self.cases * self.influence(factors), design)
            method += ", with a robust variance"
        return Sampling(method, float(factors @ self.coefficients), variance, freedom).tested(sign)
