"""The problem as both solvers take it: a context, and linear forms in integers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import ceil, floor

import numpy as np

from abduce.arrays import Ints, Mask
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

    def value(self, levels: Ints, extent: Mask) -> Fraction:
        described = sum(weight for flag, weight in self.flags.items() if raised(flag, levels))
        length = self.per_condition * int(np.count_nonzero(levels))
        return self.rows.total(extent) + described + length + self.constant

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

    def holds(self, levels: Ints, extent: Mask, surely: bool = False) -> bool:
        described = sum(weight for flag, weight in self.flags.items() if raised(flag, levels))
        length = self.per_condition * int(np.count_nonzero(levels))
        return (
            sum_over(self.rows, extent) + described + length >= self.floor + 2 * self.slack * surely
        )


def raised(flag: Flag, levels: Ints) -> bool:
    return any(low <= levels[chain] <= high for chain, low, high in flag)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A feasible description, and its objective in the units of the objective's weights."""

    levels: Ints
    value: int

    @property
    def length(self) -> int:
        return int(np.count_nonzero(self.levels))


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """Maximise <s, objective> over the non-empty extents that meet the constraints."""

    context: Context
    objective: Weights
    constraints: tuple[Inequality, ...] = ()
    max_conditions: int | None = None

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
        if harmless and self.constraints:
            harmless = self.candidate(self.context.nothing()) is not None
        return self if harmless else self.non_empty()

    @property
    def flags(self) -> list[Flag]:
        return [flag for row in self.constraints for flag in row.flags]

    def leeway(self, levels: Ints) -> tuple[Ints, Ints]:
        """How far each condition can loosen and tighten without changing a flag or the length."""
        used = np.sign(levels)
        lowest, highest = used, self.context.chains.top * used
        for chain, low, high in {part for flag in self.flags for part in flag}:
            for start in (low, high + 1):
                if start <= levels[chain]:
                    lowest[chain] = max(lowest[chain], start)
                else:
                    highest[chain] = min(highest[chain], start - 1)
        return lowest, highest

    def candidate(self, levels: Ints) -> Candidate | None:
        """A description with its objective, worked out from the data; None if it is infeasible."""
        if self.max_conditions is not None and np.count_nonzero(levels) > self.max_conditions:
            return None
        extent = self.context.extent(levels)
        if not extent.any() or not all(row.holds(levels, extent) for row in self.constraints):
            return None
        return Candidate(levels, sum_over(self.objective.whole, extent))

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
