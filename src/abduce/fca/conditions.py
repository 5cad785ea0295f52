"""Conditions and descriptions as people read them: apart from any context, and fit for new rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from abduce.arrays import Ints, Mask
from abduce.data.column import Column
from abduce.data.frames import Frame
from abduce.data.table import Reading, Source, Table
from abduce.fca.context import Context
from abduce.fca.scale import Condition, Joint, no_condition, quoted
from abduce.fca.scales.catalogue import condition_class
from abduce.fca.wording import without_implied

__all__ = ["Condition", "quoted"]

EVERYTHING = "all rows"

# Where a condition lies in a context: one chain and its level, or all those of a set.
Place = tuple[tuple[int, int], ...]


def typed_condition(column: Column, op: str, text: Any) -> Condition:
    """The condition that a user wrote on a column, with its value checked and typed."""
    if (own := condition_class(op, column.type)) is None:
        raise no_condition(column, op, text)
    return own.typed(column, op, text)


def locate(context: Context, condition: Condition) -> tuple[int, int] | None:
    """The chain and level that select the same rows in the same way, if the scaling has them."""
    for coding, start in context.by_column.get(condition.column, ()):
        if place := coding.locate(condition):
            return start + place[0], place[1]
    return None


def place_of(context: Context, condition: Condition) -> Place | None:
    """As `locate`, for sets too."""
    for coding, head in context.by_column.get(condition.column, ()):
        if isinstance(coding, Joint) and (members := coding.members(condition)) is not None:
            return tuple(enumerate([1, *members.tolist()], head))
    return (own,) if (own := locate(context, condition)) else None


def places_in(context: Context, levels: Ints) -> list[Place]:
    """The place of each condition of a description."""
    members = context.members
    return [
        tuple(enumerate(levels[c : members[c].stop if c in members else c + 1].tolist(), c))
        for c in context.conditions_in(levels)
    ]


def name_place(context: Context, table: Table, place: Place) -> Condition:
    (chain, level), coding = place[0], context.coding_of(place[0][0])[0]
    if isinstance(coding, Joint):
        return coding.joined(np.array(place[1:])[:, 1])
    return name_condition(context, table, chain, level, level)


def name_condition(context: Context, table: Table, chain: int, low: int, high: int) -> Condition:
    """A condition of the chain between two levels: the one with the shortest threshold."""
    coding, own = context.coding_of(chain)
    return coding.condition(table.whole(coding.column.name), own, low, high)


def name_conditions(
    context: Context, table: Table, levels: Ints, loosest: Ints
) -> tuple[Condition, ...]:
    """A description's conditions, each loosened to a rounder threshold if that adds no row."""
    levels, conditions = levels.copy(), []
    for place in places_in(context, levels):
        chain, high = place[0]
        if loosest[chain] >= high:
            conditions.append(name_place(context, table, place))
            continue
        depths = context.depths(chain)
        only_here = context.extent(context.without(levels, chain)) & (depths < high)
        low = max(loosest[chain], depths[only_here].max(initial=-1) + 1)
        conditions.append(name_condition(context, table, chain, low, high))
        if low < high and (looser := locate(context, conditions[-1])):
            levels[chain] = looser[1]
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

    def read(self, data: Frame | Source) -> Table:
        """Another table, with each column read as the kind that it had here."""
        labelled = [c.column for c in self.conditions if c.needs_labels]
        numbers = tuple(c.column for c in self.conditions if c.needs_numbers)
        return Table(data, replace(self.reading.for_labels(labelled), numbers=numbers))

    def covers(self, data: Frame | Source) -> "pd.Series[bool]":
        """For each row of a table, whether it meets all the conditions."""
        table = self.read(data)
        return pd.Series(self.mask(table), index=table.index, name="in_subgroup")


def name_intent(context: Context, table: Table, intent: Ints) -> Description:
    levels = without_implied(context, intent)
    return Description(name_conditions(context, table, levels, levels), table.reading)
