"""A subgroup's figures, worked out once for text, JSON and plots."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil, exp, floor, sqrt
from typing import Literal

import numpy as np

from abduce.arrays import Floats, Mask
from abduce.targets.design import Design
from abduce.targets.estimates import TAIL, Estimate, Interval, Z, newcombe, wilson
from abduce.targets.variables import Variable

# A share reads as a percentage, and a difference of shares as percentage points.
Unit = Literal["share", "points", "number", "ratio"]


@dataclass(frozen=True)
class Figure:
    name: str
    value: float | None  # None where a group is empty
    interval: Interval | None = None  # 95%, as if the subgroup had been fixed in advance
    unit: Unit = "number"
    rows: int | None = None  # behind it, if it is of one group
    remark: str = ""

    @classmethod
    def of(cls, name: str, estimate: Estimate, unit: Unit, rows: Mask | None = None) -> "Figure":
        size = None if rows is None else int(np.count_nonzero(rows))
        return cls(name, estimate.value, estimate.interval, unit, size)


@dataclass(frozen=True)
class Exhibit:
    """A small table of numbers that back the figures, such as counts of events."""

    title: str
    header: tuple[str, ...]
    lines: Mapping[str, tuple[float | None, ...]]


@dataclass(frozen=True, eq=False)
class Curves:
    """Step functions to draw together. Each holds its y from one x to the next."""

    title: str
    x: str
    y: str
    lines: Mapping[str, tuple[Floats, Floats]]


@dataclass(frozen=True)
class Figures:
    """What a question compares between a subgroup and the rest."""

    measure: str  # such as "rate of vote = Dole"
    claim: str  # such as "52% have vote = Dole", with {} for the first figure
    inside: Figure
    outside: Figure
    contrasts: tuple[Figure, ...]  # of inside with outside
    parts: tuple[Figure, ...] = ()  # of which the two are made
    remarks: tuple[str, ...] = ()
    exhibits: tuple[Exhibit, ...] = ()

    @property
    def all(self) -> tuple[Figure, ...]:
        return (*self.parts, self.inside, self.outside, *self.contrasts)

    def no_bolder_than(self, p_value: float, sign: int) -> "Figures":
        """Where a test does not reject, no interval excludes "no difference" on its side."""

        def widened(figure: Figure) -> Figure:
            if figure.interval is None or p_value < TAIL:
                return figure
            (low, high), null = figure.interval, float(figure.unit == "ratio")
            interval = (min(low, null), high) if sign > 0 else (low, max(high, null))
            return replace(figure, interval=interval)

        return replace(self, contrasts=tuple(map(widened, self.contrasts)))


def claim_about(before: str, after: str = "") -> str:
    """A claim with the figure between two texts, in which braces stay braces."""
    return "{}".join(text.replace("{", "{{").replace("}", "}}") for text in (before, after))


@dataclass(frozen=True, eq=False)
class Means:
    """The rates or means of a variable in groups of rows."""

    variable: Variable
    design: Design

    @property
    def word(self) -> str:
        word = "rate" if self.variable.binary else "mean rank" if self.variable.levels else "mean"
        return f"weighted {word}" if self.design.options.weights else word

    @property
    def _counted(self) -> bool:
        return self.variable.binary and self.design.simple

    def _hits(self, rows: Mask) -> tuple[int, int]:
        return int(self.variable.values @ rows), int(np.count_nonzero(rows))

    def of(self, rows: Mask) -> float | None:
        cases = self.design.cases.floats() * rows
        return float((cases * self.variable.values).sum() / cases.sum()) if cases.any() else None

    def level(self, where: str, rows: Mask) -> Figure:
        value, size = self.of(rows), int(np.count_nonzero(rows))
        unit: Unit = "share" if self.variable.binary else "number"
        figure = Figure(f"{self.word} {where}", value, None, unit, size)
        if value is None:
            return figure
        if self._counted:
            return replace(figure, interval=wilson(*self._hits(rows)))
        interval = self.design.contrast(self.variable.values, [(1, rows)]).interval
        if interval and self.variable.binary:
            interval = max(interval[0], 0), min(interval[1], 1)
        return replace(figure, interval=interval, remark=self._labels_around(value))

    def _labels_around(self, rank: float) -> str:
        if not (levels := self.variable.levels):
            return ""
        below, above = levels[floor(rank + 1e-9)], levels[ceil(rank - 1e-9)]
        return below if below == above else f"between {below} and {above}"

    def difference(self, name: str, rows: Mask, others: Mask) -> Figure:
        first, second = self.of(rows), self.of(others)
        unit: Unit = "points" if self.variable.binary else "number"
        if first is None or second is None:
            return Figure(name, None, None, unit)
        interval: Interval | None
        if self._counted:
            interval = newcombe(*self._hits(rows), *self._hits(others))
        else:
            cells = [(1, rows), (-1, others)]
            interval = self.design.contrast(self.variable.values, cells).interval
        return Figure(name, first - second, interval, unit)

    def ratio(self, rows: Mask, others: Mask) -> Figure | None:
        """With the interval of its logarithm, for a variable that has a true zero."""
        first, second, values = self.of(rows), self.of(others), self.variable.values
        if first is None or not second or self.variable.levels or values.min() < 0:
            return None
        around: Interval | None = None
        if first and self._counted:
            counts = map(self._hits, (rows, others))
            margin = Z * sqrt(sum(1 / hits - 1 / size for hits, size in counts))
            around = (-margin, margin) if margin else None
        elif first:
            around = self.design.contrast(
                values, [(1 / first, rows), (-1 / second, others)]
            ).interval
        ratio = first / second
        interval = around and (ratio * exp(around[0]), ratio * exp(min(around[1], 700)))
        return Figure("ratio", ratio, interval, "ratio")
