"""The nominal scale: == for each label, and != with --negations. An attribute is one such ==."""

from typing import Any, Self

import numpy as np

from abduce.arrays import Mask
from abduce.data.column import Column, plain
from abduce.data.table import Table
from abduce.fca.chains import EQUAL, OPERATORS, UNEQUAL
from abduce.fca.scale import Coding, Condition, quoted
from abduce.fca.scales.labels import OnLabels, levels_of, typed_label
from abduce.options.groups import ScalingOptions


class Label(OnLabels):
    """`x == a` or `x != a`."""

    ops, kinds, since = ("==", "!="), ("nominal", "ordinal"), 1

    @classmethod
    def of(cls, column: Column, op: str, label: Any) -> Self:
        levels = levels_of(column) if op == "!=" or column.ordered else ()
        return cls(column.name, op, label, column.kind, levels)

    @classmethod
    def typed(cls, column: Column, op: str, text: Any) -> Self:
        return cls.of(column, op, typed_label(column, op, text))

    @property
    def sound(self) -> bool:
        if self.kind == "ordinal":
            return self.value in self.levels
        return isinstance(self.value, str | int | float)

    def selects(self, column: Column) -> Mask:
        equal = self.equal_to(self.value, column)
        if not equal.any():
            self.check_alike(self.value, column)
        return equal if self.op == "==" else ~equal & self.answers(column)


class Attribute(Label):
    """An attribute of a formal context, which prints as its name."""

    kinds = ("attribute",)  # type: ignore[assignment]

    def __str__(self) -> str:
        return quoted(self.column)


class _Labels(Coding):
    def condition(self, whole: Column, chain: int, low: int, high: int) -> Condition:
        operator, value = self.chains[chain]
        own = Attribute if whole.kind == "attribute" else Label
        return own.of(whole, OPERATORS[operator], plain(self.column.values[value]))

    def locate(self, condition: Condition) -> tuple[int, int] | None:
        if not isinstance(condition, Label):
            return None
        for value in np.flatnonzero(condition.equal_to(condition.value, self.column)).tolist():
            if (chain := (OPERATORS.index(condition.op), value)) in self.chains:
                return self.chains.index(chain), 1
        return None


class Nominal:
    conditions = (Label, Attribute)

    def coding(self, table: Table, name: str, options: ScalingOptions) -> Coding | None:
        column = table.column(name)
        if column.ordered:
            return None
        size = len(column.values)
        if column.kind == "attribute":
            return _Labels(column, column.codes, size, [(EQUAL, 1)])
        operators = (EQUAL, UNEQUAL) if options.negations and size > 1 else (EQUAL,)
        chains = [(operator, value) for operator in operators for value in range(size)]
        return _Labels(column, column.codes, size, chains)
