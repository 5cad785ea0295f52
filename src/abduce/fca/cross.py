"""Formal contexts that come as cross tables, and the concepts of a context."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from abduce import limits
from abduce.arrays import Mask
from abduce.data.cells import read_column
from abduce.data.column import Kind, plain
from abduce.data.labels import TRUTHS
from abduce.data.table import Source, Table
from abduce.errors import InputError
from abduce.fca.conditions import name_condition
from abduce.fca.context import Context
from abduce.kernels.bits import as_integer

_MARKS = TRUTHS | dict.fromkeys("x\u00d7\u2713+", True) | dict.fromkeys(".-", False)


def as_context(table: Table, others: Collection[str]) -> Source:
    """Every column as an attribute. The first may name the objects; `others` may hold anything."""
    frame, attributes = table.source.complete(), {}
    for place, name in enumerate(table.names):
        column = read_column(frame[name], replace(table.rules(name), kind="nominal"))
        marks = [_MARKS.get(str(plain(value)).casefold()) for value in column.values]
        # A 0/1 outcome keeps its blanks, which are missing values and not absent crosses.
        two_valued = False in marks and "." not in column.values
        all_ones = column.values.dtype.kind in "iuf" and column.observed.all()
        if None not in marks and not (name in others and (two_valued or all_ones)):
            attributes[name] = column.spread(np.array(marks, bool), False)
        elif name not in others and place == 0:
            frame = frame.set_index(name)
        elif name not in others:
            reason = "is no cross. A cross table holds X or blank, 1 or 0, true or false"
            raise table.rules(name).error(column, marks.index(None), reason)
    if not attributes:
        raise InputError("The cross table has no attributes.")
    cells = pd.DataFrame(
        {n: attributes.get(n, frame[n].array) for n in map(str, frame)}, index=frame.index
    )
    kinds: dict[str, Kind] = dict.fromkeys(attributes, "attribute")
    given = {name: frame[name] for name in attributes}
    return replace(table.source, frame=cells, kinds=kinds, marks=given, fetch=None)


def attribute_extents(context: Context) -> Iterator[tuple[int, int, Mask]]:
    """The chain, level and rows of every condition."""
    for chain in range(context.size):
        depths = context.depths(chain)
        for level in range(1, context.chains.top[chain] + 1):
            yield chain, level, depths >= level


def cross_table(context: Context, table: Table) -> pd.DataFrame:
    if (cells := context.rows * context.conditions) > limits.CELLS:
        raise InputError(
            f"The cross table would have {cells:,} cells; the limit is {limits.CELLS:,}. Use "
            "--bins."
        )
    crosses, names = np.empty((context.conditions, context.rows), bool), []
    for place, (chain, level, rows) in enumerate(attribute_extents(context)):
        condition = name_condition(context, table, chain, level, level)
        crosses[place] = rows
        names.append(condition.column if condition.kind == "attribute" else str(condition))
    return pd.DataFrame(crosses.T, table.index, names)


def count_concepts(context: Context, most: int = 100_000) -> int | None:
    """The number of concepts, or None if there are more than `most`."""
    extents = {(1 << context.rows) - 1}
    for _, _, rows in attribute_extents(context):
        own = as_integer(rows)
        extents |= {extent & own for extent in extents}
        if len(extents) > most:
            return None
    return len(extents)
