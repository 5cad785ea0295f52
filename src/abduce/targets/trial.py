"""A randomised trial: where does the treatment change the outcome most?"""

from abduce.arrays import Floats, Mask
from abduce.errors import InputError, listing
from abduce.options.groups import QuestionOptions
from abduce.targets.arms import unbalanced
from abduce.targets.estimates import Cells, Estimate
from abduce.targets.figures import Curves, Figure, Figures
from abduce.targets.models import sides
from abduce.targets.target import Null
from abduce.targets.treatment import Treatment
from abduce.targets.weights import Weights


class Trial(Treatment):
    """The response is a row's own estimate of the effect, as the outcome's model gives it."""

    method = "The treatment was taken as randomised."

    @classmethod
    def asked(cls, options: QuestionOptions) -> bool:
        return bool(options.treatment) and not options.observational

    def check_columns(self) -> None:
        super().check_columns()
        if names := unbalanced(self.design, self.treated):
            raise InputError(
                f"The arms of {self.options.treatment!r} differ in {listing(names)} by far more "
                "than randomisation allows. If the treatment was not randomised, say "
                "--observational. Leave out what was measured after it with --exclude, and name "
                "groups that were randomised together with --unit."
            )

    @property
    def response(self) -> Floats:
        scaled, factor = self.model.effects(self.treated, self.design.cases)
        return scaled / factor

    def response_among(self, cases: Weights) -> Floats:
        return self.model.effects(self.treated, cases)[0]

    def _groups(self, rows: Mask) -> dict[str, Mask]:
        arms = {"treated": self.treated, "control": ~self.treated}
        return {
            f"{where}, {arm}": side & own
            for where, side in sides(rows).items()
            for arm, own in arms.items()
        }

    def _cells(self, rows: Mask, inside: int, outside: int) -> Cells:
        factors = (inside, -inside, outside, -outside)
        return list(zip(factors, self._groups(rows).values(), strict=True))

    def _effects(self, rows: Mask) -> tuple[Figure, Figure]:
        model, name = self.model, self.model.wording.effect
        return (
            model.difference(f"{name} inside", self._cells(rows, 1, 0)),
            model.difference(f"{name} outside", self._cells(rows, 0, 1)),
        )

    def effects(self, rows: Mask) -> tuple[float | None, float | None]:
        inside, outside = self._effects(rows)
        return inside.value, outside.value

    def figures(self, rows: Mask) -> Figures:
        model, wording, groups = self.model, self.model.wording, self._groups(rows)
        return Figures(
            wording.effect_measure,
            wording.effect_claim,
            *self._effects(rows),
            (model.difference(wording.interaction, self._cells(rows, 1, -1)),),
            model.levels(groups),
            (f"{self.arms.words} {wording.effect_remark}", *model.remarks),
            model.exhibits(groups),
        )

    def curves(self, rows: Mask) -> tuple[Curves, ...]:
        return self.model.curves(self._groups(rows))

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        wording = self.model.wording
        estimate = self.model.contrast(self._cells(rows, 1, -1), self.sign)
        return wording.scale + wording.interaction, estimate

    @property
    def null(self) -> Null:
        return Null(
            "treatment",
            (str(self.options.treatment),),
            "The treatment, assigned completely at random, changes nobody's outcome.",
            "Rejecting it shows that the treatment has some effect. It does not show that the "
            "effect differs between this subgroup and the rest; a hold-out test does.",
        )

    @property
    def permutes_by_default(self) -> bool:
        return False
