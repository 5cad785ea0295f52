"""The syntax of descriptions and constraints: from text to trees, which `parsing` gives a meaning.

Trees are immutable and cached, since each resample of a table reads the same texts again.
"""

import json
import re
from collections.abc import Collection
from fractions import Fraction
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from abduce.errors import InputError, unknown
from abduce.fca.scales.catalogue import operators

if TYPE_CHECKING:
    from lark import Lark, Token

# Names and values may hold spaces without quotes, so their tokens look ahead for what ends them.
# No repetition gives back what it took (`*+`, `++`), which keeps the time linear.
_QUOTED = r"""(?:(?<!\\)"(?:[^"\\]|\\.)*+"|'[^']*+'|`[^`]*+`)"""
_LAST = r"(?=\s++and\s|\s*+$)"
_ITEM = rf"\s*+{_QUOTED}?+[^,{{}}]*+"
_IS = rf"is\s++(?:STATES){_LAST}"  # the scales supply the words
_IN = rf"(?:not\s++)?in(?=\s*+\{{{_ITEM}(?:,{_ITEM})*+\}}{_LAST})"

_GRAMMAR = rf"""
description: clause (_AND clause)*
clause: NAME                                          -> attribute
      | NAME OPERATOR VALUE                           -> compared
      | NAME IS                                       -> state
      | NAME IN "{{" LABEL ("," LABEL)* CLOSING_BRACE -> among

constraint: sum [OPERATOR sum]
?sum: product (SIGN product)*
?product: signed (TIMES signed)*
?signed: SIGN* atom
?atom: NUMBER            -> number
     | FUNCTION ARGUMENT -> call
     | "(" sum ")"

NAME: /{_QUOTED}|[^\s<>=!]++(?:\s++(?!and\s|{_IS}|{_IN})[^\s<>=!]++)*+/
VALUE: /{_QUOTED}|\S++(?:\s++(?!and\s)\S++)*+/
LABEL: /{_QUOTED}|[^\s,{{}}]++(?:\s++[^\s,{{}}]++)*+/
OPERATOR: /[<>=!]=|[<>=]/
IS: /{_IS}/
IN: /{_IN}/
_AND: /and\b/
CLOSING_BRACE: "}}"

NUMBER: /(?>(?:\d{{1,30}}\.?\d{{0,30}}|\.\d{{1,30}})(?:[eE][-+]?\d{{1,3}})?)(?!\d)%?/
FUNCTION: /[^\W\d]\w*+/
ARGUMENT: /\((?:{_QUOTED}|[^()])*+\)/
SIGN: "+" | "-"
TIMES: "*" | "/"

%ignore /\s+/
"""

# A message names the first of these tokens that could have come next.
_EXPECTED = {
    "NAME": "a column",
    "VALUE": "a value",
    "LABEL": "a value",
    "CLOSING_BRACE": "a comma or a closing brace",
    "IS": "a comparison",
    "NUMBER": "a number, or a function such as size()",
    "ARGUMENT": "a pair of brackets, with any inner ones in quotes",
    "RPAR": "a closing bracket",
    "OPERATOR": "<=, >= or ==",
}
_DEEPEST = 20


class Clause(NamedTuple):
    """One condition, with its column and values as text, out of their quotes.

    text           op             value
    x              None           None
    x <= 3         "<="           "3"
    x is missing   "is missing"   None
    x is known     "is known"     None
    x in {A, B}    "in"           ("A", "B")
    x not in {A}   "not in"       ("A",)
    """

    column: str
    op: str | None
    value: str | tuple[str, ...] | None
    start: int  # where it stands in the text
    stop: int


class Call(NamedTuple):
    function: str
    argument: str


class Sum(NamedTuple):
    """Each part follows its sign, + or -."""

    parts: tuple[tuple[str, "Node"], ...]


class Product(NamedTuple):
    """Each part follows its operator, * or /."""

    parts: tuple[tuple[str, "Node"], ...]


Node = Fraction | Call | Sum | Product


class Comparison(NamedTuple):
    left: Node
    operator: str
    right: Node


