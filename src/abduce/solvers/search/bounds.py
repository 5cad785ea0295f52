"""Bounds on a node, and the ranges that they leave.

A node holds a range of cuts for each chain. Its loose ends give the *outer* row set, which is a
candidate itself; every subgroup of the node lies within it. A form is therefore at most its sum
over the outer set plus all that the tight ends could gain. The *slack* is that bound less what
the form must reach, and no end of a range may cost more than the slack.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import Bits, Codes, Floats, Ints
from abduce.kernels import bits
from abduce.kernels.jit import phase, step, unsigned, wide
from abduce.packed.forms import GAIN, LOSS, Forms, between, described, dropped
from abduce.packed.layout import Rules
from abduce.packed.sets import NONE, Sets, grain, keeps_all, snap, stretch

# (sure, count, room): of the `count` open chains, the first `sure` are in use or certain to fit
# within the length limit. The others are *optional*: only `room` of them fit.
Span = tuple[int, int, int]


class Work(NamedTuple):
    """One thread's scratch space."""

    outer: Bits
    layers: Bits  # the empty set; then the rows that at most 0, 1, 2 and 3 ranges can drop
    inner: Bits  # the second of those
    spare: Bits
    values: Ints  # [form]: its sum over the outer set
    slack: Ints  # [form]: under the plain bound
    open: Ints  # the chains whose range has several cuts; those in use first
    chosen: Ints  # the stored sets at their tight ends
    gain: Ints  # [chain]
    top: Ints  # the largest gains, descending
    loss: Ints  # [form, chain]: the loss at the tight end, or -1 if unknown
    width: Floats  # [chain]: the largest share of a slack that the range can gain
    ends: Ints  # [chain, part]: the last cut in each part of its range
    net: Ints  # [chain, part]: the most that a cut there nets under even shares


@step
def tighten(
    sets: Sets, forms: Forms, work: Work, form: int, node: Codes, chain: int, slack: int
) -> bool:
    """Pull in a tight end until it loses little more than the slack. Returns whether it moved."""
    low, high, most = wide(node[0, chain]), wide(node[1, chain]), work.loss[form, chain]
    if 0 <= most <= slack:
        return False
    size = grain(sets, chain, low, high)
    fits, over, least, cut, near = low, high, 0, high, 0.0
    while True:
        if most >= 0:
            # Losses grow about evenly along a range, so interpolating beats bisecting. The aim is
            # a little past the slack, and a hit ends the search.
            near, width = near or (most - slack) / 4, over - fits
            guess = wide(width * ((slack + near / 5 - least) / (most - least))) + size
            guess = min(max(guess, 1 + (width >> 4)), width - 1 - (width >> 4))
            cut = snap(sets, chain, fits + guess, fits, size)
            if width == 1 or cut >= over or most - slack <= near:
                break
        loss = dropped(sets, forms, 2 * form + LOSS, work.outer, low, cut)
        if loss > slack:
            over, most = cut, loss
        elif cut < high:
            fits, least = cut, loss
        else:
            work.loss[form, chain] = loss
            return False
    end, lost = (fits, least) if over - fits == 1 else (over, most)
    if end < high:
        for other in range(work.values.size):
            work.loss[other, chain] = -1
    node[1, chain], work.loss[form, chain] = end, lost
    return bool(end < high)


@step
def find_inner(sets: Sets, work: Work, node: Codes, count: int, start: int, layered: bool) -> None:
    """The inner set of the first `count` open chains from the word `start` on, or all layers."""
    layers, listing = work.layers[1:], False
    for place in range(unsigned(count)):
        cut = unsigned(node[1, unsigned(work.open[place])])
        work.chosen[place] = sets.stored[cut]
        listing |= sets.begin[cut] < sets.end[cut]
    if layered:
        bits.sieve(layers, work.outer, sets.table, work.chosen, count, start)
    else:
        bits.intersect(layers, work.outer, sets.table, work.chosen, count, start)
    for place in range(count if listing else 0):
        _, begin, end = stretch(sets, node[0, work.open[place]], node[1, work.open[place]])
        for slot in sets.order[begin:end]:
            word, kept = unsigned(slot >> 6), ~(np.uint64(1) << unsigned(slot & 63))
            for layer in range(bits.LAYERS - 1 if layered else 0, 0, -1):
                layers[layer, word] &= layers[layer - 1, word] | kept
            layers[0, word] &= kept


