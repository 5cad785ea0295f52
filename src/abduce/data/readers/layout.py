"""Where the table is in a grid of cells: below any title, without blank rows and columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pandas as pd

from abduce.data.labels import BLANK, as_number
from abduce.data.readers.surveys import Head, survey_head
from abduce.data.table import Source, header
from abduce.errors import InputError, listing

LOOKED_AT = 200
_NO_HEADER = "If it has none, say --no-header."
_TOTAL = re.compile(r"(?i)(?:grand )?totals?|sum|summe|gesamt|insgesamt")


def filled(row: Sequence[Any]) -> list[int]:
    return [place for place, cell in enumerate(row) if str(cell).strip()]


def usual_width(rows: Sequence[Sequence[Any]]) -> tuple[int, int]:
    """The commonest number of cells in rows of more than one, and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and filled(row))
    return widths.most_common(1)[0] if widths else (1, 0)


def find_header(rows: Sequence[Sequence[Any]], width: int) -> int:
    """The first row that names the columns in use, of which up to half may go unnamed."""
    used = {place for row in rows if len(row) == width for place in filled(row)}
    for place, row in enumerate(rows):
        unnamed = used - set(filled(row))
        wide = len(filled(row)) >= min(2, len(used)) and len(row) > max(used, default=0)
        if wide and 2 * len(unnamed) <= len(used):
            index_alone = unnamed <= {min(used, default=0)}
            if index_alone or not _is_title(rows, place):
                return place
    raise InputError(f"The file has no header row that names its columns. {_NO_HEADER}")


def find_head(rows: Sequence[Sequence[Any]], width: int, named: bool) -> Head:
    """The header among the first rows. If the columns are not `named`, they are numbered."""
    if not named:
        return Head([f"column{place + 1}" for place in range(max(map(len, rows)))], 0)
    if survey := survey_head(rows):
        return survey
    top = find_header(rows, width)
    if survey := survey_head(rows[top:]):
        return replace(survey, rows=top + survey.rows)
    _check_names(rows[top], [row for row in rows[top + 1 :] if row != rows[top]])
    return Head(rows[top], top + 1)


def _check_names(names: Sequence[Any], rows: Sequence[Sequence[Any]]) -> None:
    """Refuse a first row that is like the rows below it."""
    numbers = [as_number(names[place]) for place in filled(names)]
    if None not in numbers and numbers != list(range(len(numbers))):
        raise InputError(
            f"The first row holds numbers, but the table needs a header row. {_NO_HEADER}"
        )
    known = [number for number in numbers if number is not None]
    # Years and item numbers name the columns of wide tables.
    years = all(number in range(1800, 2200) for number in known)
    even = len(known) > 2 and len({b - a for a, b in pairwise(known)}) == 1
    series = (years or even) and len(set(known)) == len(known)
    alike = []
    for place in filled(names):
        name = str(names[place]).strip()
        cells = {str(row[place]).strip() for row in rows if place < len(row)} - {"", "?", "NA"}
        values = [value for cell in cells if (value := as_number(cell)) is not None]
        if not values or len(values) < len(cells):
            alike += [name] * (name in cells and len(cells) > 1)
        elif (number := as_number(name)) is None:
            if name not in ("?", "NA"):
                return
        elif not series:
            low, high = min(values), max(values)
            alike += [name] * (2 * low - high <= number <= 2 * high - low)
    if 2 * len(alike) > len(numbers):
        raise InputError(
            f"The first row holds {listing(alike, 3)}, like the rows below it, but the table needs "
            f"a header row. {_NO_HEADER}"
        )


def _is_title(rows: Sequence[Sequence[Any]], place: int) -> bool:
    """Whether the next fuller row holds words alone, and so is the header."""
    fuller = (row for row in rows[place + 1 :] if len(filled(row)) > len(filled(rows[place])))
    return all(as_number(cell) is None for cell in next(fuller, [0]))


def _blank(cells: "pd.Series[Any]") -> "pd.Series[bool]":
    return cells.isna() | (cells.astype("string").str.strip() == "").fillna(True)


def _check_first_row(frame: pd.DataFrame) -> None:
    """Refuse a second header row: words, above nothing but numbers, in every such column."""
    first, *rest = frame.head(8).to_numpy(object, na_value="").tolist()
    below = {
        place: [row[place] for row in rest if str(row[place]).strip()] for place in filled(first)
    }
    numeric = [
        p for p, cells in below.items() if len(cells) > 2 and None not in map(as_number, cells)
    ]
    words = [p for p in numeric if not re.fullmatch(rf"{BLANK}|[?.]|\W*\d.*", str(first[p]), re.I)]
    if 1 < len(words) == len(numeric):
        raise InputError(
            f"The row below the header holds words such as {first[numeric[0]]!r} above numbers. "
            "If it gives units or questions, remove it."
        )


def named_source(frame: pd.DataFrame, head: Head) -> Source:
    """The rows below a header, under its names."""
    names = [*head.names, *[""] * frame.shape[1]][: frame.shape[1]]
    kept = [
        place
        for place, name in enumerate(names)
        if str(name).strip() or not _blank(frame[place]).all()
    ]
    names = [names[place] for place in kept]
    given = [str(int(n) if isinstance(n, float) and n.is_integer() else n) for n in names]
    names = header(given)
    # Queries need a name as the file has it, with its line breaks and spaces.
    given = [a if " ".join(a.split()) == b else b for a, b in zip(given, names, strict=True)]
    frame = frame[kept].set_axis(given, axis=1)
    empty = frame.index
    for name in frame:
        # Most rows show content in the first column, so few are looked at twice.
        cells = frame[name] if len(empty) == len(frame) else frame[name].loc[empty]
        if not len(empty := empty[_blank(cells).to_numpy(bool)]):
            break
    if len(empty):
        frame = frame.drop(index=empty).reset_index(drop=True)
    if not len(frame):
        raise InputError("The table has a header but no rows.")
    _check_first_row(frame)
    last = str(frame.iloc[-1, 0]).strip().rstrip(":")
    if _TOTAL.fullmatch(last) and (frame.iloc[:, 0] == frame.iloc[-1, 0]).sum() == 1:
        raise InputError(
            f"The last row starts with {last!r}. Remove rows of totals from the table."
        )
    return Source(
        frame, decimal=head.decimal, written=frozenset(names), date_orders=head.date_orders
    )
