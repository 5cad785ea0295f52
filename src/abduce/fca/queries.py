"""A description as a pandas query and as a SQL WHERE clause, for the cells as they came."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from abduce.data.cells import plain
from abduce.data.table import Table
from abduce.fca.conditions import Condition, Description


@dataclass(frozen=True)
class Dialect:
    name: Callable[[str], str]
    text: Callable[[str], str]
    equal: str
    among: str
    not_among: str
    both: str
    always: str

    def literal(self, value: Any) -> str:
        if isinstance(value, float) and math.isinf(value):
            return "1e999" if value > 0 else "-1e999"
        if isinstance(value, bool | int | float):
            return repr(value)
        return self.text(str(value))

    def membership(self, name: str, values: list[Any], negated: bool = False) -> str:
        if len(values) == 1 and not negated:
            return f"{name} {self.equal} {self.literal(values[0])}"
        listed = ", ".join(sorted(map(self.literal, values)))
        return (self.not_among if negated else self.among).format(name, listed)


def _doubled(mark: str) -> Callable[[str], str]:
    return lambda text: mark + text.replace(mark, 2 * mark) + mark


def _python_text(text: str) -> str:
    # pandas looks for backticks and quotes before Python reads the literal, so they are escaped.
    return "'" + "".join(rf"\x{ord(c):02x}" if c in "`'\"\\" else repr(c)[1:-1] for c in text) + "'"


PANDAS = Dialect(
    _doubled("`"),
    _python_text,
    "==",
    "{} in [{}]",
    "{} not in [{}]",
    " and ",
    "{0}.isna() or {0}.notna()",
)
SQL = Dialect(_doubled('"'), _doubled("'"), "=", "{} IN ({})", "{} NOT IN ({})", " AND ", "1 = 1")


def _clause(condition: Condition, table: Table, dialect: Dialect) -> str:
    name = dialect.name(table.given_names[condition.column])
    cells, column = table.source.frame[condition.column], table.whole(condition.column)
    # A text file's numbers and dates are taken to be typed by whatever loads it.
    typed = table.source.name is not None or not pd.api.types.is_string_dtype(cells.dropna())
    selected = condition.selects(column)
    if condition.kind == "date" and typed:
        # With all its digits, the bound also sorts rightly against dates that are held as text.
        moment = np.datetime_as_string(np.datetime64(condition.value, "us")).replace("T", " ")
        return f"{name} {condition.op} {dialect.literal(str(moment))}"
    if condition.kind == "numeric" and typed:
        clause = f"{name} {condition.op} {dialect.literal(condition.value)}"
        codes = (
            pd.to_numeric(cells[~column.observed].astype(object), errors="coerce").dropna().unique()
        )
        if len(codes):
            clause += dialect.both + dialect.membership(name, codes.tolist(), negated=True)
        return clause
    if typed and column.values.dtype.kind in "iufb":
        return dialect.membership(name, [plain(value) for value in column.values[selected]])
    return dialect.membership(name, cells[column.spread(selected, False)].unique().tolist())


def where(description: Description, table: Table, dialect: Dialect) -> str:
    clauses = [_clause(condition, table, dialect) for condition in description.conditions]
    anything = next(iter(table.given_names.values()))
    return dialect.both.join(clauses) or dialect.always.format(dialect.name(anything))
