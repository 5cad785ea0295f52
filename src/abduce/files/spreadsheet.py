"""Tables as CSV in which text stays text when a spreadsheet opens it."""

from pathlib import Path
from typing import Any

import pandas as pd

_FORMULA = r"(?s)\s*[=+\-@\t\r].*"
_HARMLESS = r"\s*[-+]?[$€£]?[\d.,]*(?:[eE][-+]?\d+)?%?\s*"


def _as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    if pd.api.types.is_numeric_dtype(cells) or pd.api.types.is_datetime64_any_dtype(cells):
        return cells
    texts = cells.astype("string")
    risky = texts.str.fullmatch(_FORMULA) & ~texts.str.fullmatch(_HARMLESS)
    return texts.mask(risky.fillna(False), "'" + texts)


def write_csv(frame: pd.DataFrame, path: Path, separator: str) -> None:
    """A cell that would be taken for a formula gets an apostrophe in front."""
    names = _as_text(pd.Series(frame.columns.map(str)))
    safe = pd.DataFrame({place: _as_text(frame.iloc[:, place]) for place in range(frame.shape[1])})
    safe.to_csv(path, sep=separator, header=list(names), index=False, encoding="utf-8-sig")
