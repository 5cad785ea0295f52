"""Scaling: the formal context of a table, held as chains of nested conditions.

Each side of an ordered column is a chain, and each nominal value is a chain of one. At level 0 a
chain imposes nothing; each further level keeps a subset of the rows of the one before. A
description is one level for each chain. Only rank codes are stored, never the cross table.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from abduce.arrays import Codes, Ints, Mask
from abduce.data.column import Column
from abduce.kernels.jit import kernel, step, unsigned

ABOVE, AT_MOST, EQUAL, UNEQUAL = range(4)
OPERATORS = (">", "<=", "==", "!=")


class Chains(NamedTuple):
    """A context as kernels see it. The chains of one column and operator are adjacent."""

    codes: Codes  # [column, row]: the bin, or -1 for a missing cell
    bins: Ints  # [column]: how many bins there are
    column: Ints  # [chain]
    operator: Ints  # [chain]
    value: Ints  # [chain]: the bin that == or != names
    top: Ints  # [chain]: its tightest level


@step
def depth(operator: int, value: int, bins: int, code: int) -> int:
    """The tightest level of a chain that keeps a row with this code."""
    if code < 0:
        return 0
    if operator == ABOVE:
        return code
    if operator == AT_MOST:
        return bins - 1 - code
    return int((code == value) == (operator == EQUAL))


@kernel
def _fill_depths(chains: Chains, chain: int, out: Codes) -> None:
    column = chains.column[chain]
    operator, value, bins = chains.operator[chain], chains.value[chain], chains.bins[column]
    codes = chains.codes[column]
    for row in range(out.size):
        out[row] = depth(operator, value, bins, codes[row])


@kernel
def _fill_extent(chains: Chains, levels: Ints, out: Mask) -> None:
    out[:] = True
    for chain in range(levels.size):
        if levels[chain]:
            column, level = chains.column[chain], levels[chain]
            operator, value, bins = chains.operator[chain], chains.value[chain], chains.bins[column]
            codes = chains.codes[column]
            for row in range(out.size):
                out[row] &= depth(operator, value, bins, codes[row]) >= level


@kernel
def _fill_intent(chains: Chains, rows: Mask, first: int, out: Ints) -> None:
    for chain in range(out.size):
        column = chains.column[chain]
        operator, value, bins = chains.operator[chain], chains.value[chain], chains.bins[column]
        level = top = chains.top[chain]
        codes, start = chains.codes[column], first
        # Most chains fall to 0 within a few rows. The others need a loop that vectorises.
        while level and start < rows.size:
            stop = min(2 * start - first + 32, rows.size)
            for row in range(unsigned(start), unsigned(stop)):
                level = min(
                    level, depth(operator, value, bins, codes[row]) + (top * (not rows[row]))
                )
            start = stop
        out[chain] = level


def used_chains(levels: Ints) -> list[int]:
    """The chains on which a description has a condition."""
    chains: list[int] = np.flatnonzero(levels).tolist()
    return chains


def quantile_cuts(column: Column, bins: int) -> Ints:
    """The values after which at most `bins` bins of about equal size end."""
    running = np.cumsum(column.counts())
    ends = np.searchsorted(running * bins, np.arange(1, bins) * running[-1])
    # A quantile inside the largest value's run still parts that value from the rest.
    return np.unique(np.minimum(ends, len(running) - 2))


class Context:
    """The rows of a table as objects, and every condition on its columns as an attribute.

    `size` counts the chains, and `conditions` their levels above 0.
    """

    def __init__(
        self, columns: Sequence[Column], rows: int, bins: int | None = None, negations: bool = False
    ) -> None:
        self.columns = tuple(c.compacted() if c.kind == "ordinal" else c for c in columns)
        self.rows = rows
        # For each binned column, the value after which each bin but the last ends.
        self.cuts: dict[int, Ints] = {}
        codes = np.empty((len(columns), rows), np.int32)
        sizes = np.array([len(column.values) for column in self.columns], np.int64)
        chains: list[tuple[int, int, int, int]] = []
        for index, column in enumerate(self.columns):
            codes[index] = column.codes
            size = len(column.values)
            if column.kind == "attribute":
                chains.append((index, EQUAL, 1, 1))
            elif not column.ordered:
                operators = (EQUAL, UNEQUAL) if negations and size > 1 else (EQUAL,)
                chains += [(index, op, value, 1) for op in operators for value in range(size)]
            elif size > 1:
                if bins is not None and size > bins:
                    cuts = self.cuts[index] = quantile_cuts(column, bins)
                    codes[index] = column.spread(np.searchsorted(cuts, np.arange(size)), -1)
                    size = sizes[index] = len(cuts) + 1
                chains += [(index, ABOVE, 0, size - 1), (index, AT_MOST, 0, size - 1)]
        self.most_bins = int(sizes.max(initial=0))
        self.chains = Chains(codes, sizes, *np.array(chains, np.int64).reshape(-1, 4).T.copy())
        self.size, self.conditions = len(chains), sum(top for *_, top in chains)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column.name: index for index, column in enumerate(self.columns)}

    def column_of(self, chain: int) -> Column:
        return self.columns[int(self.chains.column[chain])]

    def nothing(self) -> Ints:
        """The description without conditions."""
        return np.zeros(self.size, np.int64)

    def depths(self, chain: int) -> Codes:
        """For each row, the tightest level of the chain that keeps it."""
        out = np.empty(self.rows, np.int32)
        _fill_depths(self.chains, int(chain), out)
        return out

    def extent(self, levels: Ints) -> Mask:
        """The rows that meet a description."""
        out = np.empty(self.rows, bool)
        _fill_extent(self.chains, levels.astype(np.int64, copy=False), out)
        return out

    def intent(self, rows: Mask) -> Ints:
        """The tightest description that all these rows meet."""
        levels = self.nothing()
        _fill_intent(self.chains, rows, int(rows.argmax()), levels)
        return levels

    def part(self, rows: Ints, top: Ints) -> "Context":
        """Some rows, and each chain up to a level, numbered as here. For solvers alone."""
        part, codes = Context.__new__(Context), self.chains.codes.take(rows, axis=1)
        vars(part).update(vars(self), rows=len(rows), conditions=int(top.sum()))
        part.chains = self.chains._replace(codes=codes, top=top)
        return part

    def cut(self, chain: int, level: int) -> int:
        """The index of the column's largest value below a threshold condition's cut."""
        chains = self.chains
        place = level - 1 if chains.operator[chain] == ABOVE else chains.top[chain] - level
        cuts = self.cuts.get(int(chains.column[chain]))
        return int(place if cuts is None else cuts[place])

    def level(self, chain: int, cut: int) -> int | None:
        """The inverse of `cut`, or None where the scaling has no such threshold."""
        chains = self.chains
        cuts = self.cuts.get(int(chains.column[chain]))
        place = cut if cuts is None else int(np.searchsorted(cuts, cut))
        if not 0 <= place < chains.top[chain] or (cuts is not None and cuts[place] != cut):
            return None
        return place + 1 if chains.operator[chain] == ABOVE else int(chains.top[chain]) - place
