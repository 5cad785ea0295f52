"""A table, its outcome, and what a subgroup must satisfy."""

import copy
import time
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from abduce.arrays import Floats, Ints
from abduce.data.table import Source, Table
from abduce.errors import InputError
from abduce.fca.conditions import Condition, Description, locate
from abduce.fca.context import Context
from abduce.fca.cross import cross_table
from abduce.options import DECLARED, DEFAULT_LENGTH, Options
from abduce.problem import expressions
from abduce.problem.binding import Binding
from abduce.problem.expressions import Constraint, Expression
from abduce.problem.linear import Inequality, LinearProblem, rows_only
from abduce.problem.parsing import parse_constraint, parse_description
from abduce.problem.roles import (
    cast_columns,
    check_together,
    open_table,
    reading_of,
    roles,
    with_column_names,
    with_scored,
)
from abduce.targets import variables
from abduce.targets.weights import Weights, rational


class Problem:
    """Maximise the score over the subgroups that meet the constraints. Never changed in place."""

    def __init__(self, table: Table, options: Options) -> None:
        started = time.perf_counter()
        self.options = options = _completed(options, table)
        table.reading = reading_of(options)
        check_together(options)
        name = options.target or options.objective
        if name is None:
            raise InputError("Name the outcome with --target.")
        self.cast = cast_columns(table, options)
        known = table.whole(name).observed
        if options.treatment:
            known = known & table.whole(options.treatment).observed
        if not known.any():
            raise InputError(
                f"No row has a value for {name!r}." if table.rows else "The table has no rows."
            )
        self.dropped = int(table.rows - np.count_nonzero(known))
        self.table = table.take(np.flatnonzero(known), resampled=False) if self.dropped else table
        self.context = self._scale()
        self.own_constraints: tuple[Constraint, ...] = ()
        self.objective: Expression | None = None
        self._check()
        self.seconds = {"read": table.source.seconds, "scale": time.perf_counter() - started}

    @classmethod
    def from_table(cls, data: pd.DataFrame | Source, **options: Any) -> "Problem":
        """The problem of a DataFrame. The keywords are the options in docs/commands.md.

        `objective` may also be a Series or an array of row weights.
        """
        _refuse_file_options({name: None for name in options if name != "context"})
        if isinstance(data, pd.DataFrame) and np.ndim(options.get("objective", "")) == 1:
            column = Table(data, reading_of(Options())).outside(options["objective"], "objective")
            name = "objective" + "_" * max(len(str(name)) for name in data) * ("objective" in data)
            data = data.assign(**{name: variables.measure(column, column, "objective").values})
            options["objective"] = name
        checked = Options().updated(options)
        return cls(open_table(data, checked), checked)

    def _scale(self) -> Context:
        columns = [self.table.column(name) for name in self.cast.covariates]
        return Context(columns, self.table.rows, self.options.bins, self.options.negations)

    def _check(self) -> None:
        """Bind everything now, so that a mistake shows where it was made."""
        self.binding.check()
        if self.objective is not None and self.options.quality != "score":
            raise InputError("A quality is one of the target. It does not combine with maximize().")
        _ = self.linear

    def changed(self, **attributes: Any) -> "Problem":
        """A copy with other attributes, unchecked. For the layers that derive problems."""
        other = copy.copy(self)
        for name in ("binding", "constraints", "inequalities", "linear"):
            vars(other).pop(name, None)
        vars(other).update(attributes)
        return other

    def with_options(self, **options: Any) -> "Problem":
        """The same problem with some options replaced."""
        if not options:
            return self
        _refuse_file_options(options)
        new = _completed(self.options.updated(options), self.table, self.own_constraints)
        groups = {
            DECLARED[name]["group"]
            for name in DECLARED
            if getattr(new, name) != getattr(self.options, name)
        }
        if "data" in groups or roles(new) != roles(self.options):
            same_cells = reading_of(new) == reading_of(self.options)
            base = Problem(self.table.afresh(keep_columns=same_cells, reading=reading_of(new)), new)
            if self.table.resampled:
                base = base.take(
                    np.flatnonzero(np.isin(base.table.in_source, self.table.in_source))
                )
            other = base.changed(own_constraints=self.own_constraints, objective=self.objective)
        else:
            check_together(new)
            other = self.changed(options=new)
            if "question" not in groups:
                vars(other).update(binding=self.binding, linear=self.linear)
                return other
        other._check()
        return other

    def subject_to(self, *constraints: Constraint | str) -> "Problem":
        """With further constraints, each such as `abduce.size() >= 50`, or its text."""
        parsed = [parse_constraint(c) if isinstance(c, str) else c for c in constraints]
        for constraint in parsed:
            if not isinstance(constraint, Constraint):
                raise InputError(
                    f"A {type(constraint).__name__} is no constraint. Compare an expression "
                    "with <=, "
                    ">= or ==; for rows that must be in or out, use includes() or excludes()."
                )
        scored = with_scored(self.options, self.table, parsed).co_outcomes
        base = self if scored == self.options.co_outcomes else self.with_options(co_outcomes=scored)
        other = base.changed(own_constraints=(*self.own_constraints, *parsed))
        other._check()
        return other

    def maximize(self, objective: Any) -> "Problem":
        """With another objective: an expression over rows, or a weight for each row."""
        if not isinstance(objective, Expression | expressions.Mean):
            objective = expressions.term("sum", objective)
        other = self.changed(objective=Expression.of(objective))
        other._check()
        return other

    def describe(self, text: str) -> Description:
        """Read a description, as results print it."""
        return parse_description(text, self.table)

    def cross_table(self) -> pd.DataFrame:
        """The formal context in full: for each row and condition, whether the row meets it."""
        return cross_table(self.context, self.table)

    def weights(self, outcome: str | None = None) -> "pd.Series[float]":
        """The row weights w of the target or a co-outcome. A score is their sum over a subgroup."""
        return pd.Series(self.binding.score(outcome).floats(), self.table.index)

    def take(self, rows: Ints) -> "Problem":
        """The problem on some of its rows, scaled anew, so that thresholds come from them alone."""
        other = self.changed(table=self.table.take(rows))
        other.context = other._scale()
        return other

    def shuffled(self, names: Iterable[str], order: Ints) -> "Problem":
        return self.changed(table=self.table.shuffled(names, order))

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def target_name(self) -> str:
        return self.options.target or self.options.objective or ""

    @cached_property
    def binding(self) -> Binding:
        return Binding(self.table, self.context, self.options)

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        """All constraints. Floors that are shares need a solver, which adds them later."""
        options = self.options
        found = [parse_constraint(text) for text in options.constraints]
        found += map(expressions.requires, options.require)
        found += map(expressions.forbids, options.forbid)
        if size := options.min_size:
            share = Fraction(self.rows, 100) if size.percent else 1
            found.append(expressions.size() >= ceil(rational(size.number) * share))
        for outcome, floor in self.floors():
            if not floor.percent:
                found.append(outcome >= floor.number)
        return (*found, *self.own_constraints)

    def typed_conditions(self) -> dict[tuple[int, int] | None, Condition]:
        """The conditions that constraints name, by their chain and level."""
        texts = (t.argument for c in self.constraints for t in c.terms if t.function == "has")
        conditions = (condition for text in texts for condition in self.describe(text).conditions)
        return {locate(self.context, condition): condition for condition in conditions}

    def floors(self) -> list[tuple[Expression, Any]]:
        """Each Ivanov floor's score expression, and its `Amount`."""
        floors = [(expressions.score(name), floor) for name, floor in self.options.ivanov.items()]
        if self.options.ivanov_sum is not None:
            floors.append((expressions.term("sum_score"), self.options.ivanov_sum))
        return floors

    @property
    def max_conditions(self) -> int | None:
        """The length limit, or None for any length."""
        given = self.options.max_conditions
        limits = [limit for c in self.constraints if (limit := c.length_limit()) is not None]
        if isinstance(given, int):
            limits.append(given)
        default = None if given == "any" or self.table.source.is_context else DEFAULT_LENGTH
        return min(limits, default=default)

    @cached_property
    def inequalities(self) -> list[tuple[Constraint, list[Inequality]]]:
        limiting = (c for c in self.constraints if c.sense != "<=" or c.length_limit() is None)
        return [(constraint, self.binding.inequalities(constraint)) for constraint in limiting]

    def objective_weights(self, rasch: Floats | None = None) -> Weights:
        """The objective, with the Rasch solution probabilities in the target's place if given."""
        objective = expressions.score() if self.objective is None else self.objective
        if rasch is not None:
            objective = objective - expressions.score() + expressions.term("rasch", rasch)
        for name, strength in self.options.tikhonov.items():
            objective = objective + strength * expressions.score(name)
        return rows_only(self.binding.form(objective))

    @cached_property
    def linear(self) -> LinearProblem:
        rows = tuple(row for _, own in self.inequalities for row in own)
        return LinearProblem(self.context, self.objective_weights(), rows, self.max_conditions)

    def __repr__(self) -> str:
        return (
            f"<Problem: {self.target_name!r} on {self.rows:,} rows, {self.context.conditions:,} "
            f"conditions, {len(self.constraints)} constraints>"
        )


def _completed(options: Options, table: Table, constraints: Iterable[Constraint] = ()) -> Options:
    written = map(parse_constraint, options.constraints)
    return with_scored(with_column_names(options, table), table, (*written, *constraints))


def _refuse_file_options(options: dict[str, Any]) -> None:
    for name in options:
        if name in DECLARED and DECLARED[name]["group"] == "file":
            raise InputError(f"{name} says how to read a file. Pass it to abduce.read.")
