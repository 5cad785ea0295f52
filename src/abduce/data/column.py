"""A column as rank codes into its distinct values."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import Floats, Ints, Mask

Kind = Literal["numeric", "date", "ordinal", "nominal", "attribute"]


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `values[codes[i]]`, or nothing where its code is -1.

    The values are distinct and, unless the column is nominal, in ascending order. An attribute
    of a formal context has the values False and True.
    """

    name: str
    kind: Kind
    codes: NDArray[np.signedinteger[Any]]
    values: NDArray[Any]
    notes: tuple[str, ...] = ()
    coded: "Column | None" = None  # the numbers behind a file's value labels

    @property
    def ordered(self) -> bool:
        return self.kind in ("numeric", "date", "ordinal")

    @property
    def observed(self) -> Mask:
        return self.codes >= 0

    def counts(self) -> Ints:
        """How many rows hold each value."""
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.values) + 1)[1:]

    def spread(self, per_value: NDArray[Any], missing: Any) -> NDArray[Any]:
        """One entry for each row, from one entry for each value."""
        return np.take(np.append(per_value, missing), self.codes)

    def numbers(self) -> Floats:
        """Each row's number, or its rank in a column of labels; NaN where it is missing."""
        values = self.values if self.kind == "numeric" else np.arange(len(self.values))
        return self.spread(values.astype(np.float64), np.nan)

    def take(self, rows: Ints) -> "Column":
        """These rows alone. Values that they lack are forgotten; ordinal levels are not."""
        part = replace(self, codes=self.codes[rows])
        return part if self.kind in ("attribute", "ordinal") else part.compacted()

    def compacted(self) -> "Column":
        """The same cells, without the values that no row holds."""
        held = self.counts() > 0
        if held.all():
            return self
        codes = self.spread(smallest_codes(np.cumsum(held) - 1), np.int8(-1))
        return replace(self, codes=codes, values=self.values[held])


def smallest_codes(codes: NDArray[Any]) -> NDArray[np.signedinteger[Any]]:
    """The codes in the smallest signed type, which matters on tables of millions of rows."""
    return codes.astype(np.min_scalar_type(-int(codes.max(initial=0)) - 2), copy=False)
