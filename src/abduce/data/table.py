"""A table whose columns are read on demand, and of which rows can be taken or shuffled cheaply."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from abduce import limits
from abduce.arrays import Ints
from abduce.data.cells import read_column
from abduce.data.column import Column, Kind
from abduce.data.frames import Frame, as_frame, as_series
from abduce.data.rules import ColumnReading
from abduce.errors import InputError, listing, unknown


@dataclass(frozen=True, eq=False)
class Source:
    """Cells, with what their file says about them."""

    frame: pd.DataFrame
    name: str | None = None  # of the file
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    decimal: str | None = None  # "point" or "comma"; "unknown" where either is likely
    separator: str = ","
    files: tuple[str, ...] = ()  # all that were read for it
    seconds: float = 0.0
    written: frozenset[str] = frozenset()  # the columns that come from text or a workbook
    marks: Mapping[str, "pd.Series[Any]"] = field(default_factory=dict)  # a cross table, as given
    date_orders: Mapping[str, str] = field(default_factory=dict)
    stored: Mapping[str, "pd.Series[Any]"] = field(default_factory=dict)  # the numbers behind dates
    labelled: bool = True  # whether its rows came with an index of their own
    unread: frozenset[str] = frozenset()  # columns that are blank in the frame, and read on demand
    fetch: Callable[[list[str]], pd.DataFrame] | None = None

    @classmethod
    def of(cls, data: "Frame | Source") -> "Source":
        if isinstance(data, Source):
            return data
        return cls(as_frame(data), labelled=isinstance(data, pd.DataFrame))

    @property
    def is_context(self) -> bool:
        return "attribute" in self.kinds.values()

    def cells(self, name: str) -> "pd.Series[Any]":
        if self.fetch is None or name not in self.unread:
            return self.frame[name]
        return self.fetch([name])[name].set_axis(self.frame.index)

    def complete(self) -> pd.DataFrame:
        """The frame, with all its columns read."""
        if self.fetch is None:
            return self.frame
        read = self.fetch(sorted(self.unread)).set_axis(self.frame.index)
        return pd.concat([self.frame.drop(columns=list(read)), read], axis=1)[self.frame.columns]

    def place(self, row: int) -> str:
        if self.name is not None:
            return f"data row {row + 1:,}"
        return f"index {self.frame.index[row : row + 1].tolist()[0]!r}"

    def aligned(self, values: Any, what: str, rows: Ints | None = None) -> "pd.Series[Any]":
        """The values for these rows: a pandas Series by its index, and all else by position."""
        index, cells = self.frame.index, as_series(values)
        by_label = isinstance(values, pd.Series) and (self.labelled or len(values) != len(index))
        if cells is None or not (by_label or len(cells) == len(index)):
            raise InputError(f"{what} needs a column name, a Series or {len(index):,} values.")
        if not by_label or cells.index.equals(index):
            cells = cells.set_axis(index)
            return cells if rows is None else cells.iloc[rows]
        labels = index if rows is None else index[rows]
        if not cells.index.is_unique:
            raise InputError(f"The Series in {what} has repeated labels, so it cannot be aligned.")
        if len(absent := labels.difference(cells.index, sort=False)):
            raise InputError(f"The Series in {what} lacks the labels {listing(absent.tolist())}.")
        return cells.loc[labels]


@dataclass(frozen=True)
class Reading:
    """What the user says about the cells. A saved result reads other tables by the same."""

    missing: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    ordinal: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    decimal: str | None = None
    date_order: str | None = None
    classes: tuple[str | None, ...] = ()  # columns such as the target, which keep all their labels
    numbers: tuple[str, ...] = ()  # columns that saved conditions compare with numbers
    alphabetical: bool = False  # whether --ordinal sorts words, as in results of format 1

    def for_labels(self, names: Iterable[str]) -> "Reading":
        """For another table, in which these columns are labels whatever their cells look like."""
        nominal = (*self.nominal, *names)
        return replace(
            self,
            nominal=nominal,
            ordinal={n: o for n, o in self.ordinal.items() if n not in nominal},
        )


def header(names: Iterable[Any]) -> list[str]:
    """Column names as text. Unnamed and repeated ones are numbered, as pandas does."""
    texts = [" ".join(str(name).split()) or f"Unnamed: {place}" for place, name in enumerate(names)]
    taken, last = set(texts), dict[str, int]()
    for place, text in enumerate(texts):
        if text in last:
            while texts[place] in taken:
                last[text] += 1
                texts[place] = f"{text}.{last[text]}"
            taken.add(texts[place])
        last.setdefault(text, 0)
    return texts


def _check_frame(frame: pd.DataFrame) -> None:
    if len(frame) > 1 and str(frame.iat[1, 0]).startswith('{"ImportId"'):
        raise InputError(
            "The first two rows are the header rows of a Qualtrics export. Drop them, or read the "
            "file with abduce.read."
        )


class Table:
    def __init__(self, data: Frame | Source, reading: Reading) -> None:
        source = Source.of(data)
        limits.check_shape(*source.frame.shape)
        given = source.frame.columns.tolist()
        self.names = header(given)
        # Columns are looked up much faster among Python's strings than among Arrow's.
        names = pd.Index(self.names, dtype=object)
        self.source = replace(source, frame=source.frame.set_axis(names, axis=1))
        if source.frame.size:
            _check_frame(self.source.frame)
        self.given_names = dict(zip(self.names, map(str, given), strict=True))
        self.rows = len(source.frame)
        self.positions: Ints | None = None  # of these rows in the source; None for all
        self.resampled = False
        self._folded = {name.casefold(): name for name in self.names}
        self._moved: dict[str, Ints] = {}  # the positions from which a shuffled column reads
        self._whole: dict[str, Column] = {}
        self._taken: dict[str, Column] = {}
        self._read_by(reading)

    def resolve(self, name: str) -> str:
        """The column that a user means, in whatever letter case."""
        name = " ".join(name.split())
        if name in self.given_names:
            return name
        if name.casefold() not in self._folded:
            if "," in name and all(map(self.has, name.split(","))):
                raise InputError(f"There is no column {name!r}. For several, repeat the option.")
            raise unknown("column", name, self.names)
        return self._folded[name.casefold()]

    def has(self, name: str) -> bool:
        return " ".join(name.split()).casefold() in self._folded

    def _resolved(self, names: Iterable[str | None]) -> dict[str, str]:
        """Those of the names that are columns here, under the names that the table has for them."""
        return {self.resolve(name): name for name in names if name and self.has(name)}

    def _read_by(self, reading: Reading) -> None:
        self.reading = reading
        self._named = {
            key: self._resolved(getattr(reading, key))
            for key in ("ordinal", "nominal", "classes", "numbers")
        }

    def rules(self, name: str) -> ColumnReading:
        reading, source, named = self.reading, self.source, self._named
        own = [code.rpartition("=") for code in reading.missing]
        missing = [
            text if column and self.has(column) else code
            for code, (column, _, text) in zip(reading.missing, own, strict=True)
            if not (column and self.has(column)) or self.resolve(column) == name
        ]
        ordinal = named["ordinal"].get(name)
        return ColumnReading(
            name,
            source.place,
            tuple(missing),
            kind="ordinal" if ordinal else "nominal" if name in named["nominal"] else None,
            levels=reading.ordinal[ordinal] if ordinal else (),
            labels=source.labels.get(name, {}),
            decimal=reading.decimal,
            custom=source.decimal,
            date_order=reading.date_order or source.date_orders.get(name),
            declared=source.kinds.get(name),
            written=name in source.written,
            classes=name in named["classes"],
            numbers=name in named["numbers"],
            stored=source.stored.get(name),
            alphabetical=reading.alphabetical,
        )

    def whole(self, name: str) -> Column:
        """A column over all rows of the source."""
        if name not in self._whole:
            cells = self.source.cells(name)
            if self.source.kinds.get(name) == "attribute":
                codes = cells.to_numpy(bool).view(np.int8)
                self._whole[name] = Column(name, "attribute", codes, np.array([False, True]))
            else:
                self._whole[name] = read_column(cells, self.rules(name))
        return self._whole[name]

    def column(self, name: str) -> Column:
        name = self.resolve(name)
        if name in self._moved:
            return self.whole(name).take(self._moved[name])
        if name not in self._taken:
            column = self.whole(name)
            self._taken[name] = column if self.positions is None else column.take(self.positions)
        return self._taken[name]

    def place(self, row: int) -> str:
        return self.source.place(row if self.positions is None else int(self.positions[row]))

    @property
    def index(self) -> "pd.Index[Any]":
        index = self.source.frame.index
        return index if self.positions is None else index[self.positions]

    def afresh(self, reading: Reading, keep_columns: bool) -> "Table":
        """All rows of the source again."""
        table = copy.copy(self)
        table._read_by(reading)
        table.rows = len(self.source.frame)
        table.positions, table.resampled, table._moved, table._taken = None, False, {}, {}
        table._whole = self._whole if keep_columns else {}
        return table

    @property
    def in_source(self) -> Ints:
        return np.arange(self.rows) if self.positions is None else self.positions

    def take(self, rows: Ints, resampled: bool = True) -> "Table":
        part = copy.copy(self)
        part.positions, part.rows, part.resampled = self.in_source[rows], len(rows), resampled
        part._taken, part._moved = {}, {name: own[rows] for name, own in self._moved.items()}
        return part

    def shuffled(self, names: Iterable[str], order: Ints) -> "Table":
        """With these columns' cells taken from the rows in `order`."""
        other = copy.copy(self)
        other._moved, other.resampled = dict.fromkeys(names, self.in_source[order]), True
        return other

    def outside(self, values: Any, what: str) -> Column:
        """A Series, aligned by index, or one value for each row of the source, as a column.

        A Series that is named after a column is read, and shuffled, as that column is.
        """
        name = str(getattr(values, "name", None))
        cells = self.source.aligned(values, what, self._moved.get(name, self.positions))
        missing = self.rules(name).missing if name in self.names else ()
        return read_column(cells, ColumnReading(name, self.place, missing))
