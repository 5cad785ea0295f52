"""What a solve found. Every figure of a subgroup is worked out from the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from abduce.fca.conditions import Condition, Description, name_conditions
from abduce.fca.jit import Floats, Ints, Mask
from abduce.fca.queries import PANDAS, SQL, where
from abduce.fca.table import Source
from abduce.problem.problem import Problem
from abduce.problem.weights import Weights

Status = Literal["optimal", "infeasible", "time_limit", "interrupted"]


def share(weights: Weights, rows: Mask) -> float:
    """A sum of weights, with rounding noise shown as 0."""
    whole = int(weights.whole @ rows)
    return float(whole * weights.unit) if abs(whole) > weights.tolerance else 0.0


def weighted_mean(values: Floats, cases: Floats, rows: Mask) -> float | None:
    total = cases @ rows
    return float(cases @ (values * rows) / total) if total > 0 else None


@dataclass(frozen=True, eq=False, repr=False)
class Subgroup:
    problem: Problem  # with this subgroup's direction, class and regularisation
    levels: Ints
    loosest: Ints  # how far each condition may loosen for a rounder threshold
    objective: float  # what was maximised
    bound: float  # on that, among the subgroups allowed in this place of the list
    status: Status = "optimal"
    shortest: bool = True  # whether no shorter description of these rows exists, for certain

    @cached_property
    def rule(self) -> Description:
        table = self.problem.table
        conditions = name_conditions(self.problem.context, table, self.levels, self.loosest)
        return Description(conditions, table.reading)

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
        levels = context.intent(self.mask)
        return Description(name_conditions(context, table, levels, levels), table.reading)

    @cached_property
    def mask(self) -> Mask:
        """For each row of the problem, whether it is in the subgroup."""
        return self.problem.context.extent(self.levels)

    @property
    def extent(self) -> "pd.Index[Any]":
        """The labels of the subgroup's rows."""
        return self.problem.table.index[self.mask]

    def covers(self, data: pd.DataFrame | Source) -> "pd.Series[bool]":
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
        return self.problem.options.direction

    @property
    def positive(self) -> Any:
        """The target's value of interest, or None for a numeric target."""
        return self.problem.binding.target.positive

    @property
    def exact_score(self) -> Fraction:
        return self.problem.binding.target_weights.total(self.mask)

    @property
    def score(self) -> float:
        return share(self.problem.binding.target_weights, self.mask)

    def _mean(self, rows: Mask) -> float | None:
        binding = self.problem.binding
        return weighted_mean(binding.target.values, binding.cases.floats(), rows)

    @property
    def inside(self) -> float | None:
        """The target's rate or mean in the subgroup."""
        return self._mean(self.mask)

    @property
    def outside(self) -> float | None:
        return self._mean(~self.mask)

    @property
    def overall(self) -> float | None:
        return self._mean(np.ones(self.problem.rows, bool))

    @property
    def lift(self) -> float | None:
        """Inside over overall, for a target that is never negative."""
        inside, overall = self.inside, self.overall
        usable = overall and self.problem.binding.target.values.min() >= 0
        return inside / overall if usable and overall and inside is not None else None

    @property
    def wracc(self) -> float:
        """The subgroup's share of the rows, times the shift in the target's mean."""
        binding = self.problem.binding
        if self.problem.options.target is None:
            return self.score / self.problem.rows
        return self.score * binding.excess / float(binding.cases.mass * binding.cases.unit)

    @property
    def effects(self) -> tuple[float | None, float | None] | None:
        """In a trial, the treated mean less the control mean: inside, and outside."""
        treatment = self.problem.binding.treatment
        if treatment is None:
            return None

        def effect(rows: Mask) -> float | None:
            treated, control = (self._mean(rows & (treatment.values == arm)) for arm in (1, 0))
            return None if treated is None or control is None else treated - control

        return effect(self.mask), effect(~self.mask)

    @property
    def co_outcomes(self) -> dict[str, float]:
        binding, names = self.problem.binding, self.problem.options.all_co_outcomes
        return {name: share(binding.score(name), self.mask) for name in names}

    @cached_property
    def losses(self) -> tuple[float, ...]:
        """For each condition, what the score loses without it."""
        weights, table = self.problem.binding.target_weights, self.problem.table
        missed = [~condition.covers(table) for condition in self.conditions]
        misses = np.sum(missed, axis=0, dtype=np.int32)
        return tuple(0.0 - share(weights, rows & (misses == 1)) for rows in missed)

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
    solver: str  # what closed the bound
    subgroups: tuple[Subgroup, ...]
    bound: float | None
    nodes: int = 0
    program: tuple[int, int] | None = None  # the rows and conditions that HiGHS got
    conflicts: tuple[Conflict, ...] = ()
    fits: tuple[Any, ...] = ()  # what regularisation worked out, for each direction and class
    variables: Mapping[str, float] = field(default_factory=dict)  # a Pyomo or PuLP user's own
    extended: bool = False  # whether such a user's constraints apply too
    seconds: float = 0.0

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
