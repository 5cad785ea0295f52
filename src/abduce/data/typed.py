"""Cells that have a type of their own: numbers, truth values, dates, periods and durations."""

import datetime
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from abduce.arrays import Mask
from abduce.data.column import Column, Kind, code_type, sorted_places
from abduce.data.spelling import exact_numbers

# So many cells are sorted at once. Of a longer column, they tell which way is quickest.
_GLANCE = 2000


def encoded(name: str, kind: Kind, array: Any) -> Column:
    """A column with its values in the order in which they first occur."""
    found = array.dictionary_encode()
    places = found.indices.fill_null(-1) if found.null_count else found.indices
    values = found.dictionary.to_numpy(zero_copy_only=False)
    return Column(name, kind, places.to_numpy().astype(code_type(len(values))), values)


def _counted(cells: NDArray[Any], low: Any, span: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Whole numbers from a short range need neither sorting nor hashing."""
    # In a narrow type, the differences could overflow.
    wide = np.uint64 if cells.dtype.kind == "u" else np.int64
    places = np.subtract(cells, low, dtype=wide).view(np.int64)
    held = np.zeros(span + 1, bool)
    held[places] = True
    values = (held.nonzero()[0].astype(wide) + low).astype(cells.dtype)
    return (held.cumsum(dtype=code_type(len(values))) - 1).take(places), values


def _ranks(cells: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each cell's place among the distinct values, and these in ascending order."""
    if cells.dtype.kind in "iu" and len(cells):
        low = cells.min()
        if (span := int(cells.max()) - int(low)) <= 4 * len(cells):
            return _counted(cells, low, span)
    if len(cells) > _GLANCE:
        rising = np.sort(cells[:_GLANCE])
        if 2 * np.count_nonzero(rising[1:] != rising[:-1]) < _GLANCE:
            # With few distinct values, hashing beats sorting.
            found = pa.array(cells).dictionary_encode()
            places, values = sorted_places(found.dictionary.to_numpy(False))
            return places.take(found.indices.to_numpy()), values
    return sorted_places(cells)


def ranked_cells(name: str, kind: Kind, cells: NDArray[Any], held: Mask | None = None) -> Column:
    """`held` marks the rows of these cells, if some rows have none. NaN is no cell either."""
    if cells.dtype.kind == "f" and (blank := np.isnan(cells)).any():
        if held is None:
            held = ~blank
        else:
            held[np.flatnonzero(held)[blank]] = False
        cells = cells[~blank]
    ranks, values = _ranks(cells)
    if held is None:
        return Column(name, kind, ranks, values)
    codes = np.full(len(held), -1, ranks.dtype)
    codes[held] = ranks
    return Column(name, kind, codes, values)


def ranked(name: str, kind: Kind, array: Any) -> Column:
    """A column of numbers, dates or truth values, with its values in ascending order."""
    if not array.null_count:
        return ranked_cells(name, kind, array.to_numpy(False))
    held = array.is_valid().to_numpy(False)
    return ranked_cells(name, kind, array.drop_null().to_numpy(False), held)


def _exact(name: str, numerals: Any) -> Column:
    """Decimals and long integers. Only by way of their digits are they rounded correctly."""
    column = encoded(name, "numeric", numerals)
    values = exact_numbers(pa.array(column.values, pa.string()))
    return column.recoded("numeric", values, np.ones(len(values), bool))


def _durations(name: str, array: Any) -> Column:
    ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[array.type.unit]
    column = ranked(name, "numeric", array.view(f"int{array.type.bit_width}"))
    # To the microsecond, like dates.
    seconds = column.values // 1000 / 10**6 if ticks == 10**9 else column.values / ticks
    return replace(column.recoded("numeric", seconds, np.ones(len(seconds), bool)), duration=True)


def read_typed(name: str, array: Any) -> Column | None:
    """An Arrow array as a column, or None if it holds text or cells of no known type."""
    kind, types = array.type, pa.types
    if types.is_boolean(kind):
        return ranked(name, "nominal", array)
    if types.is_integer(kind) or types.is_float64(kind):
        return ranked(name, "numeric", array)
    if types.is_floating(kind):
        # A single-precision 0.1 is meant as 0.1.
        column = ranked(name, "numeric", array.cast(pa.float32()))
        return replace(column, values=column.values.astype(str).astype(np.float64))
    if types.is_decimal(kind):
        return _exact(name, array.cast(pa.string()))
    if types.is_timestamp(kind) or types.is_date(kind):
        local = pc.local_timestamp(array) if getattr(kind, "tz", None) else array
        return ranked(name, "date", local.cast(pa.timestamp("us"), safe=False))
    if types.is_time(kind) or types.is_duration(kind):
        return _durations(name, array)
    return None


def _since_midnight(cell: Any) -> datetime.timedelta:
    if not isinstance(cell, datetime.time):
        # Older releases of Arrow take a Timedelta of any unit for one in nanoseconds.
        return cell if type(cell) is datetime.timedelta else pd.Timedelta(cell).to_pytimedelta()
    return datetime.datetime.combine(datetime.date.min, cell, None) - datetime.datetime.min


def _local(cell: datetime.date) -> datetime.datetime:
    if isinstance(cell, datetime.datetime):
        return cell.replace(tzinfo=None)
    return datetime.datetime.combine(cell, datetime.time.min)


def read_objects(name: str, cells: "pd.Series[Any]") -> Column | None:
    """Python objects, as a workbook has them, if all are of one family of types."""
    types = set(map(type, cells.dropna().to_numpy()))

    def all_are(*family: type) -> bool:
        return all(issubclass(own, family) and own is not bool for own in types)

    def each(convert: Any, kind: Any) -> Any:
        codes, distinct = pd.factorize(cells.to_numpy())
        return pa.array(map(convert, distinct), kind).take(pa.array(codes, mask=codes < 0))

    if all_are(float):
        return ranked(name, "numeric", pa.array(cells, pa.float64(), from_pandas=True))
    if all_are(Real, Decimal) and np.timedelta64 not in types:
        return _exact(name, each(lambda n: str(float(n) if "/" in str(n) else n), pa.string()))
    if all_are(datetime.date):
        return read_typed(name, each(_local, pa.timestamp("us")))
    if all_are(datetime.time, datetime.timedelta, np.timedelta64):
        return read_typed(name, each(_since_midnight, pa.duration("us")))
    return None
