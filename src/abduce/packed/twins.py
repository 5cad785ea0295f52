"""Columns that say nothing that another does not, such as a charge beside the minutes it is for.

An ordered coding is a *twin* of a finer one if its bins are runs of the other's, in the same or
the opposite order. Each of its conditions then has the rows of one of the other's, so a search can
do without it. Every twin in a best description would double the work of proving it.
"""

from dataclasses import replace

import numpy as np

from abduce.arrays import Codes, Ints, Mask
from abduce.fca.chains import ABOVE, AT_MOST, Chains
from abduce.packed.layout import Packed

# Codings are first compared on random pairs of rows: so many words of them, within a budget.
_MOST_WORDS, _COMPARISONS = 16, 2**25
_FEWEST_SIGNS = 12  # a coding that parts fewer pairs would resemble too many others by chance
_MOST_TRIALS = 3


def _is_twin(coarse: Codes, coarse_bins: int, fine: Codes, fine_bins: int) -> bool:
    """Whether each cut of the coarse coding keeps the rows of some cut of the fine one."""
    unseen = -2
    bin_of = np.full(fine_bins + 1, unseen, np.int32)
    bin_of[fine] = coarse  # missing cells come last
    seen = bin_of[:-1][bin_of[:-1] != unseen]
    if bin_of[-1] >= 0 or not len(seen) or not np.array_equal(bin_of[fine], coarse):
        return False
    seen = seen if seen[0] < seen[-1] else seen[::-1]
    # With an empty bin at an end, a cut would drop the missing cells alone, as no fine one need.
    return bool(seen[0] == 0 and seen[-1] == coarse_bins - 1 and (np.diff(seen) >= 0).all())


def _ordered(chains: Chains, protected: Mask) -> Ints:
    """The codings that have both sides whole and exempt from no rule, the finest first."""
    whole = (chains.top == chains.bins[chains.coding] - 1) & ~protected
    above, at_most = (chains.coding[whole & (chains.operator == own)] for own in (ABOVE, AT_MOST))
    codings = np.intersect1d(above, at_most)
    return codings[np.argsort(-chains.bins[codings], kind="stable")]


def _twins(chains: Chains, codings: Ints) -> list[int]:
    codes, bins = chains.codes, chains.bins
    words = min(_MOST_WORDS, _COMPARISONS // max(len(codings), 1) ** 2)
    pairs = np.random.default_rng(0).integers(codes.shape[1], size=(2, 64 * words))
    left, right = (codes.take(rows, axis=1)[codings] for rows in pairs)
    rises, falls = ((low >= 0) & (low < high) for low, high in ((left, right), (right, left)))
    # A finer coding parts every pair that its twin parts, and all in one sense.
    signs, mirrored = (
        np.packbits(np.hstack(sides), axis=1).view(np.uint64)
        for sides in ((rises, falls), (falls, rises))
    )
    found, lacking = [], ~signs
    for place in np.flatnonzero((rises | falls).sum(axis=1) >= _FEWEST_SIGNS):
        one, other = ((sense[place] & lacking[:place]).any(axis=1) for sense in (signs, mirrored))
        own, finer = codings[place], codings[:place][~(one & other)]
        if any(_is_twin(codes[own], bins[own], codes[c], bins[c]) for c in finer[:_MOST_TRIALS]):
            found.append(int(own))
    return found


def without_twins(packed: Packed) -> Packed:
    """With the ranges of all twins closed; the same object if there are none."""
    chains = packed.problem.context.chains
    if not (twins := _twins(chains, _ordered(chains, packed.criteria.protected))):
        return packed
    closed = np.isin(chains.coding, twins) & (chains.operator <= AT_MOST)
    return replace(packed, ranges=np.where(closed, packed.ranges[0], packed.ranges))
