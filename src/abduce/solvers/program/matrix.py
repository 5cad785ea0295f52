"""A sparse mixed-integer program, built up in blocks of rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from abduce.arrays import Codes, Floats, Ints

# A linear expression: its variables, their coefficients, and a constant.
Linear = tuple[Ints, Floats, float]


class Rows(NamedTuple):
    """Rows, compressed: their entries one row after another."""

    lengths: Codes
    lower: Floats
    upper: Floats
    variables: Codes
    values: Floats

    def starts(self) -> Codes:
        starts: Codes = self.lengths.cumsum(dtype=np.int32) - self.lengths
        return starts


class Matrix:
    """Maximise `cost` over variables within bounds, subject to rows within bounds."""

    def __init__(self, binaries: int = 0, shares: int = 0) -> None:
        """It starts with some variables from 0 to 1, of which the first are whole."""
        self.lower, self.upper = np.zeros(binaries + shares), np.ones(binaries + shares)
        self.integer = np.arange(binaries + shares) < binaries
        self.blocks: list[tuple[ArrayLike, ...]] = []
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
        self, count: int, lower: float, upper: float, *entries: tuple[Ints, Ints, float]
    ) -> None:
        """`count` rows. Each of `entries` holds rows (counted from 0), variables and a value."""
        filled = [
            (rows, variables, np.full(len(rows), value)) for rows, variables, value in entries
        ]
        rows, variables, values = map(np.concatenate, zip(*filled, strict=True))
        order, lengths = np.argsort(rows, kind="stable"), np.bincount(rows, minlength=count)
        bounds = np.full(count, lower), np.full(count, upper)
        self.blocks.append((lengths, *bounds, variables[order], values[order]))

    def add_row(self, linear: Linear, lower: float, upper: float) -> None:
        values, constant = self.dense(linear), linear[2]
        [variables] = values.nonzero()
        bounds = [lower - constant], [upper - constant]
        self.blocks.append(([len(variables)], *bounds, variables, values[variables]))

    def rows(self) -> Rows:
        kinds = np.int32, float, float, np.int32, float
        parts: Any = zip(zip(*self.blocks, strict=True), kinds, strict=True)
        return Rows(*(np.concatenate(part, dtype=kind) for part, kind in parts))

    def dense(self, linear: Linear) -> Floats:
        return np.bincount(linear[0], linear[1], len(self.lower)).astype(np.float64, copy=False)


def total(terms: Sequence[tuple[float, Linear]]) -> Linear:
    """A weighted sum of one or more expressions."""
    return (
        np.concatenate([linear[0] for _, linear in terms]),
        np.concatenate([factor * linear[1] for factor, linear in terms]),
        float(sum(factor * linear[2] for factor, linear in terms)),
    )
