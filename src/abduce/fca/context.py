"""The formal context of a table, and its derivation operators.

Only the codings' bins are stored, never the cross table.
"""

import copy
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
import pandas as pd

from abduce.arrays import Codes, Ints, Mask
from abduce.data.column import Column
from abduce.fca.chains import AT_MOST, Chains, depth
from abduce.fca.scale import Coding, Joint
from abduce.kernels.jit import kernel, unsigned


@kernel
def _fill_depths(chains: Chains, chain: int, out: Codes) -> None:
    coding = chains.coding[chain]
    operator, value, bins = chains.operator[chain], chains.value[chain], chains.bins[coding]
    codes = chains.codes[coding]
    for row in range(out.size):
        out[row] = depth(operator, value, bins, codes[row])


@kernel
def _fill_extent(chains: Chains, levels: Ints, out: Mask) -> None:
    out[:] = True
    for chain in range(levels.size):
        if levels[chain]:
            coding, level = chains.coding[chain], levels[chain]
            operator, value, bins = chains.operator[chain], chains.value[chain], chains.bins[coding]
            codes = chains.codes[coding]
            for row in range(out.size):
                out[row] &= depth(operator, value, bins, codes[row]) >= level


@kernel
def _fill_intent(chains: Chains, rows: Mask, first: int, out: Ints) -> None:
    for chain in range(out.size):
        coding = chains.coding[chain]
        operator, value, bins = chains.operator[chain], chains.value[chain], chains.bins[coding]
        level = top = chains.top[chain]
        codes, start = chains.codes[coding], first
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


class Context:
    """The rows of a table as objects, and every condition on its columns as an attribute.

    `size` counts the chains, and `conditions` their levels above 0.
    """

    def __init__(self, codings: Sequence[Coding], rows: int) -> None:
        self.codings, self.rows = tuple(codings), rows
        # The first chain of each coding, and then their number.
        self.starts = [0, *accumulate(len(coding.chains) for coding in codings)]
        codes = np.empty((len(codings), rows), np.int32)
        chains: list[tuple[int, int, int, int]] = []
        for index, coding in enumerate(codings):
            codes[index], longest = coding.codes, coding.bins - 1
            chains += [
                (index, operator, value, longest if operator <= AT_MOST else 1)
                for operator, value in coding.chains
            ]
        bins = np.array([coding.bins for coding in codings], np.int64)
        self.most_bins = int(bins.max(initial=0))
        self.chains = Chains(codes, bins, *np.array(chains, np.int64).reshape(-1, 4).T.copy())
        self.size, self.conditions = len(chains), sum(top for *_, top in chains)
        # Of each set of labels (scales/subsets.py), by its head.
        self.members: dict[int, slice] = {}
        self.counts = np.ones(self.size, bool)  # [chain]: whether it is no such member
        self.in_set = ~self.counts  # [chain]: whether it is a head or a member
        self.surcharges = np.zeros(self.size, np.int64)  # [chain]
        for coding, head, past in zip(codings, self.starts, self.starts[1:], strict=False):
            if isinstance(coding, Joint):
                self.members[head], self.surcharges[head] = slice(head + 1, past), coding.surcharge
                self.counts[head + 1 : past], self.in_set[head:past] = False, True

    @cached_property
    def by_column(self) -> dict[str, list[tuple[Coding, int]]]:
        """Each column's codings, with the first chain of each."""
        found: dict[str, list[tuple[Coding, int]]] = {}
        for coding, start in zip(self.codings, self.starts, strict=False):
            found.setdefault(coding.column.name, []).append((coding, start))
        return found

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(own[0][0].column for own in self.by_column.values())

    def coding_of(self, chain: int) -> tuple[Coding, int]:
        """A chain's coding, and its number there."""
        index = int(self.chains.coding[chain])
        return self.codings[index], int(chain) - self.starts[index]

    def column_of(self, chain: int) -> Column:
        return self.coding_of(chain)[0].column

    def codes_of(self, chain: int) -> Codes:
        codes: Codes = self.chains.codes[self.chains.coding[chain]]
        return codes

    def chains_on(self, name: str, op: str | None = None) -> list[int]:
        """A column's chains, or those of them with this operator."""
        return [
            start + chain
            for coding, start in self.by_column.get(name, ())
            for chain in range(len(coding.chains))
            if op is None or op in coding.ops(chain)
        ]

    def nothing(self) -> Ints:
        """The description without conditions."""
        return np.zeros(self.size, np.int64)

    def conditions_in(self, levels: Ints) -> list[int]:
        """A chain for each condition of a description. That of a set is its head."""
        return used_chains(levels * self.counts)

    def length(self, levels: Ints) -> int:
        return int(np.count_nonzero(levels * self.counts if self.members else levels))

    def surcharge(self, levels: Ints) -> int:
        return int(self.surcharges @ levels) if self.members else 0

    def charged(self, levels: Ints) -> int:
        """How many times a description pays the price of a condition. The first is free."""
        return max(self.length(levels) + self.surcharge(levels) - 1, 0)

    def without(self, levels: Ints, chain: int) -> Ints:
        """A description less one of its conditions."""
        rest = levels.copy()
        rest[chain] = rest[self.members.get(chain, chain)] = 0
        return rest

    def with_heads(self, levels: Ints) -> Ints:
        """With the head of each set that has a member in use."""
        levels = levels.copy()
        for head, own in self.members.items():
            levels[head] |= levels[own].any()
        return levels

    def depths(self, chain: int) -> Codes:
        """For each row, the tightest level of the chain that keeps it."""
        out = np.empty(self.rows, np.int32)
        _fill_depths(self.chains, int(chain), out)
        return out

    def extent(self, levels: Ints) -> Mask:
        """The rows that meet a description."""
        out = np.empty(self.rows, bool)
        plain = levels * self.counts if self.members else levels
        _fill_extent(self.chains, plain.astype(np.int64, copy=False), out)
        for head, own in self.members.items():
            if levels[own].any():
                # One look-up serves all members. The code -1 reads the last entry.
                out &= np.append(levels[own] == 0, False)[self.codes_of(head)]
        return out

    def intent(self, rows: Mask) -> Ints:
        """The tightest description that all these rows meet."""
        levels = self.nothing()
        _fill_intent(self.chains, rows, int(rows.argmax()), levels)
        return levels

    def part(self, rows: Ints, top: Ints) -> "Context":
        """Some rows, and each chain up to a level, numbered as here. For solvers alone."""
        part, codes = copy.copy(self), self.chains.codes.take(rows, axis=1)
        part.rows, part.conditions = len(rows), int(top.sum())
        part.chains = self.chains._replace(codes=codes, top=top)
        vars(part).pop("merged", None)
        return part

    @cached_property
    def merged(self) -> "tuple[Context, Ints] | None":
        """One of each kind of row, and each row's place there; if that at least halves the rows."""
        kinds = np.zeros(self.rows, np.int64)
        for codes, bins in zip(self.chains.codes, self.chains.bins, strict=True):
            kinds, distinct = pd.factorize(kinds * (bins + 1) + codes + 1)
            if 2 * len(distinct) > self.rows:
                return None
        examples = np.empty(kinds.max() + 1, np.int64)
        examples[kinds] = np.arange(self.rows)
        return self.part(examples, self.chains.top), kinds
