"""CSV and TSV, as people and spreadsheets save them. Every cell is read as text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from abduce import limits
from abduce.data import spelling
from abduce.data.readers.layout import LOOKED_AT, filled, find_head, named_source, usual_width
from abduce.data.readers.text import read_text
from abduce.data.table import Source
from abduce.errors import InputError

# Of separators that fit equally well, the earlier is the rarer one inside cells.
SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_HEAD = 2**22
_BATCH_CELLS = 2**20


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
    texts = {cell.strip() for row in rows for cell in row}
    if separator != ";":
        texts = {text for text in texts if not spelling.may_be_choices(text)}
    cells = spelling.bare_numbers(pa.array(texts, pa.string()))
    point, comma = (
        spelling.matches(cells, p) for p in (spelling.POINT_NUMBER, spelling.COMMA_NUMBER)
    )
    points, commas = (point & ~comma).any(), (comma & ~point).any()
    if points != commas:
        return "point" if points else "unknown" if separator == "," else "comma"
    return "unknown" if separator == ";" or commas else None


def _separator(text: str) -> str:
    grids = {mark: [row for row, _ in _records(text, mark)] for mark in SEPARATORS}
    separator = max(SEPARATORS, key=lambda mark: usual_width(grids[mark])[1])
    alone = sum(len(row) == 1 for row in grids[separator])
    return _NO_SEPARATOR if usual_width(grids[separator])[1] * 4 < alone - 8 else separator


def _even_rows(body: str, separator: str, width: int) -> Any:
    """The quick way, as an Arrow table. None if a row has another width."""
    names = [str(place) for place in range(width)]
    try:
        return arrow_csv.read_csv(
            pa.py_buffer((body or "\n").encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=2**24),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values='"' in body,
                invalid_row_handler=lambda row: (
                    "error" if row.text.replace(separator, "").strip() else "skip"
                ),
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _padded_rows(
    path: Path, text: str, start: int, separator: str, width: int
) -> Iterator[list[str]]:
    """The rows from `start` on. Spreadsheets leave the blank cells off the end of a row."""
    lines = (line[0] for line in re.compile(r".*\n|.+").finditer(text, start))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=_is_spaced(text, separator))
    above, short, widest = text.count("\n", 0, start), 0, 0

    def ragged(row: list[str]) -> InputError:
        return InputError(
            f"{path}, line {line}: {len(row)} cells where the other rows have {width}: "
            f"{separator.join(row)[:60]!r}."
        )

    last, line = [""] * width, above
    try:
        for row in filter(lambda row: "".join(row).strip(), reader):
            last, line = row, above + reader.line_num
            if "".join(row[width:]).strip():
                raise ragged(row)
            short, widest = short + (len(row) < width), max(widest, len(row))
            yield row[:width] + [""] * (width - len(row))
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line + 1}: {error}. Is a quotation mark never closed?"
        ) from None
    if 0 < widest < width and separator != "\t":
        raise InputError(f"{path}: the header has {width} cells, but the rows have {widest}.")
    # A last row that alone is short was cut off, and one of a single cell is a footnote.
    cut = len(last) < width and short == 1 and not text.endswith("\n")
    if cut or (len(last) == 1 and width > 2):
        raise ragged(last)


def _is_spaced(text: str, separator: str) -> bool:
    """Whether a space stands before a quoted cell, which Arrow cannot read."""
    opening = rf'[{separator}] +"[^"{separator}\n]'
    return separator != "\t" and ' "' in text and bool(re.search(opening, text))


def text_table(rows: Iterator[list[str]], width: int) -> Any:
    schema, batches = pa.schema({str(place): pa.string() for place in range(width)}), []
    while batch := list(islice(rows, _BATCH_CELLS // width + 1)):
        columns = [[cell or None for cell in cells] for cells in zip(*batch, strict=True)]
        batches.append(pa.record_batch(columns, schema=schema))
    return pa.Table.from_batches(batches, schema)


def _holds_rows(cell: str, place: int, separator: str, width: int) -> bool:
    """Whether the lines of a cell are rows, between two quotation marks that were meant as text."""
    first, *middle, last = (line.count(separator) for line in cell.split("\n"))
    telling = bool(middle) or separator == "\t" or width > 2
    return telling and first == width - 1 - place and last >= place and set(middle) <= {width - 1}


def _check_quotes(path: Path, table: Any, separator: str, odd: bool) -> None:
    width = table.num_columns
    for place, cells in enumerate(table.columns):
        broken = pc.match_substring(cells, "\n")
        if (row := pc.index(broken, True).as_py()) < 0:
            continue
        texts = (cell.as_py() for cell in cells.filter(broken))
        if odd and broken[-1].as_py():
            raise InputError(f"{path}, data row {len(cells)}: a quotation mark is never closed.")
        if width > 1 and all(_holds_rows(text, place, separator, width) for text in texts):
            raise InputError(
                f"{path}, data row {row + 1}: a quotation mark opens a cell that takes in the rows "
                "below it. Remove the mark, or double it and put the cell in quotes."
            )


def read_delimited(path: Path, encoding: str | None, named: bool = True) -> Source:
    text = read_text(path, encoding)
    separator = _separator(text)
    records = list(_records(text, separator))
    if not records:
        raise InputError(f"{path}: the first row cannot be read. Is a quotation mark never closed?")
    rows = [row for row, _ in records]
    width = usual_width(rows)[0]
    head = find_head(rows, width, named)
    width = max(width, filled(head.names)[-1] + 1)
    limits.check_shape(0, width)
    start = records[head.rows - 1][1] if head.rows else 0
    table = None if _is_spaced(text, separator) else _even_rows(text[start:], separator, width)
    if table is None:
        table = text_table(_padded_rows(path, text, start, separator, width), width)
    if '"' in text and text.count("\n", start) + (text[-1] != "\n") > table.num_rows:
        _check_quotes(path, table, separator, odd=text.count('"') % 2 == 1)
    frame = table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(range(width), axis=1)
    mark = head.decimal or _decimal_mark(rows[head.rows :], separator)
    written = separator if width > 1 else ","
    return replace(named_source(frame, head), decimal=mark, separator=written)
