"""SPSS, Stata and SAS files, with their value labels and formats for dates and durations."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from abduce import limits
from abduce.data.column import Kind
from abduce.data.readers.binary import reading
from abduce.data.table import Source
from abduce.errors import require

Numbers: TypeAlias = "pd.Series[Any]"
_SPSS_EPOCH, _EPOCH = np.datetime64("1582-10-14", "us"), np.datetime64("1960-01-01", "us")
_STATA_MONTHS = {"%tm": 1, "%tq": 3, "%th": 6}
_ISO = "(?:[BE]|IS)8601"
# SAS formats by what they count, without their widths. The first that fits is meant.
_SAS_MOMENTS = rf"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|EURDFDT|{_ISO}D[NTXZ]"
_SAS_CLOCKS = rf"TIME|TIMEAMPM|TOD|HHMM|MMSS|HOUR|NLTIM[A-Z]+|{_ISO}(?:T[MXZ]|LZ)"
_SAS_DAYS = (
    r"DATE|(?:DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?|MONYY|YYMON|W(?:EEK|ORD)DAT[EX]|"
    r"JULIAN|YEAR|QTRR?|MONTH|MONNAME|DAY|DOWNAME|WEEKDAY|NLDATE[A-Z]*|EURDF[A-Z]+|"
    rf"{_ISO}DA"
)


def _elapsed(numbers: Numbers, seconds: float) -> "pd.Series[Any]":
    micros = (numbers.to_numpy(float) * (seconds * 10**6)).round()
    return pd.Series(micros.astype("timedelta64[us]"))


def _months(count: Numbers) -> "pd.Series[Any]":
    starts = np.datetime64("1960-01") + count.to_numpy(float).astype("timedelta64[M]")
    return pd.Series(starts.astype("datetime64[us]"))


def _spss_times(numbers: Numbers, form: str) -> "pd.Series[Any] | None":
    if re.match("[DM]?TIME", form):
        return _elapsed(numbers, 1)
    if re.match("[AEJS]?DATE|YMDHMS|(?:MO|Q|WK)YR", form):
        return _elapsed(numbers, 1) + _SPSS_EPOCH
    return None


def _stata_times(numbers: Numbers, form: str) -> "pd.Series[Any] | None":
    form = form.replace("%-", "%")
    if re.fullmatch(r"%t[cC][HhMmSsAa:._]+", form):
        return _elapsed(numbers, 0.001)
    if re.match("%t[cC]|%t?d", form):
        return _elapsed(numbers, 0.001 if form[2:3] in ("c", "C") else 86400) + _EPOCH
    if form.startswith("%tw"):
        # Stata's years have 52 weeks each, of which the first starts on 1 January.
        return _months(numbers // 52 * 12) + pd.to_timedelta(numbers % 52 * 7, "D")
    if form[:3] in _STATA_MONTHS:
        return _months(numbers * _STATA_MONTHS[form[:3]])
    return None


def _sas_times(numbers: Numbers, form: str) -> "pd.Series[Any] | None":
    name = form.upper().rstrip("0123456789.")
    if re.fullmatch(_SAS_MOMENTS, name):
        return _elapsed(numbers, 1) + _EPOCH
    if re.fullmatch(_SAS_CLOCKS, name):
        return _elapsed(numbers, 1)
    return _elapsed(numbers, 86400) + _EPOCH if re.fullmatch(_SAS_DAYS, name) else None


class Format(NamedTuple):
    what: str
    reader: str  # pyreadstat's
    # The dates or durations that a display format makes of numbers; None for other formats.
    times: Callable[[Numbers, str], "pd.Series[Any] | None"]


FORMATS = {
    **dict.fromkeys((".sav", ".zsav"), Format("an SPSS file", "read_sav", _spss_times)),
    ".dta": Format("a Stata file", "read_dta", _stata_times),
    ".sas7bdat": Format("a SAS file", "read_sas7bdat", _sas_times),
    ".xpt": Format("a SAS transport file", "read_xport", _sas_times),
}


def _kind(cells: "pd.Series[Any]", labels: dict[Any, str], measure: str) -> Kind | None:
    """The kind that a file gives a column, or None for plain numbers."""
    values = cells.dropna().unique() if labels else []
    labelled = sum(value in labels for value in values)
    if measure in ("nominal", "ordinal"):
        return "nominal" if measure == "nominal" else "ordinal" if labelled else None
    if measure == "scale":
        return "ordinal" if labelled and labelled == len(values) else None
    # Labels on a few values, such as a scale's ends, do not make numbers nominal.
    return "nominal" if 2 * labelled >= len(values) and labelled else None


def read_labelled(path: Path, written: Format, encoding: str | None) -> Source:
    """User-defined missing values come back as missing."""
    read = getattr(require("pyreadstat", "stats"), written.reader)
    with reading(path, written.what):
        about = read(str(path), metadataonly=True, encoding=encoding)[1]
        limits.check_shape(about.number_rows or 0, about.number_columns)
        # pyreadstat's own conversion wraps durations at 24 hours, and leaves months as numbers.
        frame, about = read(str(path), encoding=encoding, disable_datetime_conversion=True)
    kinds, labels, stored = {}, {}, {}
    for name, cells in frame.items():
        own, form = about.variable_value_labels.get(name, {}), about.original_variable_types[name]
        if cells.dtype.kind in "iuf" and (times := written.times(cells, form or "")) is not None:
            frame[name], numbers = times, cells.set_axis(times).dropna()
            stored[name] = numbers[~numbers.index.duplicated()]
            continue
        if about.readstat_variable_types[name] == "float":
            frame[name] = cells.astype(np.float32)
        if kind := _kind(cells, own, about.variable_measure.get(name, "unknown")):
            kinds[name], labels[name] = kind, own
    return Source(frame, kinds=kinds, labels=labels, stored=stored)
