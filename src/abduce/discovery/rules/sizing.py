"""How many conditions the data bear.

Sets of growing size are compared by the length of a message that sends the rules and then their
errors. Each condition must also save a share of the loss's standard error, which keeps the sets of
long tables short enough to read.
"""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np

from abduce.discovery.rules.greedy import falling_prices
from abduce.discovery.rules.task import Rule, Rules, Task, conditions
from abduce.discovery.rules.work import Work
from abduce.targets.weights import sum_over

MOST_CONDITIONS = 200
# A condition costs this share of the nats that name it, and this many standard errors of the loss.
_NAMING, _STANDARD_ERRORS = 0.8, 0.2


@dataclass(frozen=True)
class Scale:
    """A task's errors as counts of independent rows."""

    task: Task
    row: float  # the weight that counts as one

    def errors(self, rules: Rules) -> float:
        task, covered = self.task, np.zeros(len(self.task.labels), bool)
        for rule in rules:
            covered |= task.linear.context.extent(rule.levels)
        return sum_over(task.weights, covered != task.labels) / self.row

    def _nats_per_error(self, errors: float) -> float:
        rows = int(self.task.weights.sum()) / self.row
        return log(max((rows - errors + 1) / (errors + 1), 2))

    def price(self, errors: float) -> float:
        """In rows: what a further condition must save."""
        naming = _NAMING * log(2 + self.task.linear.context.conditions)
        return max(naming / self._nats_per_error(errors), _STANDARD_ERRORS * sqrt(errors))

    def message(self, rules: Rules) -> float:
        """In nats. Of two classes, the one with the shorter message is simpler to describe."""
        rows, errors = int(self.task.weights.sum()) / self.row, self.errors(rules)
        wrong = min(errors, rows / 2)
        entropy = sum(part * log(rows / part) for part in (wrong, rows - wrong) if part > 0)
        each = self.price(wrong) * self._nats_per_error(wrong)
        return entropy + errors - wrong + each * conditions(rules)


def _loosened(task: Task, rule: Rule) -> list[Rules]:
    """What may take a rule's place with fewer conditions: nothing, or the rule less one."""
    found: list[Rules] = [()]
    for chain in task.linear.context.conditions_in(rule.levels):
        levels = task.linear.context.without(rule.levels, chain)
        if task.linear.candidate(levels) is not None:
            found.append((task.rule(levels),))
    return found


def _pruned(scale: Scale, rules: Rules, price: float) -> Rules:
    """Without conditions that save too few errors. Some only part two rules, for the loss."""
    place = 0
    while place < len(rules):
        before, after = rules[:place], rules[place + 1 :]
        choices = [before + own + after for own in _loosened(scale.task, rules[place])]
        best = min([rules, *choices], key=lambda own: scale.errors(own) + price * conditions(own))
        rules, place = best, place + (best is rules)
    return rules


def sized(scale: Scale, work: Work) -> Rules:
    """A good set of the size that the data bear."""
    task, last = scale.task, None
    found = [(), task.trivial]
    for price, rules in falling_prices(task, work):
        errors = scale.errors(rules)
        if rules != last:
            found.append(_pruned(scale, rules, min(price / scale.row, scale.price(errors))))
        if price < max(scale.price(errors), 1) * scale.row or not errors:
            break
        last = rules
    best = min(found, key=scale.message)
    return min(best, (), task.trivial, key=task.rank)
