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

from abduce.data.column import Column, Kind, smallest_codes
from abduce.data.spelling import exact_numbers


def encoded(name: str, kind: Kind, array: Any) -> Column:
    """A column with its values in the order in which they first occur."""
    found = pc.dictionary_encode(array)
    codes = smallest_codes(found.indices.fill_null(-1).to_numpy())
    return Column(name, kind, codes, found.dictionary.to_numpy(zero_copy_only=False))


def ranked(name: str, kind: Kind, array: Any) -> Column:
    """A column of numbers, dates or truth values, with its values in ascending order."""
    if pc.count_distinct(array[:2000]).as_py() < 1000:
        column = encoded(name, kind, array)
        held = ~pd.isna(column.values)
        return column.recoded(kind, column.values[held], held)
    # With many distinct values, sorting beats hashing.
    held = pc.invert(pc.is_null(array, nan_is_null=True))
    values, ranks = np.unique(array.filter(held).to_numpy(False), return_inverse=True)
    codes = np.full(len(array), -1, smallest_codes(np.array([len(values)])).dtype)
    codes[held.to_numpy(False)] = ranks
    return Column(name, kind, codes, values)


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
