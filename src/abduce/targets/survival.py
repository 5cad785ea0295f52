"""A time to an event, which may be censored: where is the hazard highest?"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import exp, sqrt
from typing import Any

import numpy as np

from abduce import limits
from abduce.arrays import Floats, Ints, Mask
from abduce.errors import InputError, listing
from abduce.fca.conditions import quoted
from abduce.options.groups import Options, QuestionOptions
from abduce.options.spelling import spelled
from abduce.targets import variables
from abduce.targets.design import Design
from abduce.targets.estimates import TAIL, Cells, Estimate, Z
from abduce.targets.figures import Curves, Exhibit, Figure, claim_about
from abduce.targets.modelled import Modelled
from abduce.targets.models import Groups, Latest, Model, Wording, effect_by_influence
from abduce.targets.regression import Cox, dense
from abduce.targets.variables import Variable
from abduce.targets.weights import Weights

_MOST_STEPS = 400


@dataclass(frozen=True, eq=False)
class Hazards(Model):
    time: Variable
    events: Mask
    design: Design
    held: Floats
    _latest: Latest[Cox] = field(default_factory=Latest, init=False)

    @cached_property
    def _clock(self) -> tuple[Floats, Ints]:
        """The distinct times, and each row's place among them."""
        return np.unique(self.time.values, return_inverse=True)

    @property
    def wording(self) -> Wording:
        event = quoted(str(self.design.options.event))
        return Wording(
            f"observed over expected events of {event}",
            claim_about("there are ", f" times the expected events of {event}"),
            "hazard ratio",
            "hazard ratio",
            "hazard ratio of the treatment",
            claim_about(f"the treatment multiplies the hazard of {event} by "),
            spelled(
                "A hazard ratio is the treated hazard over the control's. Where events are bad, "
                "--direction low finds where the treatment helps most."
            ),
            "ratio of hazard ratios",
            "log ",
        )

    def holding(self, terms: Any) -> Model:
        if terms.shape[0] * terms.shape[1] > limits.CELLS // 5:
            raise InputError(
                f"--adjust gives {terms.shape[1]:,} terms, too many for a Cox model on "
                f"{terms.shape[0]:,} rows. Group the labels."
            )
        return replace(self, held=dense(terms))

    def _fit(self, columns: list[Mask], cases: Floats) -> Cox:
        terms = np.asfortranarray(np.column_stack([*columns, self.held]))
        return Cox(terms, self._clock[1], self.events, cases)

    @cached_property
    def _overall(self) -> Cox:
        return self._fit([], self.design.cases.floats())

    def residuals(self, cases: Weights) -> Floats:
        fit = self._overall if cases is self.design.cases else self._fit([], cases.floats())
        return fit.residuals

    def effects(self, treated: Mask, cases: Weights) -> tuple[Floats, float]:
        return effect_by_influence(self._fit([treated], cases.floats()), treated, cases)

    def contrast(self, cells: Cells, sign: int = 1) -> Estimate:
        """On the scale of log hazards, on which a group without events has no place."""
        factors, groups = zip(*cells, strict=True)
        fit = self._latest.of(groups, lambda: self._fit(list(groups), self.design.cases.floats()))
        if not all(fit.cases @ (rows & self.events) for factor, rows in cells if factor):
            return Estimate("Cox model", None)
        return fit.estimate(np.append(factors, np.zeros(self.held.shape[1])), self.design, sign)

    def difference(self, name: str, cells: Cells) -> Figure:
        found = self.contrast(cells)
        if found.value is None:
            return Figure(name, None, None, "ratio")
        value, *ends = (exp(min(log, 700)) for log in (found.value, *(found.interval or ())))
        return Figure(name, value, (ends[0], ends[1]) if ends else None, "ratio")

    def _events(self, rows: Mask) -> tuple[float, float]:
        """Observed and expected."""
        cases = self.design.cases.floats() * rows
        return float(cases @ self.events), float(cases @ self._overall.expected)

    def levels(self, groups: Groups) -> tuple[Figure, ...]:
        return tuple(self._level(*group) for group in groups.items())

    def _level(self, where: str, rows: Mask) -> Figure:
        observed, expected = self._events(rows)
        figure = Figure(f"O/E {where}", None, None, "ratio", int(rows.sum()))
        if not expected:
            return figure
        ratio, interval = observed / expected, None
        if observed and self.design.simple:
            interval = ratio * exp(-Z / sqrt(observed)), ratio * exp(Z / sqrt(observed))
        return replace(figure, value=ratio, interval=interval)

    @property
    def remarks(self) -> tuple[str, ...]:
        return ("O/E is the events observed, over those expected in these rows' times at risk.",)

    def _kaplan_meier(self, rows: Mask) -> tuple[Floats, Floats]:
        """From time 0 to the last of these rows."""
        times, places = self._clock
        own = Cox(self.held, places, self.events, self.design.cases.floats() * rows)
        at_risk = own.at_risk(own.cases)
        seen = at_risk > 0
        surviving = np.cumprod(np.maximum(1 - own.deaths[seen] / at_risk[seen], 0))
        return np.append(0, times[seen]), np.append(1, surviving)

    def exhibits(self, groups: Groups) -> tuple[Exhibit, ...]:
        lines = {}
        for name, rows in groups.items():
            (observed, expected), (times, surviving) = self._events(rows), self._kaplan_meier(rows)
            median = next(iter(times[surviving <= 0.5 + 1e-12].tolist()), None)
            lines[name] = (observed, expected, observed - expected, median)
        header = ("observed", "expected", "excess", f"median {self.time.words}")
        return (Exhibit("events", header, lines),)

    def curves(self, groups: Groups) -> tuple[Curves, ...]:
        lines = {}
        for name, rows in groups.items():
            times, surviving = self._kaplan_meier(rows)
            kept = np.unique(np.linspace(0, len(times) - 1, _MOST_STEPS).astype(np.int64))
            lines[name] = times[kept], surviving[kept]
        return (Curves("Kaplan-Meier curves", self.time.name, "share without the event", lines),)


