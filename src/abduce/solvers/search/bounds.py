"""The plain bound on a node, and the ranges that it leaves.

A form is at most its sum over the outer set plus all that it could gain on the rows in doubt. The
*slack* is that bound less what the form must reach. A cut that loses more than the slack cannot be
part of a winner, and nor can any tighter one:

    cut      low                 high
    loss      0    2    5    9    14        slack 6
    stays     x    x    x

Invariant: a range loses only cuts with which some form must fall short.
"""

import numpy as np

from abduce.kernels.jit import step, wide
from abduce.packed.forms import OBJECTIVE, Forms, Side, described, dropped, weight_outside
from abduce.packed.sets import NONE, Sets, grain, snap
from abduce.solvers.search.node import (
    IDLE,
    PRUNED,
    UNKNOWN,
    Node,
    OpenChains,
    Workspace,
    find_inner,
    rank_gains,
)

# An optional range is tightened again while it shrinks to at most this share of its cuts.
_WORTH_A_TIGHTENING = 0.95


@step
def _interpolate(gap: int, share: float, size: int) -> int:
    """How far to go into a gap: a grain past this share of it, but clear of both ends."""
    margin = 1 + (gap >> 4)
    return min(max(wide(gap * share) + size, margin), gap - margin)


@step
def _find_end(
    sets: Sets, forms: Forms, work: Workspace, side: Side, node: Node, chain: int, slack: int
) -> tuple[int, int]:
    """A new tight end and its loss: the last cut within the slack, or one a little past it.

    Losses grow about evenly along a range, so interpolating beats bisecting. The last cut within
    the slack is always from `fits` to `over` - 1.
    """
    low = wide(node.low[chain])
    fits, fits_loss = low, 0
    over, over_loss = wide(node.high[chain]), work.loss[side.form, chain]
    size, near = grain(sets, chain, low, over), (over_loss - slack) / 4
    while over - fits > 1:
        if over_loss - slack <= near:
            return over, over_loss
        share = (slack + near / 5 - fits_loss) / (over_loss - fits_loss)
        cut = snap(sets, chain, fits + _interpolate(over - fits, share, size), fits, size)
        if cut >= over:
            return over, over_loss
        loss = dropped(sets, forms, side, work.outer, low, cut)
        if loss > slack:
            over, over_loss = cut, loss
        else:
            fits, fits_loss = cut, loss
    return fits, fits_loss


@step
def tighten(
    sets: Sets, forms: Forms, work: Workspace, form: int, node: Node, chain: int, slack: int
) -> bool:
    """Pull in a tight end until it loses little more than the slack. Returns whether it moved."""
    side, high = forms.loss[form], wide(node.high[chain])
    if work.loss[form, chain] == UNKNOWN:
        work.loss[form, chain] = dropped(sets, forms, side, work.outer, node.low[chain], high)
    if work.loss[form, chain] <= slack:
        return False
    end, loss = _find_end(sets, forms, work, side, node, chain, slack)
    if end == high:
        return False
    for other in range(work.values.size):
        work.loss[other, chain] = UNKNOWN
    node.high[chain], work.loss[form, chain] = end, loss
    return True


@step
def _measure_gain(
    sets: Sets, forms: Forms, work: Workspace, form: int, node: Node, chain: int
) -> None:
    """What an optional chain can gain beyond the sure ones."""
    low, high = node.low[chain], node.high[chain]
    work.gain[chain] = dropped(sets, forms, forms.gain[form], work.inner, low, high)


@step
def _shrink_one_optional(
    sets: Sets,
    forms: Forms,
    work: Workspace,
    form: int,
    node: Node,
    chain: int,
    slack: int,
    others: int,
    everything: int,
) -> None:
    """Tighten an optional chain as if it were used, beside others that gain so much.

    A shorter range gains less, which leaves it less slack, so this goes round.
    """
    while node.low[chain] < node.high[chain]:
        own_slack = slack + min(work.gain[chain] + others, everything)
        if own_slack < 0:
            node.high[chain] = node.low[chain]
            break
        before = node.high[chain] - node.low[chain]
        tighten(sets, forms, work, form, node, chain, own_slack)
        after = node.high[chain] - node.low[chain]
        if after > _WORTH_A_TIGHTENING * before:
            return
        if after:
            _measure_gain(sets, forms, work, form, node, chain)
    work.gain[chain] = 0


