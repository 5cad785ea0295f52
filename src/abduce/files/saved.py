"""Saved results: the JSON that `--json` prints. docs/formats.md describes it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from abduce.data.readers.text import read_text
from abduce.errors import InputError
from abduce.fca.axes import AXES
from abduce.fca.conditions import Condition, Description
from abduce.fca.context import OPERATORS
from abduce.files.sources import check_format
from abduce.keywords import updated
from abduce.options.groups import Options
from abduce.problem.application import Frozen
from abduce.problem.roles import reading_of

RESULT_FORMAT = 1


def condition_record(condition: Condition) -> dict[str, Any]:
    record = {name: getattr(condition, name) for name in ("column", "op", "value", "kind")}
    return record | ({"levels": list(condition.levels)} if condition.levels else {})


def _condition(record: dict[str, Any]) -> Condition:
    column, op, value, kind = (record[name] for name in ("column", "op", "value", "kind"))
    levels = tuple(record.get("levels", ()))
    plain = all(isinstance(item, str | int | float) and item == item for item in (value, *levels))
    thresholds, labels = (*OPERATORS[:2], ">=", "<"), OPERATORS[2:]
    if not plain or not isinstance(column, str):
        sound = False
    elif kind in AXES:
        spelled = isinstance(value, str) != (kind == "numeric")
        sound = op in thresholds and spelled and AXES[kind].parse(value) is not None
    elif kind == "ordinal":
        sound = op in (*thresholds, *labels) and value in levels
    else:
        sound = kind in ("nominal", "attribute") and op in labels
    if not sound:
        raise ValueError(f"a condition on {column!r} is malformed")
    return Condition(column, op, value, kind, levels)


def from_record(
    record: dict[str, Any], overrides: dict[str, Any]
) -> tuple[Options, tuple[Frozen, ...]]:
    """The options and subgroups of a result. Further missing-value codes add to its own."""
    saved = updated(record["options"])
    options = updated(overrides, saved)
    options = updated({"missing": saved.cells.missing + options.cells.missing}, options)
    reading, subgroups = replace(reading_of(options), alphabetical=record["format"] == 1), []
    for own in record["subgroups"]:
        rule = Description(tuple(map(_condition, own["conditions"])), reading)
        variant = updated({"positive": own["positive"], "direction": own["direction"]}).question
        subgroups.append(Frozen(rule, variant.positive, variant.direction))
    return options, tuple(subgroups)


def read_result(path: Path, overrides: dict[str, Any]) -> tuple[Options, tuple[Frozen, ...]]:
    try:
        record = json.loads(read_text(path))
        check_format(path, record["format"], RESULT_FORMAT)
        return from_record(record, overrides)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is not a result that abduce saved: {reason}.") from None
