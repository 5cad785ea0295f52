"""Which column does what, and whether the options fit together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from abduce import limits
from abduce.data.attached import attached
from abduce.data.frames import Frame
from abduce.data.screening import suspect_codes, why_unusable
from abduce.data.table import Reading, Source, Table, header
from abduce.errors import InputError
from abduce.fca.context import Context
from abduce.fca.cross import as_context
from abduce.fca.scales.catalogue import scaled
from abduce.keywords import refuse_file_options, updated
from abduce.options.groups import DECLARED, Options, ScalingOptions
from abduce.problem.expressions import Constraint
from abduce.targets import variables
from abduce.targets.catalogue import asked_for, sift, target_columns

_NAMING = [name for name, option in DECLARED.items() if option.kind.columns]


def reading_of(options: Options) -> Reading:
    question = options.question
    classes = (*(name for name, _ in target_columns(question)), question.strata, question.unit)
    return Reading(**vars(options.cells), classes=classes)


def open_table(data: Frame | Source, options: Options) -> Table:
    table = Table(data, reading_of(options))
    if not options.file.context or table.source.is_context:
        return table
    others = roles(with_column_names(options, table))
    return Table(as_context(table, others), table.reading)


def open_frame(data: Frame | Source, given: dict[str, Any]) -> tuple[Table, Options]:
    """A table in memory, with the values among its options as further columns."""
    refuse_file_options(name for name in given if name != "context")
    source = Source.of(data)
    if np.ndim(given.get("objective", "")) == 1:
        column = Table(source, Reading()).outside(given["objective"], "objective")
        values = variables.measure(column, column, "objective").values
        # Row weights are no outcome, so the columns behind them still give conditions.
        name = header([*source.frame.columns, "objective"])[-1]
        source = replace(source, frame=source.frame.assign(**{name: values}))
        given = given | {"objective": name}
    source, named = attached(source, given)
    options = updated(named)
    return open_table(source, options), options


def with_column_names(options: Options, table: Table) -> Options:
    """The options with every column named as the table names it."""
    changes: dict[str, Any] = {}
    for key in _NAMING:
        if isinstance(value := options[key], str):
            changes[key] = table.resolve(value)
        elif isinstance(value, tuple):
            changes[key] = tuple(dict.fromkeys(map(table.resolve, value)))
        elif value:
            changes[key] = {table.resolve(name): item for name, item in value.items()}
    for code in options.cells.missing:
        if (name := code.rpartition("=")[0]).strip("<>!"):
            table.resolve(name)
    return options.changed(**changes)


def with_scored(options: Options, table: Table, constraints: Iterable[Constraint]) -> Options:
    """A floor on a column's score makes that column a co-outcome."""
    scored = [t.argument for c in constraints for t in c.terms if t.function == "score"]
    names = [name if isinstance(name, str) else str(getattr(name, "name", "")) for name in scored]
    known = (options.question.target, *options.regularization.names)
    new = [table.resolve(name) for name in names if table.has(name)]
    added = tuple(dict.fromkeys(name for name in new if name not in known))
    listed = options.regularization.co_outcomes
    return options.changed(co_outcomes=listed + added) if added else options


def roles(options: Options) -> dict[str, str]:
    """The columns that give no conditions because they have another job."""
    jobs = [
        *target_columns(options.question),
        (options.question.weights, "case weights"),
        (options.question.unit, "sampling unit"),
        *((name, "co-outcome") for name in options.regularization.names),
    ]
    taken: dict[str, str] = {}
    for name, job in jobs:
        if name is not None and taken.setdefault(name, job) != job:
            raise InputError(f"Column {name!r} cannot be both the {taken[name]} and the {job}.")
    return dict.fromkeys(options.scaling.exclude, "excluded") | taken


def check_together(options: Options) -> None:
    of_targets = (kind.clashes(options) for kind in asked_for(options.question))
    if clash := next(chain(options.clashes(), *of_targets), None):
        raise InputError(clash)


@dataclass(frozen=True)
class Cast:
    """The columns that give conditions, and for each other column, why it does not."""

    covariates: tuple[str, ...]
    jobs: dict[str, str]
    left_out: dict[str, str]
    notes: tuple[str, ...]
    dropped: dict[str, int]  # rows, by the words that say which

    def scaled(self, table: Table, options: ScalingOptions) -> Context:
        return scaled(table, self.covariates, options)


def cast_columns(table: Table, options: Options) -> Cast:
    jobs, left_out, covariates, notes = roles(options), {}, [], []
    asked = {*options.scaling.include, *options.cells.nominal, *options.cells.ordinal}
    for name in table.names:
        if jobs.get(name) in ("excluded", "sampling unit"):
            continue
        column = table.whole(name)
        if name not in jobs:
            if name not in asked and (reason := why_unusable(column)):
                left_out[name] = reason
                continue
            if column.kind == "nominal" and len(column.values) > limits.LEVELS:
                raise InputError(
                    f"Column {name!r} has {len(column.values):,} labels; the limit is "
                    f"{limits.LEVELS:,}. Group them, or leave the column out with --exclude."
                )
            covariates.append(name)
        notes += [f"Column {name!r} {note}." for note in column.notes]
        if codes := suspect_codes(column.coded if column.ordered and column.coded else column):
            notes.append(
                f"Column {name!r} holds {', '.join(map(str, codes))}, read as values. If these are "
                "missing-value codes, say --missing "
                f"{name}={codes[0]}{' and so on' * (len(codes) > 1)}."
            )
    return Cast(tuple(covariates), jobs, left_out, tuple(notes), sift(table, options.question)[1])
