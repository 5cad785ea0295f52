"""Excel, Parquet, SPSS and Stata files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from abduce import limits
from abduce.data.column import Kind
from abduce.data.readers.layout import LOOKED_AT, filled, find_header, named_frame
from abduce.data.table import Source
from abduce.errors import InputError, listing, require, unknown


@contextmanager
def _reading(path: Path, what: str) -> Iterator[None]:
    try:
        path.open("rb").close()
        yield
    except InputError:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {path} as {what}: {reason}.") from error


def read_excel(path: Path, sheet: str | None) -> Source:
    calamine = require("python_calamine", "excel")
    with _reading(path, "a workbook"), calamine.CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown("sheet", sheet, book.sheet_names)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in ([sheet] if sheet else book.sheet_names)
        }
        tables = {name: cells for name, cells in sheets.items() if cells.height > 1}
        if len(tables) != 1:
            problem = f"has the sheets {listing(tables)}. Choose one with --sheet"
            raise InputError(f"{path} {problem if tables else 'is empty'}.")
        [cells] = tables.values()
        limits.check_shape(cells.height, cells.width)
        rows = [row for row in cells.to_python() if filled(row)]
    top = find_header(rows[:LOOKED_AT], cells.width)
    frame = pd.DataFrame(rows[top + 1 :], columns=range(cells.width), dtype=object)
    return Source(named_frame(frame.mask(frame.eq("")), rows[top]))


def read_parquet(path: Path) -> Source:
    import pyarrow.parquet as parquet

    with _reading(path, "Parquet"), parquet.ParquetFile(path) as file:
        limits.check_shape(file.metadata.num_rows, len(file.schema_arrow))
        return Source(file.read().to_pandas(types_mapper=pd.ArrowDtype))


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
    with _reading(path, "a Stata file" if stata else "an SPSS file"):
        about = read(str(path), metadataonly=True, encoding=encoding)[1]
        limits.check_shape(about.number_rows or 0, about.number_columns)
        frame, about = read(str(path), encoding=encoding)
    kinds, labels = {}, {}
    for name in frame:
        own = about.variable_value_labels.get(name, {})
        if kind := _kind(frame[name], own, about.variable_measure.get(name, "unknown")):
            kinds[name], labels[name] = kind, own
    return Source(frame, kinds=kinds, labels=labels)
