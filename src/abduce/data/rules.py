"""How one column is to be read: what the user says, and what its file says."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from abduce.data.column import Column, Kind
from abduce.errors import InputError


@dataclass(frozen=True)
class ColumnReading:
    name: str
    place: Callable[[int], str]
    missing: tuple[str, ...] = ()
    kind: Kind | None = None  # None: as the file or the cells suggest
    levels: tuple[str, ...] = ()
    labels: Mapping[Any, str] = field(default_factory=dict)
    decimal: str | None = None
    custom: str | None = None  # the decimal mark that the rest of the file suggests
    date_order: str | None = None
    declared: Kind | None = None  # by the file
    written: bool = False  # whether the cells are as people write them, with NA for a blank
    classes: bool = False  # whether its labels are classes, and so on no answer scale
    numbers: bool = False  # whether a saved condition compares it with a number
    stored: "pd.Series[Any] | None" = None  # for each date, the number that the file holds
    alphabetical: bool = False  # whether --ordinal sorts words, as in results of format 1

    def error(self, column: Column, index: int, reason: str) -> InputError:
        """An error about the first cell that holds the value at `index`."""
        place = self.place(int((column.codes == index).argmax()))
        value = str(column.values[index])[:60]
        return InputError(f"Column {self.name!r}, {place}: {value!r} {reason}.")