@step
def rank_gains(work: Work, gains: NDArray[Any], top: NDArray[Any], span: Span) -> Any:
    """Put the largest gains of the optional chains in `top`, as many as fit. Returns their sum."""
    sure, count, room = span
    for rank in range(room):
        top[rank] = 0
    for place in range(sure, count):
        gain, rank = gains[work.open[place]], room - 1
        if gain > top[rank]:
            while rank > 0 and top[rank - 1] < gain:
                top[rank] = top[rank - 1]
                rank -= 1
            top[rank] = gain
    total = top[0]
    for rank in range(1, room):
        total = min(total + top[rank], 2**60)
    return total


@phase
def shrink_optional(
    sets: Sets, forms: Forms, work: Work, form: int, node: Codes, span: Span, slack: int
) -> int:
    """Shrink the optional chains. Returns the most that they can gain together.

    `slack` counts the gains of the sure chains, and `inner` is theirs alone.
    """
    sure, count, room = span
    side = 2 * form + GAIN
    everything = between(forms, side, work.inner, sets.table[NONE])
    if slack + everything < 0:
        return everything
    total = 0
    if room > 1:
        for place in range(sure, count):
            chain = work.open[place]
            work.gain[chain] = dropped(
                sets, forms, side, work.inner, node[0, chain], node[1, chain]
            )
        total = wide(rank_gains(work, work.gain, work.top, span))
        if slack + total < 0:
            return total
    for place in range(sure, count):
        chain = work.open[place]
        gain, stale = work.gain[chain], room == 1
        others = total - max(gain, work.top[room - 1]) if room > 1 else 0
        while node[0, chain] < node[1, chain]:
            if stale:
                gain = dropped(sets, forms, side, work.inner, node[0, chain], node[1, chain])
            own, stale = slack + min(gain + others, everything), True
            if own < 0:
                node[1, chain] = node[0, chain]
                continue
            cuts = node[1, chain] - node[0, chain]
            tighten(sets, forms, work, form, node, chain, own)
            if node[1, chain] - node[0, chain] > 0.95 * cuts:
                break
        work.gain[chain] = gain if node[0, chain] < node[1, chain] else 0
    return min(wide(rank_gains(work, work.gain, work.top, span)), everything)


@step
def shrink_described(sets: Sets, forms: Forms, form: int, node: Codes, slack: int) -> bool:
    """Cut off the ends of ranges at which a flag would cost more than the slack."""
    low, high, moved = node[0], node[1], False
    least = described(sets, forms, form, low, high) - slack
    for part in range(forms.parts.shape[0]):
        chain = forms.parts[part, 1]
        for trial in range(4):
            # The range splits before the part or after it; either half may be too poor.
            split = forms.parts[part, 2 + trial // 2] + trial // 2
            if low[chain] < split <= high[chain]:
                end = trial % 2
                saved, node[end, chain] = node[end, chain], split - end
                poor = described(sets, forms, form, low, high) < least
                node[end, chain] = saved
                if poor:
                    node[1 - end, chain], moved = split - 1 + end, True
    return moved


@phase
def settle(sets: Sets, rules: Rules, work: Work, node: Codes, chain: int) -> None:
    """Fix a chain whose range drops no unwanted row, or no wanted one, at its better end."""
    for end in range(2):
        bits.set_and(work.spare, work.outer, rules.signed[1 - end], 0, work.spare.size)
        # A new condition is not free where conditions are counted.
        free = end == 0 or node[0, chain] > sets.first[chain] or not rules.counted
        if free and keeps_all(sets, work.spare, node[1, chain]):
            node[1 - end, chain] = node[end, chain]
            return
