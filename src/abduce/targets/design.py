"""How the rows were sampled (case weights, strata and sampling units), and what describes them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from abduce.arrays import Floats, Ints
from abduce.data.table import Table
from abduce.errors import InputError
from abduce.options.groups import QuestionOptions
from abduce.targets.estimates import Cells, Estimate, linearised, welch
from abduce.targets.variables import complete_numbers
from abduce.targets.weights import Weights


@dataclass(frozen=True, eq=False)
class Design:
    table: Table
    options: QuestionOptions
    covariates: tuple[str, ...] = ()  # the columns that give conditions

    @property
    def simple(self) -> bool:
        """Whether the rows are taken as a simple random sample."""
        return not (self.options.weights or self.options.strata or self.options.unit)

    @cached_property
    def cases(self) -> Weights:
        table, name = self.table, self.options.weights
        if name is None:
            return Weights(np.ones(table.rows, np.int64))
        values = complete_numbers(table, name, "case weights")
        if values.min() < 0:
            row = int((values < 0).argmax())
            raise InputError(
                f"The case weights {name!r} are negative at {table.place(row)}: {values[row]:g}."
            )
        return Weights.of(values)

    def _codes(self, name: str) -> Ints:
        column = self.table.column(name)
        if not column.observed.all():
            place = self.table.place(int(column.observed.argmin()))
            raise InputError(f"Column {name!r} lacks a value at {place}.")
        return column.codes.astype(np.int64)

    @cached_property
    def strata(self) -> Ints:
        name = self.options.strata
        return np.zeros(self.table.rows, np.int64) if name is None else self._codes(name)

    @cached_property
    def units(self) -> Ints:
        """Each row's sampling unit, which by default is the row. They are numbered by stratum."""
        name = self.options.unit
        units = np.arange(self.table.rows) if name is None else self._codes(name)
        if name is None and self.options.strata is None:
            return units
        return np.unique(self.strata * (units.max() + 1) + units, return_inverse=True)[1]

    def contrast(self, values: Floats, cells: Cells, sign: int = 1) -> Estimate:
        """A sum of groups' means, with the interval and the test that the design calls for."""
        if self.simple:
            return welch(values, cells, sign)
        return linearised(values, cells, self.cases.floats(), self.strata, self.units, sign)
