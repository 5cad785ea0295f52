"""Columns and values that are probably not what they seem: identifiers, and missing-value codes."""

import re
from typing import Any

import numpy as np

from abduce import limits
from abduce.data.column import Column

FEWEST_ROWS = 50
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|index|idx|serial|seqn?|nr|no)$|^id[\W_]|^(?:case|resp|"
    r"respondent|row|user|person|record|subject|patient|customer|hh)_?(?:id|no|nr|num|number)$)"
    r"|[a-z]I[Dd]$"
)
# What R, pandas, Stata and databases call the numbers of rows.
_ROW_NAME = re.compile(r"(?i:row[ ._]?(?:names?|id|num(?:ber)?)|level_0|_n)|\.\.\.1")
# These may also be measurements, so they must rise from row to row.
_RISING_NAME = re.compile(r"(?i:index|obs|row)|X|V1")
# What survey tools record beside the answers.
_SURVEY_RECORD = re.compile(
    r"(?i)ip[ _]?address|(?:response|collector)[ _]?id|recipient(?:firstname|lastname|email)|"
    r"external(?:data)?reference|location(?:latitude|longitude|accuracy)|distributionchannel"
)
_TIME_NAME = re.compile(
    r"(?i)(?:^|[\W_])(?:year|yr|age|day|week|month|time|period|jahr)s?(?:$|[\W_])"
)
_HIGH_CODES = {7, 8, 9} | {
    code for nines in (99, 999, 9999, 99999, 999999) for code in range(nines - 3, nines + 1)
} | {77, 88, 777, 888, 7777, 8888}  # fmt: skip
_LOW_CODES = {-code for code in _HIGH_CODES} | set(range(-9, 0))


def _numbers_rows(column: Column) -> bool:
    if len(column.values) < len(column.codes):
        return False
    if _ROW_NAME.fullmatch(column.name):
        return True
    named = _RISING_NAME.fullmatch(column.name) and len(column.codes) >= FEWEST_ROWS
    whole = named and column.type == "numeric" and (column.values % 1 == 0).all()
    return bool(whole and column.values[0] >= 0 and (np.diff(column.codes) > 0).all())


def why_unusable(column: Column) -> str | None:
    """Why a column should not give conditions unless the user asks."""
    unnamed = re.fullmatch(r"Unnamed: 0(?:\.\d+)?|__index_level_\d+__", column.name)
    if unnamed and column.counts().max(initial=0) <= 1:
        return "an unnamed index"
    if _numbers_rows(column):
        return "the names or numbers of the rows"
    if _SURVEY_RECORD.fullmatch(column.name):
        return "a survey tool's own record"
    if reason := _identifies(column):
        return reason
    if column.kind == "nominal" and len(column.values) > limits.LEVELS:
        return f"more than {limits.LEVELS:,} labels"
    return None


def _identifies(column: Column) -> str | None:
    distinct = len(column.values)
    if distinct < FEWEST_ROWS // 2 or column.type not in ("numeric", "nominal"):
        return None
    held, named = np.count_nonzero(column.observed), _ID_NAME.search(column.name)
    if held < FEWEST_ROWS:
        return None
    if column.kind == "nominal":
        return "an identifier or free text" if distinct > held * 0.6 or named else None
    values = column.values
    if values.dtype.kind == "f" and (values != np.rint(values)).any():
        return None
    counting = distinct == held and values[-1] < values[0] + 1.25 * held
    if (named and distinct > held * 0.1) or (counting and not _TIME_NAME.search(column.name)):
        return "an identifier"
    return None


def suspect_codes(column: Column) -> list[Any]:
    """Values such as -8 or 99 that stand apart at an end of a numeric column."""
    if column.type != "numeric":
        return []
    values = column.values
    if not len(values) or (values[0] >= 0 and values[-1] not in _HIGH_CODES):
        return []
    low = [value for value in values[:12].tolist() if value < 0]
    # A scale such as -3 ... 3 runs through zero without a gap.
    scale = low == list(range(-len(low), 0)) and 0 in values[:13] and len(values) > 2 * len(low)
    if not set(low) <= _LOW_CODES or scale or len(values) < len(low) + 2:
        low = [value for value in low if value in _LOW_CODES and value <= -96 and len(values) > 2]
        low = low if low and values[len(low)] > low[-1] / 2 else []
    rest = values[len(low) :]
    high: list[Any] = []
    for count in range(1, min(len(rest) - 1, 7)):
        if rest[-count] not in _HIGH_CODES:
            break
        top, span = float(rest[-count - 1]), float(rest[-count - 1]) - float(rest[0])
        if rest[-count] - top > max(2, span / 2):
            high = rest[-count:].tolist()
    return [int(code) for code in low + high]
