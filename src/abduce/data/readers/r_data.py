"""R's .rds and .rda files, with factors, dates and durations."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abduce.data.readers.binary import reading
from abduce.data.table import Source
from abduce.errors import InputError, listing, require, unknown

Attributes = Mapping[str, Any]
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


def _elapsed(values: Any, seconds: int) -> Any:
    numbers = np.ma.filled(np.ma.asarray(values).astype(float), np.nan)
    return (numbers * (seconds * 10**6)).round().astype("timedelta64[us]")


def _factor(codes: Any, attributes: Attributes) -> Any:
    levels = pd.Index(attributes["levels"].tolist(), dtype=object)
    # addNA() makes a level of the missing cells.
    places = np.append(-1, levels.dropna().get_indexer(levels))[np.ma.filled(codes, 0)]
    return pd.Categorical.from_codes(places, levels.dropna(), "ordered" in attributes["class"])


def _date(days: Any, _: Attributes) -> Any:
    return np.datetime64(0, "us") + _elapsed(days, 86_400)


def _moment(seconds: Any, attributes: Attributes) -> Any:
    zone = str(attributes.get("tzone", [""])[0]) or "UTC"
    moments = pd.DatetimeIndex(np.datetime64(0, "us") + _elapsed(seconds, 1), tz="UTC")
    return moments.tz_convert(zone).array


def _duration(values: Any, attributes: Attributes) -> Any:
    # rdata would take a NumPy array of these for integers.
    return pd.array(_elapsed(values, _SECONDS[attributes["units"][0]]))


def _long(doubles: Any, _: Attributes) -> Any:
    """bit64 keeps the bits of an integer in a double. The smallest stands for NA."""
    values = np.asarray(doubles, np.float64).view(np.int64)
    return pd.arrays.IntegerArray(values, values == np.iinfo(np.int64).min)


_CLASSES = {
    "factor": _factor,
    "ordered": _factor,
    "Date": _date,
    "POSIXct": _moment,
    "difftime": _duration,
    "integer64": _long,
}


def read_r(path: Path, encoding: str | None, sheet: str | None) -> Source:
    rdata = require("rdata", "r")

    def data_frame(columns: Any, attributes: Attributes) -> Any:
        if len(columns) < len(attributes["names"]):
            raise InputError(f"{path} has columns of the same name. Rename them in R.")
        return rdata.conversion.dataframe_constructor(columns, attributes)

    with reading(path, "an R file"), warnings.catch_warnings():
        # It warns of each class that it passes over, such as a tibble's.
        warnings.simplefilter("ignore")
        classes = _CLASSES | {"data.frame": data_frame}
        content = rdata.read_rda(
            path, constructor_dict=classes, default_encoding=encoding or "utf-8"
        )
    objects = content if isinstance(content, dict) else {path.stem: content}
    tables = {str(name): own for name, own in objects.items() if isinstance(own, pd.DataFrame)}
    if not tables:
        raise InputError(f"{path} holds no data frame.")
    if sheet is not None and sheet not in tables:
        raise unknown("data frame", sheet, tables)
    if sheet is None and len(tables) > 1:
        raise InputError(f"{path} has the data frames {listing(tables)}. Choose one with --sheet.")
    frame = tables[sheet or next(iter(tables))]
    return Source(frame.reset_index(drop=True) if frame.index.dtype.kind in "iu" else frame)
