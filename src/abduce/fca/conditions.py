"""Conditions and descriptions as people read them: apart from any context, and fit for new rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from abduce.arrays import Ints, Mask
from abduce.data.column import Column
from abduce.data.frames import Frame
from abduce.data.table import Reading, Source, Table
from abduce.fca.context import Context, used_chains
from abduce.fca.scale import Condition, no_condition, quoted
from abduce.fca.scales.catalogue import condition_class
from abduce.fca.wording import without_implied

__all__ = ["Condition", "quoted"]

EVERYTHING = "all rows"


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


def name_condition(context: Context, table: Table, chain: int, low: int, high: int) -> Condition:
    """A condition of the chain between two levels: the one with the shortest threshold."""
    coding, own = context.coding_of(chain)
    return coding.condition(table.whole(coding.column.name), own, low, high)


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
        if low < levels[chain] and (place := locate(context, conditions[-1])):
            levels[chain] = place[1]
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
