"""Of descriptions with the same extent, the one that a reader should see."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import Ints
from abduce.fca.context import Context, used_chains
from abduce.fca.scales.presence import KNOWN, MISSING, Gaps


def _gaps(context: Context) -> Iterator[tuple[Gaps, int, list[int]]]:
    """Each coding of missing cells, with its first chain and its column's other chains."""
    for coding, start in zip(context.codings, context.starts, strict=False):
        if isinstance(coding, Gaps):
            own = context.chains_on(coding.column.name)
            yield coding, start, [chain for chain in own if chain - start not in (MISSING, KNOWN)]


def without_implied(context: Context, intents: NDArray[Any]) -> NDArray[Any]:
    """One intent or many, without `x is known` where another condition says so or all rows are."""
    intents = intents.copy()
    for coding, start, others in _gaps(context):
        intents[..., start + KNOWN] *= ~(intents[..., others].any(axis=-1) | coding.codes.all())
    return intents


def plainest(context: Context, levels: Ints, allowed: Callable[[Ints], Any]) -> Ints:
    """The description with conditions exchanged one for one, as far as that is `allowed`.

    A value says more than a gap, so `employed == no` replaces `income is missing`. But a condition
    that drops nothing except its column's missing cells is `x is known` in disguise.
    """
    gaps = list(_gaps(context))
    if not gaps:
        return levels
    extent = context.extent(levels)
    on_gaps = {start + own for _, start, _ in gaps for own in (MISSING, KNOWN)}

    def exchanged(old: int, new: int, level: int) -> bool:
        nonlocal levels
        other = levels.copy()
        other[old], other[new] = 0, level
        if levels[new] or not np.array_equal(context.extent(other), extent) or not allowed(other):
            return False
        levels = other
        return True

    if about_gaps := sorted(on_gaps.intersection(used_chains(levels))):
        intent = context.intent(extent)
        on_values = [chain for chain in used_chains(intent) if chain not in on_gaps]
        for old in about_gaps:
            any(exchanged(old, new, intent[new]) for new in on_values)
    for coding, start, others in gaps:
        # Where a box is ticked or blank, `x == ticked` is the plainer of the two.
        if len(coding.column.values) > 1:
            any(exchanged(old, start + KNOWN, 1) for old in others if levels[old])
    return levels