def unquoted(text: str) -> str:
    if not re.fullmatch(_QUOTED, text):
        return str(text)
    try:
        return str(json.loads(text)) if text[0] == '"' else text[1:-1]
    except ValueError:
        raise InputError(f"Cannot read the backslashes in {text[:200]!r}.") from None


def _clause(tokens: list[Any], op: str | None, value: str | tuple[str, ...] | None) -> Clause:
    return Clause(unquoted(tokens[0]), op, value, tokens[0].start_pos, tokens[-1].end_pos)


def _paired(first: str, children: list[Any]) -> tuple[tuple[str, Node], ...]:
    return tuple(zip([first, *map(str, children[1::2])], children[::2], strict=True))


class _Trees:
    """What each rule of the grammar makes of its children."""

    def description(self, clauses: list[Clause]) -> tuple[Clause, ...]:
        return tuple(clauses)

    def attribute(self, tokens: list["Token"]) -> Clause:
        return _clause(tokens, None, None)

    def compared(self, tokens: list["Token"]) -> Clause:
        _, operator, value = tokens
        return _clause(tokens, "==" if operator == "=" else str(operator), unquoted(value))

    def state(self, tokens: list["Token"]) -> Clause:
        return _clause(tokens, " ".join(tokens[1].split()), None)

    def among(self, tokens: list["Token"]) -> Clause:
        return _clause(tokens, " ".join(tokens[1].split()), tuple(map(unquoted, tokens[2:-1])))

    def constraint(self, children: list[Any]) -> Comparison | Node:
        left, operator, right = children
        return Comparison(left, str(operator), right) if operator else left

    def sum(self, children: list[Any]) -> Sum:
        return Sum(_paired("+", children))

    def product(self, children: list[Any]) -> Product:
        return Product(_paired("*", children))

    def signed(self, children: list[Any]) -> Sum:
        *signs, atom = children
        return Sum((("-" if signs.count("-") % 2 else "+", atom),))

    def number(self, tokens: list["Token"]) -> Fraction:
        [text] = tokens
        return Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1)

    def call(self, tokens: list["Token"]) -> Call:
        function, bracketed = tokens
        return Call(str(function), bracketed[1:-1].strip())


@cache
def _parser(ops: tuple[str, ...]) -> "Lark":
    from lark import Lark

    states = [op.removeprefix("is ") for op in ops if op.startswith("is ")]
    grammar = _GRAMMAR.replace("STATES", "|".join(states))
    return Lark(grammar, parser="lalr", start=["description", "constraint"], transformer=_Trees())


def unreadable(text: str, place: int, expected: str) -> InputError:
    rest = text[place:].strip()[:40]
    where = f"at {rest!r}" if rest else "at the end"
    return InputError(f"Cannot read {text[:200]!r}: expected {expected} {where}.")


def _parse(text: str, rule: str, functions: Collection[str] = ()) -> Any:
    from lark import UnexpectedInput

    reader: Any = _parser(operators()).parse_interactive(text, rule)
    depth = place = 0
    try:
        for token in reader.iter_parse():
            depth += (token.type == "LPAR") - (token.type == "RPAR")
            if depth > _DEEPEST:
                raise unreadable(text, place, "less nesting")
            if token.type == "FUNCTION" and token not in functions:
                raise unknown("function", token[:200], functions)
            place = token.end_pos
        return reader.feed_eof()
    except UnexpectedInput as error:
        accepted = reader.accepts()
        expected = next((_EXPECTED[name] for name in _EXPECTED if name in accepted), "nothing more")
        # At the end of the text, the error has no place.
        raise unreadable(text, error.pos_in_stream or place, expected) from None


@lru_cache(maxsize=1024)
def description(text: str) -> tuple[Clause, ...]:
    clauses: tuple[Clause, ...] = _parse(text, "description")
    return clauses


@lru_cache(maxsize=1024)
def constraint(text: str, functions: tuple[str, ...]) -> Comparison | Node:
    """A comparison or, if the text has none, its one side."""
    tree: Comparison | Node = _parse(text, "constraint", functions)
    return tree
