"""Past local optima: a row that stays wrong weighs more and more, until the rules give way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from abduce.discovery.rules.greedy import improve, rebuild, refit
from abduce.discovery.rules.task import Rules, Task
from abduce.discovery.rules.work import Work
from abduce.problem.splits import generator

# What a wrong row gains in a pass, and the shares of such gains that the next pass may keep.
_PUSH, _MEMORIES, _HEAVIEST = 0.5, (0.8, 0.9, 0.97), 8
_PASSES, _FEW_WRONG = 12, 10


def _kicked(task: Task, rules: Rules, random: np.random.Generator, work: Work) -> Rules:
    """With one or two rules replaced by purer, broader or shorter ones."""
    kept = tuple(rules[place] for place in random.permutation(len(rules))[random.integers(1, 3) :])
    price = task.price + int(task.worth.mean() * random.choice([0, 0.5, 1, 2]))
    factors = np.where(task.labels, 1, 2 ** random.uniform(-1, 2.5))
    return improve(task, rebuild(replace(task, price=price), kept, factors, work), work)


def wander(task: Task, best: Rules, work: Work) -> Iterator[Rules]:
    """Good sets without end, each after a few passes under other weights."""
    random, rows = generator(work.control.options.seed, "wander"), len(task.labels)
    rules, extra = best, np.zeros(rows)
    while True:
        memory = random.choice(_MEMORIES)
        for _ in range(_PASSES):
            wrong = task.wrong(rules)
            # Where many rows are wrong, pushing them all would only turn the rules inside out.
            pushed = random.random(rows) < (_FEW_WRONG / (1 + wrong.sum())) ** 0.7
            extra = np.minimum(memory * extra + _PUSH * (wrong & pushed), _HEAVIEST)
            other = task.reweighted(1 + extra)
            rules = task.adopt(refit(other, other.adopt(rules), work))
            best = min(rules, best, key=task.rank)
        settled = improve(task, rules, work)
        best = min(settled, best, key=task.rank)
        yield from (settled, best)
        if random.random() < 0.5:
            rules = _kicked(task, best if random.random() < 0.5 else settled, random, work)
            best = min(rules, best, key=task.rank)
            yield rules
