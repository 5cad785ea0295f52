"""A second bound on the objective, which makes each range pay for the positive rows that it drops.

A row that k chains could drop gives each of them 1/k of its weight, as a cost or as a reward. A
negative row adds the rest to the bound outright, since one chain is enough to drop it. The chains
are then independent, and the bound is the sum of their best cuts. Past k = 3 the share is 0, so
shares are whole sixths, and three nested row sets hold them all: the layers 1 to 3.
"""

from abduce.arrays import Bits, Codes
from abduce.kernels import bits
from abduce.kernels.jit import phase, step, unsigned, wide
from abduce.packed.forms import GAIN, LOSS, Forms, between, weight_at
from abduce.packed.sets import ALL, Sets, grain, snap, stretch
from abduce.problem.linear import INFINITY
from abduce.solvers.search.bounds import Span, Work, find_inner

MOST_PARTS = 16
# A range is judged in parts. Together, their coarseness may use up this share of the room to prune.
_COARSENESS = 0.4


@step
def _shared(forms: Forms, side: int, layers: Bits, kept: Bits) -> int:
    """One side's shares, in sixths, on the rows that are not in `kept`."""
    one, two, three = layers[1], layers[2], layers[3]
    start, stop, unit = forms.span[side, 0], forms.span[side, 1], forms.span[side, 2]
    if unit:
        return wide(unit * bits.count_layers(one, two, three, kept, start, stop))
    return bits.weigh_layers(one, two, three, kept, forms.mask[side], forms.unit[side], start, stop)


@step
def _dropped(sets: Sets, forms: Forms, side: int, layers: Bits, low: int, cut: int) -> int:
    """The same on the rows that a cut drops."""
    kept, begin, end = stretch(sets, low, cut)
    total = _shared(forms, side, layers, sets.table[unsigned(kept)]) if kept != ALL else 0
    for place in range(unsigned(begin), unsigned(end)):
        slot = sets.order[place]
        sixths = 3 * bits.has(layers[1], slot) + bits.has(layers[2], slot)
        total += weight_at(forms, side, slot) * (sixths + 2 * bits.has(layers[3], slot))
    return total


@phase
def _peak(
    sets: Sets, forms: Forms, work: Work, layers: Bits, node: Codes, chain: int, error: float
) -> int:
    """The most that a cut nets, judged on parts of the range that each gain about `error`."""
    low, high, whole = wide(node[0, chain]), wide(node[1, chain]), work.gain[chain]
    ends, net, size = work.ends[chain], work.net[chain], grain(sets, chain, low, high)
    length = wide((high - low) * min(max(error / (whole + 1), 1 / MOST_PARTS), 1.0)) + size
    part, peak, last, ends[0], net[0] = unsigned(0), 0, low, low, 0
    while last < high:
        cut = min(high, snap(sets, chain, last + length, last, size))
        gain = whole if cut == high else _dropped(sets, forms, GAIN, layers, low, cut)
        gain -= _dropped(sets, forms, LOSS, layers, low, last + (size == 1))
        part, peak, last = part + unsigned(1), max(peak, gain), cut
        ends[part], net[part] = cut, gain
    return peak


@phase
def _keep_parts(sets: Sets, work: Work, node: Codes, chain: int, least: int, both: bool) -> bool:
    """Cut off the parts that net less than `least` at the tight end, or at both.

    Returns whether the loose end moved.
    """
    ends, net, low, high = work.ends[chain], work.net[chain], node[0, chain], node[1, chain]
    first, last, part = -1, 0, -1
    while part < 0 or ends[part] < high:
        part += 1
        if net[part] >= least:
            first, last = part if first < 0 else first, part
    if both and first > 0:
        node[0, chain] = ends[first - 1] + (grain(sets, chain, low, high) == 1)
    node[1, chain] = ends[last]
    return bool(node[0, chain] > low)


@step
def share_evenly(
    sets: Sets, forms: Forms, work: Work, node: Codes, span: Span, need: int
) -> tuple[int, bool]:
    """Shrink the ranges. Returns a bound on the objective, and whether a loose end moved."""
    sure, count, room = span
    room, margin = room if sure < count else 0, work.values[0] - need
    # With room for more optional chains, the shares are too small to pay for their sums.
    if room > 1 or margin >= 0:
        return INFINITY, False
    find_inner(sets, work, node, sure, 0, True)
    # An optional chain could drop any row, which moves each up a layer.
    layers = work.layers[1 - room :]
    slack = 6 * (margin + between(forms, GAIN, work.outer, layers[0]))
    slack -= _shared(forms, GAIN, layers, layers[0])
    if slack >= 0:
        return INFINITY, False
    error, optional = -slack * _COARSENESS / (sure + room), 0
    for place in range(unsigned(count)):
        chain = unsigned(work.open[place])
        work.gain[chain] = _dropped(sets, forms, GAIN, layers, node[0, chain], node[1, chain])
    for place in range(count):
        chain = unsigned(work.open[place])
        peak = work.gain[chain] = _peak(sets, forms, work, layers, node, chain, error)
        slack, optional = (slack + peak, optional) if place < sure else (slack, max(optional, peak))
    slack, moved = slack + optional, False
    for place in range(count if slack >= 0 else 0):
        chain = unsigned(work.open[place])
        least = (work.gain[chain] if place < sure else optional) - slack
        moved |= _keep_parts(sets, work, node, chain, least, place < sure)
    return need + slack // 6, moved
