"""A linear problem laid out for the warm start and the search."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from abduce.fca import bits
from abduce.fca.jit import Bits, Codes, Floats, Ints, Mask
from abduce.fca.sets import Sets, pack
from abduce.problem.forms import GAIN, LOSS, MOST_PLANES, Forms, fill_planes
from abduce.problem.levels import UNWANTED, WANTED, protected_chains, row_signs, useful_levels
from abduce.problem.linear import INFINITY, Candidate, Inequality, LinearProblem

# Real weights fall into about this many classes a side, each starting a new word.
_CLASSES = 32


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
    slots: Ints
    sets: Sets
    forms: Forms
    rules: Rules

    @property
    def words(self) -> int:
        return int(self.sets.table.shape[1])

    def root(self) -> Codes:
        """The loosest and the tightest cut of each chain."""
        return np.array([self.sets.first[:-1], self.sets.first[1:] - 1], np.int32)

    def masses(self) -> Floats:
        """Each form's absolute weight, and at least 1."""
        forms = self.forms
        masses: Floats = np.abs(forms.weights).sum(axis=1) + np.abs(forms.terms).sum(axis=1) + 1.0
        return masses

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
    return np.concatenate(([0], changes, [len(sizes)]))


def lay_out(objective: Ints) -> tuple[Ints, int]:
    """A slot for each row, positive rows first and similar weights together; and the words."""
    slots, word = np.empty(len(objective), np.int64), 0
    for side in (objective > 0, objective <= 0):
        rows = np.flatnonzero(side)
        sizes = np.abs(objective[rows])
        if len(rows) and sizes.min() < sizes.max():
            order = np.argsort(sizes, kind="stable")
            counts = np.diff(_class_starts(sizes[order]))
            words = -(-counts // 64)
            shifts = 64 * (word + np.cumsum(words) - words) - (np.cumsum(counts) - counts)
            slots[rows[order]] = np.arange(len(rows)) + np.repeat(shifts, counts)
            word += int(words.sum())
        else:
            slots[rows] = np.arange(64 * word, 64 * word + len(rows))
            word += -(-len(rows) // 64)
        word += -word % bits.LANES
    return slots, word


def _forms(rows: list[Inequality], sets: Sets, slots: Ints) -> Forms:
    count, words = len(rows), sets.table.shape[1]
    weights = bits.empty_sets(count, 64 * words).view(np.int64)
    for form, row in enumerate(rows):
        weights[form, slots] = row.rows
    flags = list(dict.fromkeys(flag for row in rows for flag in row.flags))
    terms = [[*(row.flags.get(flag, 0) for flag in flags), row.per_condition] for row in rows]
    parts = []
    for index, flag in enumerate(flags):
        for chain, low, high in flag:
            start = sets.first[chain]
            own = sets.level[start : sets.first[chain + 1]]
            least, past = start + np.searchsorted(own, [low, high + 1])
            parts.append((index, chain, least, past - 1))
    planes = 2 + 2 * MOST_PLANES * (count - 1)
    forms = Forms(
        weights,
        np.array([row.floor for row in rows], np.int64),
        np.ones(count, bool),
        np.zeros(2 * count + 1, np.int64),
        bits.empty_sets(planes, words),
        bits.empty_sets(planes, words).view(np.int64),
        np.zeros((2 * count, 3), np.int64),
        np.array(terms, np.int64),
        np.array(parts, np.int64).reshape(-1, 4),
    )
    fill_planes(forms)
    # Each side of the objective has words of its own. With one weight there, a count is enough.
    for side in (LOSS, GAIN):
        units = forms.unit[side, forms.span[side, 0] : forms.span[side, 1]]
        plain = len(units) and forms.exact[0] and units.min() == units.max() and rows[0].rows.all()
        forms.span[side, 2] = units[0] if plain else 0
    return forms


def pack_problem(problem: LinearProblem, need: int = -INFINITY, dominance: bool = True) -> Packed:
    """Pack the part of a problem from which the objective can reach `need`."""
    problem = problem.guarded(need)
    context, objective = problem.context, problem.objective
    rows = [Inequality(objective.whole, need), *problem.constraints]
    slots, words = lay_out(objective.whole)
    sets = pack(context, *useful_levels(problem, need, dominance), slots, words)
    placed = np.zeros(64 * words, np.uint8)
    placed[slots] = row_signs([row.rows for row in rows])
    signed = np.packbits([placed & WANTED, placed & UNWANTED], axis=1, bitorder="little")
    limit = problem.max_conditions
    rules = Rules(
        context.size if limit is None else min(limit, context.size),
        limit is not None,
        limit is not None or any(row.per_condition for row in rows),
        objective.tolerance,
        signed.view(np.uint64),
        protected_chains(problem),
    )
    return Packed(problem, slots, sets, _forms(rows, sets, slots), rules)
