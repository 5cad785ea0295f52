"""Expressions bound to data: from names and Series to linear forms in integers."""

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from abduce.arrays import Floats, Mask
from abduce.data.frames import as_series
from abduce.data.table import Table
from abduce.errors import InputError, listing
from abduce.fca.conditions import Place, place_of
from abduce.fca.context import Context
from abduce.fca.scales.catalogue import operators
from abduce.options.groups import Options
from abduce.problem.expressions import Constraint, Expression, Mean, Term
from abduce.problem.linear import Flag, Form, Inequality
from abduce.problem.parsing import parse_description
from abduce.targets import variables
from abduce.targets.catalogue import target_of
from abduce.targets.target import Target
from abduce.targets.variables import Variable
from abduce.targets.weights import Weights, combine, contrast

# The terms that grow with the number of rows.
_GROWING = ("size", "count", "total", "sum")


@dataclass(frozen=True, eq=False)
class Binding:
    table: Table
    context: Context
    target: Target
    co_outcomes: tuple[str, ...] = ()
    reverse: tuple[str, ...] = ()
    counted: Mask | None = None  # if not all rows count
    stands_for: Fraction = Fraction(1)  # how many rows each stands for, in a sample

    @classmethod
    def of(
        cls, table: Table, context: Context, options: Options, covariates: tuple[str, ...]
    ) -> "Binding":
        target, own = target_of(table, options.question, covariates), options.regularization
        return cls(table, context, target, own.names, own.reverse)

    def under(self, options: Options) -> "Binding":
        """Itself, with all that it has worked out, unless these options weigh rows otherwise."""
        own, mine = options.regularization, (self.target.options, self.co_outcomes, self.reverse)
        same = (options.question, own.names, own.reverse) == mine
        if same:
            return self
        other = Binding.of(self.table, self.context, options, self.target.design.covariates)
        return replace(other, stands_for=self.stands_for)

    def check(self) -> None:
        self.target.check()
        for name in self.co_outcomes:
            variables.check_codes(self.table.whole(name), "co-outcome", self.table.reading.nominal)
            self.score(name)

    @property
    def sign(self) -> int:
        return self.target.sign

    @cached_property
    def cases(self) -> Weights:
        cases = self.target.design.cases
        return cases if self.counted is None else cases.times(Weights(self.counted * 1))

    @cached_property
    def target_weights(self) -> Weights:
        target = self.target
        return target.weights if self.counted is None else target.weights_among(self.cases)

    @cached_property
    def _scores(self) -> dict[str, Weights]:
        return {}

    def contrast(self, values: Floats, what: str) -> Weights:
        weights = contrast(values, self.cases)
        if weights is None and not self.table.resampled and self.counted is None:
            raise InputError(f"The {what} is constant, so no subgroup can differ from the rest.")
        return weights or Weights(np.zeros(self.table.rows, np.int64))

    def variable(self, argument: Any, what: str) -> Variable:
        """A column or Series as numbers."""
        if not isinstance(argument, str):
            column = self.table.outside(argument, what)
            return variables.measure(column, column, f"argument of {what}")
        name = self.table.resolve(argument)
        if name == self.target.outcome.name:
            return self.target.outcome
        role = "co-outcome" if name in self.co_outcomes else f"argument of {what}"
        return variables.measure(self.table.whole(name), self.table.column(name), role)

    def oriented(self, name: str) -> Floats:
        """A co-outcome, pointing the way that the subgroup should go."""
        sign = -self.sign if name in self.reverse else self.sign
        return sign * self.variable(name, "score()").values

    def score(self, argument: Any) -> Weights:
        if argument is None:
            return self.target_weights
        if not isinstance(argument, str):
            return self.contrast(self.sign * self.variable(argument, "score()").values, "Series")
        name = self.table.resolve(argument)
        if name not in self._scores:
            self._scores[name] = self.contrast(self.oriented(name), f"co-outcome {name!r}")
        return self._scores[name]

    @cached_property
    def sum_score(self) -> Weights:
        """The weights of the co-outcomes' row sum. A missing answer counts as that item's mean."""
        items = np.array([self.oriented(name) for name in self.co_outcomes])
        missing, cases = np.isnan(items), self.cases.floats()
        if missing.any():
            means = np.nansum(items * cases, axis=1) / np.maximum(~missing @ cases, 1e-300)
            items = np.where(missing & ~missing.all(axis=0), means[:, None], items)
        return self.contrast(items.sum(axis=0), "sum of the co-outcomes")

    def rows(self, argument: Any, what: str) -> Mask:
        """The rows that a 0/1 column, a description or a boolean Series marks."""
        if isinstance(argument, str) and not self.table.has(argument):
            return parse_description(argument, self.table).mask(self.table)
        marks = self.variable(argument, what)
        if not marks.binary:
            raise InputError(f"{what} needs true and false values, or a description of rows.")
        return marks.values == 1  # type: ignore[no-any-return]

    def labelled_rows(self, argument: Any, what: str) -> Mask:
        cells = as_series(argument)
        if isinstance(argument, str) or (cells is not None and is_bool_dtype(cells)):
            return self.rows(argument, what)
        labels = pd.Index(np.atleast_1d(argument))
        if len(absent := labels.difference(self.table.index)) and not self.table.resampled:
            raise InputError(
                f"{what}: no row with a target is labelled {listing(absent.tolist())}."
            )
        return self.table.index.isin(labels)

    def flag(self, term: Term) -> Flag:
        """That of uses()."""
        context, name = self.context, self.table.resolve(str(term.argument))
        if name not in context.by_column:
            raise InputError(f"{term}: column {name!r} gives no conditions.")
        if term.side not in (None, *operators()):
            raise InputError(f"{term}: the operators are {listing(operators(), 20)}.")
        own = (chain for chain in context.chains_on(name, term.side) if context.counts[chain])
        return tuple((chain, 1, int(context.chains.top[chain])) for chain in own)

    def _place(self, term: Term) -> Place:
        """That of the condition in has(). It is empty on a resample that lacks the condition."""
        conditions = parse_description(str(term.argument), self.table).conditions
        if len(conditions) != 1:
            raise InputError(f"{term.argument!r} must be a single condition.")
        if (place := place_of(self.context, conditions[0])) or self.table.resampled:
            return place or ()
        raise InputError(
            f"{conditions[0]} is not among the conditions. Ordered columns have > and <= between "
            "their values or bins; for == on one, say --nominal. Nominal ones have ==; != needs "
            "--negations, and a set needs --sets and three labels. Only a column with missing "
            "cells has 'is missing' and 'is known'."
        )

    def _has(self, term: Term, nothing: Weights) -> Form:
        if len(place := self._place(term)) <= 1:
            return Form(nothing, {tuple((c, k, k) for c, k in place): Fraction(1)})
        # A description has a set unless one of the set's chains is at its other level.
        differs = tuple((chain, 1 - level, 1 - level) for chain, level in place)
        return Form(nothing, {differs: Fraction(-1)}, constant=Fraction(1))

    def columns_of(self, term: Term) -> list[str]:
        """The columns whose cells a term reads, as far as names tell."""
        argument = term.argument
        name = argument if isinstance(argument, str) else str(getattr(argument, "name", ""))
        if self.table.has(name):
            return [self.table.resolve(name)]
        if not isinstance(argument, str):
            return []
        return [c.column for c in parse_description(argument, self.table).conditions]

    def weighted(self, values: Floats) -> Weights:
        return Weights.of(np.nan_to_num(values)).times(self.cases)

    def wanted(self, term: Term) -> Floats:
        """1 for the rows to be covered, and 0 for the others."""
        if (labels := self.target.labels) is None:
            raise InputError(
                f"{term} needs a 0/1 target on its own. Name a class with --positive, or use "
                "mean() or count() of a column."
            )
        return labels.astype(np.float64)

    def _term(self, term: Term) -> Form:
        function, argument, what = term.function, term.argument, f"{term.function}()"
        nothing = Weights(np.zeros(self.table.rows, np.int64))
        match function:
            case "score":
                return Form(self.score(argument))
            case "sum_score":
                return Form(self.sum_score)
            case "rasch":
                return Form(self.contrast(self.sign * argument, "Rasch target"))
            case "size":
                return Form(Weights(nothing.whole + 1))
            case "count":
                return Form(Weights(self.rows(argument, what).astype(np.int64)))
            case "total":
                return Form(self.weighted(self.variable(argument, what).values))
            case "recall":
                hits = self.weighted(self.wanted(term))
                # A resample may have no such row.
                return Form(combine([(1 / (hits.net * hits.unit), hits)]) if hits.net else nothing)
            case "sum":
                return Form(Weights.of(np.nan_to_num(self.variable(argument, "maximize()").values)))
            case "among":
                return Form(Weights(self.labelled_rows(argument, "excludes()").astype(np.int64)))
            case "missed":
                marked = self.labelled_rows(argument, "includes()").astype(np.int64)
                return Form(Weights(-marked), constant=Fraction(int(marked.sum())))
            case "has":
                return self._has(term, nothing)
            case "length":
                return Form(nothing, per_condition=Fraction(1))
        return Form(nothing, {self.flag(term): Fraction(1)})

    def form(self, expression: Expression) -> Form:
        forms = [
            (factor * (self.stands_for if term.function in _GROWING else 1), self._term(term))
            for factor, term in expression.terms
        ]
        if len(forms) == 1 and forms[0][0] == 1:
            return replace(forms[0][1], constant=forms[0][1].constant + expression.constant)
        flags: Counter[Flag] = Counter()
        for factor, form in forms:
            flags.update({flag: factor * weight for flag, weight in form.flags.items()})
        nothing = (Fraction(0), Weights(np.zeros(self.table.rows, np.int64)))
        return Form(
            combine([(factor, form.rows) for factor, form in forms] or [nothing]),
            {flag: Fraction(weight) for flag, weight in flags.items()},
            sum((factor * form.per_condition for factor, form in forms), Fraction(0)),
            sum((factor * form.constant for factor, form in forms), expression.constant),
        )

    def ratio(self, mean: Mean) -> tuple[Weights, Weights]:
        """The numerator and the denominator of a mean."""
        if mean.term.function == "precision":
            return self.weighted(self.wanted(mean.term)), self.cases
        values = self.variable(mean.term.argument, "mean()").values
        return self.weighted(values), self.weighted(np.isfinite(values).astype(np.float64))

    def inequalities(self, constraint: Constraint, strictly: bool = False) -> list[Inequality]:
        left, right = constraint.left, constraint.right
        signs = {">=": (1,), "<=": (-1,), "==": (1, -1)}[constraint.sense]
        if not isinstance(left, Mean):
            return [self.form((left - right) * sign).at_least_zero(strictly) for sign in signs]
        above, below = self.ratio(left)
        parts = [[(Fraction(sign), above), (-sign * right.constant, below)] for sign in signs]
        rows = [Form(combine(terms)).at_least_zero(strictly) for terms in parts]
        observed = (below.whole > 0).astype(np.int64)
        return rows if observed.all() else [*rows, Inequality(observed, 1)]
