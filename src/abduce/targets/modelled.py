"""What the targets share whose response is the residual of a model."""

from functools import cached_property

from abduce.arrays import Floats, Mask
from abduce.targets.estimates import Estimate
from abduce.targets.figures import Curves, Figures
from abduce.targets.models import sides
from abduce.targets.target import Target
from abduce.targets.weights import Weights


class Modelled(Target):
    @cached_property
    def response(self) -> Floats:
        return self.model.residuals(self.design.cases)

    def response_among(self, cases: Weights) -> Floats:
        return self.response if cases is self.design.cases else self.model.residuals(cases)

    def figures(self, rows: Mask) -> Figures:
        model, wording = self.model, self.model.wording
        inside, outside = model.levels(sides(rows))
        return Figures(
            wording.measure,
            wording.level_claim,
            inside,
            outside,
            (model.difference(wording.difference, [(1, rows), (-1, ~rows)]),),
            remarks=model.remarks,
            exhibits=model.exhibits(sides(rows)),
        )

    def curves(self, rows: Mask) -> tuple[Curves, ...]:
        return self.model.curves(sides(rows))

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        wording = self.model.wording
        estimate = self.model.contrast([(1, rows), (-1, ~rows)], self.sign)
        return wording.scale + wording.difference, estimate
