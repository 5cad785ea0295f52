"""What a solve found. Every figure of a subgroup is worked out from the data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from abduce.arrays import Ints, Mask
from abduce.data.frames import Frame
from abduce.data.table import Source
from abduce.fca.conditions import Condition, Description, name_conditions, name_intent, places_in
from abduce.fca.queries import PANDAS, SQL, where
from abduce.problem.problem import Problem
from abduce.problem.route import Route
from abduce.targets.figures import Figure, Figures
from abduce.targets.qualities import quality_named
from abduce.targets.weights import Weights, sum_over

Status = Literal["optimal", "infeasible", "time_limit", "interrupted"]


def share(weights: Weights, rows: Mask) -> float:
    return weights.number(sum_over(weights.whole, rows))


@dataclass(frozen=True)
class Expected:
    """A subgroup's score on new rows, with a 95% interval."""

    score: float
    low: float
    high: float

    @property
    def may_be_chance(self) -> bool:
        return self.low <= 0 <= self.high


@dataclass(frozen=True)
class Standing:
    """A subgroup among the rows on which it was chosen: all, or those that a list has left."""

    rows: int
    size: int
    score: float
    expected: Expected | None


@dataclass(frozen=True)
class Covered:
    """What a list covers so far, as shares."""

    rows: float
    weight: float  # of the target's positive weight: for a 0/1 target, of the positives


@dataclass(frozen=True, eq=False, repr=False)
class Subgroup:
    problem: Problem  # with this subgroup's direction, class and regularisation
    levels: Ints
    loosest: Ints  # how far each condition may loosen for a rounder threshold
    objective: float  # what was maximised, net of the price
    bound: float  # on that, among the subgroups allowed in this place of the list
    status: Status = "optimal"
    shortest: bool = True  # whether no shorter description of these rows exists, for certain
    price: float = 0.0  # of each condition past the first
    place: int = 0  # in its list
    earlier: Mask | None = None  # the rows of the subgroups before it
    forecast: Callable[["Subgroup", bool], Expected | None] | None = None

    @cached_property
    def expected(self) -> Expected | None:
        """Its score on new rows, by cross-validation. The first use takes a moment."""
        return None if self.forecast is None else self.forecast(self, False)

    @cached_property
    def standing(self) -> Standing:
        problem, left = self.problem, self.problem.left
        if left is None:
            return Standing(problem.rows, self.size, self.score, self.expected)
        expected = None if self.forecast is None else self.forecast(self, True)
        score = share(problem.aim.target_weights, self.mask)
        return Standing(int(left.sum()), int((self.mask & left).sum()), score, expected)

    @property
    def gross(self) -> float:
        """The objective before the price."""
        return self.objective + self.price * self.problem.context.charged(self.levels)

    @property
    def covered(self) -> Covered:
        rows = self.mask if self.earlier is None else self.mask | self.earlier
        wanted = np.maximum(self.problem.target.weights.floats(), 0)
        return Covered(float(rows.mean()), float(wanted @ rows / (wanted.sum() or 1)))

    @cached_property
    def rule(self) -> Description:
        table = self.problem.table
        conditions = name_conditions(self.problem.context, table, self.levels, self.loosest)
        # A condition that a constraint names is shown as typed, and so means that on new rows too.
        typed = self.problem.typed_conditions()
        places = places_in(self.problem.context, self.levels)
        shown = (typed.get(place, own) for place, own in zip(places, conditions, strict=True))
        return Description(tuple(shown), table.reading)

    @property
    def description(self) -> str:
        return str(self.rule)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.rule.conditions

    @cached_property
    def intent(self) -> Description:
        """Every condition that all the subgroup's rows meet, each at its tightest."""
        context, table = self.problem.context, self.problem.table
        return name_intent(context, table, context.intent(self.mask))

    @cached_property
    def mask(self) -> Mask:
        """For each row of the problem, whether it is in the subgroup."""
        return self.problem.context.extent(self.levels)

    @property
    def extent(self) -> "pd.Index[Any]":
        """The labels of the subgroup's rows."""
        return self.problem.table.index[self.mask]

    def covers(self, data: Frame | Source) -> "pd.Series[bool]":
        """For each row of any table with these columns, whether it meets the description."""
        return self.rule.covers(data)

    @property
    def query(self) -> str:
        """The description for `DataFrame.query`."""
        return where(self.rule, self.problem.table, PANDAS)

    @property
    def sql(self) -> str:
        """The description as a SQL WHERE clause, without the keyword."""
        return where(self.rule, self.problem.table, SQL)

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def direction(self) -> str:
        return self.problem.options.question.direction

    @property
    def positive(self) -> Any:
        """The target's value of interest; a tuple of several; or None for a numeric target."""
        positives = self.problem.target.outcome.positives
        return positives if len(positives) > 1 else next(iter(positives), None)

    @property
    def exact_score(self) -> Fraction:
        return self.problem.target.weights.total(self.mask)

    @property
    def score(self) -> float:
        return share(self.problem.target.weights, self.mask)

    @property
    def inside(self) -> float | None:
        """The target's rate or mean in the subgroup."""
        return self.problem.target.means.of(self.mask)

    @property
    def outside(self) -> float | None:
        return self.problem.target.means.of(~self.mask)

    @property
    def overall(self) -> float | None:
        return self.problem.target.means.of(np.ones(self.problem.rows, bool))

    @property
    def lift(self) -> float | None:
        """Inside over overall, for a target that is never negative."""
        return self.problem.target.lift(self.mask)

    @property
    def wracc(self) -> float:
        """The subgroup's share of the rows, times the shift in the target's mean."""
        wracc = quality_named("wracc", self.problem.target, self.problem.binding.cases)
        return wracc.value(1, self.score)

    @property
    def effects(self) -> tuple[float | None, float | None] | None:
        """If the question is about an effect: its size inside, and outside."""
        return self.problem.target.effects(self.mask)

    @cached_property
    def figures(self) -> Figures:
        """Inside beside outside, with intervals that take no account of the search.

        They are of the rows on which it was chosen.
        """
        target = self.problem.among_left.target
        return target.figures(
            self.mask if self.problem.left is None else self.mask[self.problem.left]
        )

    @property
    def co_outcomes(self) -> dict[str, float]:
        binding = self.problem.binding
        return {name: share(binding.score(name), self.mask) for name in binding.co_outcomes}

    def _without_each(self) -> list[Mask]:
        missed = [~condition.covers(self.problem.table) for condition in self.conditions]
        misses = np.sum(missed, axis=0, dtype=np.int32)
        return [misses == rows for rows in missed]

    @cached_property
    def losses(self) -> tuple[float, ...]:
        """For each condition, what the score on the rows that count loses without it."""
        weights = self.problem.aim.target_weights
        return tuple(0.0 - share(weights, rows & ~self.mask) for rows in self._without_each())

    @cached_property
    def unanswered(self) -> tuple[Figure | None, ...]:
        """For each condition, the rows that it drops for a missing cell, if there are any."""
        table, target = self.problem.among_left.table, self.problem.among_left.target
        dropped = (~table.column(c.column).observed & ~c.covers(table) for c in self.conditions)
        return tuple(target.level(rows) if rows.any() else None for rows in dropped)

    @property
    def quality_losses(self) -> tuple[float, ...] | None:
        """The same for a curved quality, under which a condition may well cost score."""
        binding, quality = self.problem.aim, self.problem.quality
        if not quality.curved:
            return None
        points = (
            (binding.cases.total(r), share(binding.target_weights, r)) for r in self._without_each()
        )
        return tuple(self.gross - quality.value(float(n), max(0, score)) for n, score in points)

    def __repr__(self) -> str:
        return f"<Subgroup: {self.description}; {self.size:,} rows, score {self.score:.4f}>"


