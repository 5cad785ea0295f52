"""A table, its outcome, and what a subgroup must satisfy."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from abduce.arrays import Floats, Ints, Mask
from abduce.data.frames import Frame
from abduce.data.table import Source, Table
from abduce.errors import InputError
from abduce.fca.conditions import Condition, Description, Place, place_of
from abduce.fca.context import Context
from abduce.fca.cross import cross_table
from abduce.keywords import refuse_file_options, updated
from abduce.options.groups import DEFAULT_LENGTH, Options
from abduce.options.kinds import Amount
from abduce.problem import expressions
from abduce.problem.binding import Binding
from abduce.problem.expressions import Constraint, Expression
from abduce.problem.linear import Inequality, LinearProblem, rows_only
from abduce.problem.parsing import parse_constraint, parse_description
from abduce.problem.roles import (
    Cast,
    cast_columns,
    check_together,
    open_frame,
    reading_of,
    roles,
    with_column_names,
    with_scored,
)
from abduce.targets.catalogue import target_columns, usable_rows
from abduce.targets.qualities import SCORE, Quality, quality_named
from abduce.targets.target import Target
from abduce.targets.weights import Weights, rational


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """Maximise the score over the subgroups that meet the constraints.

    A problem never changes. All that is derived from its fields is cached on it, so a problem
    with other fields starts afresh.
    """

    options: Options
    cast: Cast
    binding: Binding
    dropped: int = 0
    own_constraints: tuple[Constraint, ...] = ()
    objective: Expression | None = None
    seconds: Mapping[str, float] = field(default_factory=dict)
    left: Mask | None = None  # if only some rows count for the objective, as later in a list

    @classmethod
    def of(cls, table: Table, options: Options) -> "Problem":
        started = time.perf_counter()
        options = _completed(options, table)
        check_together(options)
        if not (columns := target_columns(options.question)):
            raise InputError("Name the outcome with --target.")
        table = table.afresh(reading_of(options), keep_columns=True)
        cast, usable = cast_columns(table, options), usable_rows(table, options.question)
        if not usable.any():
            names = " and ".join(repr(name) for name, _ in columns)
            raise InputError(
                f"No row has a value for {names}." if table.rows else "The table has no rows."
            )
        if dropped := int(table.rows - np.count_nonzero(usable)):
            table = table.take(np.flatnonzero(usable), resampled=False)
        binding = Binding.of(table, cast.scaled(table, options.scaling), options, cast.covariates)
        seconds = {"read": table.source.seconds}
        problem = cls(options, cast, binding, dropped, seconds=seconds)._checked()
        seconds["scale"] = time.perf_counter() - started
        return problem

    @classmethod
    def from_table(cls, data: Frame | Source, **options: Any) -> "Problem":
        """The problem of a table in memory. The keywords are the options in docs/commands.md.

        In place of a column's name, such as the target's, a Series or an array may stand.
        """
        return cls.of(*open_frame(data, options))

    def _checked(self) -> "Problem":
        """Bind everything now, so that a mistake shows where it was made."""
        self.binding.check()
        regularization, name = self.options.regularization, self.options.subgroup.quality
        if self.objective is not None and self.quality is not SCORE:
            raise InputError("A quality is one of the target. It does not combine with maximize().")
        mixed = regularization.tikhonov or regularization.rasch or regularization.tuned
        if self.quality.curved and (mixed or not self.target.centred):
            raise InputError(
                f"The quality {name} is one of the target alone. It combines with floors, but not "
                "with --tikhonov, --rasch, --regularize or --objective."
            )
        if regularization.rasch and self.target.labels is None:
            raise InputError("--rasch needs 0/1 items, and such a target on its own.")
        _ = self.linear
        return self

    def with_options(self, **options: Any) -> "Problem":
        """The same problem with some options replaced."""
        if not options:
            return self
        refuse_file_options(options)
        old = self.options
        new = _completed(updated(options, old), self.table, self.own_constraints)
        same_cells = reading_of(new) == reading_of(old)
        same_cast = same_cells and (new.scaling, roles(new)) == (old.scaling, roles(old))
        if same_cast and (new.question == old.question or self._has_the_rows_for(new)):
            return self._under(new)._checked()
        table = self.table.afresh(reading_of(new), keep_columns=same_cells)
        base = Problem.of(table, new)
        if self.table.resampled:
            base = base.take(np.flatnonzero(np.isin(base.table.in_source, self.table.in_source)))
        other = replace(base, own_constraints=self.own_constraints, objective=self.objective)
        return other._checked()

    def _has_the_rows_for(self, options: Options) -> bool:
        own = usable_rows(self.table, self.options.question)
        return np.array_equal(own, usable_rows(self.table, options.question))

    def _under(self, options: Options) -> "Problem":
        check_together(options)
        return replace(self, options=options, binding=self.binding.under(options))

    def varied(self, **values: Any) -> "Problem":
        """With other values, already typed, for options that leave the columns' roles alone."""
        return self._under(self.options.changed(**values))

    def subject_to(self, *constraints: Constraint | str) -> "Problem":
        """With further constraints, each such as `abduce.size() >= 50`, or its text."""
        parsed = [parse_constraint(c) if isinstance(c, str) else c for c in constraints]
        for constraint in parsed:
            if not isinstance(constraint, Constraint):
                raise InputError(
                    f"A {type(constraint).__name__} is no constraint. Compare an expression with "
                    "<=, >= or ==; for rows that must be in or out, use includes() or excludes()."
                )
        scored = with_scored(self.options, self.table, parsed).regularization
        base = self
        if scored != self.options.regularization:
            base = self.with_options(co_outcomes=scored.co_outcomes)
        return replace(base, own_constraints=(*self.own_constraints, *parsed))._checked()

    def maximize(self, objective: Any) -> "Problem":
        """With another objective: an expression over rows, or a weight for each row."""
        if not isinstance(objective, Expression | expressions.Mean):
            objective = expressions.term("sum", objective)
        return replace(self, objective=Expression.of(objective))._checked()

    def _on(self, table: Table, context: Context) -> "Problem":
        binding = Binding.of(table, context, self.options, self.cast.covariates)
        return replace(self, binding=binding, left=None)

    def take(self, rows: Ints) -> "Problem":
        """The problem on some of its rows, scaled anew, so that thresholds come from them alone."""
        table = self.table.take(rows)
        return self._on(table, self.cast.scaled(table, self.options.scaling))

    def sample(self, rows: Ints) -> "Problem":
        """The same, with sizes, counts and totals scaled up to all the rows."""
        part, factor = self.take(rows), self.binding.stands_for * Fraction(self.rows, len(rows))
        return replace(part, binding=replace(part.binding, stands_for=factor))

    def held_out(self, rows: Ints) -> "Problem":
        """Some rows without conditions, on which to judge subgroups that were found elsewhere."""
        return self._on(self.table.take(rows), Context([], len(rows)))

    def shuffled(self, names: Iterable[str], order: Ints) -> "Problem":
        return self._on(self.table.shuffled(names, order), self.context)

    def describe(self, text: str) -> Description:
        """Read a description, as results print it."""
        return parse_description(text, self.table)

    def cross_table(self) -> pd.DataFrame:
        """The formal context in full: for each row and condition, whether the row meets it."""
        return cross_table(self.context, self.table)

    def weights(self, outcome: str | None = None) -> "pd.Series[float]":
        """The row weights w of the target or a co-outcome. A score is their sum over a subgroup."""
        return pd.Series(self.binding.score(outcome).floats(), self.table.index)

    @property
    def table(self) -> Table:
        return self.binding.table

    @property
    def context(self) -> Context:
        return self.binding.context

    @property
    def target(self) -> Target:
        return self.binding.target

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def target_name(self) -> str:
        return self.target.outcome.name

    @property
    def lists_several(self) -> bool:
        """Whether the answer may be more than one subgroup."""
        question = self.options.question
        return self.options.subgroup.top > 1 or question.direction == "both" or question.each_class

    @cached_property
    def aim(self) -> Binding:
        """The binding of the objective. Constraints are always on all rows."""
        return self.binding if self.left is None else replace(self.binding, counted=self.left)

    @cached_property
    def among_left(self) -> "Problem":
        """The rows that count for the objective, as a table of their own."""
        return self if self.left is None else self.held_out(np.flatnonzero(self.left))

    @cached_property
    def quality(self) -> Quality:
        return quality_named(self.options.subgroup.quality_name, self.target, self.aim.cases)

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        """All constraints. Floors that are shares need a solver, which adds them later."""
        options = self.options.subgroup
        found = [parse_constraint(text) for text in options.constraints]
        found += map(expressions.requires, options.require)
        found += map(expressions.forbids, options.forbid)
        if options.min_size:
            found.append(expressions.size() >= self.least_size * self.binding.stands_for)
        for outcome, floor in self.floors():
            if not floor.percent:
                found.append(outcome >= floor.number)
        return (*found, *self.own_constraints)

    @property
    def least_size(self) -> int:
        """The fewest of these rows that --min-size allows."""
        size = self.options.subgroup.min_size or Amount(0)
        share = Fraction(self.rows, 100) if size.percent else 1 / self.binding.stands_for
        return ceil(rational(size.number) * share)

    def typed_conditions(self) -> dict[Place | None, Condition]:
        """The conditions that constraints name, by their place in the context."""
        texts = (t.argument for c in self.constraints for t in c.terms if t.function == "has")
        conditions = (condition for text in texts for condition in self.describe(text).conditions)
        return {place_of(self.context, condition): condition for condition in conditions}

    def floors(self) -> list[tuple[Expression, Amount]]:
        """Each Ivanov floor, with the score that it is on."""
        options = self.options.regularization
        floors = [(expressions.score(name), floor) for name, floor in options.ivanov.items()]
        if options.ivanov_sum is not None:
            floors.append((expressions.term("sum_score"), options.ivanov_sum))
        return floors

    @property
    def given_limit(self) -> int | None:
        """The length limit that the user set, by the option or by a bound on length()."""
        given = self.options.subgroup.max_conditions
        limits = [limit for c in self.constraints if (limit := c.length_limit()) is not None]
        return min([*limits, given] if isinstance(given, int) else limits, default=None)

    @property
    def max_conditions(self) -> int | None:
        """The length limit, or None for any length."""
        given, limit = self.options.subgroup.max_conditions, self.given_limit
        unlimited = given == "any" or (given is None and self.table.source.is_context)
        return DEFAULT_LENGTH if limit is None and not unlimited else limit

    @property
    def priced_by_noise(self) -> bool:
        """Whether the price of a condition is left to the data. A stated limit means no price."""
        if (price := self.options.subgroup.price) is not None:
            return price == "auto"
        given = self.options.subgroup.max_conditions
        usual = self.target.centred and self.objective is None and not self.table.source.is_context
        return self.given_limit is None and (given == "auto" or (given is None and usual))

    @cached_property
    def inequalities(self) -> list[tuple[Constraint, list[Inequality]]]:
        limiting = (c for c in self.constraints if c.sense != "<=" or c.length_limit() is None)
        return [(constraint, self.binding.inequalities(constraint)) for constraint in limiting]

    def objective_weights(self, rasch: Floats | None = None) -> Weights:
        """The objective, with the Rasch solution probabilities in the target's place if given."""
        objective = expressions.score() if self.objective is None else self.objective
        if rasch is not None:
            objective = objective - expressions.score() + expressions.term("rasch", rasch)
        for name, strength in self.options.regularization.tikhonov.items():
            objective = objective + strength * expressions.score(name)
        weights = rows_only(self.aim.form(objective))
        return weights if self.left is None else weights.times(Weights(self.left * 1))

    @cached_property
    def linear(self) -> LinearProblem:
        rows = tuple(row for _, own in self.inequalities for row in own)
        linear = LinearProblem(self.context, self.objective_weights(), rows, self.max_conditions)
        return linear.with_proper_sets()

    def __repr__(self) -> str:
        return (
            f"<Problem: {self.target_name!r} on {self.rows:,} rows, {self.context.conditions:,} "
            f"conditions, {len(self.constraints)} constraints>"
        )


def _completed(options: Options, table: Table, constraints: Iterable[Constraint] = ()) -> Options:
    written = map(parse_constraint, options.subgroup.constraints)
    return with_scored(with_column_names(options, table), table, (*written, *constraints))
