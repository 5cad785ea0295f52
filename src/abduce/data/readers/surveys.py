"""The several header rows with which survey tools export their answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from abduce.data.labels import tidy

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
    below = dict(zip(_squashed(rows[0]), _squashed(rows[1]), strict=False))
    if below.get("respondentid") != "" or below.get("collectorid", below.get("startdate")) != "":
        return None
    names, question = [], ""
    for place in range(max(len(rows[0]), len(rows[1]))):
        own, part = (tidy(row[place]) if place < len(row) else "" for row in rows[:2])
        question = own or question
        plain = part in ("", "Response", "Open-Ended Response")
        names.append(own if plain and (own or not part) else f"{question} - {part}")
    cells = dict(zip(names, map(str, rows[2]), strict=False))
    dates = [name for name in ("Start Date", "End Date") if _US_TIME.match(cells.get(name, ""))]
    return Head(names, 2, None, dict.fromkeys(dates, "mdy"))


def survey_head(rows: Rows) -> Head | None:
    """The header of a survey tool's export, if the rows start with one."""
    places = [place for place, row in enumerate(rows) if "".join(map(str, row)).strip()][:3]
    first = [*(rows[place] for place in places), [], [], []]
    head = len(places) > 1 and (_qualtrics(first) or _survey_monkey(first))
    return replace(head, rows=places[head.rows - 1] + 1) if head else None
