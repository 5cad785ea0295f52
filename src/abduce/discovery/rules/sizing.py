"""How many conditions the data bear.

Sets of growing size are compared by the length of a message that sends the rules and then their
errors. Each condition must also save a small share of the rows, which keeps the sets of
long tables short enough to read.
"""

from dataclasses import dataclass
from math import log, sqrt

from abduce.discovery.rules.greedy import falling_prices
from abduce.discovery.rules.task import Rule, Rules, Task, conditions
from abduce.discovery.rules.work import Work
from abduce.targets.weights import sum_over

MOST_CONDITIONS = 200
# A condition costs this share of the nats that name it.
_NAMING = 0.7
# It must also save this share of the rows: of the geometric mean of all and of the smaller class.
_LEAST_SAVING, _MOST_NATS = 0.0016, 4.0
# Some threshold nearly always sets a stray row or two right, unless the table is tiny.
_STRAY_ROWS, _STRAY_SHARE = 2.1, 0.02


@dataclass(frozen=True)
class Tally:
    """A task's errors as counts of independent rows."""

    task: Task
    row: float  # the weight that counts as one

    def errors(self, rules: Rules) -> float:
        return sum_over(self.task.weights, self.task.wrong(rules)) / self.row

    def _nats_per_error(self, errors: float) -> float:
        rows = int(self.task.weights.sum()) / self.row
        return log(max((rows - errors + 1) / (errors + 1), 2))

    def _least_saving(self) -> float:
        sides = int(self.task.worth.sum()), int(self.task.harm.sum())
        strays = min(_STRAY_ROWS, _STRAY_SHARE * sum(sides) / self.row)
        return max(strays, _LEAST_SAVING * sqrt(min(sides) * sum(sides)) / self.row)

    def _naming(self) -> float:
        return _NAMING * log(2 + self.task.linear.context.conditions)

    def price(self, errors: float) -> float:
        """In rows: what a further condition must save."""
        return max(self._naming() / self._nats_per_error(errors), self._least_saving())

    def message(self, rules: Rules) -> float:
        """In nats. Of two classes, the one with the shorter message is simpler to describe."""
        rows, errors = int(self.task.weights.sum()) / self.row, self.errors(rules)
        wrong = min(errors, rows / 2)
        entropy = sum(part * log(rows / part) for part in (wrong, rows - wrong) if part > 0)
        saving = self._least_saving() * min(self._nats_per_error(wrong), _MOST_NATS)
        return entropy + errors - wrong + max(self._naming(), saving) * conditions(rules)


def _loosened(task: Task, rule: Rule) -> list[Rules]:
    """What may take a rule's place with fewer conditions: nothing, or the rule less one."""
    found: list[Rules] = [()]
    for chain in task.linear.context.conditions_in(rule.levels):
        levels = task.linear.context.without(rule.levels, chain)
        if task.linear.candidate(levels) is not None:
            found.append((task.rule(levels),))
    return found


def _pruned(tally: Tally, rules: Rules, price: float) -> Rules:
    """Without conditions that save too few errors. Some only part two rules, for the loss."""
    place = 0
    while place < len(rules):
        before, after = rules[:place], rules[place + 1 :]
        choices = [before + own + after for own in _loosened(tally.task, rules[place])]
        best = min([rules, *choices], key=lambda own: tally.errors(own) + price * conditions(own))
        rules, place = best, place + (best is rules)
    return rules


def sized(tally: Tally, work: Work) -> Rules:
    """A good set of the size that the data bear."""
    task, last = tally.task, None
    found = [(), task.trivial]
    for price, rules in falling_prices(task, work):
        errors = tally.errors(rules)
        if rules != last:
            found.append(_pruned(tally, rules, min(price / tally.row, tally.price(errors))))
        if price < max(tally.price(errors), 1) * tally.row or not errors:
            break
        last = rules
    best = min(found, key=tally.message)
    return min(best, (), task.trivial, key=task.rank)
