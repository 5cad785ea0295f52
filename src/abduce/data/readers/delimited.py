"""CSV and TSV, as people and spreadsheets save them. Every cell is read as text."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from abduce import limits
from abduce.data import spelling
from abduce.data.readers.layout import LOOKED_AT, find_header, named_frame, usual_width
from abduce.data.readers.text import read_text
from abduce.data.table import Source
from abduce.errors import InputError

# Of separators that fit equally well, the earlier is the rarer one inside cells.
SEPARATORS = "\t;,|"
_HEAD = 2**22


def _records(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """The first records, each with the place where it ends."""
    stream = io.StringIO(text[:_HEAD])
    try:
        for row in islice(
            csv.reader(stream, delimiter=separator, skipinitialspace=separator != "\t"), LOOKED_AT
        ):
            yield row, stream.tell()
    except csv.Error:
        return


def _decimal_mark(rows: list[list[str]], separator: str) -> str | None:
    """The decimal mark that the unambiguous numbers use."""
    cells = spelling.bare_numbers(
        pa.array({cell.strip() for row in rows for cell in row}, pa.string())
    )
    point, comma = (
        spelling.matches(cells, p) for p in (spelling.POINT_NUMBER, spelling.COMMA_NUMBER)
    )
    points, commas = (point & ~comma).any(), (comma & ~point).any()
    if points != commas:
        return "point" if points else "unknown" if separator == "," else "comma"
    return "unknown" if separator == ";" or commas else None


def read_delimited(path: Path, encoding: str | None) -> Source:
    text = read_text(path, encoding)
    tried = {separator: list(_records(text, separator)) for separator in SEPARATORS}
    grids = {separator: [row for row, _ in records] for separator, records in tried.items()}
    separator = max(SEPARATORS, key=lambda s: usual_width(grids[s])[1])
    rows, (width, agreeing) = grids[separator], usual_width(grids[separator])
    if agreeing * 4 < sum(len(row) == 1 for row in rows) - 8:
        separator, width = "\x1f", 1
        rows = [[line] for line in text[:_HEAD].split("\n")[:LOOKED_AT]]
        tried[separator] = list(_records(text, separator))
    top = find_header(rows, width)
    limits.check_shape(0, width)
    start, ragged = tried[separator][top][1], []

    def on_ragged(row: Any) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(place) for place in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer((text[start:] or "\n").encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=2**24),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values='"' in text, invalid_row_handler=on_ragged
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path} cannot be read as a table: {error}") from None
        row = ragged[0]
        line = text.count("\n", 0, f"{text}\n".find(f"\n{row.text}\n", start - 1)) + 2
        raise InputError(
            f"{path}, line {line}: "
            f"{row.actual_columns} cells where the other rows have {width}: {row.text[:60]!r}."
        ) from None
    if len(rows[top]) > width and any(cell.strip() for cell in rows[top][width:]):
        raise InputError(
            f"{path}: the header has {len(rows[top])} cells, but the rows have {width}."
        )
    if text.count('"') % 2 and pc.any(pc.match_substring(table.column(width - 1), "\n")).as_py():
        row = pc.index(pc.match_substring(table.column(width - 1), "\n"), True).as_py()
        raise InputError(f"{path}, data row {row + 1}: a quotation mark is never closed.")
    frame = table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(range(width), axis=1)
    mark, written = _decimal_mark(rows[top + 1 :], separator), separator if width > 1 else ","
    return Source(named_frame(frame, rows[top]), decimal=mark, separator=written)
