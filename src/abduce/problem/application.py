"""Saved subgroups on another table: the rows they cover and, given the target, their scores."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from abduce.arrays import Floats, Mask
from abduce.data.frames import Frame
from abduce.data.table import Reading, Source, Table
from abduce.fca.conditions import Description
from abduce.fca.cross import as_context
from abduce.options.groups import Options, QuestionOptions
from abduce.problem.roles import cast_columns, reading_of, roles, with_column_names
from abduce.problem.solution import share
from abduce.targets.catalogue import asked_for, target_columns, target_of, usable_rows
from abduce.targets.figures import Figures
from abduce.targets.variables import check_codes


@dataclass(frozen=True)
class Frozen:
    """A subgroup apart from the table on which it was found."""

    rule: Description
    positive: tuple[str, ...]
    direction: str


@dataclass(frozen=True)
class Saved:
    """As much of a result as other tables need."""

    options: Options
    subgroups: tuple[Frozen, ...]
    rule_set: bool = False  # whether the subgroups are rules, which predict together


@dataclass(frozen=True)
class Hits:
    """Some rows as a prediction of a 0/1 target. All are shares, by case weight."""

    precision: float | None
    recall: float | None
    risk: float | None

    @classmethod
    def of(cls, rows: Mask, labels: Mask, cases: Floats) -> "Hits":
        def among(part: Mask, whole: Mask) -> float | None:
            return float(cases @ (part & whole) / total) if (total := cases @ whole) else None

        everyone = np.ones(len(rows), bool)
        return cls(among(labels, rows), among(rows, labels), among(rows != labels, everyone))


@dataclass(frozen=True, eq=False)
class Coverage:
    description: str
    rows: Mask
    score: float | None = None
    inside: float | None = None
    outside: float | None = None
    effects: tuple[float | None, float | None] | None = None
    figures: Figures | None = None
    hits: Hits | None = None

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.rows))


@dataclass(frozen=True, eq=False)
class Application:
    source: Source
    subgroups: tuple[Coverage, ...]
    notes: tuple[str, ...] = ()
    whole: Coverage | None = None  # of a rule set

    @property
    def marks(self) -> pd.DataFrame:
        """A true-or-false column for each subgroup, and one for a rule set as a whole."""
        several = len(self.subgroups) > 1
        marks = {"in_subgroup" + f"_{n}" * several: s.rows for n, s in enumerate(self.subgroups, 1)}
        marks |= {} if self.whole is None else {"in_rule_set": self.whole.rows}
        return pd.DataFrame(marks, index=self.source.frame.index)


def _covariates(table: Table, options: Options) -> tuple[str, ...]:
    """This table's own, if the question needs them. Otherwise they are not even read."""
    if not any(kind.models_covariates for kind in asked_for(options.question)):
        return ()
    others = tuple(table.resolve(name) for name in roles(options) if table.has(name))
    return cast_columns(table, options.changed(exclude=others)).covariates


def _scored(table: Table, options: Options, frozen: Frozen, rows: Mask) -> Coverage:
    coverage, question = Coverage(str(frozen.rule), rows), options.question
    usable = usable_rows(table, question)
    if not usable.any():
        return coverage
    if question.target:
        check_codes(table.whole(question.target), "target", table.reading.nominal)
    own = replace(question, positive=frozen.positive, direction=frozen.direction, each_class=False)
    target = target_of(table.take(np.flatnonzero(usable)), own, _covariates(table, options))
    rows, labels = rows[usable], target.labels
    return replace(
        coverage,
        score=share(target.weights, rows) if target.weights.mass else None,
        inside=target.means.of(rows),
        outside=target.means.of(~rows),
        effects=target.effects(rows),
        figures=target.figures(rows),
        hits=None if labels is None else Hits.of(rows, labels, target.design.cases.floats()),
    )


def _question_on(table: Table, saved: QuestionOptions) -> tuple[QuestionOptions | None, list[str]]:
    """The saved question as far as this table can answer it, and notes on what it lacks."""
    columns = target_columns(saved)
    if not columns or not table.has(columns[0][0]):
        return None, []
    for name, role in columns:
        if not table.has(name):
            return None, [f"The table lacks the {role} {name!r}, so there are no scores."]
    notes = []
    if saved.weights and not table.has(saved.weights):
        notes.append(
            f"The table lacks the case weights {saved.weights!r}, so scores are unweighted."
        )
    design = {"weights": saved.weights, "strata": saved.strata, "unit": saved.unit}
    absent = {key: None for key, name in design.items() if name and not table.has(name)}
    return with_column_names(Options(saved).changed(**absent), table).question, notes


def apply_subgroups(saved: Saved, data: Frame | Source) -> Application:
    options, table = saved.options, Table(data, Reading())
    others = [table.resolve(name) for name in roles(options) if table.has(name)]
    crossed = options.file.context and not table.source.is_context
    source = as_context(table, others) if crossed else table.source
    question, notes = _question_on(table, options.question)

    def coverage(frozen: Frozen, rows: Mask) -> Coverage:
        if question is None:
            return Coverage(str(frozen.rule), rows)
        own = replace(options, question=question)
        return _scored(Table(source, frozen.rule.reading), own, frozen, rows)

    found = tuple(coverage(own, own.rule.mask(own.rule.read(source))) for own in saved.subgroups)
    if not saved.rule_set:
        return Application(source, found, tuple(notes))
    rows = np.any([np.zeros(table.rows, bool), *(own.rows for own in found)], axis=0)
    asked = options.question
    plain = Frozen(Description((), reading_of(options)), asked.positive, asked.direction)
    whole = coverage(saved.subgroups[0] if found else plain, rows)
    return Application(source, found, tuple(notes), replace(whole, description="any of the rules"))
