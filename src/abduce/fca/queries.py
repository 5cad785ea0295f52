"""A description as a pandas query and as a SQL WHERE clause, for the cells as they came."""

from abduce.data.table import Table
from abduce.errors import InputError
from abduce.fca.cells import Cells, name_in
from abduce.fca.conditions import Description
from abduce.fca.dialects import PANDAS, SQL, Dialect, UnwritableError

__all__ = ["PANDAS", "SQL", "where"]


def where(description: Description, table: Table, dialect: Dialect) -> str:
    clauses, column = [], table.names[0]
    try:
        for condition in description.conditions:
            column = condition.column
            clauses.append(condition.clause(Cells(table, table.whole(column), dialect)))
        if not clauses:
            return dialect.always.format("" if dialect is SQL else name_in(dialect, table, column))
    except UnwritableError as reason:
        raise InputError(
            f"{description} cannot be written {'in SQL' if dialect is SQL else 'as a query'}: "
            f"column {column!r} {reason}. Select the rows with covers()."
        ) from None
    return dialect.both.join(clauses)
