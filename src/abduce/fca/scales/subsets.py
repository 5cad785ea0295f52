"""`x in {A, B}`: any set of a nominal column's labels, as one condition.

A set is held as chains of one level. Its *head* says that the set is in use, and drops the missing
cells. Each *member* drops one label, and needs the head. Only the head counts as a condition:

    chain           head    not A    not B    not C    not D
    x in {A, C}      1        0        1        0        1
"""

from dataclasses import dataclass
from math import ceil
from typing import Any, Self

import numpy as np

from abduce.arrays import Ints, Mask
from abduce.data.column import Column, plain
from abduce.data.labels import is_blank
from abduce.data.table import Table
from abduce.fca.chains import UNEQUAL
from abduce.fca.scale import Coding, Condition, Joint, no_condition, quoted, spelled
from abduce.fca.scales.labels import OnLabels, typed_label
from abduce.options.groups import ScalingOptions

# In standard errors of a subgroup's score: what a surcharge of one condition stands for.
_CHANCE_PER_CONDITION = 0.6
_FEWEST_LABELS = 3


class Among(OnLabels):
    """`value` has the labels that it keeps.

    If it reads `not in`, `levels` has those that it drops, and it keeps labels never seen.
    """

    ops, kinds = ("in", "not in"), ("nominal", "ordinal")

    @classmethod
    def of(cls, column: Column, kept: Mask, negated: bool) -> Self:
        inside, outside = (tuple(map(plain, column.values[side])) for side in (kept, ~kept))
        return cls(column.name, "in", inside, column.kind, outside if negated else ())

    @classmethod
    def typed(cls, column: Column, op: str, text: Any) -> Self:
        if not isinstance(text, tuple):
            raise no_condition(column, op, text)
        labels = {typed_label(column, op, own) for own in text}
        named = np.array([plain(value) in labels for value in column.values], bool)
        return cls.of(column, named if op == "in" else ~named, op != "in")

    @property
    def sound(self) -> bool:
        return self.op == "in" and isinstance(self.value, tuple)

    def __str__(self) -> str:
        op, labels = ("not in", self.levels) if self.levels else ("in", self.value)
        return f"{quoted(self.column)} {op} {{{', '.join(map(spelled, labels))}}}"

    def selects(self, column: Column) -> Mask:
        kept, dropped = (self.among(side, column) for side in (self.value, self.levels))
        if not (kept | dropped).any() and self.value:
            self.check_alike(self.value[0], column)
        if not self.levels:
            return kept
        blank: Mask = np.array(list(map(is_blank, column.values)), bool)
        return kept | ~(dropped | blank)


@dataclass(frozen=True, eq=False)
class _Members(Joint):
    @property
    def surcharge(self) -> int:
        """What the best set gains by chance, beyond what one fixed split does.

        A label with a share p of the rows adds at most sqrt(p (1 - p)) standard errors on average.
        """
        shares = (counts := self.column.counts()) / counts.sum()
        chance = float(np.sqrt(shares * (1 - shares)).sum()) - 1
        return max(ceil(chance / _CHANCE_PER_CONDITION), 1)

    def joined(self, members: Ints) -> Condition:
        kept = members == 0
        return Among.of(self.column, kept, negated=len(kept) / 2 < kept.sum() < len(kept))

    def members(self, condition: Condition) -> Ints | None:
        if not isinstance(condition, Among):
            return None
        return (~condition.selects(self.column)).astype(np.int64)

    def ops(self, chain: int) -> tuple[str, ...]:
        return Among.ops


class Subsets:
    conditions = (Among,)

    def coding(self, table: Table, name: str, options: ScalingOptions) -> Coding | None:
        if not options.sets or (column := table.column(name)).kind != "nominal":
            return None
        # A resample may have lost labels, and a constraint can still name a set.
        if len((table.whole(name) if table.resampled else column).values) < _FEWEST_LABELS:
            return None
        if not (size := len(column.values)):
            return None
        # The head drops a further bin, which is empty.
        chains = [(UNEQUAL, value) for value in (size, *range(size))]
        return _Members(column, column.codes, size + 1, chains)
