"""The master program over the rules at hand, for HiGHS.

    minimise   sum of worth_i u_i  +  sum of (cost_k + price length_k) z_k
    subject to u_i + sum of the z_k that cover i >= 1,   sum of length_k z_k <= budget

Positive rows that the same rules cover are one *kind*, and share a row of the program.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.discovery.rules.task import Rule, Rules, Task
from abduce.discovery.rules.work import CALL, Work
from abduce.solvers.program.highs import Basis, run
from abduce.solvers.program.matrix import Matrix
from abduce.solvers.program.scaling import FINE

# Rules outside the basis that the master keeps; and the effort of one of its coefficients.
_SPARE, _ENTRY = 120, 1000


@dataclass(frozen=True, eq=False)
class Columns:
    """Some rules as arrays."""

    cover: Mask  # [rule, positive row]
    cost: Ints
    length: Ints

    @classmethod
    def of(cls, task: Task, rules: Sequence[Rule]) -> "Columns":
        cover = np.array([rule.cover for rule in rules], bool).reshape(-1, len(task.positives))
        cost = np.array([rule.cost for rule in rules], np.int64)
        return cls(cover, cost, np.array([rule.length for rule in rules], np.int64))

    def values(self, gains: Ints) -> Ints:
        values: Ints = np.einsum("kr,r->k", self.cover, gains) - self.cost
        return values

    def kinds(self) -> tuple[Ints, Ints]:
        """One row of each kind, and each row's kind."""
        packed = np.ascontiguousarray(np.packbits(self.cover, axis=0).T)
        patterns = packed.view(f"V{packed.shape[1]}").ravel()
        _, member, kind = np.unique(patterns, return_index=True, return_inverse=True)
        return member, kind


@dataclass(frozen=True, eq=False)
class Relaxed:
    """The relaxation's optimum, in the task's units. Nothing in a proof takes it to be exact."""

    value: float
    duals: Floats  # [positive row]
    rate: float  # what a condition costs: the price, and the dual of the budget
    taken: list[tuple[float, Rule]]  # the rules in use, each with its z


class Master:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.known: dict[tuple[bytes, int, int], Rule] = {}
        self.rules: list[Rule] = []
        self._value = np.inf
        # The last basis: its rules, and for each positive row whether its u or its slack is in it.
        self._basic: set[Rule] = set()
        self._missed = np.ones(len(task.positives), bool)
        self._slack = np.zeros(len(task.positives), bool)
        self._members = np.zeros(0, np.int64)
        self._room_left = True

    def add(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            known = self.known.setdefault(rule.key, rule)
            if known.length and known not in self.rules:
                self.rules.append(known)

    def _program(self, columns: Columns, member: Ints, worth: Floats, unit: float) -> Matrix:
        program, rules, kinds = Matrix(), len(columns.cost), len(member)
        # Without upper bounds, every dual that matters is that of a row.
        z = program.add_variables(rules, False, upper=np.inf)
        u = program.add_variables(kinds, False, upper=np.inf)
        kind, rule = np.nonzero(columns.cover[:, member].T)
        program.add_rows(kinds, 1, np.inf, (kind, z[rule], 1), (np.arange(kinds), u, 1))
        program.add_row((z, columns.length.astype(np.float64), 0), -np.inf, self.task.budget)
        costs = np.concatenate((columns.cost + float(self.task.price) * columns.length, worth))
        program.cost = (np.arange(rules + kinds), -costs / unit, 0)
        return program

    def _basis(self, kind: Ints, member: Ints) -> Basis:
        """The last one. Where a kind has split, each new part brings its u or its slack."""
        slack = self._slack[member]
        missed, heirs = ~slack, kind[self._members]
        missed[heirs], slack[heirs] = self._missed[self._members], self._slack[self._members]
        rules = np.array([rule in self._basic for rule in self.rules], bool)
        return Basis(np.concatenate((rules, missed)), np.append(slack, self._room_left))

    def relax(self, work: Work) -> Relaxed | None:
        """None after a stop."""
        task, count = self.task, len(self.rules)
        columns, unit = Columns.of(task, self.rules), float(task.worth.mean())
        member, kind = columns.kinds()
        worth = np.bincount(kind, task.worth).astype(np.float64)
        program, basis = self._program(columns, member, worth, unit), self._basis(kind, member)
        solved = run(
            program, replace(work.control, progress=None), None, 0, 0, precision=FINE, basis=basis
        )
        work.spent += 4 * CALL + _ENTRY * int(columns.cover[:, member].sum())
        if solved.values is None or solved.duals is None or solved.basis is None:
            return None
        # A kind's dual is spread over its rows by their weights, which steadies the pricing.
        duals = np.clip(-solved.duals[:-1] * unit / worth, 0, 1)[kind] * task.worth
        rate = task.price + max(0.0, float(solved.duals[-1])) * unit
        shares = zip(solved.values[:count].tolist(), self.rules, strict=True)
        taken = [(z, rule) for z, rule in shares if z > 1e-6]
        variables, rows = solved.basis
        self._basic = {self.rules[place] for place in np.flatnonzero(variables[:count])}
        self._missed, self._slack = variables[count:][kind], rows[:-1][kind]
        self._members, self._room_left = member, bool(rows[-1])
        value = -solved.bound * unit
        # Rules go only while the value falls, so that none comes and goes for ever.
        if value < self._value * (1 - 1e-9):
            reduced = rate * columns.length - columns.values(duals.astype(np.int64))
            reduced[variables[:count]] = -np.inf
            kept = np.sort(np.argsort(reduced, kind="stable")[: len(self._basic) + _SPARE])
            self.rules, self._value = [self.rules[place] for place in kept], value
        return Relaxed(value, duals, rate, taken)

    def rounded(self, relaxed: Relaxed) -> Rules:
        """The relaxation's rules, from the most used on, as far as they fit and help."""
        task = self.task
        rules: Rules = ()
        room = task.budget
        for _, rule in sorted(relaxed.taken, key=lambda pair: -pair[0]):
            if rule.length <= room and task.rank((*rules, rule)) < task.rank(rules):
                rules, room = (*rules, rule), room - rule.length
        return rules
