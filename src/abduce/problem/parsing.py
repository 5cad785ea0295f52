"""What the text of a description or constraint means. The text is parsed, never evaluated."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal

from abduce.data.table import Table
from abduce.errors import InputError
from abduce.fca.conditions import EVERYTHING, Condition, Description, typed_condition
from abduce.problem import expressions, grammar
from abduce.problem.expressions import Constraint, Expression, within_digits
from abduce.problem.grammar import Call, Clause, Comparison, Node, Product, Sum

Takes = Literal["nothing", "a column", "a column or nothing", "rows"]

_FUNCTIONS: dict[str, tuple[Callable[..., Any], Takes]] = {
    "size": (expressions.size, "nothing"),
    "length": (expressions.length, "nothing"),
    "precision": (expressions.precision, "nothing"),
    "recall": (expressions.recall, "nothing"),
    "score": (expressions.score, "a column or nothing"),
    "total": (expressions.total, "a column"),
    "mean": (expressions.mean, "a column"),
    "uses": (expressions.uses, "a column"),
    "count": (expressions.count, "rows"),
    "has": (expressions.has, "rows"),
    "includes": (expressions.includes, "rows"),
    "excludes": (expressions.excludes, "rows"),
}
_SENSES = {"<=": operator.le, ">=": operator.ge, "==": operator.eq, "=": operator.eq}


def _condition(clause: Clause, source: str, table: Table) -> Condition:
    # An attribute's own name may read like a condition, as "lid is missing" does.
    name = source[clause.start : clause.stop] if clause.op else clause.column
    if not isinstance(clause.value, str) and table.has(name):
        column = table.whole(table.resolve(name))
        if column.kind == "attribute":
            return typed_condition(column, "==", True)
    column = table.whole(table.resolve(clause.column))
    if clause.op is None:
        raise grammar.unreadable(source, clause.stop, "a comparison")
    return typed_condition(column, clause.op, clause.value)


def parse_description(source: str, table: Table) -> Description:
    """A description as results print it, such as `age > 47 and sex == Female`."""
    clauses = () if source.strip() == EVERYTHING else grammar.description(source)
    return Description(tuple(_condition(c, source, table) for c in clauses), table.reading)


def _called(call: Call) -> Any:
    function, takes = _FUNCTIONS[call.function]
    if takes == "rows":
        return function(call.argument)
    if takes == "nothing" and call.argument:
        raise InputError(f"{call.function}() takes no argument.")
    if takes == "a column" or call.argument:
        return function(grammar.unquoted(call.argument))
    return function()


def _added(node: Sum) -> Fraction | Expression:
    number, others = Fraction(0), []
    for sign, part in node.parts:
        value = _value(part) * (-1 if sign == "-" else 1)
        if isinstance(value, Fraction):
            number = within_digits(number + value)
        else:
            others.append(value)
    return Expression.sum([*others, number]) if others else number


def _multiplied(node: Product) -> Any:
    # The numbers come together first, so that a long sum is scaled only once.
    number, other = Fraction(1), None
    for sign, part in node.parts:
        value = _value(part)
        if isinstance(value, Fraction):
            number = within_digits(number * (value if sign == "*" else expressions.inverse(value)))
        elif sign == "/" or other is not None:
            raise expressions.no_number(value)
        else:
            other = value
    return number if other is None else other * number


def _value(node: Node) -> Any:
    """A number, as a fraction, or what the functions of `expressions` make."""
    match node:
        case Sum():
            return _added(node)
        case Product():
            return _multiplied(node)
        case Call():
            if isinstance(value := _called(node), Constraint):
                raise InputError(f"{node.function}() is a whole constraint: write it on its own.")
            return value
    return node


def parse_constraint(source: str) -> Constraint:
    """A constraint such as `count(sex == Female) >= 0.4 * size()`."""
    if "(" not in source and re.search(r"[^\W\d]", source):
        raise InputError(
            f"{source[:200]!r} has no function such as size() or mean(age). To put a condition "
            "in the description, use --require; to keep it out, --forbid."
        )
    tree = grammar.constraint(source, tuple(_FUNCTIONS))
    if isinstance(tree, Call) and isinstance(whole := _called(tree), Constraint):
        return whole
    if not isinstance(tree, Comparison):
        _value(tree)  # A fault within the text says more than what is missing after it.
        raise grammar.unreadable(source, len(source), "<=, >= or ==")
    if tree.operator not in _SENSES:
        raise InputError(f"Constraints compare with <=, >= or ==, unlike {source[:200]!r}.")
    left, right = _value(tree.left), _value(tree.right)
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        left = Expression.of(left)
    # With a number on the left, Python turns the comparison round.
    compared: Constraint = _SENSES[tree.operator](left, right)
    return compared.named(" ".join(source.split()))
