"""Where the table is in a grid of cells: below any title, without blank rows and columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from abduce.data.cells import BLANK
from abduce.data.labels import as_number
from abduce.data.table import header
from abduce.errors import InputError

LOOKED_AT = 200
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
    raise InputError("The file has no header row that names its columns.")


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


def named_frame(frame: pd.DataFrame, names: Sequence[Any]) -> pd.DataFrame:
    """The rows below a header, under its names."""
    names = [*names, *[""] * frame.shape[1]][: frame.shape[1]]
    kept = [
        place
        for place, name in enumerate(names)
        if str(name).strip() or not _blank(frame[place]).all()
    ]
    names = [names[place] for place in kept]
    numbers = [as_number(name) for name in names]
    if None not in numbers and numbers != list(range(len(numbers))):
        raise InputError("The first row holds numbers, not names. The table needs a header row.")
    frame = frame[kept].set_axis(
        header(int(n) if isinstance(n, float) and n.is_integer() else n for n in names), axis=1
    )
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
    return frame
