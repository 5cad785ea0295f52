"""Saved subgroups on another table: the rows they cover and, given the target, their scores."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from abduce.arrays import Mask
from abduce.data.table import Reading, Source, Table
from abduce.fca.conditions import Description
from abduce.fca.context import Context
from abduce.fca.cross import as_context
from abduce.options import Options
from abduce.problem.binding import Binding
from abduce.problem.solution import effects, share, target_mean
from abduce.targets.variables import check_codes


@dataclass(frozen=True)
class Frozen:
    """A subgroup apart from the table on which it was found."""

    rule: Description
    positive: str | None
    direction: str


@dataclass(frozen=True, eq=False)
class Coverage:
    description: str
    rows: Mask
    score: float | None = None
    inside: float | None = None
    outside: float | None = None
    effects: tuple[float | None, float | None] | None = None
    binary: bool = False  # whether inside and outside are rates

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.rows))


@dataclass(frozen=True, eq=False)
class Application:
    source: Source
    subgroups: tuple[Coverage, ...]
    notes: tuple[str, ...] = ()

    @property
    def marks(self) -> pd.DataFrame:
        """A true-or-false column for each subgroup."""
        several = len(self.subgroups) > 1
        marks = {"in_subgroup" + f"_{n}" * several: s.rows for n, s in enumerate(self.subgroups, 1)}
        return pd.DataFrame(marks, index=self.source.frame.index)


def _scored(table: Table, options: Options, frozen: Frozen, rows: Mask) -> Coverage:
    coverage = Coverage(str(frozen.rule), rows)
    keys = [key for key in ("target", "objective", "treatment", "weights") if getattr(options, key)]
    if not keys or not all(table.has(getattr(options, key)) for key in keys):
        return coverage
    names = {key: table.resolve(getattr(options, key)) for key in keys}
    known = np.all([table.whole(names[key]).observed for key in keys if key != "weights"], axis=0)
    if not known.any():
        return coverage
    if options.target:
        check_codes(table.whole(names["target"]), "target", options.nominal)
    own = replace(options, positive=frozen.positive, direction=frozen.direction, each_class=False)
    own = replace(own, **names)  # type: ignore[arg-type]
    binding = Binding(table.take(np.flatnonzero(known)), Context([], 0), own)
    rows, weights = rows[known], binding.target_weights
    return replace(
        coverage,
        score=share(weights, rows) if weights.mass else None,
        inside=target_mean(binding, rows),
        outside=target_mean(binding, ~rows),
        effects=effects(binding, rows),
        binary=binding.target.binary,
    )


def apply_subgroups(
    options: Options, subgroups: tuple[Frozen, ...], data: pd.DataFrame | Source
) -> Application:
    table = Table(data, Reading())
    outcomes = (options.target, options.objective, options.weights, *options.exclude)
    others = [table.resolve(name) for name in outcomes if name and table.has(name)]
    crossed = options.context and not table.source.is_context
    source = as_context(table, others) if crossed else table.source
    found, notes = [], []
    if table.has(options.target or "") and options.weights and not table.has(options.weights):
        notes.append(
            f"The table lacks the case weights {options.weights!r}, so scores are unweighted."
        )
        options = replace(options, weights=None)
    if table.has(options.target or "") and options.treatment and not table.has(options.treatment):
        notes.append(
            f"The table lacks the treatment {options.treatment!r}, so there are no scores."
        )
    for frozen in subgroups:
        rows = frozen.rule.mask(frozen.rule.read(source))
        found.append(_scored(Table(source, frozen.rule.reading), options, frozen, rows))
    return Application(source, tuple(found), tuple(notes))
