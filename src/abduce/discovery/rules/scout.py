"""Better sets while the proof goes on. Each one narrows the gap that the proof must close."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from abduce.discovery.rules.combination import best_among
from abduce.discovery.rules.generation import Generation
from abduce.discovery.rules.greedy import improve
from abduce.discovery.rules.task import Rules
from abduce.discovery.rules.wandering import wander
from abduce.discovery.rules.work import Work

# The most rules x positive rows that are combined at once.
_CELLS = 1_000_000
# In units of effort: what the proof gets before any scouting, and the least for a combination.
_HEAD_START, _COMBINING = 5e8, 2e8


@contextmanager
def _limited(work: Work, effort: float) -> Iterator[None]:
    whole = work.allowance
    work.allowance = min(whole, work.spent + effort)
    try:
        yield
    finally:
        work.allowance = whole


class Scout:
    def __init__(self, generation: Generation) -> None:
        self.generation, self.task, self.work = generation, generation.task, generation.work
        self._sets: Iterator[Rules] | None = None
        self._spent, self._combined_at = 0, _HEAD_START

    def combine(self) -> None:
        """Try for a better set among the most promising rules so far, and polish that."""
        generation, task, work = self.generation, self.task, self.work
        if (relaxed := generation.relaxed) is None:
            return
        rules, gains = list(generation.master.known.values()), relaxed.duals.astype(np.int64)
        shortfall = [relaxed.rate * rule.length - rule.value(gains) for rule in rules]
        order = np.argsort(shortfall, kind="stable")[: _CELLS // len(gains) + 50]
        with _limited(work, max(_COMBINING, work.spent / 20)):
            target = task.objective(generation.best) - task.step
            found = best_among(task, [rules[place] for place in order], gains, target, work)
        for start in (generation.master.rounded(relaxed), found or generation.best):
            generation.offer(improve(task, start, work))
        self._combined_at = work.spent

    def catch_up(self, ratio: float) -> None:
        """Work until scouting has had this many times the effort of the proof."""
        generation, work = self.generation, self.work
        while self._spent < ratio * (work.spent - self._spent - _HEAD_START):
            if work.stopped() or generation.closed:
                return
            before = work.spent
            if work.spent > 1.5 * self._combined_at:
                self.combine()
            else:
                self._sets = self._sets or wander(self.task, generation.best, work)
                generation.offer(next(self._sets))
            self._spent += work.spent - before
