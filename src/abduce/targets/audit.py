"""A model's predictions beside the truth: where is it worst?"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.data.column import plain
from abduce.data.labels import as_number, find
from abduce.data.table import Table
from abduce.errors import InputError, listing
from abduce.fca.conditions import quoted
from abduce.options.groups import Options, QuestionOptions
from abduce.options.spelling import spelled
from abduce.targets import variables
from abduce.targets.estimates import Estimate, two_proportions
from abduce.targets.figures import Figures, claim_about
from abduce.targets.outcome import Outcome
from abduce.targets.target import Null
from abduce.targets.variables import Derived, Variable

_CERTAINTY = 1e-15
_SIGNED = "Underprediction is the outcome less the prediction; --direction low finds the opposite."


def _wrong(truth: Floats, predicted: Floats) -> Floats:
    return np.asarray(truth != (predicted > 0.5), np.float64)


def _log_loss(truth: Floats, predicted: Floats) -> Floats:
    return -np.log(np.maximum(np.where(truth == 1, predicted, 1 - predicted), _CERTAINTY))


@dataclass(frozen=True)
class _Metric:
    name: str  # of its mean
    loss_name: str
    loss: Callable[[Floats, Floats], Floats]
    classes: bool = False  # whether it needs a target with a positive class
    among: int | None = None  # the only true class that it counts


_METRICS = {
    "error": _Metric("error rate", "errors", _wrong, True),
    "false-positive": _Metric("false-positive rate", "false positives", _wrong, True, 0),
    "false-negative": _Metric("false-negative rate", "false negatives", _wrong, True, 1),
    "log-loss": _Metric("mean log-loss", "log-loss", _log_loss, True),
    "squared": _Metric("mean squared error", "squared error", lambda y, p: (y - p) ** 2),
    "absolute": _Metric("mean absolute error", "absolute error", lambda y, p: np.abs(y - p)),
    "calibration": _Metric("mean underprediction", "underprediction", lambda y, p: y - p),
}


class Audit(Outcome):
    """The response is each row's loss. Rows that the metric does not count are dropped."""

    @staticmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        return [(options.prediction, "prediction")] if options.prediction else []

    @staticmethod
    def clashes(options: Options) -> Iterable[str]:
        question = options.question
        others = question.objective, question.each_class, question.treatment, question.slope
        if not question.target:
            yield "--prediction needs the truth beside it. Name that with --target."
        if any(others) or options.regularization.rasch:
            yield (
                "--prediction does not combine with --objective, --each-class, --treatment, "
                "--slope or --rasch."
            )

    @classmethod
    def unusable(cls, table: Table, options: QuestionOptions) -> Iterable[tuple[str, Mask]]:
        yield "without a prediction", ~table.whole(str(options.prediction)).observed
        metric = _METRICS.get(options.metric or "")
        if metric and metric.among is not None and options.target:
            everyone = table.afresh(table.reading, keep_columns=True)
            truth = variables.target(everyone, options.target, options.positive)
            if truth.binary:
                which = f"that the {metric.name} does not count"
                yield which, truth.values != metric.among

    @cached_property
    def _by_label(self) -> bool:
        """Whether any other label than the true one is an error, with no positive class."""
        whole = self.table.whole(str(self.options.target))
        if self.options.positive or variables.truth(whole) is not None:
            return False
        labelled = whole.kind != "numeric" or len(whole.values) <= 2
        return self.options.metric == "error" or (self.options.metric is None and labelled)

    @cached_property
    def outcome(self) -> Variable:
        if not self._by_label:
            return self.inner.outcome
        column = self.table.column(str(self.options.target))
        return Variable(column.name, column.numbers())

    @cached_property
    def metric(self) -> _Metric:
        usual = "error" if self._by_label or self.outcome.binary else "squared"
        return _METRICS[self.options.metric or usual]

    @cached_property
    def _meanings(self) -> dict[Any, Any] | None:
        """If the predictions are the target's own labels: the target's value for each of them."""
        name = str(self.options.target)
        truth, prediction = self.table.whole(name), self.table.whole(str(self.options.prediction))
        if len(prediction.values) > 2 * len(truth.values) + 2:
            return None
        known, given = list(map(plain, truth.values)), variables.classes(prediction)
        labels = self.table.source.labels.get(name, {})
        spelled = [labels.get(as_number(value), value) for value in given]
        if (yes := variables.truth(prediction)) is not None and variables.truth(truth) is not None:
            spelled = [value == yes for value in given]
        places = zip(given, (find(value, known) for value in spelled), strict=True)
        found = {value: known[place] for value, place in places if place is not None}
        # A model may predict a class that these rows lack, but a fraction is no class.
        fractions = any(isinstance(value, float) and value not in found for value in given)
        return None if fractions or 2 * len(found) < len(given) else found

    def _for_each_label(self, number: Callable[[Any], float]) -> Floats:
        """For each row, a number for the target's value that is predicted (None if unknown)."""
        column, meanings = self.table.column(str(self.options.prediction)), self._meanings or {}
        numbers = [number(meanings.get(plain(value))) for value in column.values]
        return column.spread(np.array(numbers, np.float64), np.nan)

    def _misses(self) -> Floats:
        if self._meanings is None:
            raise self._mismatch("the target's own labels, or else needs --positive")
        column = self.table.column(self.outcome.name)
        codes = {plain(value): code for code, value in enumerate(column.values)}
        return 1.0 * (self._for_each_label(lambda label: codes.get(label, -1)) != column.codes)  # type: ignore[no-any-return]

    def _predicted(self) -> Floats:
        """A number, a level's rank, or the probability of the positive class."""
        name, outcome = str(self.options.prediction), self.outcome
        whole = self.table.whole(name)
        if outcome.binary and self._meanings:
            positives = list(outcome.positives)
            return self._for_each_label(lambda label: find(label, positives) is not None)
        if outcome.levels and len(self._meanings or ()) == len(variables.classes(whole)):
            ranks = {level: rank for rank, level in enumerate(outcome.levels)}
            return self._for_each_label(lambda label: ranks.get(str(label), np.nan))
        if whole.kind != "numeric" and variables.truth(whole) is None:
            raise self._mismatch("numbers, or the target's own labels")
        values = variables.measure(whole, self.table.column(name), "prediction").values
        if outcome.binary and (values.min() < 0 or values.max() > 1):
            raise self._mismatch("probabilities from 0 to 1, or the target's own labels")
        return values

    def _mismatch(self, wanted: str) -> InputError:
        whole = self.table.whole(str(self.options.prediction))
        return InputError(
            f"The prediction {whole.name!r} must hold {wanted}, but has "
            f"{listing(variables.classes(whole), 4)}."
        )

    @cached_property
    def measured(self) -> Variable:
        metric = self.metric
        if self._by_label:
            losses = self._misses()
        elif metric.classes and not self.outcome.binary:
            raise InputError(
                f"--metric {self.options.metric} is for classes. Name the target's positive one "
                "with --positive."
            )
        else:
            losses = metric.loss(self.outcome.values, self._predicted())
        positives = (1,) if metric.loss is _wrong else ()
        name = str(self.options.prediction)
        return Derived(name, losses, positives, called=f"{metric.loss_name} of {quoted(name)}")

    @property
    def why_flat(self) -> str:
        return f"The {self.words} is {self.measured.values[0]:g} throughout"

    @property
    def words(self) -> str:
        return f"{self.metric.name} of {quoted(str(self.options.prediction))}"

    @property
    def _signed(self) -> bool:
        return self.options.metric == "calibration"

    def figures(self, rows: Mask) -> Figures:
        figures, measure = super().figures(rows), "weighted " * bool(self.options.weights)
        measure += self.words
        return replace(
            figures,
            measure=measure,
            claim=claim_about(f"the {measure} is "),
            inside=replace(figures.inside, name=f"{self.metric.name} inside"),
            outside=replace(figures.outside, name=f"{self.metric.name} outside"),
            remarks=figures.remarks + (spelled(_SIGNED),) * self._signed,
        )

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        quantity = f"difference in {self.metric.name}"
        if not (self.measured.binary and self.design.simple):
            return quantity, self.model.contrast([(1, rows), (-1, ~rows)], self.sign)
        # A low rate inside is a high one outside, and Fisher's test looks for a high one.
        wrong, (first, second) = self.response == 1, (rows, ~rows)[:: self.sign]
        counts = (first & wrong, first, second & wrong, second)
        found = two_proportions(*(int(np.count_nonzero(own)) for own in counts))
        if self.sign < 0 and found.value is not None and found.interval:
            low, high = found.interval
            found = replace(found, value=-found.value, interval=(-high, -low))
        return quantity, found

    @property
    def null(self) -> Null | None:
        # Even a calibrated model's errors spread more in some places than in others.
        if self._signed:
            return None
        return Null(
            "marginal",
            (self.outcome.name, self.measured.name),
            "The model's loss is independent of the covariates.",
            "Rejecting it shows that the loss depends on them. It does not show that this "
            "subgroup is the true one, or that a better model is possible there.",
        )
