"""Conditions and descriptions as people read them: apart from any context, and fit for new rows."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import ge, gt, le, lt
from typing import Any

import numpy as np
import pandas as pd

from abduce.arrays import Ints, Mask
from abduce.data.answers import is_no_answer, scale_order
from abduce.data.column import Column, plain
from abduce.data.labels import as_number, find, is_blank, shared_name
from abduce.data.orders import stated_order
from abduce.data.table import Reading, Source, Table
from abduce.errors import InputError, listing, printable
from abduce.fca.axes import AXES
from abduce.fca.context import ABOVE, AT_MOST, OPERATORS, Context, used_chains

EVERYTHING = "all rows"
_COMPARE: dict[str, Callable[[float, float], bool]] = {">": gt, "<=": le, ">=": ge, "<": lt}
WORD = r"[^\W\d][\w.-]*"


def quoted(text: str) -> str:
    """A name or label, in quotes unless it is one plain word. Control characters are escaped."""
    if re.fullmatch(WORD, text) and text not in ("and", "all"):
        return text
    return printable(json.dumps(text, ensure_ascii=False))


@dataclass(frozen=True)
class Condition:
    """`column op value`. A missing cell meets no condition."""

    column: str
    op: str
    value: Any
    kind: str  # the column's type
    # Of an ordinal column, in order. For !=, the labels such as NA that are not blanks.
    levels: tuple[Any, ...] = ()

    def __str__(self) -> str:
        if self.kind == "attribute":
            return quoted(self.column)
        value = quoted(self.value) if isinstance(self.value, str) else repr(self.value)
        return f"{quoted(self.column)} {self.op} {value}"

    def selects(self, column: Column) -> Mask:
        """Which of a column's distinct values meet the condition."""
        if self.op in ("==", "!="):
            return self._selects_label(column)
        if self.kind == "ordinal":
            return np.array([self._meets_level(plain(value)) for value in column.values], bool)
        axis = AXES[self.kind]
        if len(column.values) and column.type != self.kind:
            raise InputError(
                f"{self} needs {axis.plural}, but column {column.name!r} holds "
                f"{column.shown(column.values[-1])!r}."
            )
        below = axis.count(column, self.value, inclusive=self.op in (">", "<="))
        return (np.arange(len(column.values)) >= below) == self.op.startswith(">")  # type: ignore[no-any-return]

    def _selects_label(self, column: Column) -> Mask:
        if self.kind in AXES:
            on = replace(self, op=">=").selects(column) & replace(self, op="<=").selects(column)
            return on if self.op == "==" else ~on
        labels = [plain(value) for value in column.values]
        equal: Mask = np.arange(len(labels)) == find(self.value, labels)
        if not equal.any():
            equal = np.array([shared_name(label) == self.value for label in labels], bool)
        if not equal.any() and len(labels) > 1:
            self._check_alike(column)
        if self.op == "==":
            return equal
        others: Mask = ~equal & np.array(list(map(self._is_answer, labels)), bool)
        return others

    def _is_answer(self, label: Any) -> bool:
        """Whether a label would not have been a missing cell where the condition was found."""
        if self.kind == "ordinal":
            return self._rank(label) is not None
        return label in self.levels or not is_blank(label)

    def _check_alike(self, column: Column) -> None:
        """Labels never equal their codes, and would quietly cover no row."""
        numbers = {as_number(value) is not None for value in column.values}
        if numbers == {as_number(self.value) is None}:
            raise InputError(
                f"{self} cannot be met: column {column.name!r} holds "
                f"{listing(map(plain, column.values), 3)}. "
                "One of the two tables has labels where the other has codes."
            )

    @cached_property
    def _ranks(self) -> dict[Any, int]:
        return {label: rank for rank, label in enumerate(self.levels)}

    def _rank(self, label: Any) -> float | None:
        """A label's place among the levels, or between two. None for "Don't know" and the like."""
        if (rank := self._ranks.get(label, self._ranks.get(shared_name(label)))) is not None:
            return rank
        if (rank := find(label, list(self.levels))) is not None:
            return rank
        if is_no_answer(label) or is_blank(label):
            return None
        levels = list(map(str, self.levels))
        order = stated_order([*levels, str(label)]) or []
        # An answer scale may also run from high to low.
        for way in (order, order[::-1]) if scale_order(order) else (order,):
            if [own for own in way if own != str(label)] == levels:
                return way.index(str(label)) - 0.5
        raise InputError(
            f"{label!r} has no place in the order of column {self.column!r}, whose labels were "
            f"{listing(self.levels)}. Use the same labels, or name it with --missing."
        )

    def _meets_level(self, label: Any) -> bool:
        rank = self._rank(label)
        return rank is not None and _COMPARE[self.op](rank, self._ranks[self.value])

    def covers(self, table: Table) -> Mask:
        column = table.column(self.column)
        return column.spread(self.selects(column), False)


