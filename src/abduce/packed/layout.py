"""A linear problem laid out for the warm start and the search."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from abduce.arrays import Bits, Codes, Ints, Mask
from abduce.kernels import bits
from abduce.kernels.jit import kernel, unsigned
from abduce.packed.forms import MOST_PLANES, Forms, fill_planes, place_weights
from abduce.packed.levels import protected_chains, useful_levels
from abduce.packed.sets import ALL, Sets, pack
from abduce.problem.linear import INFINITY, Candidate, Inequality, LinearProblem

# Real weights fall into about this many classes a side, each starting a new word.
_CLASSES = 32
_VECTOR = 64 * bits.LANES


class Rules(NamedTuple):
    """What the kernels know of the problem beside its sets and forms."""

    limit: int  # on the number of conditions
    prefer_short: bool  # whether fewer conditions win a tie
    counted: bool  # whether a condition costs anything
    tolerance: int
    signed: Bits  # the wanted rows, and the unwanted rows
    protected: Mask  # [chain]: exempt from dominance


@dataclass(frozen=True, eq=False)
class Packed:
    problem: LinearProblem
    rows: Codes  # [slot]: its row, or -1
    sets: Sets
    forms: Forms
    rules: Rules
    ranges: Codes

    @property
    def words(self) -> int:
        return int(self.sets.table.shape[1])

    def root(self) -> Codes:
        """The loosest and the tightest cut of each chain."""
        return self.ranges.copy()

    def candidate(self, cuts: Codes, value: int) -> Candidate:
        return Candidate(self.sets.level[cuts], value)

    def cuts(self, levels: Ints) -> Codes:
        """For each chain, the tightest packed cut that is no tighter than its level."""
        first, cuts = self.sets.first, self.sets.first[:-1].astype(np.int32)
        for chain in np.flatnonzero(levels):
            own = self.sets.level[first[chain] : first[chain + 1]]
            cuts[chain] += np.searchsorted(own, levels[chain], "right") - 1
        return cuts


def _class_starts(sizes: Ints) -> Ints:
    """Where a new word starts among ascending weights, so that each word's are nearly equal."""
    changes = np.flatnonzero(sizes[1:] != sizes[:-1]) + 1
    if len(changes) > _CLASSES:
        shares, mass = np.arange(1, _CLASSES // 2) * 2 / _CLASSES, np.cumsum(sizes)
        by_count = (shares * len(sizes)).astype(np.int64)
        changes = np.union1d(by_count, np.searchsorted(mass, shares * mass[-1]))
    return changes


@kernel
def _part_by_sign(objective: Ints, laid: Codes) -> tuple[int, int, bool]:
    """Lay out the positive rows, and from the next vector on the others.

    Returns how many are positive, where the others start, and whether each side has one weight.
    """
    count, most, least, between = 0, objective[0], objective[0], False
    for row in range(objective.size):
        count += objective[row] > 0
        most, least = max(most, objective[row]), min(least, objective[row])
    for row in range(objective.size):
        between |= objective[row] != (most if objective[row] > 0 else least)
    left, start = 0, count + -count % _VECTOR
    right = start
    for row in range(objective.size):
        positive = objective[row] > 0
        laid[unsigned(left if positive else right)] = row
        left, right = left + positive, right + (not positive)
    return count, start, not between


def lay_out(objective: Ints) -> Codes:
    """Each slot's row or -1: the positive rows first, and similar weights together."""
    laid = np.full(len(objective) + 2 * _VECTOR, -1, np.int32)
    positives, start, even = _part_by_sign(objective, laid)
    stop = start + len(objective) - positives
    if even:
        return laid[: stop + -stop % _VECTOR]
    sides = []
    for rows in (laid[:positives], laid[start:stop]):
        sizes = np.abs(objective[rows])
        order = np.argsort(sizes, kind="stable")
        classes = np.split(rows[order], _class_starts(sizes[order]))
        sides.append(_padded(np.concatenate([_padded(own, 64) for own in classes]), _VECTOR))
    return np.concatenate(sides)


def _padded(rows: Codes, multiple: int) -> Codes:
    return np.concatenate((rows, np.full(-len(rows) % multiple, -1, np.int32)))


def _forms(rows: list[Inequality], sets: Sets, laid: Codes) -> tuple[Forms, Bits]:
    """The forms; and the wanted rows, with the unwanted ones."""
    count, planes = len(rows), 2 + 2 * MOST_PLANES * (len(rows) - 1)
    block = bits.empty_sets(2 + 2 * planes + 64 * count, sets.table.shape[1])
    signed, masks, numbers = block[:2], block[2 : 2 + planes], block[2 + planes :].view(np.int64)
    weights = numbers[planes:].reshape(count, -1)
    flags = list(dict.fromkeys(flag for row in rows for flag in row.flags))
    terms = [[*(row.flags.get(flag, 0) for flag in flags), row.per_condition] for row in rows]
    parts = []
    for index, flag in enumerate(flags):
        for chain, low, high in flag:
            start = sets.first[chain]
            own = sets.level[start : sets.first[chain + 1]]
            least, past = start + np.searchsorted(own, [low, high + 1])
            parts.append((index, chain, least, past - 1))
    masses = [
        place_weights(row.rows, laid, weights[form]) + sum(map(abs, terms[form])) + 1.0
        for form, row in enumerate(rows)
    ]
    forms = Forms(
        weights,
        np.array([row.floor for row in rows], np.int64),
        np.array(masses),
        np.ones(count, bool),
        np.zeros(2 * count + 1, np.int64),
        masks,
        numbers[:planes],
        np.zeros((2 * count, 3), np.int64),
        np.array(terms, np.int64),
        np.array(parts, np.int64).reshape(-1, 4),
    )
    fill_planes(forms, sets.table[ALL], signed)
    return forms, signed


def pack_problem(problem: LinearProblem, need: int = -INFINITY, dominance: bool = True) -> Packed:
    """Pack the part of a problem from which the objective can reach `need`."""
    problem = problem.guarded(need)
    context, objective = problem.context, problem.objective
    rows, laid = [problem.reaching(need), *problem.constraints], lay_out(objective.whole)
    sets = pack(context, *useful_levels(problem, need, dominance), laid)
    forms, signed = _forms(rows, sets, laid)
    limit = problem.max_conditions
    rules = Rules(
        context.size if limit is None else min(limit, context.size),
        limit is not None,
        limit is not None or any(row.per_condition for row in rows),
        objective.tolerance,
        signed,
        protected_chains(problem),
    )
    ranges = np.array([sets.first[:-1], sets.first[1:] - 1], np.int32)
    return Packed(problem, laid, sets, forms, rules, ranges)