@step
def _shrink_optional(
    sets: Sets, forms: Forms, work: Workspace, form: int, node: Node, opened: OpenChains, slack: int
) -> int:
    """Shrink the optional chains. Returns the most that they can gain together.

    `slack` counts the gains of the sure chains, and `inner` is theirs alone.
    """
    everything = weight_outside(forms, forms.gain[form], work.inner, sets.table[NONE])
    if slack + everything < 0:
        return everything
    for place in range(opened.sure, opened.total):
        _measure_gain(sets, forms, work, form, node, work.open[place])
    together = wide(rank_gains(work, work.gain, work.top, opened))
    if slack + together < 0:
        return together
    weakest = work.top[opened.room - 1]
    for place in range(opened.sure, opened.total):
        chain = work.open[place]
        others = together - max(work.gain[chain], weakest)
        _shrink_one_optional(sets, forms, work, form, node, chain, slack, others, everything)
    return min(wide(rank_gains(work, work.gain, work.top, opened)), everything)


@step
def _described_within(
    sets: Sets, forms: Forms, form: int, node: Node, chain: int, low: int, high: int
) -> int:
    """The most that the description can add, were one chain's range from `low` to `high`."""
    saved = node.low[chain], node.high[chain]
    node.low[chain], node.high[chain] = low, high
    most = described(sets, forms, form, node.low, node.high)
    node.low[chain], node.high[chain] = saved
    return most


@step
def _shrink_described(sets: Sets, forms: Forms, form: int, node: Node, slack: int) -> bool:
    """Cut off the ends of ranges at which a flag would cost more than the slack."""
    least, moved = described(sets, forms, form, node.low, node.high) - slack, False
    for index in range(forms.parts.size):
        part = forms.parts[index]
        chain = part.chain
        # The range splits before the part or after it; either half may be too poor.
        for split in (part.lowest, part.highest + 1):
            low, high = node.low[chain], node.high[chain]
            if low < split <= high:
                if _described_within(sets, forms, form, node, chain, split, high) < least:
                    node.high[chain], moved = split - 1, True
                elif _described_within(sets, forms, form, node, chain, low, split - 1) < least:
                    node.low[chain], moved = split, True
    return moved


@step
def _plain_slack(
    sets: Sets, forms: Forms, work: Workspace, form: int, node: Node, need: int
) -> int:
    """A form's slack if the sure chains gain all that they can, and the optional ones nothing."""
    most: int = work.values[form] + weight_outside(forms, forms.gain[form], work.outer, work.inner)
    if form == OBJECTIVE:
        return most - need
    return wide(most + described(sets, forms, form, node.low, node.high) - forms.floor[form])


@step
def _is_idle(sets: Sets, forms: Forms, work: Workspace, form: int) -> bool:
    """Whether a constraint would reach its floor even if it lost all, and so can cut nothing."""
    if form == OBJECTIVE or forms.floor[form] > 0 or forms.parts.size or forms.per_condition[form]:
        return False
    return bool(
        -weight_outside(forms, forms.gain[form], work.inner, sets.table[NONE]) >= forms.floor[form]
    )


@step
def shrink_ranges(
    sets: Sets, forms: Forms, work: Workspace, node: Node, opened: OpenChains, need: int
) -> tuple[int, float, bool]:
    """One pass of the plain bound over all forms.

    Returns the objective's bound or PRUNED; the product of the slacks if another pass could
    gain, else infinity; and whether the outer set may have changed.
    """
    # Only gains are measured on the inner set, and the objective has none on its first words.
    start = forms.gain[OBJECTIVE].start if work.values.size == 1 else 0
    find_inner(sets, work, node, opened.sure, start, False)
    bound, slacks, tightened = PRUNED, 1.0, False
    for form in range(work.values.size):
        if _is_idle(sets, forms, work, form):
            work.slack[form] = IDLE
            continue
        slack = _plain_slack(sets, forms, work, form, node, need)
        if opened.sure < opened.total:
            slack += _shrink_optional(sets, forms, work, form, node, opened, slack)
        if slack < 0:
            return PRUNED, 0.0, False
        work.slack[form] = slack
        for place in range(opened.sure):
            tightened |= tighten(sets, forms, work, form, node, work.open[place], slack)
        if form == OBJECTIVE:
            bound = need + slack
        elif forms.parts.size and _shrink_described(sets, forms, form, node, slack):
            return bound, 0.0, True
        slacks *= (slack + 1) * 2.0**-26  # scaled, so that many forms do not overflow
    return bound, slacks if tightened else np.inf, False
