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
    """One intent or many, without the conditions that others say, or that say nothing."""
    intents = intents.copy()
    for head, own in context.members.items():
        kept = np.count_nonzero(intents[..., own] == 0, axis=-1, keepdims=True)
        intents[..., head : own.stop] *= (kept > 1) & (kept < own.stop - own.start)
    for coding, start, others in _gaps(context):
        intents[..., start + KNOWN] *= ~(intents[..., others].any(axis=-1) | coding.codes.all())
    return intents


class _Wording:
    """A description that changes only where its extent stays, and the change is allowed."""

    def __init__(self, context: Context, levels: Ints, allowed: Callable[[Ints], Any]) -> None:
        self.context, self.levels, self.allowed = context, levels, allowed
        self.extent = context.extent(levels)

    def take(self, other: Ints) -> bool:
        if same := np.array_equal(self.context.extent(other), self.extent) and self.allowed(other):
            self.levels = other
        return bool(same)

    def exchange(self, old: int, new: int, level: int) -> bool:
        other = self.context.without(self.levels, old)
        other[new] = level
        return not self.levels[new] and self.take(other)

    def prefer_values(self, on_gaps: set[int]) -> None:
        """`employed == no` says more than `income is missing`, and more simply than a set."""
        context = self.context
        used = context.conditions_in(self.levels)
        if second_best := [chain for chain in used if chain in on_gaps or context.in_set[chain]]:
            intent = context.intent(self.extent)
            plain = [c for c in used_chains(intent * ~context.in_set) if c not in on_gaps]
            for old in second_best:
                any(self.exchange(old, new, intent[new]) for new in plain)

    def trim_set(self, head: int) -> None:
        """Labels that the other conditions keep out go to the side that is not printed."""
        context, own = self.context, self.context.members[head]
        codes = context.codes_of(head)
        outside = context.extent(context.without(self.levels, head)) & ~self.extent
        labels = np.arange(own.stop - own.start)
        kept, dropped = (np.isin(labels, codes[rows]) for rows in (self.extent, outside))
        other = self.levels.copy()
        other[own] = dropped if 0 < dropped.sum() < kept.sum() else ~kept
        self.take(other)


def plainest(context: Context, levels: Ints, allowed: Callable[[Ints], Any]) -> Ints:
    """The description with conditions exchanged one for one, as far as that is `allowed`."""
    gaps = list(_gaps(context))
    if not gaps and not context.members:
        return levels
    wording = _Wording(context, levels, allowed)
    wording.prefer_values({start + own for _, start, _ in gaps for own in (MISSING, KNOWN)})
    for coding, start, others in gaps:
        # A condition that drops nothing but its column's missing cells is `x is known` in
        # disguise. Yet where a box is ticked or blank, `x == ticked` is the plainer of the two.
        if len(coding.column.values) > 1:
            used = set(context.conditions_in(wording.levels)).intersection(others)
            any(wording.exchange(old, start + KNOWN, 1) for old in sorted(used))
    for head in context.members:
        if wording.levels[head]:
            wording.trim_set(head)
    return wording.levels
