"""The types of column that have thresholds. Each rounds, parses and writes its own."""

import decimal
import re
from bisect import bisect_left, bisect_right
from decimal import Decimal
from math import ceil
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from abduce.data import spelling
from abduce.data.column import Column, plain
from abduce.data.labels import as_number
from abduce.fca.cells import Cells
from abduce.fca.dialects import UnwritableError

_EXACT = decimal.Context(prec=800)
_NARROW = ("float16", "float32")
_MICROSECOND = np.timedelta64(1, "us")


class Axis(Protocol):
    """A threshold is a number or a text, as it is printed and saved."""

    plural: str
    loosens: bool  # whether a threshold may pass values that the other conditions keep out

    def between(self, column: Column, first: int, last: int) -> Any:
        """A round threshold from the value at `first` up to, but without, the one after `last`."""

    def parse(self, text: Any) -> Any:
        """The threshold that a user typed, or None if it is none."""

    def count(self, column: Column, threshold: Any, inclusive: bool) -> int:
        """How many of the column's values lie below the threshold or, if inclusive, on it."""

    def clause(self, cells: Cells, op: str, threshold: Any) -> str | None:
        """The comparison in a query, or None if the cells must be listed."""


def shortest_between(low: Any, high: Any) -> Any:
    """The number of fewest digits from `low` up to, but without, `high`; of several, the middle
    one.
    """
    low, high = plain(low), plain(high)
    if low <= 0 < high:
        return 0
    start, stop = Decimal(str(low)), Decimal(str(high))
    # A step above the gap has at most one multiple in it, which any coarser step would find too.
    exponent = _EXACT.subtract(stop, start).adjusted() + 1
    while True:
        first, past = (ceil(end.scaleb(-exponent, _EXACT)) for end in (start, stop))
        if first < past:
            exact = Decimal((first + past) // 2).scaleb(exponent, _EXACT)
            whole = exact == int(exact) and (abs(exact) < 10**16 or isinstance(low, int))
            number = int(exact) if whole else float(exact)
            return number if low <= number < high else low
        exponent -= 1


def _is_inclusive(op: str) -> bool:
    """Whether a value on the threshold counts with those below it."""
    return op in (">", "<=")


class Numbers:
    plural, loosens = "numbers", True

    def between(self, column: Column, first: int, last: int) -> Any:
        return shortest_between(column.values[first], column.values[last + 1])

    def parse(self, text: Any) -> Any:
        number = as_number(text)
        return number if number is not None and abs(number) < np.inf else None

    def count(self, column: Column, threshold: Any, inclusive: bool) -> int:
        # Python compares large integers with floats exactly; NumPy does not.
        return (bisect_right if inclusive else bisect_left)(column.values, threshold, key=plain)

    def clause(self, cells: Cells, op: str, threshold: Any) -> str | None:
        if cells.sort == "string":
            if not (cells.loaded and cells.spelled(r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|\d*,\d+)")):
                return None
        elif cells.sort in ("mixed", "mixed-integer"):
            return None
        elif cells.sort == "decimal":
            threshold = self._clear_of_values(cells.column, op, threshold)
        elif (dtype := getattr(cells.given.dtype, "numpy_dtype", cells.given.dtype)) in _NARROW:
            threshold = self._narrow(op, threshold, dtype.type)
        return cells.compared(op, threshold)

    def _narrow(self, op: str, threshold: Any, precision: Any) -> float:
        """A bound in the column's own precision, as engines compare in that or in double."""
        near = precision(threshold)
        read = float(str(np.float32(near)))
        if read > threshold if _is_inclusive(op) else read < threshold:
            near = np.nextafter(near, precision(-np.inf if _is_inclusive(op) else np.inf))
        return float(near)

    def _clear_of_values(self, column: Column, op: str, threshold: Any) -> Any:
        """A decimal 0.3 is above the double 0.3, so a fraction must not lie on a value."""
        place = self.count(column, threshold, _is_inclusive(op))
        around = [plain(value) for value in column.values[max(place - 1, 0) : place + 1]]
        if isinstance(threshold, int) or threshold not in around or len(around) < 2:
            return threshold
        return float(sum(Decimal(str(value)) for value in around) / 2)


class Dates:
    plural, loosens = "dates", False

    def between(self, column: Column, first: int, last: int) -> Any:
        value = column.values[first]
        midnight = (column.values[last + 1] - _MICROSECOND).astype("datetime64[D]")
        if value.astype("datetime64[D]") < value <= midnight:
            return plain(midnight)
        ends = column.values[:100], column.values[last : last + 2]
        monthly = all((days == days.astype("datetime64[M]")).all() for days in ends)
        return str(value.astype("datetime64[M]")) if monthly else plain(value)

    def parse(self, text: Any) -> Any:
        if re.fullmatch(r"\d{4}-(?:0[1-9]|1[0-2])", str(text)):
            return str(text)
        moment = pd.to_datetime(str(text), format="ISO8601", errors="coerce")
        return None if pd.isna(moment) else plain(moment.to_datetime64().astype("datetime64[us]"))

    def count(self, column: Column, threshold: Any, inclusive: bool) -> int:
        values, moment = column.values.astype("datetime64[us]"), np.datetime64(threshold, "us")
        return int(np.searchsorted(values, moment, "right" if inclusive else "left"))

    def clause(self, cells: Cells, op: str, threshold: Any) -> str | None:
        conversion, sort = ".astype('string').astype('datetime64[us]')", cells.sort
        if sort in ("string", "mixed") and not cells.loaded:
            return None
        if sort in ("string", "mixed"):
            if not cells.spelled(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"):
                raise UnwritableError(
                    "holds dates in a spelling that loaders read in different ways"
                )
        elif sort == "period":
            cells.refuse_sql("periods")
            conversion = ".dt.start_time"
        elif getattr(cells.held.iloc[0], "tzinfo", None):
            cells.refuse_sql("times with a zone")
            conversion = ".dt.tz_localize(None)"
        elif cells.held.dtype.kind == "M" and sort == "datetime" and not cells.loaded:
            conversion = ""
        if "[ns" in str(cells.held.dtype) and cells.held.dt.nanosecond.any():
            raise UnwritableError("holds nanoseconds, which abduce leaves out")
        # With all its digits, and after > or <=, a bound also suits dates that are held as text.
        moment = np.datetime64(threshold, "us") - _MICROSECOND * (not _is_inclusive(op))
        op = ">" if op.startswith(">") else "<="
        return cells.compared(op, str(moment).replace("T", " "), conversion)


class Durations:
    """Also times of day, as the time since midnight."""

    plural, loosens = "durations or times of day", True

    def _seconds(self, threshold: Any) -> float | None:
        """A bare number counts seconds."""
        found = spelling.durations(pa.array([str(threshold)])).values
        return float(found[0]) if len(found) else Numbers().parse(threshold)

    def between(self, column: Column, first: int, last: int) -> Any:
        low, high = column.values[first], column.values[last + 1]
        for step in (3600, 1800, 900, 300, 60):
            start, past = ceil(low / step), ceil(high / step)
            if start < past:
                return spelling.clock((start + past - 1) // 2 * step).removesuffix(":00")
        return spelling.clock(shortest_between(low, high))

    def parse(self, text: Any) -> Any:
        seconds = self._seconds(text)
        if seconds is None or abs(seconds) > 1e10:
            return None
        return str(text) if ":" in str(text) else spelling.clock(seconds)

    def count(self, column: Column, threshold: Any, inclusive: bool) -> int:
        return Numbers().count(column, self._seconds(threshold), inclusive)

    def clause(self, cells: Cells, op: str, threshold: Any) -> str | None:
        seconds = self._seconds(threshold) or 0.0
        if cells.sort == "string":
            return None
        if cells.sort == "time":
            # Times sort as text does, with or without the digits of a fraction.
            text = spelling.clock(seconds)
            whole, _, fraction = text.partition(".")
            full = _is_inclusive(op) or fraction
            bound = f"{whole}.{fraction:0<6}" if full else text
            return cells.compared(op, bound, ".astype('string')")
        if cells.sort != "timedelta":
            raise UnwritableError("holds both times of day and durations")
        cells.refuse_sql("durations")
        conversion = ".astype('timedelta64[us]').dt.total_seconds()"
        return cells.compared(op, plain(seconds), conversion)


AXES: dict[str, Axis] = {"numeric": Numbers(), "date": Dates(), "duration": Durations()}
