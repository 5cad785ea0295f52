"""The plain question: where is an outcome's rate or mean highest?"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.data.table import Table
from abduce.options.groups import QuestionOptions
from abduce.targets import variables
from abduce.targets.estimates import Estimate, two_proportions
from abduce.targets.figures import Figures, claim_about
from abduce.targets.models import Model, Plain
from abduce.targets.tails import carried_by_few
from abduce.targets.target import Null, Target
from abduce.targets.variables import Variable


class Outcome(Target):
    @staticmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        return [(options.target, "target")] if options.target else []

    @classmethod
    def unusable(cls, table: Table, options: QuestionOptions) -> Iterable[tuple[str, Mask]]:
        return [("without an outcome", rows) for _, rows in super().unusable(table, options)]

    @cached_property
    def outcome(self) -> Variable:
        name, positive = str(self.options.target), self.options.positive
        whole = self.table.whole(name)
        if not self.table.resampled:
            variables.check_codes(whole, "target", self.table.reading.nominal)
        if self.options.each_class:
            positive = (str(variables.classes(whole)[0]),)
        return variables.target(self.table, name, positive)

    @property
    def measured(self) -> Variable:
        return self.outcome

    @cached_property
    def model(self) -> Model:
        return Plain(self.means)

    @property
    def response(self) -> Floats:
        return self.measured.values

    @property
    def labels(self) -> Mask | None:
        return self.response == (self.sign > 0) if self.measured.binary else None

    def figures(self, rows: Mask) -> Figures:
        means, outcome = self.means, self.measured
        measure = f"{means.word} of {outcome.words}"
        claim = claim_about(f"the {measure} is ")
        if outcome.binary:
            claim = claim_about(
                "", " (weighted)" * bool(self.options.weights) + f" have {outcome.words}"
            )
        contrasts = means.difference("difference", rows, ~rows), means.ratio(rows, ~rows)
        ranks = ", ".join(f"{rank} = {label}" for rank, label in enumerate(outcome.levels))
        remarks = (f"The ranks are {ranks}.",) if ranks else carried_by_few(means, rows, self.sign)
        return Figures(
            measure,
            claim,
            means.level("inside", rows),
            means.level("outside", ~rows),
            tuple(filter(None, contrasts)),
            remarks=remarks,
        )

    def lift(self, rows: Mask) -> float | None:
        inside, overall = self.means.of(rows), self.means.of(np.ones_like(rows))
        if inside is None or not overall or self.response.min() < 0:
            return None
        return inside / overall

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        wanted = self.labels
        if wanted is None:
            cells = [(1, rows), (-1, ~rows)]
            return "difference of means", self.design.contrast(self.response, cells, self.sign)
        if not self.design.simple:
            cells = [(1, wanted), (-1, ~wanted)]
            return "score", self.design.contrast(rows.astype(np.float64), cells)
        counts = (rows & wanted, wanted, rows & ~wanted, ~wanted)
        return "score", two_proportions(*(int(np.count_nonzero(own)) for own in counts))

    @property
    def balanced_by(self) -> tuple[Floats, ...]:
        return (self.response,) if self.measured.binary else ()

    @property
    def null(self) -> Null | None:
        return Null(
            "marginal",
            (self.outcome.name,),
            "The target is independent of the covariates.",
            "Rejecting it shows that the target depends on them. It does not show that this "
            "subgroup is the true one, or that it scores as high on new rows.",
        )
