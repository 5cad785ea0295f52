"""A treatment that may depend on the covariates: where does it change the outcome most?"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.errors import InputError
from abduce.options.groups import QuestionOptions
from abduce.targets.arms import differences, one_armed
from abduce.targets.crossfit import CrossFit, Predictor, controls, controls_words, logistic, ridge
from abduce.targets.estimates import Estimate
from abduce.targets.figures import Curves, Exhibit, Figure, Figures, Unit
from abduce.targets.models import Plain, sides
from abduce.targets.treatment import Treatment
from abduce.targets.weights import Weights

# A row is comparable if it has this chance of each arm; of a rare arm, a tenth of that arm's share.
_LEAST_CHANCE = 0.025
_LEAST_OVERLAP = 2 / 3
_SHOWN_TERMS, _BARS = 8, 20


@dataclass(frozen=True, eq=False)
class _Scores:
    values: Floats
    propensities: Floats
    comparable: Mask


class Observational(Treatment):
    """The response is the doubly robust score m1 - m0 + t (y - m1)/e - (1 - t)(y - m0)/(1 - e).

    The outcomes m1 and m0 and the propensity e are cross-fitted. Rows that have next to no match
    in the other arm count for nothing, since only extrapolation could give their effect.
    """

    models_covariates = True

    method = (
        "Effects are means of doubly robust scores, from cross-fitted ridge models of the outcome"
        " and a logistic model of the treatment, among the rows where the arms overlap."
    )

    @classmethod
    def asked(cls, options: QuestionOptions) -> bool:
        return bool(options.treatment) and options.observational

    def _learn(self, terms: Floats, rows: Ints, cases: Floats) -> Predictor | None:
        treated, outcome = self.treated[rows], self.measured.values[rows]
        if treated.all() or not treated.any():
            return None
        models = [ridge(terms[arm], outcome[arm], cases[arm]) for arm in (treated, ~treated)]
        models.append(logistic(terms, treated, cases))
        return lambda new: np.column_stack([model(new) for model in models])

    @cached_property
    def _scores(self) -> _Scores:
        treated, outcome, cases = self.treated, self.measured.values, self.design.cases.floats()
        smaller, fitted = int(min(treated.sum(), (~treated).sum())), None
        if smaller:
            # The treatment's own effect would hide the terms that the outcome needs.
            centred = outcome - np.where(treated, outcome[treated].mean(), outcome[~treated].mean())
            crossfit = CrossFit.of(self.design, [treated.astype(np.float64), centred], 2 * smaller)
            fitted = crossfit.predictions(self._learn, 3)
        if fitted is None:
            return _Scores(np.zeros(len(cases)), np.full(len(cases), 0.5), np.zeros_like(treated))
        m1, m0, e = fitted[:, 0], fitted[:, 1], np.clip(fitted[:, 2], 1e-12, 1 - 1e-12)
        low, high = (
            min(_LEAST_CHANCE, np.average(arm, weights=cases) / 10) for arm in (treated, ~treated)
        )
        values = m1 - m0 + np.where(treated, (outcome - m1) / e, (m0 - outcome) / (1 - e))
        varies = np.ptp(outcome) > 0
        alone = one_armed(self.design, controls(self.design), treated)
        return _Scores(values * varies, e, (e > low) & (e < 1 - high) & ~alone)

    def check_columns(self) -> None:
        super().check_columns()
        share = np.average(self._scores.comparable, weights=self.design.cases.floats())
        if share < _LEAST_OVERLAP:
            raise InputError(
                f"The arms of {self.options.treatment!r} do not overlap: {1 - share:.0%} of the "
                "rows have next to no match in the other arm, so effects cannot be compared. "
                "Leave out what was measured after the treatment with --exclude, or keep to rows "
                "that could have had either."
            )

    @cached_property
    def response(self) -> Floats:
        return self.response_among(self.design.cases)

    def response_among(self, cases: Weights) -> Floats:
        scores = self._scores
        counted = cases.floats() * scores.comparable
        average = counted @ scores.values / (counted.sum() or 1)
        return np.where(scores.comparable, scores.values, average)

    def _contrast(self, rows: Mask, inside: int, outside: int, sign: int = 1) -> Estimate:
        groups = ((inside, rows), (outside, ~rows))
        cells = [(factor, own & self._scores.comparable) for factor, own in groups if factor]
        estimate = self.design.contrast(self.response, cells, sign)
        # With one arm alone, a group's scores are the models' guess, and seem far too steady.
        if not all((own & arm).any() for _, own in cells for arm in (self.treated, ~self.treated)):
            return Estimate(estimate.method, None)
        return replace(estimate, method=f"{estimate.method}, of doubly robust scores")

    def effects(self, rows: Mask) -> tuple[float | None, float | None]:
        return self._contrast(rows, 1, 0).value, self._contrast(rows, 0, 1).value

    def _overlap(self, rows: Mask) -> Exhibit:
        scores = self._scores
        lines = {
            f"{where}, {arm}": (
                int(own.sum()),
                int((own & ~scores.comparable).sum()),
                *np.quantile(scores.propensities[own], [0, 0.5, 1]).tolist(),
            )
            for where, side in sides(rows).items()
            for arm, members in (("treated", self.treated), ("control", ~self.treated))
            if (own := side & members).any()
        }
        return Exhibit("overlap", ("rows", "no match", "least propensity", "median", "most"), lines)

    @cached_property
    def _balance(self) -> Exhibit:
        scores, treated, cases = self._scores, self.treated, self.design.cases.floats()
        chances = np.where(treated, scores.propensities, 1 - scores.propensities)
        reweighted, found = cases * scores.comparable / chances, {}
        if reweighted @ treated and reweighted @ ~treated:
            found = differences(self.design, controls(self.design), treated, cases, reweighted)
        worst = sorted(found.items(), key=lambda line: -max(map(abs, line[1])))[:_SHOWN_TERMS]
        return Exhibit("balance", ("standardised difference", "after weighting"), dict(worst))

    def figures(self, rows: Mask) -> Figures:
        unit: Unit = "points" if self.measured.binary else "number"
        wording, comparable = Plain(self.means).wording, self._scores.comparable
        remarks = [
            f"{self.arms.words} Effects are doubly robust, given {controls_words(self.design)}. "
            "They are causal only if these hold all that drives both the treatment and the "
            "outcome, and nothing that the treatment changed."
        ]
        if unmatched := np.count_nonzero(~comparable):
            remarks.append(f"The effects leave out the rows with no match: {unmatched:,} in all.")
        return Figures(
            f"effect on {self.measured.words}",
            wording.effect_claim,
            Figure.of("effect inside", self._contrast(rows, 1, 0), unit, rows & comparable),
            Figure.of("effect outside", self._contrast(rows, 0, 1), unit, ~rows & comparable),
            (Figure.of(wording.interaction, self._contrast(rows, 1, -1), unit),),
            tuple(
                self.means.difference(f"raw gap {where}", own & self.treated, own & ~self.treated)
                for where, own in sides(rows).items()
            ),
            tuple(remarks),
            (self._overlap(rows), self._balance),
        )

    def curves(self, rows: Mask) -> tuple[Curves, ...]:
        lines, edges = {}, np.linspace(0, 1, _BARS + 1)
        for name, arm in (("treated", self.treated), ("control", ~self.treated)):
            counts = np.histogram(self._scores.propensities[arm], edges)[0]
            lines[name] = edges, np.append(counts, counts[-1]) / max(1, counts.sum())
        return (Curves("Overlap of the arms", "propensity", "share of the arm", lines),)

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        return "difference of effects", self._contrast(rows, 1, -1, self.sign)