class Survival(Modelled):
    """The response is the event less the cumulative hazard at the row's time (Nelson and Aalen).

    Its sum over a subgroup is the log-rank test's observed less expected events.
    """

    method = (
        "Rows counted by their martingale residuals, and hazard ratios are from Cox models with "
        "Breslow's ties."
    )

    @staticmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        return [(options.event, "event")] if options.event else []

    @staticmethod
    def clashes(options: Options) -> Iterable[str]:
        question = options.question
        if not question.target or question.positive or question.each_class:
            yield "--event needs a time as the --target, without --positive or --each-class."
        if question.ranks or question.prediction or question.slope or question.observational:
            yield "--event does not combine with --ranks, --prediction, --slope or --observational."

    @cached_property
    def outcome(self) -> Variable:
        name = str(self.options.target)
        whole = self.table.whole(name)
        if whole.kind != "numeric":
            raise InputError(
                f"With --event, the target {name!r} must be a length of time as a number, but "
                f"holds {listing(variables.classes(whole))}."
            )
        times = self.table.column(name).numbers()
        if times.min() < 0:
            raise InputError(
                f"The time {name!r} is negative at {self.table.place(int(times.argmin()))}: "
                f"{times.min():g}. If that stands for no answer, name it with --missing."
            )
        return Variable(name, times)

    @cached_property
    def measured(self) -> Variable:
        """The event, since a mean of censored times means nothing."""
        name = str(self.options.event)
        whole = self.table.whole(name)
        if texts := self.options.observed:
            named = {text: variables.value_named(self.table, name, text) for text in texts}
            for text, value in named.items():
                if value is None and not self.table.resampled:
                    raise variables.no_such_value(whole, "event", text)
            values = tuple(text if value is None else value for text, value in named.items())
            return variables.indicator(self.table.column(name), values)
        if (observed := variables.truth(whole)) is None:
            raise InputError(
                f"The event {name!r} has the values {listing(variables.classes(whole))}. Name "
                "the one that marks an observed event with --observed; the others count as "
                "censored."
            )
        return variables.indicator(self.table.column(name), (observed,))

    @cached_property
    def model(self) -> Hazards:
        nothing = np.empty((self.table.rows, 0))
        return Hazards(self.outcome, self.measured.values == 1, self.design, nothing)

    def check_columns(self) -> None:
        if not self.model.events.any():
            raise InputError(
                f"No row has an event: all times are censored by {self.options.event!r}."
            )

    @property
    def words(self) -> str:
        return f"hazard of {quoted(self.measured.name)}"

    def test(self, rows: Mask) -> tuple[str, Estimate]:
        quantity, wald = super().test(rows)
        if not self.design.simple or not self.weights.mass or rows.all() or not rows.any():
            return quantity, wald
        from scipy.stats import CensoredData, logrank

        times, events = self.outcome.values, self.model.events
        inside, outside = (CensoredData.right_censored(times[r], ~events[r]) for r in (rows, ~rows))
        with np.errstate(invalid="ignore", divide="ignore"):
            found = logrank(inside, outside, alternative="greater" if self.sign > 0 else "less")
        p_value, interval = float(np.nan_to_num(found.pvalue, nan=1)), wald.interval
        # At the margin the two methods can differ. The more cautious one then decides for both.
        if interval and max(p_value, wald.p_value) >= TAIL:
            (low, high), p_value = interval, max(p_value, TAIL)
            interval = (min(low, 0), high) if self.sign > 0 else (low, max(high, 0))
        return quantity, Estimate("log-rank test", wald.value, interval, p_value)
