"""Linear expressions on the subgroup, and constraints made of them. They hold no data yet."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from math import isfinite
from numbers import Rational, Real
from typing import Any, Literal, NoReturn

from abduce.errors import InputError
from abduce.targets.weights import rational

Sense = Literal["<=", ">=", "=="]

# Results give numbers as floats. A factor must leave room for the sum over rows that it multiplies.
_LARGEST_CONSTANT, _LARGEST_FACTOR = sys.float_info.max, 1e200
_MOST_BITS = 10_000


@dataclass(frozen=True, eq=False)
class Term:
    """One of the functions below, with its argument."""

    function: str
    argument: Any = None
    side: str | None = None

    def __str__(self) -> str:
        given = self.argument
        shown = given if isinstance(given, str) else getattr(given, "name", None) or "..."
        inner = "" if given is None else f"{shown}{f', {self.side}' if self.side else ''}"
        return f"{self.function}({inner})"


def no_number(value: Any) -> InputError:
    shown = repr(value)[:60]
    return InputError(f"Constraints are linear: a finite number must stand in place of {shown}.")


def _constant(value: Any) -> Fraction:
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if not isinstance(value, Real) or not isfinite(value):
        raise no_number(value)
    return rational(value)  # type: ignore[arg-type]


def inverse(number: Fraction) -> Fraction:
    if number == 0:
        raise InputError("A constraint divides by zero.")
    return 1 / number


def within_digits(number: Fraction) -> Fraction:
    """Exact arithmetic slows with every digit, so a long product must stop somewhere."""
    if max(abs(number.numerator), number.denominator).bit_length() > _MOST_BITS:
        raise InputError("A number in a constraint or objective has too many digits.")
    return number


def _in_range(number: Fraction, largest: float) -> Fraction:
    if abs(number) > largest:
        raise InputError(f"A number in a constraint or objective is too large: over {largest:.2g}.")
    return within_digits(number)


def _shown(number: Fraction) -> str:
    return f"{float(number):.10g}"


class _Comparable:
    # NumPy then leaves `np.float64(2) * size()` to the reflected operators.
    __array_ufunc__ = None

    def _compare(self, sense: Sense, other: Any) -> "Constraint":
        raise NotImplementedError

    def __le__(self, other: Any) -> "Constraint":
        return self._compare("<=", other)

    def __ge__(self, other: Any) -> "Constraint":
        return self._compare(">=", other)

    def __eq__(self, other: Any) -> "Constraint":  # type: ignore[override]
        return self._compare("==", other)

    def __lt__(self, other: Any) -> NoReturn:
        raise InputError("Constraints compare with <=, >= or ==.")

    __gt__ = __ne__ = __lt__


@dataclass(frozen=True, eq=False, repr=False)
class Expression(_Comparable):
    """A weighted sum of terms, plus a constant."""

    terms: tuple[tuple[Fraction, Term], ...] = ()
    constant: Fraction = Fraction(0)

    def __post_init__(self) -> None:
        _in_range(self.constant, _LARGEST_CONSTANT)

    @staticmethod
    def of(value: Any) -> "Expression":
        if isinstance(value, Mean):
            value.refuse()
        return value if isinstance(value, Expression) else Expression((), _constant(value))

    @staticmethod
    def sum(values: Iterable[Any]) -> "Expression":
        terms: list[tuple[Fraction, Term]] = []
        constant = Fraction(0)
        for part in map(Expression.of, values):
            terms += part.terms
            constant = within_digits(constant + part.constant)
        return Expression(tuple(terms), constant)

    def __add__(self, other: Any) -> "Expression":
        return Expression.sum((self, other))

    def __mul__(self, other: Any) -> "Expression":
        factor = _constant(other)
        terms = tuple((_in_range(factor * own, _LARGEST_FACTOR), term) for own, term in self.terms)
        return Expression(terms, factor * self.constant)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Expression":
        return self * -1

    def __sub__(self, other: Any) -> "Expression":
        return self + -Expression.of(other)

    def __rsub__(self, other: Any) -> "Expression":
        return Expression.of(other) - self

    def __truediv__(self, other: Any) -> "Expression":
        return self * inverse(_constant(other))

    def _compare(self, sense: Sense, other: Any) -> "Constraint":
        return Constraint(self, sense, Expression.of(other))

    def __repr__(self) -> str:
        parts = [str(term) if f == 1 else f"{_shown(f)} * {term}" for f, term in self.terms]
        if self.constant or not parts:
            parts.append(_shown(self.constant))
        return " + ".join(parts).replace("+ -1 * ", "- ").replace("+ -", "- ")


@dataclass(frozen=True, eq=False, repr=False)
class Mean(_Comparable):
    """A ratio, which is linear only when it is compared with a constant."""

    term: Term

    def refuse(self, *_: Any) -> NoReturn:
        raise InputError(f"{self} can only be compared with a number, as in {self} >= 0.5.")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __neg__ = refuse

    def _compare(self, sense: Sense, other: Any) -> "Constraint":
        if isinstance(other, _Comparable):
            self.refuse()
        # The bound becomes a factor of the sum of the weights.
        return Constraint(self, sense, Expression.of(_in_range(_constant(other), _LARGEST_FACTOR)))

    def __repr__(self) -> str:
        return str(self.term)


@dataclass(frozen=True, eq=False, repr=False)
class Constraint:
    left: Expression | Mean
    sense: Sense
    right: Expression
    name: str | None = None

    def named(self, name: str) -> "Constraint":
        """With the name by which results speak of it."""
        return replace(self, name=name)

    @property
    def terms(self) -> list[Term]:
        if isinstance(self.left, Mean):
            return [self.left.term]
        return [term for _, term in (*self.left.terms, *self.right.terms)]

    def length_limit(self) -> int | None:
        """The limit, if this is a bare upper bound on length()."""
        if isinstance(self.left, Mean) or self.right.terms or self.left.constant:
            return None
        bare = [(factor, term.function) for factor, term in self.left.terms] == [
            (Fraction(1), "length")
        ]
        bounded = bare and self.sense != ">=" and self.right.constant >= 0
        return int(self.right.constant) if bounded else None

    def __bool__(self) -> NoReturn:
        raise InputError("Write a <= x <= b as two constraints, and pass each to subject_to.")

    def __repr__(self) -> str:
        return self.name or f"{self.left} {self.sense} {self.right}"


def term(function: str, argument: Any = None, side: str | None = None) -> Expression:
    return Expression(((Fraction(1), Term(function, argument, side)),))


def size() -> Expression:
    """The number of rows in the subgroup."""
    return term("size")


def count(rows: Any) -> Expression:
    """How many of the subgroup's rows are true in a Series or 0/1 column, or meet a description."""
    return term("count", rows)


