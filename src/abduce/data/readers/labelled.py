"""SPSS and Stata files, with their value labels, and their formats for dates and durations."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abduce import limits
from abduce.data.column import Kind
from abduce.data.readers.binary import reading
from abduce.data.table import Source
from abduce.errors import require

_SPSS_EPOCH, _STATA_EPOCH = np.datetime64("1582-10-14", "us"), np.datetime64("1960-01-01", "us")
_STATA_MONTHS = {"%tm": 1, "%tq": 3, "%th": 6}


def _timed(numbers: "pd.Series[Any]", form: str) -> "pd.Series[Any] | None":
    """The dates or durations that a display format makes of numbers; None for other formats."""
    form = form.replace("%-", "%")

    def elapsed(seconds: float) -> "pd.Series[Any]":
        micros = (numbers.to_numpy(float) * (seconds * 10**6)).round()
        return pd.Series(micros.astype("timedelta64[us]"))

    def months(count: "pd.Series[Any]") -> "pd.Series[Any]":
        starts = np.datetime64("1960-01") + count.to_numpy(float).astype("timedelta64[M]")
        return pd.Series(starts.astype("datetime64[us]"))

    if re.match("[DM]?TIME", form):
        return elapsed(1)
    if re.match("[AEJS]?DATE|YMDHMS|(?:MO|Q|WK)YR", form):
        return elapsed(1) + _SPSS_EPOCH
    if re.fullmatch(r"%t[cC][HhMmSsAa:._]+", form):
        return elapsed(0.001)
    if re.match("%t[cC]|%t?d", form):
        return elapsed(0.001 if form[2:3] in ("c", "C") else 86400) + _STATA_EPOCH
    if form.startswith("%tw"):
        # Stata's years have 52 weeks each, of which the first starts on 1 January.
        return months(numbers // 52 * 12) + pd.to_timedelta(numbers % 52 * 7, "D")
    if form[:3] in _STATA_MONTHS:
        return months(numbers * _STATA_MONTHS[form[:3]])
    return None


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


def read_labelled(path: Path, encoding: str | None) -> Source:
    """SPSS and Stata. User-defined missing values come back as missing."""
    readstat = require("pyreadstat", "stats")
    stata = path.suffix.lower() == ".dta"
    read = readstat.read_dta if stata else readstat.read_sav
    with reading(path, "a Stata file" if stata else "an SPSS file"):
        about = read(str(path), metadataonly=True, encoding=encoding)[1]
        limits.check_shape(about.number_rows or 0, about.number_columns)
        # pyreadstat's own conversion wraps durations at 24 hours, and leaves months as numbers.
        frame, about = read(str(path), encoding=encoding, disable_datetime_conversion=True)
    kinds, labels, stored = {}, {}, {}
    for name, cells in frame.items():
        own, form = about.variable_value_labels.get(name, {}), about.original_variable_types[name]
        if cells.dtype.kind in "iuf" and (times := _timed(cells, form or "")) is not None:
            frame[name], numbers = times, cells.set_axis(times).dropna()
            stored[name] = numbers[~numbers.index.duplicated()]
            continue
        if about.readstat_variable_types[name] == "float":
            frame[name] = cells.astype(np.float32)
        if kind := _kind(cells, own, about.variable_measure.get(name, "unknown")):
            kinds[name], labels[name] = kind, own
    return Source(frame, kinds=kinds, labels=labels, stored=stored)
