"""A description as a pandas query and as a SQL WHERE clause, for the cells as they came."""

from typing import Any

import pandas as pd

from abduce.data.labels import as_number
from abduce.data.table import Table
from abduce.errors import InputError
from abduce.fca.axes import AXES, Cells
from abduce.fca.conditions import Condition, Description
from abduce.fca.dialects import PANDAS, SQL, Dialect, UnwritableError

__all__ = ["PANDAS", "SQL", "where"]


def _name(column: str, table: Table, dialect: Dialect) -> str:
    given = table.given_names[column]
    if list(table.given_names.values()).count(given) > 1:
        raise UnwritableError("shares its name with another")
    if dialect is PANDAS and not given.replace("\xa0", " ").isprintable():
        raise UnwritableError("has a line break or the like in its name, which pandas cannot parse")
    return dialect.name(given)


def _as_loaded(texts: list[str], cells: Cells) -> list[Any]:
    """A file's labels, also as the truth values or numbers that a loader makes of them."""
    if cells.spelled("true|false"):
        return [*texts, *{text.strip().lower() == "true" for text in texts}]
    numbers = set(map(as_number, texts))
    if None in numbers or not cells.spelled(r"-?[\d.]+"):
        return list(texts)
    # Some loaders keep leading zeros, and so the text.
    return list(numbers) if cells.spelled(r"-?(?:0|0?\.\d*|[1-9].*)") else [*texts, *numbers]


def _listed(cells: Cells, chosen: "pd.Series[Any]") -> str:
    """A clause that names every chosen cell."""
    name, values, sort = cells.name, chosen.drop_duplicates().tolist(), cells.sort
    if sort == "string":
        values = _as_loaded(values, cells) if cells.loaded else values
    elif sort in ("mixed", "mixed-integer"):
        cells.refuse_sql("cells of several types")
        name, values = f"{name}.astype('str')", list(map(str, values))
    elif sort not in ("boolean", "integer", "floating", "mixed-integer-float"):
        cells.refuse_sql(f"labels of the type {sort}")
        name, values = f"{name}.astype('object').astype('str')", list(map(str, values))
    return cells.dialect.membership(name, values)


def _clause(condition: Condition, table: Table, dialect: Dialect) -> str:
    given = table.source.marks.get(condition.column, table.source.frame[condition.column])
    column = table.whole(condition.column)
    name, loaded = _name(condition.column, table, dialect), table.source.name is not None
    cells = Cells(name, given, column, dialect, loaded)
    axis = AXES.get(condition.kind)
    if not axis or not (clause := axis.clause(cells, condition.op, condition.value)):
        return _listed(cells, given[column.spread(condition.selects(column), False)])
    codes = given[~column.observed].dropna().astype(object)
    if condition.kind == "numeric":
        codes = pd.to_numeric(codes, errors="coerce").dropna().unique().tolist()
        if codes:
            clause += dialect.both + dialect.membership(name, codes, negated=True)
    elif any(as_number(code) is not None or code in table.reading.missing for code in codes):
        raise UnwritableError("holds missing-value codes among its times")
    return clause


def where(description: Description, table: Table, dialect: Dialect) -> str:
    clauses, column = [], table.names[0]
    try:
        for condition in description.conditions:
            column = condition.column
            clauses.append(_clause(condition, table, dialect))
        if not clauses:
            return dialect.always.format("" if dialect is SQL else _name(column, table, dialect))
    except UnwritableError as reason:
        raise InputError(
            f"{description} cannot be written {'in SQL' if dialect is SQL else 'as a query'}: "
            f"column {column!r} {reason}. Select the rows with covers()."
        ) from None
    return dialect.both.join(clauses)
