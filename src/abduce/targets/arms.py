"""A treatment's two arms, and whether the covariates are alike in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Any

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.data.table import Table
from abduce.errors import InputError, listing
from abduce.options.groups import QuestionOptions
from abduce.targets import variables
from abduce.targets.design import Design
from abduce.targets.terms import Regressor, terms_of

_CONTROLS = ("control", "placebo", "untreated")
# How often chance alone may pass for a difference between the arms.
_FALSE_ALARMS = 0.001
_NEGLIGIBLE = 0.1  # a standardised difference


@dataclass(frozen=True)
class Arms:
    """The treatment's values in each arm. An arm that the table lacks has none."""

    treated: tuple[Any, ...]
    control: tuple[Any, ...]
    unknown: tuple[str, ...] = ()  # named by the user, but not in the table

    @classmethod
    def of(cls, table: Table, options: QuestionOptions) -> "Arms":
        name = str(options.treatment)
        values, texts = variables.classes(table.whole(name)), (*options.treated, *options.control)
        named = {text: variables.value_named(table, name, text) for text in texts}
        treated, control = (
            [named[text] for text in own if named[text] is not None]
            for own in (options.treated, options.control)
        )
        rest = [value for value in values if value not in treated + control]
        if not options.control:
            control = [value for value in rest if str(value).casefold() in _CONTROLS]
            if not texts and (yes := variables.truth(table.whole(name))) is not None:
                control = [value for value in rest if value != yes]
                treated = [value for value in rest if value == yes]
            elif treated and len(rest) == 1:
                control = rest
        rest = [value for value in values if value not in treated + control]
        if not options.treated and control and len(rest) == 1:
            treated = rest
        return cls(tuple(treated), tuple(control), tuple(t for t in texts if named[t] is None))

    def check(self, table: Table, name: str) -> None:
        values = listing(variables.classes(table.whole(name)))
        if self.unknown:
            raise variables.no_such_value(table.whole(name), "treatment", self.unknown[0])
        if set(self.treated) & set(self.control):
            raise InputError("One value cannot be both --treated and --control.")
        if not (self.treated and self.control):
            raise InputError(
                f"The treatment {name!r} has the values {values}. It must have two arms: name "
                "them with --treated and --control."
            )

    @property
    def words(self) -> str:
        return f"Treated: {listing(self.treated)}. Control: {listing(self.control)}."


def _terms(design: Design, names: Sequence[str]) -> Iterator[tuple[Regressor, Floats]]:
    rows = np.arange(design.table.rows)
    for name in names:
        yield from ((term, term.at(rows)) for term in terms_of(design.table.column(name)))


def _standardised_difference(values: Floats, treated: Mask, cases: Floats, by: Floats) -> float:
    """Of the arms' means, weighted `by`, in standard deviations within the arms as they are."""
    variance = gap = 0.0
    for side, arm in ((1, treated), (-1, ~treated)):
        own, weighted = cases * arm, by * arm
        variance += own @ (values - own @ values / own.sum()) ** 2 / own.sum() / 2
        gap += side * (weighted @ values) / weighted.sum()
    return float(gap / (sqrt(variance) if variance > 1e-18 else values.std() or 1))


def differences(
    design: Design, names: Sequence[str], treated: Mask, cases: Floats, reweighted: Floats
) -> dict[str, tuple[float, float]]:
    """For each term of these columns, the arms' standardised difference before and after."""
    return {
        term.name: (
            _standardised_difference(values, treated, cases, cases),
            _standardised_difference(values, treated, cases, reweighted),
        )
        for term, values in _terms(design, names)
    }


def one_armed(design: Design, names: Sequence[str], treated: Mask) -> Mask:
    """The rows in a label, or at a column's end, that one arm lacks by more than chance.

    A smooth propensity blurs such an edge, and so would vouch for rows that have no match.
    """
    rows = np.zeros(len(treated), bool)
    for column in map(design.table.column, names):
        # Missing cells come first, and count as a label.
        codes = column.codes.astype(np.intp) + 1
        counts = np.bincount(codes)
        for arm in (treated, ~treated):
            lacking, stretch = np.bincount(codes, arm) == 0, counts.copy()
            if column.ordered:
                below = np.logical_and.accumulate(lacking[1:])
                above = np.logical_and.accumulate(lacking[:0:-1])[::-1]
                stretch[1:] = below * (counts[1:] @ below) + above * (counts[1:] @ above)
            rows |= (lacking & ((1 - arm.mean()) ** stretch < _FALSE_ALARMS))[codes]
    return rows


def unbalanced(design: Design, treated: Mask) -> list[str]:
    """The covariates on which the arms differ by more than randomisation allows, worst first."""
    cases, found = design.cases.floats(), []
    arm = treated - np.average(treated, weights=cases)
    spread = np.average(arm**2, weights=cases)
    for term, values in _terms(design, design.covariates):
        centred = cases * (values - cases @ values / cases.sum())
        parts = centred * arm
        totals = np.bincount(design.units, parts) if design.options.unit else parts
        # Each variance is too small for some rare label: the larger is safe for all.
        variance = max(totals @ totals, spread * (centred @ centred))
        found.append((abs(parts.sum()) / sqrt(variance) if variance > 1e-18 else 0.0, term))
    limit = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / max(1, len(found)))
    everyone = np.arange(design.table.rows)
    names = (
        term.column.name
        for z, term in sorted(found, key=lambda own: -own[0])
        if z > limit
        and abs(_standardised_difference(term.at(everyone), treated, cases, cases)) > _NEGLIGIBLE
    )
    return list(dict.fromkeys(names))