@dataclass(frozen=True)
class Conflict:
    """One of a set of constraints that cannot all hold, and how far its `quantity` can go.

    Each reach is (least, most), with None on a side that was not needed or not proven.
    """

    constraint: str
    quantity: str
    alone: tuple[float | None, float | None]
    with_others: tuple[float | None, float | None]


@dataclass(frozen=True, eq=False)
class Solution:
    problem: Problem
    status: Status
    route: Route
    subgroups: tuple[Subgroup, ...]
    bound: float | None
    conflicts: tuple[Conflict, ...] = ()
    fits: tuple[Any, ...] = ()  # what regularisation worked out, for each direction and class
    variables: Mapping[str, float] = field(default_factory=dict)  # a Pyomo or PuLP user's own
    extended: bool = False  # whether such a user's constraints apply too
    seconds: float = 0.0

    @property
    def solver(self) -> str:
        """What closed the bound."""
        return self.route.solver

    @property
    def nodes(self) -> int:
        return self.route.nodes

    @property
    def program(self) -> tuple[int, int] | None:
        """The rows and conditions that HiGHS got."""
        return self.route.program or self.route.shortening

    @property
    def best(self) -> Subgroup | None:
        return self.subgroups[0] if self.subgroups else None

    @property
    def score(self) -> float | None:
        return self.subgroups[0].score if self.subgroups else None

    @property
    def objective(self) -> float | None:
        return self.subgroups[0].objective if self.subgroups else None

    @property
    def max_conditions(self) -> int | None:
        return (self.subgroups[0].problem if self.subgroups else self.problem).max_conditions

    @property
    def price(self) -> float:
        """Of each condition past the first, for the first subgroup."""
        return self.subgroups[0].price if self.subgroups else 0.0
