"""Workbooks, and the errors of the libraries that read binary files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from abduce import limits
from abduce.data.readers.layout import LOOKED_AT, filled, find_head, named_source
from abduce.data.table import Source
from abduce.errors import InputError, listing, require, unknown


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    try:
        if not path.is_dir():
            path.open("rb").close()
        yield
    except InputError:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {path} as {what}: {reason}.") from error


def read_excel(path: Path, sheet: str | None, named: bool = True) -> Source:
    calamine = require("python_calamine", "excel")
    with reading(path, "a workbook"), calamine.CalamineWorkbook.from_path(path) as book:
        grid = calamine.SheetTypeEnum.WorkSheet
        names = [own.name for own in book.sheets_metadata if own.typ == grid]
        if sheet is not None and sheet not in names:
            raise unknown("sheet", sheet, names)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in ([sheet] if sheet else names)
        }
        tables = {name: cells for name, cells in sheets.items() if cells.height > 1}
        if len(tables) != 1:
            problem = f"has the sheets {listing(tables)}. Choose one with --sheet"
            raise InputError(f"{path} {problem if tables else 'is empty'}.")
        [cells] = tables.values()
        limits.check_shape(cells.height, cells.width)
        rows = [row for row in cells.to_python() if filled(row)]
    head = find_head(rows[:LOOKED_AT], cells.width, named)
    frame = pd.DataFrame(rows[head.rows :], columns=range(cells.width), dtype=object)
    return named_source(frame.mask(frame.eq("")), head)
