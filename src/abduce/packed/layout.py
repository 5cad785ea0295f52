"""A linear problem laid out for the warm start and the search.

Rows sit at *slots* in the order of their weights in the objective. Each sign starts a new vector,
and each class of similar weights a new word; the slots between are empty (.):

    slots   | 1 1 1 . | 4 4 5 . | . . . . || 0 0 . . |-2 -2 -2 . |
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from abduce.arrays import Bits, Codes, Ints, Mask
from abduce.kernels import bits
from abduce.kernels.jit import kernel, unsigned
from abduce.kernels.structs import Structs
from abduce.packed.forms import FlagPart, Forms, Side
from abduce.packed.levels import protected_chains, useful_levels
from abduce.packed.planes import MOST_PLANES, fill_planes, place_weights
from abduce.packed.sets import ALL, Sets, pack
from abduce.problem.linear import INFINITY, Candidate, Flag, Inequality, LinearProblem

# Real weights fall into about this many classes a side, each starting a new word.
_CLASSES = 32
_VECTOR = 64 * bits.LANES


class Criteria(NamedTuple):
    """When one description beats another, and when it dominates another."""

    limit: int  # on the number of conditions
    prefer_short: bool  # whether fewer conditions win a tie
    counted: bool  # whether a condition costs anything
    tolerance: int  # objectives this close are a tie
    wanted: Bits  # the rows that some form weighs positively
    unwanted: Bits  # the rows that some form weighs negatively
    protected: Mask  # [chain]: exempt from dominance


@dataclass(frozen=True, eq=False)
class Packed:
    problem: LinearProblem
    rows: Codes  # [slot]: its row, or -1
    sets: Sets
    forms: Forms
    criteria: Criteria
    ranges: Codes
    # What solvers work out from the sets and forms alone, for other limits to use too.
    derived: dict[str, Any] = field(default_factory=dict)

    @property
    def words(self) -> int:
        return int(self.sets.table.shape[1])

    def root(self) -> Codes:
        """The loosest and the tightest cut of each chain."""
        return self.ranges.copy()

    def candidate(self, cuts: Codes, value: int) -> Candidate:
        context, levels = self.problem.context, self.sets.level[cuts]
        levels = context.with_heads(levels) if context.members else levels
        return Candidate(levels, value, context.length(levels))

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
    count, most, least, even = 0, objective[0], objective[0], True
    for row in range(objective.size):
        count += objective[row] > 0
        most, least = max(most, objective[row]), min(least, objective[row])
    for row in range(objective.size):
        even &= objective[row] == (most if objective[row] > 0 else least)
    start = count + -count % _VECTOR
    left, right = 0, start
    for row in range(objective.size):
        # Signs come in no order, so sums are quicker than a branch.
        positive = objective[row] > 0
        laid[unsigned(left if positive else right)] = row
        left, right = left + positive, right + (not positive)
    return count, start, even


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


def _flag_parts(flags: list[Flag], sets: Sets) -> Structs:
    """The flags' ranges of levels, as ranges of cuts."""
    parts = []
    for index, flag in enumerate(flags):
        for chain, low, high in flag:
            start = sets.first[chain]
            own = sets.level[start : sets.first[chain + 1]]
            lowest, past = start + np.searchsorted(own, [low, high + 1])
            parts.append((index, chain, lowest, past - 1))
    return np.array(parts, FlagPart.dtype)


def _forms(rows: list[Inequality], sets: Sets, laid: Codes) -> tuple[Forms, Bits, Bits]:
    """The forms, the wanted rows and the unwanted rows."""
    count, planes = len(rows), 2 + 2 * MOST_PLANES * (len(rows) - 1)
    block = bits.empty_sets(2 + 2 * planes + 64 * count, sets.table.shape[1])
    wanted, unwanted, masks = block[0], block[1], block[2 : 2 + planes]
    numbers = block[2 + planes :].view(np.int64)
    weights = numbers[planes:].reshape(count, -1)
    flags = list(dict.fromkeys(flag for row in rows for flag in row.flags))
    masses = [
        place_weights(row.rows, laid, weights[form])
        + sum(map(abs, [*row.flags.values(), row.per_condition]))
        + 1.0
        for form, row in enumerate(rows)
    ]
    forms = Forms(
        weights=weights,
        floor=np.array([row.floor for row in rows], np.int64),
        mass=np.array(masses),
        exact=np.ones(count, bool),
        loss=Side.zeros(count),
        gain=Side.zeros(count),
        mask=masks,
        unit=numbers[:planes],
        per_condition=np.array([row.per_condition for row in rows], np.int64),
        per_flag=np.array([[row.flags.get(flag, 0) for flag in flags] for row in rows], np.int64),
        parts=_flag_parts(flags, sets),
    )
    fill_planes(forms, sets.table[ALL], wanted, unwanted)
    return forms, wanted, unwanted


def _most_conditions(problem: LinearProblem) -> int:
    limit, chains = problem.max_conditions, problem.context.size
    return chains if limit is None else min(limit, chains)


def pack_problem(problem: LinearProblem, need: int = -INFINITY, dominance: bool = True) -> Packed:
    """Pack the part of a problem from which the objective can reach `need`."""
    problem = problem.guarded(need)
    if problem.context.members:
        # Weights that cancel in a merged row no longer loosen the bounds, which sets strain most.
        problem = problem.merged()
    context, objective = problem.context, problem.objective
    rows = [problem.reaching(need), *problem.implied(need), *problem.constraints]
    laid = lay_out(objective.whole)
    sets = pack(context, *useful_levels(problem, need, dominance), laid)
    forms, wanted, unwanted = _forms(rows, sets, laid)
    limit = problem.max_conditions
    criteria = Criteria(
        limit=_most_conditions(problem),
        prefer_short=limit is not None,
        counted=limit is not None or any(row.per_condition for row in rows),
        tolerance=objective.tolerance,
        wanted=wanted,
        unwanted=unwanted,
        protected=protected_chains(problem),
    )
    ranges = np.array([sets.first[:-1], sets.first[1:] - 1], np.int32)
    return Packed(problem, laid, sets, forms, criteria, ranges)


class Shelf:
    """Packs problems that differ only in their length limits, and keeps one packing for the next.

    What was packed for one need holds all that a higher need can use, under any limit.
    """

    def __init__(self) -> None:
        self.kept: tuple[Packed, int] | None = None

    def packed(self, problem: LinearProblem, need: int) -> Packed:
        plain = problem.max_conditions is not None and not problem.context.members
        if not plain or problem.guarded(need) is not problem:
            return pack_problem(problem, need)
        if self.kept is None or need < self.kept[1]:
            self.kept = pack_problem(problem, need), need
        packed = self.kept[0]
        criteria = packed.criteria._replace(limit=_most_conditions(problem))
        return replace(packed, problem=problem, criteria=criteria)
