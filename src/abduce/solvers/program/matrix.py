"""A sparse mixed-integer program, built up row by row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abduce.fca.jit import Floats, Ints

# A linear expression: its variables, their coefficients, and a constant.
Linear = tuple[Ints, Floats, float]


class Matrix:
    """Maximise `cost` over variables within bounds, subject to rows within bounds."""

    def __init__(self) -> None:
        self.lower, self.upper = np.zeros(0), np.zeros(0)
        self.integer = np.zeros(0, bool)
        self.row_lower: list[Floats] = []
        self.row_upper: list[Floats] = []
        self._entries = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        self._height = 0
        self.cost: Linear = (np.zeros(0, np.int64), np.zeros(0), 0.0)

    def add_variables(
        self, count: int, integer: ArrayLike, lower: ArrayLike = 0, upper: ArrayLike = 1
    ) -> Ints:
        start = len(self.lower)
        self.lower = np.append(self.lower, np.full(count, lower))
        self.upper = np.append(self.upper, np.full(count, upper))
        self.integer = np.append(self.integer, np.full(count, integer))
        return np.arange(start, start + count)

    def add_rows(
        self, count: int, lower: float, upper: float, *entries: tuple[Any, Any, Any]
    ) -> None:
        """`count` rows. Each of `entries` holds rows (counted from 0), variables and values."""
        for rows, variables, values in entries if count else ():
            shape = len(variables)
            self._entries.append(
                (np.full(shape, rows) + self._height, variables, np.full(shape, values, float))
            )
        self.row_lower.append(np.full(count, lower, float))
        self.row_upper.append(np.full(count, upper, float))
        self._height += count

    def add_row(self, linear: Linear, lower: float, upper: float) -> None:
        values, constant = self.dense(linear), linear[2]
        variables = np.flatnonzero(values)
        self.add_rows(1, lower - constant, upper - constant, (0, variables, values[variables]))

    @property
    def spread(self) -> float:
        """The largest coefficient over the smallest."""
        sizes = np.abs(np.concatenate([values for _, _, values in self._entries]))
        return float(sizes.max(initial=1) / sizes.min(initial=1))

    def compressed(self) -> tuple[Ints, Ints, Floats]:
        """The rows, compressed: where each starts, its variables, and its coefficients."""
        rows, variables, values = (np.concatenate(p) for p in zip(*self._entries, strict=True))
        order = np.argsort(rows, kind="stable")
        starts = np.searchsorted(rows[order], np.arange(self._height + 1))
        return starts, variables[order], values[order]

    def dense(self, linear: Linear) -> Floats:
        return np.bincount(linear[0], linear[1], len(self.lower)).astype(np.float64)


def total(terms: Sequence[tuple[float, Linear]]) -> Linear:
    """A weighted sum of one or more expressions."""
    return (
        np.concatenate([linear[0] for _, linear in terms]),
        np.concatenate([factor * linear[1] for factor, linear in terms]),
        float(sum(factor * linear[2] for factor, linear in terms)),
    )
