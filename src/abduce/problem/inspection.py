"""How each column was read and scaled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from abduce.data.table import Table
from abduce.fca.context import Context
from abduce.fca.cross import count_concepts
from abduce.options.groups import Options
from abduce.problem.problem import Problem
from abduce.problem.roles import Cast, cast_columns, with_column_names

# Concepts are counted up to this many rows x attributes.
_COUNTED_CELLS = 200_000


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: str
    kind: str | None = None
    missing: int | None = None
    distinct: int | None = None
    conditions: int = 0
    values: tuple[Any, ...] = ()  # the first few and the last


@dataclass(frozen=True, eq=False)
class Inspection:
    table: Table
    context: Context
    cast: Cast
    dropped: int

    @classmethod
    def of(cls, problem: Problem) -> "Inspection":
        return cls(problem.table, problem.context, problem.cast, problem.dropped)

    @classmethod
    def without_target(cls, table: Table, options: Options) -> "Inspection":
        cast = cast_columns(table, with_column_names(options, table))
        return cls(table, cast.scaled(table, options.scaling), cast, 0)

    @property
    def concepts(self) -> int | None:
        """The number of concepts of a formal context, unless it is too large to count."""
        small = self.context.rows * self.context.conditions <= _COUNTED_CELLS
        return count_concepts(self.context) if self.table.source.is_context and small else None

    @property
    def columns(self) -> list[ColumnSummary]:
        cast, context, summaries = self.cast, self.context, []
        for name in self.table.names:
            role = cast.jobs.get(name) or (
                f"left out: {cast.left_out[name]}" if name in cast.left_out else "covariate"
            )
            if role == "excluded":
                summaries.append(ColumnSummary(name, role))
                continue
            column = self.table.column(name).compacted()
            shown = np.append(column.values[:3], column.values[3:][-1:])
            own = int(context.chains.top[context.chains_on(name)].sum())
            missing = int(np.count_nonzero(~column.observed))
            summaries.append(
                ColumnSummary(
                    name,
                    role,
                    column.type,
                    missing,
                    len(column.values),
                    own,
                    tuple(map(column.shown, shown)),
                )
            )
        return summaries
