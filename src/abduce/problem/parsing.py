"""Descriptions and constraints from text. The text is parsed, never evaluated."""

import json
import re
from fractions import Fraction
from typing import Any, NoReturn

from abduce.data.table import Table
from abduce.errors import InputError, unknown
from abduce.fca.conditions import EVERYTHING, Condition, Description, typed_condition
from abduce.problem import expressions
from abduce.problem.expressions import Constraint, Expression

_QUOTED = r""""(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`"""
_NAME = re.compile(rf"\s*({_QUOTED}|[^<>=!]+?(?=\s*(?:[<>=!]|$)|\s+and\s))")
_OPERATOR = re.compile(r"\s*(<=|>=|==|!=|<|>|=)")
_VALUE = re.compile(rf"\s*({_QUOTED}|.+?(?=\s+and\s|\s*$))")
_AND = re.compile(r"\s+(and)\s")
_NUMBER = re.compile(r"\s*((?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?%?)")
_CALL = re.compile(rf"\s*(\w+)\(((?:{_QUOTED}|[^()])*+)\)")
_SIGN, _TIMES = re.compile(r"\s*([-+])"), re.compile(r"\s*([*/])")
_OPEN, _CLOSE = re.compile(r"\s*(\()"), re.compile(r"\s*(\))")
_DEEPEST = 20

_BARE = {"size": expressions.size, "length": expressions.length, "score": expressions.score}
_OF_COLUMN = {
    "total": expressions.total,
    "mean": expressions.mean,
    "score": expressions.score,
    "uses": expressions.uses,
}
_OF_ROWS = {
    "count": expressions.count,
    "has": expressions.has,
    "includes": expressions.includes,
    "excludes": expressions.excludes,
}


class _Text:
    def __init__(self, text: str) -> None:
        self.text, self.place = text, 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.place):
            self.place = found.end()
        return found

    def need(self, pattern: re.Pattern[str], what: str) -> str:
        return (self.take(pattern) or self.fail(what))[1]

    def fail(self, what: str) -> NoReturn:
        rest = self.text[self.place :].strip()[:40]
        where = f"at {rest!r}" if rest else "at the end"
        raise InputError(f"Cannot read {self.text[:200]!r}: expected {what} {where}.")

    def end(self) -> None:
        if self.text[self.place :].strip():
            self.fail("nothing more")


def _unquote(text: str) -> str:
    text = text.strip()
    if not re.fullmatch(_QUOTED, text):
        return text
    try:
        return str(json.loads(text)) if text[0] == '"' else text[1:-1]
    except ValueError:
        raise InputError(f"Cannot read the backslashes in {text!r}.") from None


def _condition(text: _Text, table: Table) -> Condition:
    column = table.whole(table.resolve(_unquote(text.need(_NAME, "a column"))))
    if operator := text.take(_OPERATOR):
        op = "==" if operator[1] == "=" else operator[1]
        return typed_condition(column, op, _unquote(text.need(_VALUE, "a value")))
    if column.kind != "attribute":
        text.fail("a comparison")
    return typed_condition(column, "==", True)


def parse_description(source: str, table: Table) -> Description:
    """A description as results print it, such as `age > 47 and sex == Female`."""
    if source.strip() == EVERYTHING:
        return Description((), table.reading)
    text = _Text(source)
    conditions = [_condition(text, table)]
    while text.take(_AND):
        conditions.append(_condition(text, table))
    text.end()
    return Description(tuple(conditions), table.reading)


def _factor(text: _Text, depth: int) -> Any:
    if depth > _DEEPEST:
        text.fail("less nesting")
    if sign := text.take(_SIGN):
        return _factor(text, depth + 1) * (-1 if sign[1] == "-" else 1)
    if number := text.take(_NUMBER):
        return Fraction(number[1].removesuffix("%")) / (100 if number[1].endswith("%") else 1)
    if text.take(_OPEN):
        inner = _sum(text, depth + 1)
        text.need(_CLOSE, "a closing bracket")
        return inner
    call = text.take(_CALL) or text.fail("a number, or a function such as size()")
    name, argument = call[1], call[2].strip()
    if name in _BARE and not argument:
        return _BARE[name]()
    if name in _OF_COLUMN:
        return _OF_COLUMN[name](_unquote(argument))
    if name in _OF_ROWS:
        return _OF_ROWS[name](argument)
    if name in _BARE:
        raise InputError(f"{name}() takes no argument.")
    raise unknown("function", name, {**_BARE, **_OF_COLUMN, **_OF_ROWS})


def _side(value: Any) -> Any:
    return value if isinstance(value, expressions.Mean) else Expression.of(value)


def _product(text: _Text, depth: int) -> Any:
    value = _factor(text, depth)
    while operator := text.take(_TIMES):
        other = _factor(text, depth)
        if isinstance(other, Fraction) and operator[1] == "/" and other:
            value = value * (1 / other) if isinstance(value, Fraction) else _side(value) / other
        elif isinstance(value, Fraction) and operator[1] == "*":
            value = value * other if isinstance(other, Fraction) else _side(other) * value
        else:
            value = _side(value) * other if operator[1] == "*" else _side(value) / other
    return value


def _sum(text: _Text, depth: int) -> Any:
    value = _product(text, depth)
    while sign := text.take(_SIGN):
        other, factor = _product(text, depth), -1 if sign[1] == "-" else 1
        numbers = isinstance(value, Fraction) and isinstance(other, Fraction)
        value = value + other * factor if numbers else _side(value) + _side(other) * factor
    return value


def parse_constraint(source: str) -> Constraint:
    """A constraint such as `count(sex == Female) >= 0.4 * size()`."""
    text = _Text(source)
    call = _CALL.fullmatch(source.rstrip())
    if call and call[1] in ("includes", "excludes"):
        constraint: Constraint = _factor(text, 0)
        return constraint
    if re.search(r"\b(?:in|ex)cludes\(", re.sub(_QUOTED, "", source)):
        text.fail("includes() or excludes() on its own")
    if "(" not in source and re.search(r"[^\W\d]", source):
        raise InputError(
            f"{source[:200]!r} has no function such as size() or mean(age). To put a condition "
            "in the description, use --require; to keep it out, --forbid."
        )
    left = _sum(text, 0)
    sense = text.need(_OPERATOR, "<=, >= or ==")
    right = _sum(text, 0)
    text.end()
    if sense not in ("<=", ">=", "==", "="):
        raise InputError(f"Constraints compare with <=, >= or ==, unlike {source!r}.")
    if isinstance(left, Fraction) and not isinstance(right, Fraction):
        left, right, sense = right, left, {"<=": ">=", ">=": "<="}.get(sense, sense)
    left = _side(left)
    compared: Constraint = (
        left <= right if sense == "<=" else left >= right if sense == ">=" else left == right
    )
    return compared.named(" ".join(source.split()))
