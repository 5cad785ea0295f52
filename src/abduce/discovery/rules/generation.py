"""Column generation, and the bound that it proves.

Give each positive row any *gain* from 0 to its worth, and let a rule's *value* be its gains less
its cost. If no rule is worth more than `rate` for each condition, then every set's objective is at
least

    sum of the gains - (rate - price) x budget.

The master's duals, rounded, are good gains. But the bound is worked out in integers, from the
rounded gains and the search's own bound, and so holds whatever HiGHS returned.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from abduce.arrays import Floats, Ints
from abduce.discovery.rules.master import Columns, Master, Relaxed
from abduce.discovery.rules.task import Rule, Rules, Task
from abduce.discovery.rules.work import RuleFinder, Work

# Duals swing from round to round. Pricing keeps this share of the best gains so far.
_SMOOTHING = 0.7
_RUNS, _FOLLOWERS = 4, 3
_FIRST_EFFORT, _PATIENCE = 200_000_000, 1_000_000_000
# Exact pricing is due once the rules at hand explain all but this share of the open gap.
_SETTLED = 0.1
_NARROWING, _LEAST_MARGIN = 0.75, 0.15


@dataclass(frozen=True, eq=False)
class Prices:
    gains: Ints  # [positive row]
    rate: int

    def bound(self, task: Task) -> int:
        """Valid if no rule exceeds the rate. The rule without conditions is left aside."""
        return int(self.gains.sum()) - (self.rate - task.price) * task.budget


class Generation:
    """The master, the best set that it has led to, and the best proven prices."""

    def __init__(self, task: Task, best: Rules, work: Work) -> None:
        self.task, self.best, self.work = task, best, work
        self.master = Master(task)
        self.master.add(best)
        self.relaxed: Relaxed | None = None
        self.proven: Prices | None = None
        self.rounds = 0
        self._centre: Prices | None = None  # the best prices, to judge by the rules at hand
        self._effort, self._margin = _FIRST_EFFORT, 0.0
        self._hard = False  # whether some search has run out of effort

    @property
    def bound(self) -> int:
        return 0 if self.proven is None else max(0, self.proven.bound(self.task))

    @property
    def closed(self) -> bool:
        """Whether the bound proves the best set."""
        return self.task.objective(self.best) - self.bound < self.task.step

    def offer(self, rules: Rules) -> None:
        if self.task.rank(rules) < self.task.rank(self.best):
            self.best = rules
        self.master.add(rules)

    def _gains(self, duals: Floats) -> Ints:
        # With a gain of at least 1, the search never takes a positive row to be worthless.
        gains: Ints = np.clip(np.rint(duals).astype(np.int64), 1, self.task.worth)
        return gains

    def _apparent(self, gains: Ints, rules: list[Rule]) -> Prices:
        """With the least rate that these rules allow."""
        columns = Columns.of(self.task, rules)
        rates = -(-columns.values(gains) // np.maximum(columns.length, 1))
        return Prices(gains, int(rates[columns.length > 0].max(initial=self.task.price)))

    def _sample(self, gains: Ints, rate: int) -> list[Rule]:
        """Good rules of each length; then some that suit the rows which the best one leaves."""
        task, work = self.task, self.work
        found: list[Rule] = []
        for _ in range(1 + _FOLLOWERS):
            limit, scored = task.longest, []
            finder = RuleFinder(task, gains, limit, 1, work)
            while limit > 0 and (own := finder.best(limit, 1, _RUNS)):
                scored.append((own.value(gains) - rate * own.length, own))
                # Once a shorter rule does worse, still shorter ones rarely do better.
                fell = len(scored) > 1 and scored[-1][0] < scored[-2][0]
                limit = 0 if fell and (found or self.rounds % 4) else own.length - 1
            found += [rule for _, rule in scored]
            if not scored or work.stopped():
                break
            net, best = max(scored, key=lambda pair: pair[0])
            if net <= 0:
                break
            gains = gains * ~best.cover
        return found

    def _helps(self, rules: list[Rule], relaxed: Relaxed) -> bool:
        least, held = 1e-5 * float(self.task.worth.mean()), {r.key for r in self.master.rules}
        return any(
            relaxed.duals @ rule.cover - rule.cost - relaxed.rate * rule.length > least
            for rule in rules
            if rule.key not in held
        )

    def _recentre(self, gains: Ints, found: list[Rule]) -> None:
        self.master.add(found)
        points = [self._apparent(gains, self.master.rules)]
        if self._centre is not None:
            rate = max(self._centre.rate, self._apparent(self._centre.gains, found).rate)
            points.append(replace(self._centre, rate=rate))
        self._centre = max(points, key=lambda prices: prices.bound(self.task))

    def advance(self) -> bool:
        """One round with sampled rules. Returns whether it found one that the master lacks."""
        self.rounds += 1
        if not self.master.rules:
            self.master.add(self._sample(self.task.worth, 0))
        if not self.master.rules or (relaxed := self.master.relax(self.work)) is None:
            return False
        self.relaxed = relaxed
        self.offer(self.master.rounded(relaxed))
        for share in (_SMOOTHING, 0.0) if self._centre is not None else (0.0,):
            centre = 0 if self._centre is None else self._centre.gains
            gains = self._gains(share * centre + (1 - share) * relaxed.duals)
            found = self._sample(gains, self._apparent(gains, self.master.rules).rate)
            helps = self._helps(found, relaxed)
            self._recentre(gains, found)
            if helps or self.work.stopped():
                break
        return helps

    def _search(self, centre: Prices, asked: int, effort: float) -> bool:
        """Look for rules above the rate `asked`. Returns whether every search was finished."""
        task, finished, rate, found = self.task, True, asked, []
        for limit in range(1, task.longest + 1):
            if self.work.control.stopped():
                return False
            problem, need = task.proper_subgroups(centre.gains, limit), asked * limit + 1
            answer = self.work.search(problem, need, effort, 2 * _RUNS)
            if answer.status != "infeasible":
                rate = max(rate, -(-answer.bound // limit))
            found += [] if answer.best is None else [task.rule(answer.best.levels)]
            finished &= answer.proven
        prices = Prices(centre.gains, rate)
        if self.proven is None or prices.bound(task) > self.proven.bound(task):
            self.proven = prices
        self.master.add(found)
        seen = self._apparent(centre.gains, found).rate
        self._centre = replace(centre, rate=max(centre.rate, seen))
        return finished

    def certify(self) -> bool:
        """Price exactly, at the centre. Returns whether that proves its rate.

        A higher rate is far easier to prove. So where the search is hard, it is asked for a margin
        above the rate, which then falls step by step.
        """
        effort = max(self._effort, self.work.spent // 4) if self._hard else self._effort
        until = self.work.spent + effort
        first = self._centre = self._centre or self._apparent(self.task.worth, self.master.rules)
        while not self.work.stopped():
            centre = self._centre
            asked = centre.rate + int(centre.rate * self._margin)
            if not self._search(centre, asked, effort):
                self._effort = 2 * effort
                if self._hard:
                    break
                self._margin, self._hard, effort = 1.0, True, 4 * effort
                continue
            if not self._margin:
                return self._centre.rate == first.rate
            self._margin *= _NARROWING * (self._margin > _LEAST_MARGIN)
            if self.work.spent > until and self.proven is not None:
                break
        return False

    def _at_duals(self) -> bool:
        """Price the duals themselves. Returns whether no rule improves the relaxation."""
        if self.relaxed is None or self._centre is None:
            return True
        centre = self._centre
        self._centre = self._apparent(self._gains(self.relaxed.duals), self.master.rules)
        settled = self.certify()
        self._centre = max(centre, self._centre, key=lambda prices: prices.bound(self.task))
        return settled

    def converge(self) -> Iterator[None]:
        """Round by round, until the relaxation is all but solved, or the best set is proven."""
        task, waited, certified = self.task, 0, self.work.spent + _PATIENCE
        close = 0.02 * float(task.worth.mean())
        while not self.work.stopped() and not self.closed:
            helped, waited = self.advance(), waited + 1
            value = task.objective(self.best) if self.relaxed is None else self.relaxed.value
            hidden = value - (0 if self._centre is None else self._centre.bound(task))
            due = waited >= 5 and hidden <= _SETTLED * (value - self.bound)
            # A run that is stopped before it settles should have a bound too.
            overdue = self.work.spent > 2 * certified
            if not helped or hidden <= close or due or overdue:
                settled, waited = self.certify(), 0
                certified = max(certified, self.work.spent)
                if value - self.bound <= close or (settled and not helped and self._at_duals()):
                    return
            best, bound = task.loss(self.best) * task.unit, self.bound * task.unit
            self.work.control.tell("Pricing", f"loss {float(best):,.0f}, bound {float(bound):,.1f}")
            yield
