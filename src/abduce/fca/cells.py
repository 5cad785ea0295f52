"""A column as a query meets it: the cells as they came, and clauses that name them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from abduce.data import spelling
from abduce.data.column import Column
from abduce.data.labels import as_number
from abduce.data.table import Table
from abduce.fca.dialects import PANDAS, SQL, Dialect, UnwritableError


@dataclass(frozen=True, eq=False)
class Cells:
    table: Table
    column: Column  # over all rows of the source
    dialect: Dialect

    @cached_property
    def name(self) -> str:
        """In the dialect's quotes."""
        return name_in(self.dialect, self.table, self.column.name)

    @cached_property
    def given(self) -> "pd.Series[Any]":
        source = self.table.source
        return source.marks.get(self.column.name, source.cells(self.column.name))

    @property
    def loaded(self) -> bool:
        """Whether they are in a file, and get their types from whatever loads it."""
        return self.table.source.name is not None

    @cached_property
    def held(self) -> "pd.Series[Any]":
        """Without the missing cells. A DataFrame's words for them stay, as no loader drops them."""
        return self.given[self.column.observed] if self.loaded else self.given.dropna()

    @cached_property
    def sort(self) -> str:
        """What the cells are, in the words of pandas' `infer_dtype`."""
        cells = self.held if self.held.dtype == object else self.held.head(1000).astype(object)
        return str(pd.api.types.infer_dtype(cells))

    def spelled(self, pattern: str) -> bool:
        return bool(
            spelling.matches(pa.array(self.held.astype("str")), rf" *(?:{pattern}) *").all()
        )

    def compared(self, op: str, bound: Any, conversion: str = "") -> str:
        """The comparison, after a conversion that pandas alone needs."""
        name = self.name + conversion * (self.dialect is PANDAS)
        return f"{name} {self.dialect.equal if op == '==' else op} {self.dialect.literal(bound)}"

    def listed(self, chosen: "pd.Series[Any]", negated: bool = False) -> str:
        """A clause that names every chosen cell."""
        name, values, sort = self.name, chosen.drop_duplicates().tolist(), self.sort
        if sort == "string":
            values = self._as_loaded(values) if self.loaded else values
        elif sort in ("mixed", "mixed-integer"):
            self.refuse_sql("cells of several types")
            name, values = f"{name}.astype('str')", list(map(str, values))
        elif sort not in ("boolean", "integer", "floating", "mixed-integer-float"):
            self.refuse_sql(f"labels of the type {sort}")
            name, values = f"{name}.astype('object').astype('str')", list(map(str, values))
        return self.dialect.membership(name, values, negated)

    def _as_loaded(self, texts: list[str]) -> list[Any]:
        """A file's labels, also as the truth values or numbers that a loader makes of them."""
        if self.spelled("true|false"):
            return [*texts, *{text.strip().lower() == "true" for text in texts}]
        numbers = set(map(as_number, texts))
        if None in numbers or not self.spelled(r"-?[\d.]+"):
            return list(texts)
        # Some loaders keep leading zeros, and so the text.
        return list(numbers) if self.spelled(r"-?(?:0|0?\.\d*|[1-9].*)") else [*texts, *numbers]

    def refuse_sql(self, what: str) -> None:
        if self.dialect is SQL:
            raise UnwritableError(f"holds {what}, which databases store in different ways")


def name_in(dialect: Dialect, table: Table, column: str) -> str:
    given = table.given_names[column]
    if list(table.given_names.values()).count(given) > 1:
        raise UnwritableError("shares its name with another")
    return dialect.name(given)
