"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from abduce import limits
from abduce.data.readers.delimited import text_table
from abduce.data.readers.text import read_text
from abduce.data.spelling import matches
from abduce.data.table import Source, header
from abduce.errors import InputError, require

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_LABEL = rf"""\s*+(?:{_QUOTED}|[^\s,{{}}'"]++)\s*+"""
_ATTRIBUTE = re.compile(
    rf"(?i)@attribute\s++(?P<name>{_QUOTED}|[^\s{{]++)\s*+(?:(?P<labels>\{{{_LABEL}(?:,{_LABEL})*+\}})"
    rf"|(?P<date>date)(?:\s++(?P<form>{_QUOTED}|[^\s%]++))?|"
    r"(?P<number>numeric|real|integer)|string)\s*+(?:%.*)?"
)
_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)|nan"
_BEFORE_COMMA = re.compile(rf"({_QUOTED})|(?<!\s)\s++(?=,)")
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_JAVA_DATE |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"}
_JAVA_DATE |= {"mm": "%M", "ss": "%S", "SSS": "%f", "Z": "%z", "XXX": "%z", "EEE": "%a"}
_FAULTS = {
    "BadDataFormat": "does not have one cell for each attribute",
    "BadNominalValue": "has a label that its attribute does not declare",
}


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text


class _Lines:
    """The lines as liac-arff can read them, and the number of the last one.

    It knows no dates, cuts fractions off `integer`s and rounds long ones. So it is told that all
    but labels are text, and those cells are read as in any other file.
    """

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.lines, self.number = path, text.split("\n"), 0
        self.attributes: list[re.Match[str]] = []

    def error(self, reason: str) -> InputError:
        line = self.lines[self.number - 1].strip()[:60]
        return InputError(f"{self.path}, line {self.number}: {line!r} {reason}.")

    def __iter__(self) -> Iterator[str]:
        for self.number, given in enumerate(self.lines, 1):  # noqa: B020
            line = given.strip()
            if " ," in line or "\t," in line:
                line = _BEFORE_COMMA.sub(r"\1", line)
            if line[:9].lower() == "@relation":
                line = "@relation table"
            elif line[:10].lower() == "@attribute":
                if not (found := _ATTRIBUTE.fullmatch(line)):
                    raise self.error("declares no number, string, date or list of labels")
                self.attributes.append(found)
                line = f"@attribute a{len(self.attributes)} {found['labels'] or 'string'}"
            yield line


def _dates(path: Path, cells: "pd.Series[Any]", form: str | None) -> "pd.Series[Any]":
    pattern = "ISO8601"
    if form:
        pattern = re.sub(
            r"'([^']*)'|([A-Za-z])\2*",
            lambda part: _JAVA_DATE.get(part[0], part[0]) if part[2] else part[1],
            _unquoted(form).replace("%", "%%"),
        )
    try:
        dates = pd.to_datetime(cells.astype(object), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error):
        raise InputError(f"{path}: the date form {form} cannot be read.") from None
    if len(unread := cells[dates.isna() & cells.notna()]):
        raise InputError(
            f"{path}, attribute {cells.name!r}: {unread.iloc[0][:60]!r} is no date of the form "
            f"{form or 'yyyy-MM-ddTHH:mm:ss'}."
        )
    return dates.dt.tz_localize(None)


def _check_numbers(path: Path, cells: "pd.Series[Any]") -> None:
    texts = pa.array(cells.dropna().unique())
    if not (read := matches(texts, _NUMBER)).all():
        word = texts[read.argmin()].as_py()[:60]
        raise InputError(f"{path}, attribute {cells.name!r}: {word!r} is no number.")


def read_arff(path: Path, encoding: str | None) -> Source:
    arff, lines = require("arff", "arff"), _Lines(path, read_text(path, encoding))
    try:
        content = arff.load(iter(lines), return_type=arff.DENSE_GEN)
        limits.check_shape(len(lines.lines) - lines.number, len(lines.attributes))
        table = text_table(content["data"], len(lines.attributes))
    except arff.ArffException as error:
        if not lines.attributes or (lines.number == len(lines.lines) and not lines.lines[-1]):
            raise InputError(
                f"{path} is no ARFF file: it needs @relation, @attribute and @data."
            ) from None
        raise lines.error(_FAULTS.get(type(error).__name__, "cannot be read as ARFF")) from None
    if not table.num_rows:
        raise InputError(f"{path} has attributes but no rows.")
    names = header(_unquoted(attribute["name"]) for attribute in lines.attributes)
    frame = table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(names, axis=1)
    for name, attribute in zip(names, lines.attributes, strict=True):
        if attribute["date"]:
            frame[name] = _dates(path, frame[name], attribute["form"])
        elif attribute["labels"]:
            frame[name] = frame[name].astype(object).astype("category")
        elif attribute["number"]:
            _check_numbers(path, frame[name])
    return Source(frame, decimal="point")
