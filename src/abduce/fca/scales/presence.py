"""`x is missing` and `x is known`, on every column with missing cells."""

from typing import Any, Self

import numpy as np

from abduce.arrays import Mask
from abduce.data.column import Column
from abduce.data.labels import as_number, is_blank
from abduce.data.table import Table
from abduce.fca.axes import AXES
from abduce.fca.cells import Cells
from abduce.fca.chains import EQUAL
from abduce.fca.dialects import PANDAS, SQL, UnwritableError
from abduce.fca.scale import Coding, Listed
from abduce.fca.scales.labels import OnLabels, levels_of
from abduce.fca.scales.ordered import check_type
from abduce.options.groups import ScalingOptions

MISSING, KNOWN = range(2)  # the bins, and the chains
_NULL_TO_PANDAS = ("None", "NULL", "null")


class Presence(OnLabels):
    ops, kinds = ("is missing", "is known"), (*AXES, "nominal", "ordinal")

    @classmethod
    def typed(cls, column: Column, op: str, text: Any) -> Self:
        return cls(column.name, op, None, column.type, levels_of(column))

    @property
    def drops_missing(self) -> bool:
        return self.op == self.ops[KNOWN]

    def selects(self, column: Column) -> Mask:
        if self.needs_labels:
            known = self.answers(column)
        else:
            check_type(self, column)
            known = np.ones(len(column.values), bool)
        return known if self.drops_missing else ~known

    def clause(self, cells: Cells) -> str:
        dialect, known = cells.dialect, self.drops_missing
        codes = cells.given[~cells.column.observed].dropna()
        if self.column in cells.table.source.written:
            listed = _written_codes(cells, codes.astype("str").unique().tolist(), known)
        else:
            listed = cells.listed(codes, known) if len(codes) else None
        null = (dialect.not_null if known else dialect.null).format(cells.name)
        if listed is None:
            return null
        return null + dialect.both + listed if known else f"({null}{dialect.either}{listed})"


def _written_codes(cells: Cells, codes: list[str], negated: bool) -> str | None:
    """A clause for a text file's missing-value codes, whichever of them a loader takes as null."""
    if cells.dialect is PANDAS and any(
        is_blank(label) or label in _NULL_TO_PANDAS for label in cells.held.unique()
    ):
        raise UnwritableError("holds a label that pandas loads as a missing cell")
    if not (codes := [code for code in codes if code]):
        return None
    numbers = [number for number in map(as_number, codes) if number is not None]
    numbers = [number for number in numbers if number == number]
    if len(numbers) == len(codes) and cells.spelled(r"[-+]?[\d.]+(?:e[-+]?\d+)?"):
        return cells.dialect.membership(cells.name, list(set(numbers)), negated)
    # The loader may have made numbers of the column, or have left it as text.
    if cells.dialect is SQL:
        texts = {*codes, *(str(float(number)) for number in numbers)}
        return SQL.membership(f"CAST({cells.name} AS VARCHAR)", list(texts), negated)
    return PANDAS.membership(cells.name, [*codes, *set(numbers)], negated)


class Gaps(Listed):
    """The only coding that has a bin for missing cells."""


class Dichotomy:
    conditions = (Presence,)

    def coding(self, table: Table, name: str, options: ScalingOptions) -> Coding | None:
        column, whole = table.column(name), table.whole(name)
        # A resample may have drawn no missing cell, and a constraint can still name the condition.
        cells = (whole if table.resampled else column).codes
        if not options.missing_conditions or cells.min(initial=0) >= 0:
            return None
        own = tuple(Presence.typed(whole, op, None) for op in Presence.ops)
        return Gaps(column, column.observed, 2, ((EQUAL, MISSING), (EQUAL, KNOWN)), own)
