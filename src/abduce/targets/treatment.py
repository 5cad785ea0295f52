"""What the questions about a treatment's effect share."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.data.table import Table
from abduce.errors import InputError
from abduce.fca.conditions import quoted
from abduce.options.groups import Options, QuestionOptions
from abduce.targets import variables
from abduce.targets.arms import Arms
from abduce.targets.target import Target


class Treatment(Target):
    @staticmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        return [(options.treatment, "treatment")] if options.treatment else []

    @staticmethod
    def clashes(options: Options) -> Iterable[str]:
        if options.question.objective:
            yield "--treatment needs a target, not an --objective."

    @classmethod
    def unusable(cls, table: Table, options: QuestionOptions) -> Iterable[tuple[str, Mask]]:
        yield from super().unusable(table, options)
        arms, whole = Arms.of(table, options), table.whole(str(options.treatment))
        if arms.treated or arms.control:
            yield (
                "of other arms",
                variables.indicator(whole, arms.treated + arms.control).values != 1,
            )

    @cached_property
    def arms(self) -> Arms:
        return Arms.of(self.table, self.options)

    @cached_property
    def treated(self) -> Mask:
        column = self.table.column(str(self.options.treatment))
        return variables.indicator(column, self.arms.treated).values == 1  # type: ignore[no-any-return]

    def check_columns(self) -> None:
        super().check_columns()
        name = str(self.options.treatment)
        self.arms.check(self.table, name)
        if len(np.unique(self.treated[self.design.cases.whole > 0])) < 2:
            raise InputError(f"The treatment {name!r} must have two arms among the usable rows.")

    @property
    def why_flat(self) -> str:
        if not self.inner.weights.mass:
            return self.inner.why_flat
        return "The effect is the same in every row, or the columns held fixed determine the arms"

    @property
    def words(self) -> str:
        return f"effect of {quoted(str(self.options.treatment))} on {self.inner.words}"

    @property
    def balanced_by(self) -> tuple[Floats, ...]:
        return (self.treated.astype(np.float64),)
