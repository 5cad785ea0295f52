"""A good rule set by local search: add the best rule, and solve each again given the others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from abduce.arrays import Floats
from abduce.discovery.rules.task import Rule, Rules, Task, conditions
from abduce.discovery.rules.work import RuleFinder, Work

_RUNS, _SEARCHED_LENGTH, _WARINESS = 6, 3, 5.0
# The first price is the smaller class divided by this, and each next one this share of the last.
_FIRST_SHARE, _FALL = 6, 0.6


def _best_beside(task: Task, others: Rules, own: Rule | None, work: Work) -> Rule | None:
    """The rule that does most for these, if it does more than `own` and repays its price."""
    gains = task.worth * ~task.covered(others)
    best, net = None, 0
    if own is not None and (value := own.value(gains)) > task.price * own.length:
        best, net = own, value - task.price * own.length
    limit = min(task.longest, task.budget - conditions(others))
    if limit < 1 or int(gains.sum()) <= net + task.price:
        return best
    finder = RuleFinder(task, gains, limit, max(1, net + task.price), work)
    while limit > 0 and not work.control.stopped():
        # This much would do for a single condition. What falls short ends the descent early.
        found = finder.best(limit, max(1, net + task.price), _RUNS)
        if found is None:
            break
        own_net = found.value(gains) - task.price * found.length
        if own_net > net or (best is not None and own_net == net and found.length < best.length):
            best, net = found, own_net
        # Nothing shorter is worth more than this one, so it must make up for that by its price.
        spare = (found.value(gains) - net) // task.price if task.price else 0
        limit = min(found.length - 1, spare)
    return best


def _searched(task: Task, rules: Rules, work: Work) -> Rule | None:
    """A short exact search. It finds the rule whose parts are worthless, which climbing misses."""
    gains = task.worth * ~task.covered(rules)
    limit = min(task.longest, task.budget - conditions(rules), _SEARCHED_LENGTH)
    if limit < 2 or int(gains.sum()) <= task.price * limit:
        return None
    found = work.search(task.proper_subgroups(gains, limit), task.price * limit + 1, 0, 0).best
    return task.rule(found.levels) if found and found.length else None


def _extend(task: Task, rules: Rules, work: Work) -> Rules:
    while not work.stopped():
        if not (rule := _best_beside(task, rules, None, work) or _searched(task, rules, work)):
            break
        rules += (rule,)
    return rules


def refit(task: Task, rules: Rules, work: Work, fixed: int = 0) -> Rules:
    """One pass, in which each rule past the `fixed` first may change or go."""
    done = rules[:fixed]
    for place in range(fixed, len(rules)):
        best = _best_beside(task, done + rules[place + 1 :], rules[place], work)
        done += () if best is None else (best,)
    return done


def improve(task: Task, rules: Rules, work: Work) -> Rules:
    """A set that is no worse, and that no change of one rule was found to improve."""
    while True:
        before = task.rank(rules)
        rules = refit(task, _extend(task, rules, work), work)
        if task.rank(rules) >= before or work.stopped():
            return rules


def rebuild(task: Task, kept: Rules, factors: Floats, work: Work) -> Rules:
    """With further rules, which are chosen as if the rows weighed so many times as much."""
    other = task.reweighted(factors)
    added = _extend(other, other.adopt(kept), work)[len(kept) :]
    return refit(task, kept + task.adopt(added), work, len(kept))


def _split(task: Task, rules: Rules, work: Work) -> Rules:
    """Try purer rules in the place of each one, since a broad rule can block many exact ones."""
    wary = np.where(task.labels, 1, _WARINESS)
    for rule in rules:
        if rule.cost > 2 * task.price and not work.stopped():
            others = tuple(other for other in rules if other is not rule)
            rules = min(rules, rebuild(task, others, wary, work), key=task.rank)
    return rules


def falling_prices(task: Task, work: Work) -> Iterator[tuple[int, Rules]]:
    """A good set at each of ever lower prices, so that conditions go where they buy the most."""
    rules: Rules = ()
    price = min(int(task.worth.sum()), int(task.harm.sum())) // _FIRST_SHARE
    while True:
        priced = replace(task, price=price)
        rules = improve(priced, _split(priced, rules, work), work)
        yield price, rules
        if not price or work.stopped():
            return
        price = int(price * _FALL)


def within_budget(task: Task, work: Work) -> Rules:
    """A first set for a task without a price."""
    rules: Rules = ()
    for price, rules in falling_prices(task, work):
        if conditions(rules) == task.budget or price < task.worth.mean() or not task.loss(rules):
            break
    return improve(task, rules, work)
