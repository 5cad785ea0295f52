"""Bounds on a node, and the ranges that they leave.

A node holds a range of cuts for each chain. Its loose ends give the *outer* row set, which is a
candidate itself; every subgroup of the node lies within it. A form is therefore at most its sum
over the outer set plus all that the tight ends could gain. The *slack* is that bound less what
the form must reach, and no end of a range may cost more than the slack.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from abduce.fca import bits
from abduce.fca.jit import Bits, Codes, Floats, Ints, step, wide
from abduce.fca.sets import NONE, Sets, grain, keeps_all, restrict, snap
from abduce.problem.forms import GAIN, LOSS, Forms, between, described, dropped
from abduce.problem.packed import Rules

# (sure, count, room): of the `count` open chains, the first `sure` are in use or certain to fit
# within the length limit. The others are *optional*: only `room` of them fit.
Span = tuple[int, int, int]


class Work(NamedTuple):
    """One thread's scratch space."""

    outer: Bits
    inner: Bits  # the rows that no range can drop
    sole: Bits  # the rows that at most one range can drop
    spare: Bits
    values: Ints  # [form]: its sum over the outer set
    open: Ints  # the chains whose range has several cuts; those in use first
    gain: Ints  # [chain]
    top: Ints  # the largest gains, descending
    loss: Ints  # [form, chain]: the loss at the tight end, or -1 if unknown
    width: Floats  # [chain]: the largest share of a slack that the range can lose


@step
def tighten(
    sets: Sets, forms: Forms, work: Work, form: int, node: Codes, chain: int, slack: int
) -> bool:
    """Pull in a tight end until it loses no more than the slack. Returns whether it moved."""
    low, high, known = wide(node[0, chain]), wide(node[1, chain]), work.loss[form, chain]
    if 0 <= known <= slack:
        return False
    # Ends mostly move a little, so gallop inwards before bisecting.
    jump = size = grain(sets, chain, low, high)
    fits, over, least, most = low, high + (known < 0), 0, known
    while over - fits > 1:
        cut = high
        if over <= high:
            cut, jump = (
                snap(sets, chain, max(over - jump, (fits + over) >> 1), fits, size),
                4 * jump,
            )
            if cut >= over:
                break
        loss = dropped(sets, forms, 2 * form + LOSS, work.outer, cut)
        if loss <= slack:
            fits, least = cut, loss
        else:
            over, most = cut, loss
    end, lost = (fits, least) if over - fits == 1 else (over, most)
    if end < high:
        for other in range(work.values.size):
            work.loss[other, chain] = -1
    node[1, chain], work.loss[form, chain] = end, lost
    return bool(end < high)


@step
def loosen(
    sets: Sets, forms: Forms, work: Work, form: int, node: Codes, chain: int, slack: int
) -> bool:
    """Pull in a loose end until it forgoes no more than the slack. Returns whether it moved."""
    low, high = wide(node[0, chain]), wide(node[1, chain])
    size = grain(sets, chain, low, high)
    poor, enough, cut, least = low, high, high, 0
    while poor < cut:
        gain = dropped(sets, forms, 2 * form + GAIN, work.sole, cut)
        if cut == high:
            least = gain - slack
            if least <= 0:
                return False
        elif gain >= least:
            enough = cut
        else:
            poor = cut
        cut = snap(sets, chain, (poor + enough) >> 1, poor, size)
        cut = cut if cut < enough else poor
    node[0, chain] = enough if enough - poor == 1 else poor
    return bool(node[0, chain] > low)


@step
def find_inner(sets: Sets, work: Work, high: Codes, count: int, start: int) -> bool:
    """The inner and the sole set of the first `count` open chains, from the word `start` on.

    Returns False if both are empty there.
    """
    words = work.inner.size
    bits.set_and(work.inner, work.outer, work.outer, start, words)
    bits.set_and(work.sole, work.outer, work.outer, start, words)
    for place in range(count):
        cut = high[work.open[place]]
        kept = sets.table[sets.stored[cut]]
        if sets.begin[cut] < sets.end[cut]:
            kept = work.spare
            restrict(sets, kept, work.outer, cut)
        left = bits.and_either(work.sole, work.inner, kept, start, words)
        bits.set_and(work.inner, work.inner, kept, start, words)
        if not left:
            return False
    return True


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


@step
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
            work.gain[chain] = dropped(sets, forms, side, work.inner, node[1, chain])
        total = wide(rank_gains(work, work.gain, work.top, span))
        if slack + total < 0:
            return total
    for place in range(sure, count):
        chain = work.open[place]
        gain, stale = work.gain[chain], room == 1
        others = total - max(gain, work.top[room - 1]) if room > 1 else 0
        while node[0, chain] < node[1, chain]:
            if stale:
                gain = dropped(sets, forms, side, work.inner, node[1, chain])
            own, stale = slack + min(gain + others, everything), True
            if own < 0:
                node[1, chain] = node[0, chain]
            elif not tighten(sets, forms, work, form, node, chain, own):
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


@step
def settle(sets: Sets, rules: Rules, work: Work, node: Codes, chain: int) -> None:
    """Fix a chain whose range drops no unwanted row, or no wanted one, at its better end."""
    for end in range(2):
        bits.set_and(work.spare, work.outer, rules.signed[1 - end], 0, work.spare.size)
        # A new condition is not free where conditions are counted.
        free = end == 0 or node[0, chain] > sets.first[chain] or not rules.counted
        if free and keeps_all(sets, work.spare, node[1, chain]):
            node[1 - end, chain] = node[end, chain]
            return
