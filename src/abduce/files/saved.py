"""Saved results: the JSON that `--json` prints. docs/formats.md describes it."""

import json
import sys
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, convert, structs

from abduce.data.readers.text import read_text
from abduce.errors import InputError
from abduce.fca.conditions import Condition, Description
from abduce.fca.scales.catalogue import condition_class
from abduce.files.sources import check_format
from abduce.keywords import updated
from abduce.options.groups import DECLARED, Options
from abduce.problem.application import Frozen, Saved
from abduce.problem.roles import reading_of

FIRST_FORMAT, RESULT_FORMAT = 1, 2
RULE_SET = "rule set"

_Value = bool | int | str | Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class _Condition(Struct):
    column: str
    op: str
    value: _Value | tuple[_Value, ...] | None
    kind: str
    levels: tuple[_Value, ...] = ()

    def read(self) -> Condition:
        own = condition_class(self.op, self.kind)
        if own is None or not (condition := own(**structs.asdict(self))).sound:
            raise ValidationError(f"a condition on {self.column!r} is malformed")
        return condition


class _Subgroup(Struct):
    conditions: list[_Condition]
    positive: Any  # checked as the option is
    direction: str


class _Stamped(Struct):
    format: Any


class _Result(_Stamped):
    """As much of a result as `apply` needs."""

    options: dict[str, Any]
    subgroups: list[_Subgroup]
    kind: str | None = None


def condition_record(condition: Condition) -> dict[str, Any]:
    values = ((own.name, getattr(condition, own.name)) for own in fields(Condition))
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values if v != ()}


def format_of(options: Options, conditions: Iterable[Condition] = ()) -> int:
    """The first format that can hold a result, so that older releases read all that they can."""
    given = [own.since for name, own in DECLARED.items() if options[name] != own.default]
    # Format 1 has one positive value, and sorts the words of an --ordinal without levels.
    newer = len(options.question.positive) > 1 or not all(options.cells.ordinal.values())
    return max([2 if newer else FIRST_FORMAT, *given, *(own.since for own in conditions)])


def from_record(record: dict[str, Any], overrides: dict[str, Any]) -> Saved:
    """The options and subgroups of a result. Further missing-value codes add to its own."""
    result = convert(record, _Result)
    saved = updated(result.options)
    options = updated(overrides, saved)
    options = updated({"missing": saved.cells.missing + options.cells.missing}, options)
    reading = replace(reading_of(options), alphabetical=result.format == FIRST_FORMAT)
    subgroups = []
    for own in result.subgroups:
        rule = Description(tuple(condition.read() for condition in own.conditions), reading)
        variant = updated({"positive": own.positive, "direction": own.direction}).question
        subgroups.append(Frozen(rule, variant.positive, variant.direction))
    return Saved(options, tuple(subgroups), result.kind == RULE_SET)


def read_result(path: Path, overrides: dict[str, Any]) -> Saved:
    text = read_text(path)
    try:
        record = json.loads(text)
        check_format(path, convert(record, _Stamped).format, RESULT_FORMAT)
        return from_record(record, overrides)
    except InputError:
        raise
    except (ValueError, ValidationError, RecursionError) as error:
        raise InputError(f"{path} is not a result that abduce saved: {error}.") from None
