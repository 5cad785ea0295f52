"""What a scale is made of: codings for the solvers, and conditions for people and new rows."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import Ints, Mask
from abduce.data.column import Column
from abduce.data.table import Table
from abduce.errors import InputError, printable
from abduce.fca.cells import Cells
from abduce.fca.chains import OPERATORS
from abduce.options.groups import ScalingOptions

WORD = r"[^\W\d][\w.-]*"


def quoted(text: str) -> str:
    """A name or label, in quotes unless it is one plain word. Control characters are escaped."""
    if re.fullmatch(WORD, text) and text not in ("and", "all"):
        return text
    return printable(json.dumps(text, ensure_ascii=False))


def spelled(value: Any) -> str:
    return quoted(value) if isinstance(value, str) else repr(value)


def no_condition(column: Column, op: str, text: Any, more: str = ".") -> InputError:
    written = f"{quoted(column.name)} {op}" + f" {text!r}" * (text is not None)
    return InputError(f"{written} is no condition on this {column.type} column{more}")


@dataclass(frozen=True)
class Condition(ABC):
    """`column op value`, apart from any context. These fields are all that is saved of it."""

    column: str
    op: str
    value: Any  # None where the operator says it all
    kind: str  # the column's type
    # Of an ordinal column, in order. Of a nominal one, the labels such as NA that are not blanks.
    levels: tuple[Any, ...] = ()

    ops: ClassVar[tuple[str, ...]]
    kinds: ClassVar[tuple[str, ...]]

    @classmethod
    def typed(cls, column: Column, op: str, text: Any) -> Self:
        """The condition that a user wrote, with its value checked and typed."""
        return cls(column.name, op, text, column.type)

    @abstractmethod
    def selects(self, column: Column) -> Mask:
        """Which of a column's distinct values meet the condition."""

    @property
    def drops_missing(self) -> bool:
        """Whether a missing cell fails the condition."""
        return True

    @property
    def sound(self) -> bool:
        """Whether the value suits the rest, which in a saved result it may not."""
        return self.value is None

    @property
    def since(self) -> int:
        """The first format of saved results that can hold it."""
        return 2

    @property
    def needs_labels(self) -> bool:
        """Whether another table's cells are read as labels, whatever they look like."""
        return self.kind in ("nominal", "ordinal")

    @property
    def needs_numbers(self) -> bool:
        return self.kind == "numeric" or type(self.value) in (int, float)

    def __str__(self) -> str:
        value = "" if self.value is None else f" {spelled(self.value)}"
        return f"{quoted(self.column)} {self.op}{value}"

    def rows(self, column: Column) -> Mask:
        return column.spread(self.selects(column), not self.drops_missing)

    def covers(self, table: Table) -> Mask:
        return self.rows(table.column(self.column))

    def clause(self, cells: Cells) -> str:
        """The condition in a query."""
        return cells.listed(cells.given[self.rows(cells.column)])


@dataclass(frozen=True, eq=False)
class Coding(ABC):
    """A column's cells in bins, and chains over those bins, counted from 0."""

    column: Column
    codes: NDArray[Any]  # [row]: the bin, or -1 for a missing cell
    bins: int
    chains: Sequence[tuple[int, int]]  # each one's operator, and the bin that == or != names

    @abstractmethod
    def condition(self, whole: Column, chain: int, low: int, high: int) -> Condition:
        """The most readable condition between two levels. `whole` has all rows of the source."""

    @abstractmethod
    def locate(self, condition: Condition) -> tuple[int, int] | None:
        """The chain and level that select the same rows in the same way, if there are any."""

    def ops(self, chain: int) -> tuple[str, ...]:
        """The operators by which `uses` knows a chain."""
        return (OPERATORS[self.chains[chain][0]],)


@dataclass(frozen=True, eq=False)
class Listed(Coding):
    """A coding with a few chains, of one condition each."""

    conditions: tuple[Condition, ...]

    def condition(self, whole: Column, chain: int, low: int, high: int) -> Condition:
        return self.conditions[chain]

    def locate(self, condition: Condition) -> tuple[int, int] | None:
        return (self.conditions.index(condition), 1) if condition in self.conditions else None

    def ops(self, chain: int) -> tuple[str, ...]:
        return (self.conditions[chain].op,)


@dataclass(frozen=True, eq=False)
class Joint(Coding):
    """A coding whose chains make up one condition: a head, and then a member for each label."""

    @property
    @abstractmethod
    def surcharge(self) -> int:
        """For how many further conditions it pays, where conditions have a price."""

    @abstractmethod
    def joined(self, members: Ints) -> Condition:
        """The condition with the members at these levels."""

    @abstractmethod
    def members(self, condition: Condition) -> Ints | None:
        """The inverse of `joined`, or None for another kind of condition."""

    def condition(self, whole: Column, chain: int, low: int, high: int) -> Condition:
        return self.joined((np.arange(1, len(self.chains)) == chain).astype(np.int64))

    def locate(self, condition: Condition) -> tuple[int, int] | None:
        return None


class Scale(Protocol):
    """A way to turn a column into chains of conditions."""

    @property
    def conditions(self) -> tuple[type[Condition], ...]:
        """The classes that read its conditions from text and from saved results."""

    def coding(self, table: Table, name: str, options: ScalingOptions) -> Coding | None:
        """Its coding of a column, or None if it has nothing to say about that column."""
