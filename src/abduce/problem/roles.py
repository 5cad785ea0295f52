"""Which column does what, and whether the options fit together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from abduce import limits
from abduce.data.screening import suspect_codes, why_unusable
from abduce.data.table import Reading, Source, Table
from abduce.errors import InputError
from abduce.fca.cross import as_context
from abduce.options import Options
from abduce.problem.expressions import Constraint

_SINGLE = ("target", "objective", "weights", "treatment", "strata", "unit")
_SEVERAL = ("exclude", "include", "nominal", "co_outcomes", "reverse")
_MAPPED = ("ordinal", "ivanov", "tikhonov")


def reading_of(options: Options) -> Reading:
    marks, classes = (
        (options.decimal, options.date_order),
        (options.target, options.treatment, options.strata, options.unit),
    )
    return Reading(options.missing, options.nominal, options.ordinal, *marks, classes)


def open_table(data: pd.DataFrame | Source, options: Options) -> Table:
    table = Table(data, reading_of(options))
    if not options.context or table.source.is_context:
        return table
    others = roles(with_column_names(options, table))
    return Table(as_context(table, others), table.reading)


def with_column_names(options: Options, table: Table) -> Options:
    """The options with every column named as the table names it."""
    changes: dict[str, Any] = {}
    for key in (*_SINGLE, *_SEVERAL, *_MAPPED):
        value = getattr(options, key)
        if key in _MAPPED:
            changes[key] = {table.resolve(name): item for name, item in value.items()}
        elif value:
            changes[key] = (
                table.resolve(value) if key in _SINGLE else tuple(map(table.resolve, value))
            )
    for code in options.missing:
        if (name := code.rpartition("=")[0]).strip("<>!"):
            table.resolve(name)
    return replace(options, **changes)


def with_scored(options: Options, table: Table, constraints: Iterable[Constraint]) -> Options:
    """A floor on a column's score makes that column a co-outcome."""
    scored = [t.argument for c in constraints for t in c.terms if t.function == "score"]
    names = [name if isinstance(name, str) else str(getattr(name, "name", "")) for name in scored]
    known = (options.target, *options.all_co_outcomes)
    new = [table.resolve(name) for name in names if table.has(name)]
    added = tuple(dict.fromkeys(name for name in new if name not in known))
    return replace(options, co_outcomes=options.co_outcomes + added)


def roles(options: Options) -> dict[str, str]:
    """The columns that give no conditions because they have another job."""
    jobs = [
        (options.target, "target"),
        (options.objective, "objective"),
        (options.weights, "case weights"),
        (options.treatment, "treatment"),
        (options.unit, "sampling unit"),
        *((name, "co-outcome") for name in options.all_co_outcomes),
    ]
    taken: dict[str, str] = {}
    for name, job in jobs:
        if name is not None and taken.setdefault(name, job) != job:
            raise InputError(f"Column {name!r} cannot be both the {taken[name]} and the {job}.")
    return dict.fromkeys(options.exclude, "excluded") | taken


def check_together(options: Options) -> None:
    o = options
    chosen = o.ivanov or o.tikhonov or o.rasch or o.ivanov_sum
    curved = o.quality not in ("score", "wracc", "treatment", "size^1")
    clashes = [
        (o.target and o.objective, "Give a target or an objective, not both."),
        (o.each_class and o.positive, "Give --positive or --each-class, not both."),
        (
            o.solver == "search" and not o.presolve,
            "--no-presolve is for HiGHS, not --solver search.",
        ),
        (set(o.nominal) & set(o.ordinal), "A column cannot be both nominal and ordinal."),
        (set(o.include) & set(o.exclude), "A column cannot be both included and excluded."),
        (o.quality == "treatment" and not o.treatment, "--quality treatment needs --treatment."),
        (
            (o.rasch or o.ivanov_sum) and not o.all_co_outcomes,
            "--rasch and --ivanov-sum need co-outcomes. Name them with --co-outcome.",
        ),
        (
            o.regularize == "auto" and chosen,
            "--regularize auto chooses the regularisation. Name co-outcomes with "
            "--co-outcome alone.",
        ),
        (
            curved and (o.tikhonov or o.rasch or o.regularize == "auto" or o.objective),
            f"The quality {o.quality} is one of the target alone. It combines with floors, but not "
            "with --tikhonov, --rasch, --regularize or --objective.",
        ),
        (
            o.treatment and (o.rasch or o.quality in ("chi-square", "information-gain")),
            "--treatment does not combine with --rasch, chi-square or information gain.",
        ),
        (
            o.objective and (o.positive or o.each_class or o.treatment or o.rasch or o.weights),
            "--objective is used as it stands: without --positive, --each-class, --treatment, "
            "--rasch or --weights.",
        ),
    ]
    for clash, message in clashes:
        if clash:
            raise InputError(message)


@dataclass(frozen=True)
class Cast:
    """The columns that give conditions, and for each other column, why it does not."""

    covariates: tuple[str, ...]
    jobs: dict[str, str]
    left_out: dict[str, str]
    notes: tuple[str, ...]


def cast_columns(table: Table, options: Options) -> Cast:
    jobs, left_out, covariates, notes = roles(options), {}, [], []
    asked = {*options.include, *options.nominal, *options.ordinal}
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
    return Cast(tuple(covariates), jobs, left_out, tuple(notes))
