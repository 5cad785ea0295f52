"""A second bound on the objective, which makes each range pay for the positive rows that it drops.

A row that k chains could drop gives each of them 1/k of its weight, as a cost or as a reward. A
negative row adds the rest to the bound outright, since one chain is enough to drop it. The chains
are then independent, and the bound is the sum of their best cuts. Past k = 3 the share is 0, so
shares are whole sixths, and three nested row sets hold them all: the layers 1 to 3.

    chains that could drop the row    1    2    3    4
    layers that hold it              123   23   3    none
    sixths for each chain             6    3    2    0
"""

from abduce.arrays import Bits
from abduce.kernels import bits
from abduce.kernels.jit import step, unsigned, wide
from abduce.packed.forms import OBJECTIVE, Forms, Side, weight_at, weight_outside
from abduce.packed.sets import ALL, Sets, grain, snap, stretch
from abduce.problem.linear import INFINITY
from abduce.solvers.search.node import MOST_PIECES, Node, OpenChains, Workspace, find_inner

# A range is judged in pieces. Their coarseness may use up this share of the room to prune.
_COARSENESS = 0.4


@step
def _shares_outside(forms: Forms, side: Side, layers: Bits, kept: Bits) -> int:
    """One side's shares, in sixths, on the rows that are not in `kept`."""
    one, two, three = layers[1], layers[2], layers[3]
    if side.unit:
        return side.unit * bits.count_layers(one, two, three, kept, side.start, side.stop)
    plane = unsigned(side.first_plane)  # the objective has no other
    mask, unit = forms.mask[plane], forms.unit[plane]
    return bits.weigh_layers(one, two, three, kept, mask, unit, side.start, side.stop)


@step
def _shares_dropped(sets: Sets, forms: Forms, side: Side, layers: Bits, low: int, cut: int) -> int:
    """The same on the rows that a cut drops."""
    kept, begin, end = stretch(sets, low, cut)
    total = _shares_outside(forms, side, layers, sets.table[unsigned(kept)]) if kept != ALL else 0
    for place in range(unsigned(begin), unsigned(end)):
        slot = sets.order[place]
        sixths = 3 * bits.has(layers[1], slot) + bits.has(layers[2], slot)
        total += weight_at(forms, side, slot) * (sixths + 2 * bits.has(layers[3], slot))
    return total


@step
def _first_cut_after(end: int, size: int) -> int:
    """Where the piece after one that ends at `end` starts. In a coarse grain they share a cut."""
    return end + 1 if size == 1 else end


@step
def _peak(
    sets: Sets, forms: Forms, work: Workspace, layers: Bits, node: Node, chain: int, error: float
) -> int:
    """The most that a cut nets, judged on pieces of the range that each gain about `error`.

    No cut of a piece gains more than its last, or loses less than its first. Piece 0 is the
    loose end alone.
    """
    gain_side, loss_side = forms.gain[OBJECTIVE], forms.loss[OBJECTIVE]
    low, high, whole = wide(node.low[chain]), wide(node.high[chain]), work.gain[chain]
    ends, net, size = work.ends[chain], work.net[chain], grain(sets, chain, low, high)
    length = wide((high - low) * min(max(error / (whole + 1), 1 / MOST_PIECES), 1.0)) + size
    ends[0], net[0] = low, 0
    piece, peak, end = unsigned(0), 0, low
    while end < high:
        first, end = (
            _first_cut_after(end, size),
            min(high, snap(sets, chain, end + length, end, size)),
        )
        gain = whole if end == high else _shares_dropped(sets, forms, gain_side, layers, low, end)
        loss = _shares_dropped(sets, forms, loss_side, layers, low, first)
        piece += unsigned(1)
        ends[piece], net[piece], peak = end, gain - loss, max(peak, gain - loss)
    return peak


@step
def _keep_pieces(
    sets: Sets, work: Workspace, node: Node, chain: int, least: int, both_ends: bool
) -> bool:
    """Cut off the pieces that net less than `least` at the tight end, or at both.

    Returns whether the loose end moved.
    """
    ends, net, low, high = work.ends[chain], work.net[chain], node.low[chain], node.high[chain]
    first, last = -1, 0
    for piece in range(ends.size):
        if net[piece] >= least:
            first, last = piece if first < 0 else first, piece
        if ends[piece] == high:
            break
    # A long range would creep, one cut a pass, if its loose end alone were reason to start again.
    creeps = first == 1 and low > sets.first[chain] and high - low > MOST_PIECES
    if both_ends and first > 0 and not creeps:
        node.low[chain] = _first_cut_after(ends[first - 1], grain(sets, chain, low, high))
    node.high[chain] = ends[last]
    return bool(node.low[chain] > low)


@step
def _find_peaks(
    sets: Sets,
    forms: Forms,
    work: Workspace,
    layers: Bits,
    node: Node,
    opened: OpenChains,
    error: float,
) -> tuple[int, int]:
    """Put each chain's peak in `work.gain`. Returns the sure ones' sum, and the best optional."""
    side, sure, optional = forms.gain[OBJECTIVE], 0, 0
    for place in range(unsigned(opened.total)):
        chain = unsigned(work.open[place])
        low, high = node.low[chain], node.high[chain]
        work.gain[chain] = _shares_dropped(sets, forms, side, layers, low, high)
    for place in range(opened.total):
        chain = unsigned(work.open[place])
        peak = work.gain[chain] = _peak(sets, forms, work, layers, node, chain, error)
        if place < opened.sure:
            sure += peak
        else:
            optional = max(optional, peak)
    return sure, optional


@step
def share_evenly(
    sets: Sets, forms: Forms, work: Workspace, node: Node, opened: OpenChains, need: int
) -> tuple[int, bool]:
    """Shrink the ranges. Returns a bound on the objective, and whether a loose end moved."""
    room = opened.room if opened.sure < opened.total else 0
    margin, side = work.values[OBJECTIVE] - need, forms.gain[OBJECTIVE]
    # With room for more optional chains, the shares are too small to pay for their sums.
    if room > 1 or margin >= 0:
        return INFINITY, False
    find_inner(sets, work, node, opened.sure, 0, True)
    # An optional chain could drop any row, which moves each up a layer.
    layers = work.layers[1 - room :]
    inner = layers[0]
    gain = 6 * weight_outside(forms, side, work.outer, inner)
    outright = gain - _shares_outside(forms, side, layers, inner)
    slack = 6 * margin + outright
    if slack >= 0:
        return INFINITY, False
    error = -slack * _COARSENESS / (opened.sure + room)
    sure_peaks, optional_peak = _find_peaks(sets, forms, work, layers, node, opened, error)
    slack, moved = slack + sure_peaks + optional_peak, False
    if slack >= 0:
        for place in range(opened.total):
            chain, sure = unsigned(work.open[place]), place < opened.sure
            peak = work.gain[chain] if sure else optional_peak
            moved |= _keep_pieces(sets, work, node, chain, peak - slack, sure)
    return need + slack // 6, moved
