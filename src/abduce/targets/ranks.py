"""A numeric outcome by rank, so that no few rows can decide the answer."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.errors import InputError
from abduce.options.groups import Options, QuestionOptions
from abduce.targets.estimates import Estimate
from abduce.targets.figures import Exhibit, Figures
from abduce.targets.models import sides
from abduce.targets.outcome import Outcome
from abduce.targets.target import Null
from abduce.targets.variables import Derived, Variable
from abduce.targets.weights import Weights


class Ranks(Outcome):
    """The response is a row's percentile: the share of rows below it, and half of its ties."""

    method = "Values were replaced by their percentiles."

    @staticmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        return []

    @classmethod
    def asked(cls, options: QuestionOptions) -> bool:
        return options.ranks

    @staticmethod
    def clashes(options: Options) -> Iterable[str]:
        question = options.question
        if question.objective or question.each_class:
            yield "--ranks needs a numeric target, without --objective or --each-class."

    @property
    def outcome(self) -> Variable:
        return self.inner.outcome

    def check_columns(self) -> None:
        self.inner.check_columns()
        if self.inner.measured.binary:
            raise InputError(f"--ranks needs numbers, but {self.inner.words} is yes or no.")

    def response_among(self, cases: Weights) -> Floats:
        """Twice the mid-rank, which is whole."""
        places = np.unique(self.inner.measured.values, return_inverse=True)[1]
        counts = np.bincount(places, cases.whole).astype(np.float64)
        return (2 * np.cumsum(counts) - counts)[places]

    @cached_property
    def measured(self) -> Variable:
        cases, inner = self.design.cases, self.inner.measured
        percentiles = 50 * self.response_among(cases) / (cases.mass or 1)
        return Derived(inner.name, percentiles, called=f"percentile in {inner.words}")

    @property
    def words(self) -> str:
        return f"{self.inner.words}, by rank"

    def _quartiles(self, rows: Mask) -> tuple[float, ...]:
        values, cases = self.inner.measured.values[rows], self.design.cases.floats()[rows]
        if self.design.options.weights:
            found = np.quantile(values, [0.25, 0.5, 0.75], weights=cases, method="inverted_cdf")
        else:
            found = np.quantile(values, [0.25, 0.5, 0.75])
        return tuple(found.tolist())

    def figures(self, rows: Mask) -> Figures:
        figures, cases = super().figures(rows), self.design.cases.whole
        lines = {where: self._quartiles(own) for where, own in sides(rows).items() if cases @ own}
        word = f"{self.means.word} percentile"
        header = ("lower quartile", "median", "upper quartile")
        return replace(
            figures,
            inside=replace(figures.inside, name=f"{word} inside"),
            outside=replace(figures.outside, name=f"{word} outside"),
            contrasts=figures.contrasts[:1],
            remarks=(),
            exhibits=(Exhibit(self.inner.measured.words, header, lines),),
        )

    def lift(self, rows: Mask) -> None:
        return None

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        return "difference of percentiles", super().test(rows)[1]

    @property
    def null(self) -> Null | None:
        return self.inner.null
