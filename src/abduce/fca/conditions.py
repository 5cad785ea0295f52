"""Conditions and descriptions as people read them: apart from any context, and fit for new rows."""

import decimal
import json
import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from decimal import Decimal
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from abduce.arrays import Ints, Mask
from abduce.data.cells import plain
from abduce.data.column import Column, Kind
from abduce.data.labels import as_number, find, natural_key
from abduce.data.table import Reading, Source, Table
from abduce.errors import InputError, listing, printable
from abduce.fca.context import AT_MOST, OPERATORS, Context, used_chains

EVERYTHING = "all rows"
_EXACT = decimal.Context(prec=800)
WORD = r"[^\W\d][\w.-]*"


def quoted(text: str) -> str:
    """A name or label, in quotes unless it is one plain word. Control characters are escaped."""
    if re.fullmatch(WORD, text) and text not in ("and", "all"):
        return text
    return printable(json.dumps(text, ensure_ascii=False))


def shortest_between(low: Any, high: Any) -> Any:
    """The number of fewest digits from `low` up to, but without, `high`; of several, the middle
    one.
    """
    low, high = plain(low), plain(high)
    if low <= 0 < high:
        return 0
    start, stop = Decimal(str(low)), Decimal(str(high))
    # A step above the gap has at most one multiple in it, which any coarser step would find too.
    exponent = _EXACT.subtract(stop, start).adjusted() + 1
    while True:
        first, past = (ceil(end.scaleb(-exponent, _EXACT)) for end in (start, stop))
        if first < past:
            exact = Decimal((first + past) // 2).scaleb(exponent, _EXACT)
            whole = exact == int(exact) and (abs(exact) < 10**16 or isinstance(low, int))
            number = int(exact) if whole else float(exact)
            return number if low <= number < high else low
        exponent -= 1


@dataclass(frozen=True)
class Condition:
    """`column op value`. A missing cell meets no condition."""

    column: str
    op: str
    value: Any
    kind: Kind
    levels: tuple[Any, ...] = ()  # of an ordinal column, in order

    def __str__(self) -> str:
        if self.kind == "attribute":
            return quoted(self.column)
        value = quoted(self.value) if isinstance(self.value, str) else repr(self.value)
        return f"{quoted(self.column)} {self.op} {value}"

    def selects(self, column: Column) -> Mask:
        """Which of a column's distinct values meet the condition."""
        places = np.arange(len(column.values))
        if self.op in ("==", "!="):
            place = find(self.value, [plain(value) for value in column.values])
            if place is None and len(places) > 1:
                self._check_alike(column)
            return (places == place) == (self.op == "==")  # type: ignore[no-any-return]
        if self.kind == "ordinal":
            ranks = {label: rank for rank, label in enumerate(self.levels)}
            above = np.array([self._above(plain(value), ranks) for value in column.values], bool)
        else:
            above = places >= self._count_up_to(column, inclusive=self.op in (">", "<="))
        return above == self.op.startswith(">")  # type: ignore[no-any-return]

    def _check_alike(self, column: Column) -> None:
        """Labels never equal their codes, and would quietly cover no row."""
        numbers = {as_number(value) is not None for value in column.values}
        if numbers == {as_number(self.value) is None}:
            raise InputError(
                f"{self} cannot be met: column {column.name!r} holds "
                f"{listing(map(plain, column.values), 3)}. "
                "One of the two tables has labels where the other has codes."
            )

    def _count_up_to(self, column: Column, inclusive: bool) -> int:
        if len(column.values) and column.kind != self.kind:
            what = "numbers" if self.kind == "numeric" else "dates"
            raise InputError(
                f"{self} needs {what}, but column {column.name!r} holds "
                f"{plain(column.values[-1])!r}."
            )
        if self.kind == "date":
            day = np.datetime64(self.value, "us")
            values = column.values.astype("datetime64[us]")
            return int(np.searchsorted(values, day, "right" if inclusive else "left"))
        # Python compares large integers with floats exactly; NumPy does not.
        count = bisect_right(column.values, self.value, key=plain)
        return count - (
            not inclusive and count > 0 and plain(column.values[count - 1]) == self.value
        )

    def _above(self, label: Any, ranks: dict[Any, int]) -> bool:
        rank, own = ranks[label] if label in ranks else find(label, list(ranks)), ranks[self.value]
        if rank is None:
            if list(ranks) != sorted(ranks, key=natural_key):
                raise InputError(
                    f"{label!r} has no place in the order of column {self.column!r}, whose "
                    "labels were "
                    f"{listing(ranks)}. Use the same labels, or name it with --missing."
                )
            return natural_key(label) > natural_key(self.value)
        return rank > own if self.op in (">", "<=") else rank >= own

    def covers(self, table: Table) -> Mask:
        column = table.column(self.column)
        return column.spread(self.selects(column), False)


def typed_condition(column: Column, op: str, text: Any) -> Condition:
    """The condition that a user wrote on a column, with its value checked and typed."""
    wrong = f"{quoted(column.name)} {op} {text!r} is no condition on this {column.kind} column"
    value: Any = None
    if column.kind == "numeric":
        value = as_number(text)
        value = value if value is not None and abs(value) < np.inf else None
    elif column.kind == "date":
        value = pd.to_datetime(str(text), format="ISO8601", errors="coerce")
        value = None if pd.isna(value) else plain(value.to_datetime64().astype("datetime64[us]"))
    elif column.kind == "ordinal" or op in ("==", "!="):
        labels = [plain(label) for label in column.values]
        if (place := find(text, labels)) is None:
            raise InputError(f"{wrong}, which has no such value.")
        levels = tuple(labels) if column.kind == "ordinal" else ()
        return Condition(column.name, op, labels[place], column.kind, levels)
    if value is None:
        raise InputError(f"{wrong}.")
    return Condition(column.name, op, value, column.kind)


def locate(context: Context, condition: Condition) -> tuple[int, int] | None:
    """The chain and level that select the same rows in the same way, if the scaling has them."""
    index = context.positions.get(condition.column)
    if index is None:
        return None
    column, chains = context.columns[index], context.chains
    operator = OPERATORS.index({">=": ">", "<": "<="}.get(condition.op, condition.op))
    own = np.flatnonzero((chains.column == index) & (chains.operator == operator))
    if not len(own):
        return None
    if operator > AT_MOST:
        named = replace(condition, op="==").selects(column)
        return next(((int(chain), 1) for chain in own if named[chains.value[chain]]), None)
    below = np.count_nonzero(condition.selects(column) == (operator == AT_MOST))
    level = context.level(own[0], int(below) - 1)
    return None if level is None else (int(own[0]), level)


def name_condition(context: Context, table: Table, chain: int, low: int, high: int) -> Condition:
    """A condition of the chain between two levels: the one with the shortest threshold."""
    column, operator = context.column_of(chain), context.chains.operator[chain]
    if operator > AT_MOST:
        value = plain(column.values[context.chains.value[chain]])
        return Condition(column.name, OPERATORS[operator], value, column.kind)
    cut = context.cut(chain, high)
    value, levels = plain(column.values[cut]), ()
    if column.kind == "numeric":
        binned = int(context.chains.column[chain]) in context.cuts
        first, last = sorted((cut, cut if binned else context.cut(chain, low)))
        value = shortest_between(column.values[first], column.values[last + 1])
    elif column.kind == "date":
        midnight = (column.values[cut + 1] - np.timedelta64(1, "us")).astype("datetime64[D]")
        if column.values[cut].astype("datetime64[D]") < column.values[cut] <= midnight:
            value = plain(midnight)
    else:
        levels = tuple(plain(label) for label in table.whole(column.name).values)
    return Condition(column.name, OPERATORS[operator], value, column.kind, levels)


def name_conditions(
    context: Context, table: Table, levels: Ints, loosest: Ints
) -> tuple[Condition, ...]:
    """A description's conditions, each loosened to a rounder threshold if that adds no row."""
    levels, conditions = levels.copy(), []
    used = used_chains(levels)
    depths = {chain: context.depths(chain) for chain in used if (loosest < levels).any()}
    for chain in used:
        low = levels[chain]
        if loosest[chain] < low:
            only_here = depths[chain] < int(low)
            for other in set(used) - {chain}:
                only_here &= depths[other] >= int(levels[other])
            low = max(loosest[chain], depths[chain][only_here].max(initial=-1) + 1)
        conditions.append(name_condition(context, table, chain, low, levels[chain]))
        if low < levels[chain] and conditions[-1].kind == "numeric":
            column = context.column_of(chain)
            cut = bisect_right(column.values, conditions[-1].value, key=plain) - 1
            levels[chain] = context.level(chain, cut) or levels[chain]
    return tuple(conditions)


@dataclass(frozen=True)
class Description:
    """A conjunction of conditions, with the rules by which their columns are read."""

    conditions: tuple[Condition, ...]
    reading: Reading

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions)) or EVERYTHING

    def mask(self, table: Table) -> Mask:
        rows = np.ones(table.rows, bool)
        for condition in self.conditions:
            rows &= condition.covers(table)
        return rows

    def read(self, data: pd.DataFrame | Source) -> Table:
        """Another table, with each column read as the kind that it had here."""
        labelled = [c.column for c in self.conditions if c.kind in ("nominal", "ordinal")]
        return Table(data, self.reading.for_labels(labelled))

    def covers(self, data: pd.DataFrame | Source) -> "pd.Series[bool]":
        """For each row of a table, whether it meets all the conditions."""
        table = self.read(data)
        return pd.Series(self.mask(table), index=table.index, name="in_subgroup")
