"""Columns in the role of a target, a co-outcome, a treatment or case weights."""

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
from abduce.targets.weights import Weights


@dataclass(frozen=True, eq=False)
class Variable:
    """A number for each row, NaN where it is missing. A binary one is 1 where it is `positive`."""

    name: str
    values: Floats
    positive: Any = None

    @property
    def binary(self) -> bool:
        return self.positive is not None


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


def _indicator(column: Column, positive: Any) -> Variable:
    place = find(positive, [plain(value) for value in column.values])
    marks = (np.arange(len(column.values)) == place).astype(np.float64)
    return Variable(column.name, column.spread(marks, np.nan), positive)


def _truth(column: Column) -> Any:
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
    if (truth := _truth(whole)) is not None:
        return _indicator(column, truth)
    if whole.kind not in ("numeric", "ordinal"):
        raise InputError(
            f"The {role} {column.name!r} must be 0/1, yes/no, ordinal or numeric, but holds "
            f"{listing(classes(whole))}. Give the order of its labels with --ordinal."
        )
    return Variable(column.name, column.numbers())


def target(table: Table, name: str, positive: str | None, role: str = "target") -> Variable:
    whole, column = table.whole(name), table.column(name)
    if positive is not None:
        labels = table.source.labels.get(name, {})
        values = [plain(value) for value in whole.values]
        place = find(labels.get(as_number(positive), positive), values)
        if place is None and not (table.resampled and len(values) == 1):
            raise InputError(
                f"The {role} {name!r} has no value {positive!r}, only {listing(values)}."
            )
        return _indicator(column, positive if place is None else values[place])
    ranked = whole.kind == "numeric" or (whole.kind == "ordinal" and name in table.reading.ordinal)
    if _truth(whole) is None and len(whole.values) > 1 and not (ranked and len(whole.values) > 2):
        advice = "Name the one of interest with --positive, or use --each-class."
        advice = (
            advice if role == "target" else "It must be 0/1, yes/no, or have one arm named control."
        )
        raise InputError(f"The {role} {name!r} has the values {listing(classes(whole))}. {advice}")
    if len(whole.values) == 1:
        return _indicator(column, plain(whole.values[0]))
    return measure(whole, column, role)


def treatment(table: Table, name: str) -> Variable:
    """0/1 or yes/no, or two labels of which one is the control arm's usual name."""
    arms = classes(table.whole(name))
    treated = [
        arm for arm in arms if str(arm).casefold() not in ("control", "placebo", "untreated")
    ]
    named = len(arms) == 2 and len(treated) == 1
    return target(table, name, str(treated[0]) if named else None, "treatment")


def complete_numbers(table: Table, name: str, role: str) -> Floats:
    column = table.column(name)
    if column.kind != "numeric" and len(column.values):
        raise InputError(f"The {role} {name!r} must be numbers, not {listing(classes(column))}.")
    if not column.observed.all():
        place = table.place(int(column.observed.argmin()))
        raise InputError(f"The {role} {name!r} lack a value at {place}.")
    return column.numbers()


def case_weights(table: Table, name: str | None) -> Weights:
    if name is None:
        return Weights(np.ones(table.rows, np.int64))
    values = complete_numbers(table, name, "case weights")
    if values.min() < 0:
        row = int((values < 0).argmax())
        raise InputError(
            f"The case weights {name!r} are negative at {table.place(row)}: {values[row]:g}."
        )
    return Weights.of(values)


def treatment_contrast(outcome: Floats, treated: Floats, cases: Weights) -> Floats:
    """(y - mean y)(t/p - (1-t)/(1-p)) times the weights of both arms: whole numbers if y is."""
    weights = cases.whole.astype(np.float64)
    total = weights.sum()
    product: Floats = (total * outcome - weights @ outcome) * (total * treated - weights @ treated)
    return product
