"""Which levels of each chain an optimum can need.

A row is *wanted* if some form weighs it positively, and *unwanted* if some form weighs it
negatively; under a floor it can be both. A level whose last step drops no unwanted row is no
better than the level before. One whose next step drops no wanted row is no better than the next.
Neither move adds a condition, so both hold under a length limit.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import Ints, Mask
from abduce.fca.context import AT_MOST, EQUAL, Chains, depth
from abduce.kernels.jit import kernel, unsigned
from abduce.problem.linear import LinearProblem

WANTED, UNWANTED = 1, 2
_FEW_BINS, _MANY_ROWS = 64, 1000


@kernel
def _add_signs(weights: Ints, signs: NDArray[np.uint8]) -> None:
    for row in range(signs.size):
        signs[row] |= WANTED * (weights[row] > 0) + UNWANTED * (weights[row] < 0)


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


@kernel
def _choose(
    chains: Chains,
    objective: Ints,
    signs: NDArray[np.uint8],
    protected: Mask,
    budget: int,
    tally: Ints,
    first: Ints,
    chosen: Ints,
) -> None:
    """Choose the undominated levels that drop at most `budget` of the positive weight.

    tally[code + 1] holds a bin's positive weight, shifted past its rows' signs.
    """
    count, positive, wanted, unwanted = 0, 0, 0, 0
    for chain in range(protected.size):
        column, operator = chains.column[chain], chains.operator[chain]
        bins = chains.bins[column]
        if chain == 0 or column != chains.column[chain - 1]:
            codes = chains.codes[column]
            # Large bins nearly all hold rows of both kinds, and are taken to without a count.
            counted = bins > _FEW_BINS or codes.size < _MANY_ROWS
            tally[: bins + 1] = 0 if counted else WANTED | UNWANTED
            for row in range(codes.size if counted else 0):
                place = unsigned(codes[row] + 1)
                tally[place] = (tally[place] + (max(objective[row], 0) << 2)) | signs[row]
            positive, unwanted = 0, 0
            for place in range(bins + 1):
                positive += tally[place] >> 2
                unwanted += tally[place] >> 1 & 1
        first[chain], chosen[count] = count, 0
        count += 1
        if operator > AT_MOST:
            own = tally[chains.value[chain] + 1]
            if operator == EQUAL:
                lost, drops = positive - (own >> 2), unwanted - (own >> 1 & 1)
            else:
                lost, drops = (own >> 2) + (tally[0] >> 2), (own | tally[0]) & UNWANTED
            if chains.top[chain] and lost <= budget and (drops or protected[chain]):
                chosen[count] = 1
                count += 1
            continue
        lost, wanted = 0, WANTED
        for level in range(1, chains.top[chain] + 1):
            block = tally[depth(operator, 0, bins, level - 1) + 1]
            missing = tally[0] if level == 1 else 0
            lost += (block >> 2) + (missing >> 2)
            if lost > budget:
                break
            wanted |= (block | missing) & WANTED
            if (block | missing) & UNWANTED or protected[chain]:
                # With nothing wanted dropped since the last chosen level, this one replaces it.
                count += wanted or protected[chain]
                chosen[count - 1], wanted = level, 0
    first[protected.size] = count


def useful_levels(problem: LinearProblem, need: int, dominance: bool = True) -> tuple[Ints, Ints]:
    """The `first` and `level` arrays of the levels from which the objective can reach `need`.

    Without `dominance`, every description that reaches it is kept, not only a best one.
    """
    context = problem.context
    signs = row_signs([problem.objective.whole, *(row.rows for row in problem.constraints)])
    protected = protected_chains(problem) if dominance else np.ones(context.size, bool)
    first = np.empty(context.size + 1, np.int64)
    chosen = np.empty(context.conditions + context.size, np.int64)
    tally = np.empty(context.most_bins + 1, np.int64)
    budget = problem.ceiling() - need
    _choose(context.chains, problem.objective.whole, signs, protected, budget, tally, first, chosen)
    return first, chosen[: first[-1]].copy()
