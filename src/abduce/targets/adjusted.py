"""An outcome with some columns held fixed: where is it higher than they would have it?"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from abduce.arrays import Mask
from abduce.errors import InputError, listing
from abduce.fca.conditions import quoted
from abduce.options.groups import Options, QuestionOptions
from abduce.targets.estimates import Estimate
from abduce.targets.figures import Figures
from abduce.targets.modelled import Modelled
from abduce.targets.models import Model
from abduce.targets.terms import held_fixed


class Adjusted(Modelled):
    """The response is y - m(A), where m is smooth in the ordered columns of A.

    Unlike leaving A out, this also silences the columns that merely stand in for it.
    """

    method = (
        "The columns held fixed entered a model of the outcome, ordered ones as natural cubic "
        "splines."
    )

    @staticmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        return [(name, "column held fixed") for name in options.adjust]

    @staticmethod
    def clashes(options: Options) -> Iterable[str]:
        if options.question.objective:
            yield "--adjust needs a target, not an --objective."

    @cached_property
    def model(self) -> Model:
        columns = [self.table.column(name) for name in self.options.adjust]
        return self.inner.model.holding(held_fixed(columns, self.inner.response))

    def check_columns(self) -> None:
        super().check_columns()
        for name in self.options.adjust:
            column = self.table.column(name)
            if not column.ordered and len(column.values) > self.table.rows / 2:
                raise InputError(
                    f"{name!r} has {len(column.values):,} labels in {self.table.rows:,} rows, too "
                    "many to hold fixed. Group them."
                )

    @property
    def why_flat(self) -> str:
        if not self.inner.weights.mass:
            return self.inner.why_flat
        return f"The target is determined by {listing(self.options.adjust)}"

    @property
    def words(self) -> str:
        return f"{self.inner.words}, adjusted for {', '.join(map(quoted, self.options.adjust))}"

    def figures(self, rows: Mask) -> Figures:
        figures, plain = super().figures(rows), self.inner.model
        [own], name = figures.contrasts, plain.wording.difference
        raw = plain.difference(f"unadjusted {name}", [(1, rows), (-1, ~rows)])
        return replace(
            figures,
            contrasts=(replace(own, name=f"adjusted {name}"),),
            parts=(raw,),
            remarks=(f"Held fixed: {listing(self.options.adjust, 12)}.", *figures.remarks),
        )

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        quantity, estimate = super().test(rows)
        return f"adjusted {quantity}", estimate
