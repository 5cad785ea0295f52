"""Columns in the role of an outcome, a co-outcome or case weights: a number for each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from abduce.arrays import Floats
from abduce.data.cells import plain
from abduce.data.column import Column
from abduce.data.labels import TRUTHS, as_number, find
from abduce.data.screening import suspect_codes
from abduce.data.table import Table
from abduce.errors import InputError, listing
from abduce.fca.conditions import quoted


@dataclass(frozen=True, eq=False)
class Variable:
    """A number for each row, NaN where it is missing. A binary one is 1 where it is positive."""

    name: str
    values: Floats
    positives: tuple[Any, ...] = ()
    levels: tuple[str, ...] = ()  # the labels of the ranks 0, 1, 2 ... of an ordinal one

    @property
    def binary(self) -> bool:
        return bool(self.positives)

    @property
    def words(self) -> str:
        labels = (quoted(own) if isinstance(own, str) else str(own) for own in self.positives)
        return quoted(self.name) + f" = {' or '.join(labels)}" * self.binary


@dataclass(frozen=True, eq=False)
class Derived(Variable):
    """One that is worked out from the column of its name, such as a prediction's loss."""

    called: str = ""

    @property
    def words(self) -> str:
        return self.called


def classes(column: Column) -> list[Any]:
    return [plain(value) for value in column.compacted().values]


def check_codes(column: Column, role: str, nominal: tuple[str, ...]) -> None:
    codes = suspect_codes(column.coded or column)
    if codes and len(column.values) - len(codes) <= 2 and column.name not in nominal:
        flags = " ".join(f"--missing {code}" for code in codes)
        raise InputError(
            f"The {role} {column.name!r} is two-valued apart from {listing(codes)}. If that stands "
            f"for no answer, say {flags}. If it is a class, declare the column --nominal."
        )


def indicator(column: Column, positives: tuple[Any, ...]) -> Variable:
    values = [plain(value) for value in column.values]
    places = [find(positive, values) for positive in positives]
    marks = np.array([place in places for place in range(len(values))], np.float64)
    return Variable(column.name, column.spread(marks, np.nan), positives)


def truth(column: Column) -> Any:
    """The label that means yes, if all of them mean yes or no; else None."""
    if len(column.values) > 2:
        return None
    truths = {TRUTHS.get(str(plain(value)).casefold()): plain(value) for value in column.values}
    if None in truths or len(truths) < len(column.values):
        coded = column.coded
        if coded is None or coded.values.tolist() != [0, 1]:
            return None
        return plain(column.values[column.codes[(coded.codes == 1).argmax()]])
    return truths.get(True, True)


def measure(whole: Column, column: Column, role: str) -> Variable:
    """A column that is 0/1, ordinal or numeric. `whole` decides, so that all its parts agree."""
    if (yes := truth(whole)) is not None:
        return indicator(column, (yes,))
    if whole.kind not in ("numeric", "ordinal"):
        raise InputError(
            f"The {role} {column.name!r} must be 0/1, yes/no, ordinal or numeric, but holds "
            f"{listing(classes(whole))}. Give the order of its labels with --ordinal."
        )
    levels = tuple(str(plain(value)) for value in whole.values) if whole.kind == "ordinal" else ()
    return Variable(column.name, column.numbers(), levels=levels)


def value_named(table: Table, name: str, text: Any) -> Any:
    """The value of a column that a user means, by its label or by its code. None if it lacks it."""
    labels = table.source.labels.get(name, {})
    values = [plain(value) for value in table.whole(name).values]
    place = find(labels.get(as_number(text), text), values)
    return None if place is None else values[place]


def no_such_value(column: Column, role: str, text: str) -> InputError:
    values = listing(map(plain, column.values))
    return InputError(f"The {role} {column.name!r} has no value {text!r}, only {values}.")


def _positive(table: Table, name: str, text: str) -> Any:
    value, whole = value_named(table, name, text), table.whole(name)
    if value is None and not (table.resampled and len(whole.values) == 1):
        raise no_such_value(whole, "target", text)
    return text if value is None else value


def target(table: Table, name: str, positives: tuple[str, ...]) -> Variable:
    whole, column = table.whole(name), table.column(name)
    if positives:
        values = dict.fromkeys(_positive(table, name, text) for text in positives)
        return indicator(column, tuple(values))
    ranked = whole.kind == "numeric" or (whole.kind == "ordinal" and name in table.reading.ordinal)
    if truth(whole) is None and len(whole.values) > 1 and not (ranked and len(whole.values) > 2):
        rankable = whole.ordered and len(whole.values) > 2
        by_rank = " To count them by rank, name the column with --ordinal." * rankable
        raise InputError(
            f"The target {name!r} has the values {listing(classes(whole))}. Name those of interest "
            f"with --positive. A search for subgroups also takes --each-class.{by_rank}"
        )
    if len(whole.values) == 1:
        return indicator(column, (plain(whole.values[0]),))
    return measure(whole, column, "target")


def complete_numbers(table: Table, name: str, role: str) -> Floats:
    column = table.column(name)
    if column.kind != "numeric" and len(column.values):
        raise InputError(f"The {role} {name!r} must be numbers, not {listing(classes(column))}.")
    if not column.observed.all():
        place = table.place(int(column.observed.argmin()))
        raise InputError(f"The {role} {name!r} lack a value at {place}.")
    return column.numbers()
