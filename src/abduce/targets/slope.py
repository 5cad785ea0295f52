"""Where is the outcome's slope on a column, or its gap between two groups, largest?"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.errors import InputError
from abduce.fca.conditions import quoted
from abduce.options.groups import Options, QuestionOptions
from abduce.targets import variables
from abduce.targets.crossfit import CrossFit, controls_words, ridge
from abduce.targets.estimates import Estimate
from abduce.targets.figures import Figure, Figures, Unit, claim_about
from abduce.targets.models import sides
from abduce.targets.regression import LeastSquares
from abduce.targets.target import Target
from abduce.targets.variables import Variable
from abduce.targets.weights import Weights

# The least share of the column's variance that the covariates must leave.
_LEAST_LEFT = 0.02


def _slope(x: Floats, y: Floats, cases: Floats) -> float:
    return float((cases * x) @ y / ((cases * x) @ x or 1))


def _side_by_side(x: Floats, y: Floats, rows: Mask, cases: Floats) -> LeastSquares:
    """A line inside and a line outside. Their slopes come first."""
    return LeastSquares(np.column_stack([x * rows, x * ~rows, rows, ~rows]), y, cases)


class Slope(Target):
    """The response is rx (ry - b rx), with b the overall slope.

    rx and ry are what the covariates leave of the column and of the outcome, cross-fitted.
    """

    models_covariates = True

    method = (
        "Slopes hold the covariates fixed, by cross-fitted ridge regressions of both variables."
    )

    @staticmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        return [(options.slope, "slope's column")] if options.slope else []

    @staticmethod
    def clashes(options: Options) -> Iterable[str]:
        if options.question.objective or options.question.treatment:
            yield "--slope does not combine with --objective or --treatment."

    @cached_property
    def along(self) -> Variable:
        """Of two labels, the later one counts as 1."""
        name = str(self.options.slope)
        whole, column = self.table.whole(name), self.table.column(name)
        values = variables.classes(whole)
        if whole.kind != "numeric" and len(values) <= 2 and variables.truth(whole) is None:
            return variables.indicator(column, (values[-1],))
        return variables.measure(whole, column, "slope's column")

    @cached_property
    def _residuals(self) -> tuple[Floats, Floats]:
        x, y, cases = self.along.values, self.measured.values, self.design.cases.floats()
        nothing = np.zeros(len(x))
        if not np.ptp(x) or not np.ptp(y):
            return x - x.mean(), nothing
        # Without the crude slope, a steep one cannot hide the terms that the outcome needs.
        crude = _slope(x - x.mean(), y - y.mean(), cases)
        both = np.column_stack([x, y - crude * x])
        fitted = CrossFit.of(self.design, list(both.T), len(x)).predictions(
            lambda terms, rows, weights: ridge(terms, both[rows], weights), 2
        )
        if fitted is None:
            return nothing, nothing
        rx, rest = (both - fitted).T
        return rx, rest + crude * rx

    def check_columns(self) -> None:
        super().check_columns()
        if not np.ptp(self.along.values):
            raise InputError(f"{self.along.name!r} is constant, so there is no slope on it.")
        if self._residuals[0].var() < _LEAST_LEFT * self.along.values.var():
            raise InputError(
                f"The other columns all but determine {self.along.name!r}, so no slope on it is "
                "left. Leave out those that restate it with --exclude."
            )

    @property
    def why_flat(self) -> str:
        return "The target is constant, or has one slope throughout"

    @property
    def response(self) -> Floats:
        return self.response_among(self.design.cases)

    def response_among(self, cases: Weights) -> Floats:
        """Over the variance of rx, so that a subgroup's mean is in the units of a slope."""
        (rx, ry), shares = self._residuals, cases.floats() / (cases.floats().sum() or 1)
        left = LeastSquares(rx[:, None], ry, shares).residuals
        return rx * left / (shares @ rx**2 or 1)

    @property
    def _kind(self) -> str:
        return "gap" if self.along.binary else "slope"

    @property
    def words(self) -> str:
        link = ("in", "for") if self.along.binary else ("of", "on")
        return f"{self._kind} {link[0]} {self.measured.words} {link[1]} {self.along.words}"

    def _estimate(self, rows: Mask, inside: int, outside: int, sign: int = 1) -> Estimate:
        fit = _side_by_side(*self._residuals, rows, self.design.cases.floats())
        estimate = fit.estimate(np.array([inside, outside, 0.0, 0.0]), self.design, sign)
        # Where the column is constant, all that varies in its residual is the model's error.
        groups = (
            self.along.values[own] for side, own in ((inside, rows), (outside, ~rows)) if side
        )
        if not all(len(values) and np.ptp(values) for values in groups):
            return Estimate(estimate.method, None)
        return estimate

    def effects(self, rows: Mask) -> tuple[float | None, float | None]:
        return self._estimate(rows, 1, 0).value, self._estimate(rows, 0, 1).value

    def figures(self, rows: Mask) -> Figures:
        kind, x, design = self._kind, self.along, self.design
        unit: Unit = "points" if x.binary and self.measured.binary else "number"
        centred = x.values - x.values.mean()
        raw = _side_by_side(centred, self.measured.values, rows, design.cases.floats())
        meaning = f"A slope is for each unit of {quoted(x.name)}"
        if x.binary:
            meaning = f"A gap is the {self.means.word} where {x.words} less that of the others"
        return Figures(
            self.words,
            claim_about(f"the {self.words} is "),
            Figure.of(f"{kind} inside", self._estimate(rows, 1, 0), unit, rows),
            Figure.of(f"{kind} outside", self._estimate(rows, 0, 1), unit, ~rows),
            (Figure.of(f"difference of {kind}s", self._estimate(rows, 1, -1), unit),),
            tuple(
                Figure.of(f"raw {kind} {where}", raw.estimate(factors, design), unit)
                for where, factors in zip(sides(rows), np.eye(4), strict=False)
            ),
            (f"{meaning}. All but the raw ones hold fixed {controls_words(design)}.",),
        )

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        return f"difference of {self._kind}s", self._estimate(rows, 1, -1, self.sign)