def total(values: Any) -> Expression:
    """The sum of a Series or column in the subgroup, with case weights, skipping missing cells."""
    return term("total", values)


def mean(values: Any) -> Mean:
    """The weighted mean of a Series or column in the subgroup, which needs one observed cell."""
    return Mean(Term("mean", values))


def precision() -> Mean:
    """The share of the subgroup that has the wanted value of a 0/1 target, with case weights."""
    return Mean(Term("precision"))


def recall() -> Expression:
    """The subgroup's share of all rows with the wanted value of a 0/1 target, with case weights."""
    return term("recall")


def score(outcome: Any = None) -> Expression:
    """The subgroup's score on a co-outcome, column or Series; by default on the target."""
    return term("score", outcome)


def uses(column: str, op: str | None = None) -> Expression:
    """1 if the description has a condition on the column (with this operator), else 0."""
    return term("uses", column, op)


def has(condition: str) -> Expression:
    """1 if the description has this very condition, such as "age > 40", else 0."""
    return term("has", condition)


def length() -> Expression:
    """The number of conditions. An interval counts as two."""
    return term("length")


def requires(condition: str) -> Constraint:
    """The description must have this condition."""
    return (has(condition) >= 1).named(f"require {condition}")


def forbids(condition: str) -> Constraint:
    """The description must not have this condition."""
    return (has(condition) <= 0).named(f"forbid {condition}")


def includes(rows: Any) -> Constraint:
    """These rows must be in the subgroup: index labels, a boolean Series, or a description."""
    return (term("missed", rows) <= 0).named(str(Term("includes", rows)))


def excludes(rows: Any) -> Constraint:
    """These rows must be outside the subgroup: index labels, a boolean Series, or a description."""
    return (term("among", rows) <= 0).named(str(Term("excludes", rows)))
