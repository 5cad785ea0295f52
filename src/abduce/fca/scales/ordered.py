"""The interordinal scale: > and <= between the values of an ordered column, or between its bins."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import ge, gt, le, lt
from typing import Any, Self

import numpy as np
import pandas as pd

from abduce.arrays import Ints, Mask
from abduce.data.column import Column, plain
from abduce.data.labels import as_number
from abduce.data.table import Table
from abduce.errors import InputError
from abduce.fca.axes import AXES
from abduce.fca.cells import Cells
from abduce.fca.chains import ABOVE, AT_MOST, OPERATORS
from abduce.fca.dialects import UnwritableError
from abduce.fca.scale import Coding, Condition, no_condition
from abduce.fca.scales.labels import OnLabels, levels_of, typed_label
from abduce.options.groups import ScalingOptions

_COMPARE: dict[str, Callable[[Any, Any], bool]] = {">": gt, "<=": le, ">=": ge, "<": lt}
_SIDES = {">": ABOVE, ">=": ABOVE, "<=": AT_MOST, "<": AT_MOST}


def check_type(condition: Condition, column: Column) -> None:
    if len(column.values) and column.type != condition.kind:
        raise InputError(
            f"{condition} needs {AXES[condition.kind].plural}, but column {column.name!r} holds "
            f"{column.shown(column.values[-1])!r}."
        )


class Threshold(Condition):
    """A comparison with a number, a date or a duration."""

    ops, kinds = tuple(_COMPARE), tuple(AXES)

    @classmethod
    def typed(cls, column: Column, op: str, text: Any) -> Self:
        if (value := AXES[column.type].parse(text)) is None:
            raise no_condition(column, op, text)
        return cls(column.name, op, value, column.type)

    @property
    def sound(self) -> bool:
        own = isinstance(self.value, int | float if self.kind == "numeric" else str)
        return own and AXES[self.kind].parse(self.value) is not None

    @property
    def since(self) -> int:
        return 2 if self.kind == "duration" else 1

    def selects(self, column: Column) -> Mask:
        check_type(self, column)
        below = AXES[self.kind].count(column, self.value, inclusive=self.op in (">", "<="))
        return (np.arange(len(column.values)) >= below) == self.op.startswith(">")  # type: ignore[no-any-return]

    def clause(self, cells: Cells) -> str:
        if not (clause := AXES[self.kind].clause(cells, self.op, self.value)):
            return super().clause(cells)
        codes = cells.given[~cells.column.observed].dropna().astype(object)
        if self.kind == "numeric":
            if numbers := pd.to_numeric(codes, errors="coerce").dropna().unique().tolist():
                clause += cells.dialect.both + cells.dialect.membership(cells.name, numbers, True)
        elif any(as_number(c) is not None or c in cells.table.reading.missing for c in codes):
            raise UnwritableError("holds missing-value codes among its times")
        return clause


class Equality(Threshold):
    """== or != with a number, a date or a duration."""

    ops, since = ("==", "!="), 2

    def selects(self, column: Column) -> Mask:
        check_type(self, column)
        first, past = (AXES[self.kind].count(column, self.value, on) for on in (False, True))
        equal = np.zeros(len(column.values), bool)
        equal[first:past] = True
        return equal if self.op == "==" else ~equal

    def clause(self, cells: Cells) -> str:
        # To pandas a missing cell is unequal to everything, and an axis writes no date's equality.
        plainly = self.op == "==" and self.kind == "numeric"
        clause = AXES[self.kind].clause(cells, self.op, self.value) if plainly else None
        return clause or Condition.clause(self, cells)


class Rank(OnLabels):
    """A comparison with a level of an ordinal column."""

    ops, kinds, since = tuple(_COMPARE), ("ordinal",), 1

    @classmethod
    def typed(cls, column: Column, op: str, text: Any) -> Self:
        return cls(column.name, op, typed_label(column, op, text), column.kind, levels_of(column))

    @property
    def sound(self) -> bool:
        return self.value in self.levels

    def selects(self, column: Column) -> Mask:
        compare, own = _COMPARE[self.op], self.rank(self.value)
        ranks = (self.rank(plain(value)) for value in column.values)
        return np.array([rank is not None and compare(rank, own) for rank in ranks], bool)


def quantile_cuts(column: Column, bins: int) -> Ints:
    """The values after which at most `bins` bins of about equal size end."""
    running = np.cumsum(column.counts())
    ends = np.searchsorted(running * bins, np.arange(1, bins) * running[-1])
    # A quantile inside the largest value's run still parts that value from the rest.
    return np.unique(np.minimum(ends, len(running) - 2))


@dataclass(frozen=True, eq=False)
class _Sides(Coding):
    """Its two chains have the numbers of their operators, ABOVE and AT_MOST."""

    ends: Ints | None = None  # if it is binned: the value after which each bin but the last ends

    def _last_below(self, chain: int, level: int) -> int:
        """The index of the column's largest value below a level's threshold."""
        place = level - 1 if chain == ABOVE else self.bins - 1 - level
        return int(place if self.ends is None else self.ends[place])

    def _level(self, chain: int, last: int) -> int | None:
        """The inverse of `_last_below`, or None where there is no such threshold."""
        place = last if self.ends is None else int(np.searchsorted(self.ends, last))
        if not 0 <= place < self.bins - 1 or (self.ends is not None and self.ends[place] != last):
            return None
        return place + 1 if chain == ABOVE else self.bins - 1 - place

    def condition(self, whole: Column, chain: int, low: int, high: int) -> Condition:
        column, op, tight = self.column, OPERATORS[chain], self._last_below(chain, high)
        if (axis := AXES.get(column.type)) is None:
            return Rank(column.name, op, plain(column.values[tight]), column.kind, levels_of(whole))
        loose = self._last_below(chain, low) if axis.loosens and self.ends is None else tight
        return Threshold(
            column.name, op, axis.between(column, *sorted((tight, loose))), column.type
        )

    def ops(self, chain: int) -> tuple[str, ...]:
        return tuple(op for op, side in _SIDES.items() if side == chain)

    def locate(self, condition: Condition) -> tuple[int, int] | None:
        if condition.op in _SIDES:
            return self._threshold(_SIDES[condition.op], condition.selects(self.column))
        if condition.op in Equality.ops and self.column.kind == "ordinal":
            return self._end(condition.selects(self.column))
        return None

    def _threshold(self, chain: int, met: Mask) -> tuple[int, int] | None:
        level = self._level(chain, int(np.count_nonzero(met == (chain == AT_MOST))) - 1)
        return None if level is None else (chain, level)

    def _end(self, met: Mask) -> tuple[int, int] | None:
        """At an end of the order, == or != is a threshold."""
        if np.count_nonzero(np.diff(met)) != 1:
            return None
        return self._threshold(AT_MOST if met[0] else ABOVE, met)


class _ZeroOrOne(_Sides):
    """The same two chains, which read `x == 1` and `x == 0`."""

    def condition(self, whole: Column, chain: int, low: int, high: int) -> Condition:
        return Equality(whole.name, "==", int(chain == ABOVE), whole.type)

    def ops(self, chain: int) -> tuple[str, ...]:
        return (*super().ops(chain), "==")

    def locate(self, condition: Condition) -> tuple[int, int] | None:
        if isinstance(condition, Equality):
            return self._end(condition.selects(self.column))
        return super().locate(condition)


class Ordered:
    conditions = (Threshold, Equality, Rank)

    def coding(self, table: Table, name: str, options: ScalingOptions) -> Coding | None:
        column = table.column(name)
        if not column.ordered:
            return None
        column = column.compacted() if column.kind == "ordinal" else column
        size, whole = len(column.values), table.whole(name)
        # A resample of counts may hold only 0 and 1 by chance.
        binary = whole.type == "numeric" and whole.values[:3].tolist() == [0, 1]
        own = _ZeroOrOne if binary else _Sides
        sides = own(column, column.codes, size, ((ABOVE, 0), (AT_MOST, 0)) if size > 1 else ())
        if options.bins is None or size <= options.bins:
            return sides
        ends = quantile_cuts(column, options.bins)
        codes = column.spread(np.searchsorted(ends, np.arange(size)), -1)
        return replace(sides, codes=codes, bins=len(ends) + 1, ends=ends)
