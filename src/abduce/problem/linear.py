"""The problem as both solvers take it: a context, and linear forms in integers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import ceil, floor

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.errors import InputError
from abduce.fca.context import Context
from abduce.targets.weights import CAPACITY, Weights, common_unit, rounding_room, sum_over

# Beyond any sum of weights, and still safe to add to one.
INFINITY = 2**61

# A flag is 1 when, for one of its (chain, lowest, highest), the description's level lies between.
Flag = tuple[tuple[int, int, int], ...]


@dataclass(frozen=True, eq=False)
class Form:
    """The weight of the subgroup's rows, plus terms on its description, plus a constant."""

    rows: Weights
    flags: Mapping[Flag, Fraction] = field(default_factory=dict)
    per_condition: Fraction = Fraction(0)
    constant: Fraction = Fraction(0)

    def value(self, levels: Ints, length: int, extent: Mask) -> Fraction:
        described = sum(weight for flag, weight in self.flags.items() if raised(flag, levels))
        return self.rows.total(extent) + described + self.per_condition * length + self.constant

    def at_least_zero(self, strictly: bool = False) -> "Inequality":
        """The constraint `self >= 0`, or `self > 0`, in integers."""
        rows, terms = self.rows, [*self.flags.values(), self.per_condition]
        unit = common_unit([rows.unit * bool(rows.mass), *terms])
        mass = rows.mass * rows.unit + sum(map(abs, terms)) + abs(self.per_condition) * 1000
        if mass / unit <= CAPACITY:
            times = int(rows.unit / unit) if rows.mass else 0
            whole, slack = rows.whole * times, rows.tolerance * times
        else:
            unit = mass / (CAPACITY // 2)
            slack = rounding_room(len(rows.whole)) + ceil(rows.tolerance * rows.unit / unit)
            whole = np.rint(rows.whole * float(rows.unit / unit)).astype(np.int64)
        edge = -self.constant / unit
        least = floor(edge) + 1 + slack if strictly else ceil(edge) - slack
        return Inequality(
            whole,
            min(max(least, -INFINITY), INFINITY),
            {flag: round(weight / unit) for flag, weight in self.flags.items() if weight and flag},
            round(self.per_condition / unit),
            0 if strictly else slack,
        )


@dataclass(frozen=True, eq=False)
class Inequality:
    """<s, rows> + the raised flags' weights + per_condition * length >= floor."""

    rows: Ints
    floor: int
    flags: Mapping[Flag, int] = field(default_factory=dict)
    per_condition: int = 0
    slack: int = 0  # by which the floor was lowered, for rounded weights

    @property
    def is_size(self) -> bool:
        """Whether it is a floor on the number of rows."""
        return not self.flags and not self.per_condition and bool((self.rows == 1).all())

    def holds(self, levels: Ints, length: int, extent: Mask, surely: bool = False) -> bool:
        described = sum(weight for flag, weight in self.flags.items() if raised(flag, levels))
        described += self.per_condition * length
        return sum_over(self.rows, extent) + described >= self.floor + 2 * self.slack * surely


def raised(flag: Flag, levels: Ints) -> bool:
    return any(low <= levels[chain] <= high for chain, low, high in flag)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A feasible description, and its objective in the units of the objective's weights."""

    levels: Ints
    value: int
    length: int


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """Maximise <s, objective> over the non-empty extents that meet the constraints."""

    context: Context
    objective: Weights
    constraints: tuple[Inequality, ...] = ()
    max_conditions: int | None = None
    surcharge: tuple[int, int] | None = None  # the least and the most, of all its sets together

    def subject_to(self, *constraints: Inequality) -> "LinearProblem":
        return replace(self, constraints=self.constraints + constraints)

    def reaching(self, need: int) -> Inequality:
        """The constraint that the objective is at least `need`."""
        return Inequality(self.objective.whole, need)

    def non_empty(self) -> "LinearProblem":
        return self.subject_to(Inequality(np.ones(self.context.rows, np.int64), 1))

    def guarded(self, need: int) -> "LinearProblem":
        """With the constraint that rules out the empty set, if that set could win.

        It scores 0, so it loses if more is needed, or if the whole table does as well. The
        constraint is left out where it can be, since it would make every row worth keeping.
        """
        if need > 0:
            return self
        harmless = self.objective.net >= max(need, -self.objective.tolerance)
        if harmless and (self.constraints or self.surcharge):
            harmless = self.candidate(self.context.nothing()) is not None
        return self if harmless else self.non_empty()

    @property
    def least_size(self) -> int:
        return max((row.floor for row in self.constraints if row.is_size), default=0)

    def implied(self, need: int) -> list[Inequality]:
        """How many positive rows it takes to reach `need`, if a floor on the size makes that more.

        A subgroup of at least m rows, p of them positive, scores at most a p - b (m - p). Bounds
        that take each form by itself cannot see this.
        """
        if (size := self.least_size) < 2:
            return []
        weights, positive = self.objective.whole, self.objective.whole > 0
        if positive.all() or not positive.any():
            return []
        a, b = int(weights.max()), -int(weights[~positive].max())
        fewest = -(-(max(need, -self.objective.mass) + b * size) // (a + b))
        helps = fewest > max(need / a, 0) + 1
        return [Inequality(positive.astype(np.int64), fewest)] if helps else []

    @property
    def flags(self) -> list[Flag]:
        return [flag for row in self.constraints for flag in row.flags]

    def with_proper_sets(self, everywhere: bool = False) -> "LinearProblem":
        """With the constraint that a set drops some label, wherever one that drops none could win.

        That is where a constraint may reward it, or no `x is known` is free to take its place.
        """
        context, rows = self.context, []
        if not context.members:
            return self
        flagged = {chain for flag in self.flags for chain, _, _ in flag}
        everywhere |= any(row.per_condition > 0 for row in self.constraints)
        for head, own in context.members.items():
            column = context.column_of(head)
            alone = not (column.observed.all() or context.chains_on(column.name, "is known"))
            if everywhere or alone or flagged.intersection(context.chains_on(column.name)):
                drops = tuple((member, 1, 1) for member in range(own.start, own.stop))
                flags = {drops: 1, ((head, 1, 1),): -1}
                rows.append(Inequality(np.zeros(context.rows, np.int64), 0, flags))
        return self.subject_to(*rows)

    def label_sums(self, rows: Mask | None = None) -> dict[int, Floats]:
        """For the head of each set, the objective's sum over these rows of each label."""
        context, taken = self.context, slice(None) if rows is None else np.flatnonzero(rows)
        weights, sums = self.objective.whole[taken].astype(np.float64), {}
        for head, own in context.members.items():
            places, size = context.codes_of(head)[taken] + 1, own.stop - own.start
            sums[head] = np.bincount(places, weights, size + 1)[1:].astype(np.float64)
        return sums

    def merged(self) -> "LinearProblem":
        """With rows that no condition tells apart as one, if there are many such rows."""
        if self.context.merged is None:
            return self
        context, places = self.context.merged

        def summed(weights: Ints) -> Ints:
            sums = np.zeros(context.rows, np.int64)
            np.add.at(sums, places, weights)
            return sums

        return replace(
            self,
            context=context,
            objective=replace(self.objective, whole=summed(self.objective.whole), unrounded=None),
            constraints=tuple(replace(row, rows=summed(row.rows)) for row in self.constraints),
        )

    def leeway(self, levels: Ints) -> tuple[Ints, Ints]:
        """How far each condition can loosen and tighten without changing a flag or the length."""
        used = np.sign(levels)
        lowest, highest = used, self.context.chains.top * used
        for head, own in self.context.members.items():
            highest[own] = self.context.chains.top[own] * used[head]
        for chain, low, high in {part for flag in self.flags for part in flag}:
            for start in (low, high + 1):
                if start <= levels[chain]:
                    lowest[chain] = max(lowest[chain], start)
                else:
                    highest[chain] = min(highest[chain], start - 1)
        return lowest, highest

    def candidate(self, levels: Ints) -> Candidate | None:
        """A description with its objective, worked out from the data; None if it is infeasible."""
        context, length = self.context, self.context.length(levels)
        if self.max_conditions is not None and length > self.max_conditions:
            return None
        least, most = self.surcharge or (0, INFINITY)
        if not least <= context.surcharge(levels) <= most:
            return None
        if context.members and not np.array_equal(levels, context.with_heads(levels)):
            return None
        extent = context.extent(levels)
        if not extent.any() or not all(c.holds(levels, length, extent) for c in self.constraints):
            return None
        return Candidate(levels, sum_over(self.objective.whole, extent), length)

    def beats(self, new: Candidate, old: Candidate | None) -> bool:
        """Whether `new` scores higher or, under a length limit, the same with fewer conditions."""
        if old is None or new.value > old.value + self.objective.tolerance:
            return True
        tied = new.value >= old.value - self.objective.tolerance
        return tied and self.max_conditions is not None and new.length < old.length

    def need(self, objective: Fraction) -> int:
        """The fewest units that count as reaching this objective."""
        return ceil(objective / self.objective.unit) - self.objective.tolerance

    def least(self, best: Candidate | None, need: int) -> int:
        """The lowest objective that is still of interest."""
        return need if best is None else max(need, best.value - self.objective.tolerance)

    def ceiling(self) -> int:
        """A bound that needs no search: the weight of all positive rows."""
        return (self.objective.mass + self.objective.net) // 2


def rows_only(form: Form) -> Weights:
    """The weights of an objective."""
    if form.flags or form.per_condition or form.constant:
        raise InputError(
            "An objective is a sum over rows. Put uses(), has() and length() in constraints, "
            "and leave constants out."
        )
    return form.rows