def _levels(column: Column, op: str) -> tuple[Any, ...]:
    if column.kind == "ordinal":
        return tuple(plain(label) for label in column.values)
    return tuple(filter(is_blank, column.values)) if op == "!=" else ()


def typed_condition(column: Column, op: str, text: Any) -> Condition:
    """The condition that a user wrote on a column, with its value checked and typed."""
    wrong = f"{quoted(column.name)} {op} {text!r} is no condition on this {column.type} column"
    value: Any = None
    if axis := AXES.get(column.type):
        value = axis.parse(text)
    elif column.kind == "ordinal" or op in ("==", "!="):
        labels = [plain(label) for label in column.values]
        if (place := find(text, labels)) is None:
            off = column.kind == "ordinal" and is_no_answer(text)
            advice = " On a scale it counts as missing, unless the column is --nominal."
            raise InputError(f"{wrong}, which has no such value.{advice * off}")
        return Condition(column.name, op, labels[place], column.kind, _levels(column, op))
    if value is None:
        raise InputError(f"{wrong}.")
    return Condition(column.name, op, value, column.type)


def locate(context: Context, condition: Condition) -> tuple[int, int] | None:
    """The chain and level that select the same rows in the same way, if the scaling has them."""
    index = context.positions.get(condition.column)
    if index is None:
        return None
    column, chains = context.columns[index], context.chains
    operator = OPERATORS.index({">=": ">", "<": "<="}.get(condition.op, condition.op))
    if operator > AT_MOST and column.kind == "ordinal":
        # At an end of the order, a level is a threshold.
        met = condition.selects(column)
        if np.count_nonzero(np.diff(met)) != 1:
            return None
        operator = AT_MOST if met[0] else ABOVE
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
    op = OPERATORS[operator]
    cut = context.chains.value[chain] if operator > AT_MOST else context.cut(chain, high)
    if (axis := AXES.get(column.type)) is None:
        levels = _levels(table.whole(column.name), op)
        return Condition(column.name, op, plain(column.values[cut]), column.kind, levels)
    loose = axis.loosens and int(context.chains.column[chain]) not in context.cuts
    first, last = sorted((cut, context.cut(chain, low) if loose else cut))
    return Condition(column.name, op, axis.between(column, first, last), column.type)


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
        if low < levels[chain] and (axis := AXES.get(conditions[-1].kind)):
            column = context.column_of(chain)
            cut = axis.count(column, conditions[-1].value, inclusive=True) - 1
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
        numbers = tuple(c.column for c in self.conditions if type(c.value) in (int, float))
        return Table(data, replace(self.reading.for_labels(labelled), numbers=numbers))

    def covers(self, data: pd.DataFrame | Source) -> "pd.Series[bool]":
        """For each row of a table, whether it meets all the conditions."""
        table = self.read(data)
        return pd.Series(self.mask(table), index=table.index, name="in_subgroup")
