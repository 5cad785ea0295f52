"""A column as rank codes into its distinct values."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abduce.arrays import Floats, Ints, Mask
from abduce.data.spelling import clock

Kind = Literal["numeric", "date", "ordinal", "nominal", "attribute"]


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `values[codes[i]]`, or nothing where its code is -1.

    The values are distinct and, unless the column is nominal, in ascending order. An attribute
    of a formal context has the values False and True.
    """

    name: str
    kind: Kind
    codes: NDArray[np.signedinteger[Any]]
    values: NDArray[Any]
    notes: tuple[str, ...] = ()
    coded: "Column | None" = None  # the numbers behind a file's value labels
    duration: bool = False  # whether its numbers are seconds; since midnight, for times of day

    @property
    def type(self) -> str:
        """The kind, as conditions and users know it."""
        return "duration" if self.duration and self.kind == "numeric" else self.kind

    def shown(self, value: Any) -> Any:
        """One of the values, as it is printed."""
        return clock(value) if self.type == "duration" else plain(value)

    @property
    def ordered(self) -> bool:
        return self.kind in ("numeric", "date", "ordinal")

    @property
    def observed(self) -> Mask:
        return self.codes >= 0

    def counts(self) -> Ints:
        """How many rows hold each value."""
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.values) + 1)[1:]

    def spread(self, per_value: NDArray[Any], missing: Any) -> NDArray[Any]:
        """One entry for each row, from one entry for each value."""
        return np.append(per_value, missing).take(self.codes)

    def numbers(self) -> Floats:
        """Each row's number, or its rank in a column of labels; NaN where it is missing."""
        values = self.values if self.kind == "numeric" else np.arange(len(self.values))
        return self.spread(values.astype(np.float64), np.nan)

    def take(self, rows: Ints) -> "Column":
        """These rows alone. Values that they lack are forgotten; ordinal levels are not."""
        part = replace(self, codes=self.codes[rows])
        return part if self.kind in ("attribute", "ordinal") else part.compacted()

    def recoded(self, kind: Kind, values: NDArray[Any], kept: Mask, sort: bool = True) -> "Column":
        """With new values for the kept ones, merging those that are equal. The rest are missing."""
        places, distinct = sorted_places(values) if sort else pd.factorize(values)
        # A missing cell's -1 picks the last entry.
        codes = np.full(len(kept) + 1, -1, code_type(len(distinct)))
        codes[:-1][kept] = places
        return replace(self, kind=kind, codes=codes.take(self.codes), values=np.asarray(distinct))

    def as_labels(self) -> "Column":
        """The same cells, without an order."""
        if self.type not in ("date", "duration"):
            return replace(self, kind="nominal")
        labels = np.array([self.shown(value) for value in self.values], object)
        return replace(self, kind="nominal", values=labels)

    def compacted(self) -> "Column":
        """The same cells, without the values that no row holds."""
        held = self.counts() > 0
        if held.all():
            return self
        codes = self.spread(smallest_codes(np.cumsum(held) - 1), np.int8(-1))
        return replace(self, codes=codes, values=self.values[held])


def sorted_places(cells: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each cell's place among the distinct values, and these in ascending order.

    Unlike np.unique, it makes no copy of the cells and no places of 64 bits.
    """
    order = cells.argsort()
    rising, first = cells[order], np.ones(len(cells), bool)
    first[1:] = rising[1:] != rising[:-1]
    values = rising[first]
    places = np.empty(len(cells), code_type(len(values)))
    places[order] = first.cumsum(dtype=places.dtype) - 1
    return places, values


def smallest_codes(codes: NDArray[Any]) -> NDArray[np.signedinteger[Any]]:
    """The codes in the smallest signed type, which matters on tables of millions of rows."""
    return codes.astype(code_type(int(codes.max(initial=0))), copy=False)


def code_type(largest: int) -> np.dtype[Any]:
    return np.min_scalar_type(-largest - 2)


def plain(value: Any) -> Any:
    """A cell's value as a Python number or text, with 3.0 as 3."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int):
        return value
    # A double past 1e16 would print digits that nobody typed.
    whole = value == int(value) and (abs(value) < 1e16 or not isinstance(value, float))
    return int(value) if whole else float(value)
