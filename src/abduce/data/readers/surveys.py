"""The several header rows with which survey tools export their answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Rows = Sequence[Sequence[Any]]
_QUALTRICS = {"startdate", "enddate", "ipaddress", "recordeddate", "responseid", "responseset"}
_US_TIME = re.compile(r"\d\d/\d\d/\d{4} [\d:]+ [AP]M")


@dataclass(frozen=True)
class Head:
    """The names of a table's columns, and what its header tells about the cells."""

    names: Sequence[Any]
    rows: int  # that stand above the cells
    decimal: str | None = None
    date_orders: Mapping[str, str] = field(default_factory=dict)


def _squashed(row: Sequence[Any]) -> list[str]:
    return [re.sub(r"[ _]", "", str(cell)).casefold() for cell in row]


def _qualtrics(rows: Rows) -> Head | None:
    """Names, then questions, then import ids. Workbooks and older exports lack the third."""
    for place in (2, 1):
        if any(re.match(r"""\{["']ImportId""", str(cell)) for cell in rows[place]):
            return Head(rows[0], place + 1, "point")
    names, questions = _squashed(rows[0]), _squashed(rows[1])
    if names[:1] == ["v1"] and questions[:1] == ["responseid"]:
        pairs = zip(rows[0], rows[1], strict=False)
        return Head([b if re.fullmatch(r"V\d+", str(a)) else a for a, b in pairs], 2, "point")
    repeated = (a == b and a in _QUALTRICS for a, b in zip(names, questions, strict=False))
    return Head(rows[0], 2, "point") if any(repeated) else None


def _survey_monkey(rows: Rows) -> Head | None:
    """Questions, each above the first of its columns, and then the choices or sub-questions."""
    if _squashed(rows[0][:2]) != ["respondentid", "collectorid"] or any(rows[1][:2]):
        return None
    names, question = [], ""
    for place in range(max(len(rows[0]), len(rows[1]))):
        own, part = (str(row[place]).strip() if place < len(row) else "" for row in rows[:2])
        question = own or question
        plain = part in ("", "Response", "Open-Ended Response")
        names.append(own if plain and (own or not part) else f"{question} - {part}")
    cells = zip(names[:4], rows[2], strict=False)
    return Head(names, 2, None, {name: "mdy" for name, cell in cells if _US_TIME.match(str(cell))})


def survey_head(rows: Rows) -> Head | None:
    """The header of a survey tool's export, if the rows start with one."""
    rows = [*rows[:3], [], [], []]
    return _qualtrics(rows) or _survey_monkey(rows)
