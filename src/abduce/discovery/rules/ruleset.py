"""A rule set as a result. Every figure is worked out from the data."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import pandas as pd

from abduce.arrays import Ints, Mask
from abduce.data.frames import Frame
from abduce.data.table import Source, Table
from abduce.errors import InputError
from abduce.problem.application import Hits
from abduce.problem.problem import Problem
from abduce.problem.solution import Status, Subgroup, share
from abduce.targets.weights import Weights, combine


def classes_of(problem: Problem) -> Mask:
    """Which rows the rules should cover."""
    labels = problem.target.labels
    options = problem.options.question
    if labels is None or options.each_class or options.direction == "both":
        raise InputError("Rules describe one class of a target. Name it with --positive.")
    return labels


def error_weights(problem: Problem) -> Weights:
    """What it costs to get each row wrong. Balancing keeps their sum."""
    cases, labels = problem.binding.cases, classes_of(problem)
    sides = [cases.times(Weights(rows * 1)) for rows in (labels, ~labels)]
    if not problem.options.rules.balanced or not all(side.mass for side in sides):
        return cases
    half: Fraction = cases.mass * cases.unit / 2
    return combine([(half / (side.mass * side.unit), side) for side in sides])


@dataclass(frozen=True)
class ExpectedRisk:
    """The risk on new rows, with a 95% interval."""

    risk: float
    low: float
    high: float


@dataclass(frozen=True)
class Contribution:
    """What a rule adds to those before it."""

    rows: int
    rate: float | None  # of positives among those rows
    recall: float  # of the rules so far
    risk: float


@dataclass(frozen=True)
class Pricing:
    """How much work the bound took."""

    rounds: int = 0
    generated: int = 0  # rules that went through the master
    listed: int = 0  # rules within the gap
    nodes: int = 0  # of the search


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet:
    """Predicts the positive class where any of its rules holds.

    `loss` and `bound` are in rows, or in their case weights. No set with at most `budget`
    conditions has a loss below `bound`.
    """

    problem: Problem
    status: Status
    subgroups: tuple[Subgroup, ...]  # the rules, from the one that does most
    budget: int
    bound: float
    expected: ExpectedRisk | None = None
    pricing: Pricing = Pricing()
    rationed: bool = False  # whether it ran out of the effort that a default run has
    seconds: float = 0.0

    @property
    def conditions(self) -> int:
        return sum(len(subgroup.conditions) for subgroup in self.subgroups)

    @cached_property
    def weights(self) -> Weights:
        return error_weights(self.problem)

    @cached_property
    def first(self) -> Ints:
        """For each row of the problem, the place of the first rule that holds, or -1."""
        return first_of([subgroup.mask for subgroup in self.subgroups], self.problem.rows)

    @property
    def mask(self) -> Mask:
        return self.first >= 0

    @property
    def loss(self) -> float:
        """The positives that no rule covers, and each negative once for each rule that does."""
        labels = classes_of(self.problem)
        parts = [labels & ~self.mask, *(s.mask & ~labels for s in self.subgroups)]
        return float(sum(self.weights.total(rows) for rows in parts))

    @property
    def errors(self) -> float:
        return float(self.weights.total(self.mask != classes_of(self.problem)))

    def _risk(self, predicted: Mask) -> float:
        wrong = predicted != classes_of(self.problem)
        return share(self.weights, wrong) / self.weights.number(self.weights.mass)

    @property
    def risk(self) -> float:
        """The weighted share of wrong predictions."""
        return self._risk(self.mask)

    @property
    def risk_without_rules(self) -> float:
        return self._risk(np.zeros(self.problem.rows, bool))

    def _hits(self, rows: Mask) -> Hits:
        return Hits.of(rows, classes_of(self.problem), self.problem.binding.cases.floats())

    def rate(self, rows: Mask) -> float | None:
        """The share of positives among these rows."""
        return self._hits(rows).precision

    @property
    def precision(self) -> float | None:
        return self.rate(self.mask)

    @property
    def recall(self) -> float | None:
        return self._hits(self.mask).recall

    @cached_property
    def contributions(self) -> tuple[Contribution, ...]:
        found = []
        for place in range(len(self.subgroups)):
            own, so_far = self.first == place, self.mask & (self.first <= place)
            recall = self._hits(so_far).recall or 0.0
            found.append(Contribution(int(own.sum()), self.rate(own), recall, self._risk(so_far)))
        return tuple(found)

    def fits(self, data: Frame | Source) -> "pd.Series[int]":
        """For each row of any table with these columns, the first rule that holds, or -1."""
        index = Table(data, self.problem.table.reading).index
        masks = [subgroup.covers(data).to_numpy() for subgroup in self.subgroups]
        return pd.Series(first_of(masks, len(index)), index, name="rule")

    def covers(self, data: Frame | Source) -> "pd.Series[bool]":
        """For each row of any table with these columns, whether some rule holds."""
        return (self.fits(data) >= 0).rename("in_rule_set")

    @property
    def description(self) -> str:
        return " or ".join(f"({s.description})" for s in self.subgroups) or "no rows"

    @property
    def sql(self) -> str:
        """The set as a SQL WHERE clause, without the keyword."""
        clauses = " OR ".join(f"({subgroup.sql})" for subgroup in self.subgroups)
        # The outer brackets keep the meaning when a caller appends AND.
        return f"({clauses})" if len(self.subgroups) > 1 else clauses or "1 = 0"

    @property
    def query(self) -> str:
        """The set for `DataFrame.query`."""
        if self.subgroups:
            return " or ".join(f"({subgroup.query})" for subgroup in self.subgroups)
        nothing = self.problem.context.nothing()
        return f"not ({Subgroup(self.problem, nothing, nothing, 0, 0).query})"


def first_of(masks: list[Mask], rows: int) -> Ints:
    first = np.full(rows, -1)
    for place, mask in reversed(list(enumerate(masks))):
        first[mask] = place
    return first
