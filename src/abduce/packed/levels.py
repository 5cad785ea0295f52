"""Which levels of each chain an optimum can need.

A row is *wanted* if some form weighs it positively, and *unwanted* if some form weighs it
negatively; under a floor it can be both. A level whose last step drops no unwanted row is no
better than the level before. One whose next step drops no wanted row is no better than the next.
Neither move adds a condition, so both hold under a length limit.

    the step to level    1    2    3    4    5
    drops (+ wanted)     -    -    +   + -   +
    chosen                    2         4
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import Codes, Ints, Mask
from abduce.fca.chains import AT_MOST, EQUAL, Chains, depth
from abduce.kernels.jit import kernel, step, unsigned
from abduce.kernels.structs import CStruct, Structs
from abduce.problem.linear import LinearProblem

WANTED, UNWANTED = 1, 2
_FEW_BINS, _MANY_ROWS = 64, 1000
_MISSING = 0


class _Bin(CStruct):
    """The rows of a coding that have one code. Code c is at c + 1, after the missing cells."""

    weight: int  # their positive weight in the objective
    signs: int  # WANTED | UNWANTED, as far as there are such rows


@kernel
def _add_signs(weights: Ints, signs: NDArray[np.uint8]) -> None:
    for row in range(signs.size):
        signs[row] |= (WANTED if weights[row] > 0 else 0) | (UNWANTED if weights[row] < 0 else 0)


def row_signs(weights: Sequence[Ints]) -> NDArray[np.uint8]:
    signs = np.zeros(len(weights[0]), np.uint8)
    for row in weights:
        _add_signs(row, signs)
    return signs


def protected_chains(problem: LinearProblem) -> Mask:
    """The chains where a constraint may want a condition for its own sake, whatever it drops."""
    rewarded = any(row.per_condition > 0 for row in problem.constraints)
    protected = np.full(problem.context.size, rewarded)
    for flag in problem.flags:
        protected[[chain for chain, _, _ in flag]] = True
    return protected


@step
def _fill_bins(
    codes: Codes, objective: Ints, signs: NDArray[np.uint8], bins: Structs
) -> tuple[int, int]:
    """Sum up a coding. Returns its positive weight, and how many of its bins hold unwanted rows."""
    # Large bins nearly all hold rows of both kinds, and are taken to without a count.
    large = bins.size - 1 <= _FEW_BINS and codes.size >= _MANY_ROWS
    for place in range(bins.size):
        bins[place].weight, bins[place].signs = 0, WANTED | UNWANTED if large else 0
    if not large:
        for row in range(codes.size):
            own = bins[unsigned(codes[row] + 1)]
            own.weight += max(objective[row], 0)
            own.signs |= signs[row]
    weight, unwanted = 0, 0
    for place in range(bins.size):
        weight += bins[place].weight
        if bins[place].signs & UNWANTED:
            unwanted += 1
    return weight, unwanted


@step
def _nominal_drops(
    operator: int, value: int, bins: Structs, weight: int, unwanted: int
) -> tuple[int, bool]:
    """The positive weight that == or != drops, and whether it drops any unwanted row."""
    own, missing = bins[value + 1], bins[_MISSING]
    if operator == EQUAL:
        return weight - own.weight, unwanted > (1 if own.signs & UNWANTED else 0)
    return own.weight + missing.weight, (own.signs | missing.signs) & UNWANTED != 0


@step
def _choose_ordered(
    operator: int, top: int, bins: Structs, protected: bool, budget: int, chosen: Ints
) -> int:
    """Put the useful levels above 0 of a chain of > or <= in `chosen`. Returns their number."""
    count, lost, wanted_since = 0, bins[_MISSING].weight, False
    for level in range(1, top + 1):
        # `depth` is its own inverse, so this is the bin that the step to this level drops.
        dropped = bins[depth(operator, 0, bins.size - 1, level - 1) + 1]
        signs = dropped.signs | (bins[_MISSING].signs if level == 1 else 0)
        lost += dropped.weight
        if lost > budget:
            break
        wanted_since |= signs & WANTED != 0
        if signs & UNWANTED or protected:
            # With nothing wanted dropped since the last chosen level, this one replaces it.
            if wanted_since or protected or count == 0:
                count += 1
            chosen[count - 1], wanted_since = level, False
    return count


@kernel
def _choose(
    chains: Chains,
    objective: Ints,
    signs: NDArray[np.uint8],
    protected: Mask,
    budget: int,
    room_for_bins: Annotated[Structs, _Bin],
    first: Ints,
    chosen: Ints,
) -> None:
    """Choose the undominated levels that drop at most `budget` of the positive weight."""
    count, weight, unwanted = 0, 0, 0
    for chain in range(protected.size):
        coding, operator, top = chains.coding[chain], chains.operator[chain], chains.top[chain]
        bins = room_for_bins[: chains.bins[coding] + 1]
        if chain == 0 or coding != chains.coding[chain - 1]:
            weight, unwanted = _fill_bins(chains.codes[coding], objective, signs, bins)
        first[chain], chosen[count] = count, 0
        count += 1
        if operator <= AT_MOST:
            count += _choose_ordered(operator, top, bins, protected[chain], budget, chosen[count:])
        elif top:
            lost, helps = _nominal_drops(operator, chains.value[chain], bins, weight, unwanted)
            if lost <= budget and (helps or protected[chain]):
                chosen[count] = 1
                count += 1
    first[protected.size] = count


def useful_levels(problem: LinearProblem, need: int, dominance: bool = True) -> tuple[Ints, Ints]:
    """The `first` and `level` arrays of the levels from which the objective can reach `need`.

    Without `dominance`, every description that reaches it is kept, not only a best one.
    """
    context = problem.context
    signs = row_signs([problem.objective.whole, *(row.rows for row in problem.constraints)])
    protected = protected_chains(problem) if dominance else np.ones(context.size, bool)
    chains = context.chains
    if context.members:
        # A head is wanted for its members' sake, unless its set is too dear.
        protected, top = protected | (context.in_set & context.counts), chains.top.copy()
        for head, own in context.members.items():
            if problem.surcharge and context.surcharges[head] > problem.surcharge[1]:
                top[head : own.stop] = 0
        chains = chains._replace(top=top)
    first = np.empty(context.size + 1, np.int64)
    chosen = np.empty(context.conditions + context.size, np.int64)
    bins = _Bin.zeros(context.most_bins + 1)
    budget = problem.ceiling() - need
    _choose(chains, problem.objective.whole, signs, protected, budget, bins, first, chosen)
    return first, chosen[: first[-1]].copy()
