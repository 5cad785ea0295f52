"""The loss of a rule set, in integers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.problem.linear import Inequality, LinearProblem
from abduce.targets.weights import CAPACITY, Weights, sum_over

# Weights are multiplied up to about this sum, so that rounding a dual loses next to nothing.
_MASS = CAPACITY >> 8


@dataclass(frozen=True, eq=False)
class Rule:
    levels: Ints
    length: int
    cover: Mask  # over the positive rows
    cost: int  # the weight of its negative rows

    @cached_property
    def key(self) -> tuple[bytes, int, int]:
        """The same for rules that the master cannot tell apart."""
        return np.packbits(self.cover).tobytes(), self.cost, self.length

    def value(self, gains: Ints) -> int:
        return sum_over(gains, self.cover) - self.cost


Rules = tuple[Rule, ...]


def conditions(rules: Sequence[Rule]) -> int:
    return sum(rule.length for rule in rules)


@dataclass(frozen=True, eq=False)
class Task:
    """Minimise the loss plus `price` for each condition, with at most `budget` conditions.

    The loss is the weight of the positive rows that no rule covers, and of each rule's negative
    rows.
    """

    linear: LinearProblem  # what each rule must meet; its objective plays no part
    labels: Mask
    weights: Ints  # [row]
    unit: Fraction  # of the weights
    step: int  # two losses that differ at all, differ by this much
    budget: int
    price: int = 0

    @classmethod
    def of(
        cls, linear: LinearProblem, labels: Mask, cases: Weights, budget: int, pure: bool
    ) -> "Task":
        if pure:
            linear = linear.subject_to(Inequality(-1 * (~labels & (cases.floats() > 0)), 0))
        times = max(1, _MASS // max(1, cases.mass))
        step = max(int(np.gcd.reduce(cases.whole)), cases.tolerance + 1) * times
        return cls(linear, labels, cases.whole * times, cases.unit / times, step, budget)

    @cached_property
    def positives(self) -> Ints:
        return np.flatnonzero(self.labels & (self.weights > 0))

    @cached_property
    def worth(self) -> Ints:
        """What each positive row costs if no rule covers it."""
        return self.weights[self.positives]

    @cached_property
    def harm(self) -> Ints:
        """What each row costs a rule that covers it."""
        harm: Ints = self.weights * ~self.labels
        return harm

    @property
    def longest(self) -> int:
        """The most conditions of one rule."""
        limit = self.linear.max_conditions
        return min(self.budget, self.linear.context.size, self.budget if limit is None else limit)

    def rule(self, levels: Ints) -> Rule:
        rows, length = self.linear.context.extent(levels), self.linear.context.length(levels)
        return Rule(levels, length, rows[self.positives], sum_over(self.harm, rows))

    def reweighted(self, factors: Floats) -> "Task":
        """For local search, with factors of a few at most. No weight falls to 0."""
        return replace(self, weights=np.ceil(self.weights * factors).astype(np.int64))

    def adopt(self, rules: Rules) -> Rules:
        """The rules of a task with other weights."""
        return tuple(self.rule(rule.levels) for rule in rules)

    @cached_property
    def trivial(self) -> Rules:
        """The rule without conditions as a set of its own, if the constraints allow it."""
        found = self.linear.candidate(self.linear.context.nothing())
        return () if found is None else (self.rule(found.levels),)

    def covered(self, rules: Sequence[Rule]) -> Mask:
        covered = np.zeros(len(self.positives), bool)
        for rule in rules:
            covered |= rule.cover
        return covered

    def wrong(self, rules: Sequence[Rule]) -> Mask:
        """The rows that a set predicts wrongly."""
        predicted = np.zeros(len(self.labels), bool)
        for rule in rules:
            predicted |= self.linear.context.extent(rule.levels)
        wrong: Mask = predicted != self.labels
        return wrong

    def loss(self, rules: Sequence[Rule]) -> int:
        return sum_over(self.worth, ~self.covered(rules)) + sum(rule.cost for rule in rules)

    def objective(self, rules: Sequence[Rule]) -> int:
        return self.loss(rules) + self.price * conditions(rules)

    def rank(self, rules: Sequence[Rule]) -> tuple[int, int]:
        """Lower is better: of two sets with one objective, the shorter wins."""
        return self.objective(rules), conditions(rules)

    def subgroups(self, gains: Ints, limit: int) -> LinearProblem:
        """The search for one rule, where each positive row gains so much."""
        weights = -self.harm
        weights[self.positives] = gains
        return replace(self.linear, objective=Weights(weights, self.unit), max_conditions=limit)

    def proper_subgroups(self, gains: Ints, limit: int) -> LinearProblem:
        """The same without the whole table, where that could hide all other rules.

        With it goes every rule that covers all negative rows: no set with one beats `trivial`.
        """
        problem = self.subgroups(gains, limit)
        if problem.objective.net <= 0 or not self.trivial:
            return problem
        negatives = (self.harm > 0).astype(np.int64)
        return problem.subject_to(Inequality(-negatives, 1 - int(negatives.sum())))
