"""A randomised trial: where does the treatment change the outcome most?"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.errors import InputError, listing
from abduce.options.groups import Options, QuestionOptions
from abduce.targets import variables
from abduce.targets.estimates import Estimate
from abduce.targets.figures import Figure, Figures, claim_about
from abduce.targets.target import Null, Target
from abduce.targets.weights import Weights, contrast

_CONTROLS = ("control", "placebo", "untreated")


class Trial(Target):
    """The response is (y - mean y)(t/p - (1 - t)/(1 - p)), where p is the treated share."""

    @staticmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        return [(options.treatment, "treatment")] if options.treatment else []

    @staticmethod
    def clashes(options: Options) -> Iterable[str]:
        if options.question.objective:
            yield "--treatment needs a target, not an --objective."

    @cached_property
    def treated(self) -> Mask:
        """The arms are 0/1 or yes/no, or two labels of which one is a control's usual name."""
        name = str(self.options.treatment)
        whole = self.table.whole(name)
        arms = variables.classes(whole)
        others = [arm for arm in arms if str(arm).casefold() not in _CONTROLS]
        arm = others[0] if len(others) == 1 else variables.truth(whole)
        if arm is None or (len(arms) != 2 and not self.table.resampled):
            raise InputError(
                f"The treatment {name!r} has the values {listing(arms)}. It must have two arms: "
                "0/1, yes/no, or one named control."
            )
        return variables.indicator(self.table.column(name), (arm,)).values == 1  # type: ignore[no-any-return]

    def check(self) -> None:
        if len(np.unique(self.treated)) < 2 and not self.table.resampled:
            raise InputError(f"The treatment {self.options.treatment!r} must have two arms.")
        super().check()

    def _scaled_response(self, cases: Weights) -> tuple[Floats, float]:
        """The response times a factor that makes it whole if the outcome is; and that factor."""
        values, weights = self.inner.response, cases.whole.astype(np.float64)
        total, treated = weights.sum(), weights @ self.treated
        product = (total * values - weights @ values) * (total * self.treated - treated)
        return product, max(1.0, float(treated * (total - treated)))

    @property
    def response(self) -> Floats:
        scaled, factor = self._scaled_response(self.design.cases)
        return scaled / factor

    def weights_among(self, cases: Weights) -> Weights:
        scaled = self._scaled_response(cases)[0]
        return contrast(self.sign * scaled, cases) or Weights(0 * cases.whole)

    def _effect(self, where: str, rows: Mask) -> Figure:
        return self.means.difference(f"effect {where}", rows & self.treated, rows & ~self.treated)

    def effects(self, rows: Mask) -> tuple[float | None, float | None]:
        return self._effect("inside", rows).value, self._effect("outside", ~rows).value

    def figures(self, rows: Mask) -> Figures:
        groups = {"inside": rows, "outside": ~rows}
        arms = {"treated": self.treated, "control": ~self.treated}
        inside, outside = (self._effect(*group) for group in groups.items())
        quantity, estimate = self.test(rows)
        return Figures(
            f"effect on {self.outcome.words}",
            claim_about(f"the treatment changes the {self.means.word} of {self.outcome.words} by "),
            inside,
            outside,
            (Figure(quantity, estimate.value, estimate.interval, inside.unit),),
            tuple(
                self.means.level(f"{where}, {arm}", group & own)
                for where, group in groups.items()
                for arm, own in arms.items()
            ),
            (f"An effect is the treated {self.means.word} less the control's.",),
        )

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        cells = [
            (side * arm, group & own)
            for side, group in ((1, rows), (-1, ~rows))
            for arm, own in ((1, self.treated), (-1, ~self.treated))
        ]
        return "difference of effects", self.design.contrast(self.inner.response, cells, self.sign)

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

    @property
    def balanced_by(self) -> tuple[Floats, ...]:
        return (*self.inner.balanced_by, self.treated.astype(np.float64))
