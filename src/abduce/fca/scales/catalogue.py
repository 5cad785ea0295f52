"""The list of scales, and what goes through all of them."""

from collections.abc import Iterator, Sequence

from abduce.data.table import Table
from abduce.fca.context import Context
from abduce.fca.scale import Condition, Scale
from abduce.fca.scales.nominal import Nominal
from abduce.fca.scales.ordered import Ordered
from abduce.fca.scales.presence import Dichotomy
from abduce.fca.scales.subsets import Subsets
from abduce.options.groups import ScalingOptions

SCALES: list[Scale] = [Ordered(), Nominal(), Subsets(), Dichotomy()]


def scaled(table: Table, names: Sequence[str], options: ScalingOptions) -> Context:
    """The context of these columns."""
    codings = (scale.coding(table, name, options) for name in names for scale in SCALES)
    return Context([coding for coding in codings if coding is not None], table.rows)


def _classes() -> Iterator[type[Condition]]:
    return (own for scale in SCALES for own in scale.conditions)


def condition_class(op: str, kind: str) -> type[Condition] | None:
    """The class of the conditions with this operator on this type of column."""
    return next((own for own in _classes() if op in own.ops and kind in own.kinds), None)


def operators() -> tuple[str, ...]:
    return tuple(dict.fromkeys(op for own in _classes() for op in own.ops))
