"""A node of the search, and the scratch space in which it is bounded.

A node holds a range of cuts for each chain, and stands for every description within them. The
loose ends give the *outer* row set and the tight ends the *inner* one. Every subgroup of the node
lies between the two, so only the rows of outer - inner are *in doubt*.

    cuts of "age >"     any  18  25  30  40  65
    its range                [low ....... high]
    rows of age         0-18: out    19-40: in doubt    over 40: kept by this chain
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import Bits, BitTable, Codes, Floats, Ints, IntTable
from abduce.kernels import bits
from abduce.kernels.jit import step, unsigned
from abduce.packed.layout import Packed
from abduce.packed.sets import Sets, stretch
from abduce.problem.linear import INFINITY

PRUNED = -2 * INFINITY  # the bound of a node that holds nothing of interest
UNKNOWN = -1
IDLE = -1  # the slack of a constraint that cannot bind in a node
MOST_PIECES = 16


class Node(NamedTuple):
    low: Codes  # [chain]: the loosest cut of its range
    high: Codes  # [chain]: the tightest


class OpenChains(NamedTuple):
    """The chains whose range has several cuts. They are the first `total` of `Workspace.open`.

    The first `sure` are in use, or certain to fit within the length limit. The others are
    *optional*: only `room` of them fit.
    """

    sure: int
    total: int
    room: int


class Workspace(NamedTuple):
    """One thread's scratch space."""

    outer: Bits
    layers: BitTable  # the empty set; then the rows that at most 0, 1, 2 and 3 ranges can drop
    inner: Bits  # the second of those
    spare: Bits
    values: Ints  # [form]: its sum over the outer set
    slack: Ints  # [form]: under the plain bound
    open: Ints  # the open chains; those in use first
    chosen: Ints  # the stored sets at their tight ends
    gain: Ints  # [chain]
    top: Ints  # the largest gains, descending
    loss: IntTable  # [form, chain]: the loss at the tight end, or UNKNOWN
    width: Floats  # [chain]: the largest share of a slack that the range can gain
    ends: IntTable  # [chain, piece]: the last cut in each piece of its range
    net: IntTable  # [chain, piece]: the most that a cut there nets under even shares


def new_workspace(packed: Packed) -> Workspace:
    chains, forms = packed.problem.context.size, len(packed.forms.floor)
    sets = bits.empty_sets(bits.LAYERS + 3, packed.words)
    return Workspace(
        outer=sets[0],
        layers=sets[2:],
        inner=sets[3],
        spare=sets[1],
        values=np.zeros(forms, np.int64),
        slack=np.zeros(forms, np.int64),
        open=np.zeros(chains + 1, np.int64),
        chosen=np.zeros(chains + 1, np.int64),
        gain=np.zeros(chains + 1, np.int64),
        top=np.zeros(chains + 1, np.int64),
        loss=np.zeros((forms, chains), np.int64),
        width=np.zeros(chains),
        ends=np.empty((chains, MOST_PIECES + 2), np.int64),
        net=np.empty((chains, MOST_PIECES + 2), np.int64),
    )


@step
def costs_nothing(sets: Sets, chain: int, low: int) -> bool:
    """Whether a range can tighten without a further condition: it is in use, or its set is."""
    return bool(low > sets.first[chain] or not sets.counts[chain])


@step
def list_open(sets: Sets, work: Workspace, node: Node, room: int) -> OpenChains:
    """List the open chains, those in use first. Without room, the unused ones close."""
    used = total = 0
    for chain in range(unsigned(node.low.size)):
        if node.low[chain] < node.high[chain]:
            if costs_nothing(sets, chain, node.low[chain]):
                work.open[total] = work.open[used]
                work.open[used] = chain
                used, total = used + 1, total + 1
            elif room > 0:
                work.open[total] = chain
                total += 1
            else:
                node.high[chain] = node.low[chain]
    all_fit = total - used <= room
    return OpenChains(total if all_fit else used, total, room)


@step
def count_cuts(work: Workspace, node: Node, count: int) -> int:
    """How many cuts the first `count` open chains have beyond their loose ends."""
    cuts = 0
    for place in range(count):
        cuts += node.high[work.open[place]] - node.low[work.open[place]]
    return cuts


@step
def _strike(layers: Bits, slot: int, layered: bool) -> None:
    """One more range can drop this row, so it leaves the first layer that holds it."""
    word, others = unsigned(slot >> 6), ~(np.uint64(1) << unsigned(slot & 63))
    if layered:
        for layer in range(bits.LAYERS - 1, 0, -1):
            layers[layer, word] &= layers[layer - 1, word] | others
    layers[0, word] &= others


@step
def find_inner(
    sets: Sets, work: Workspace, node: Node, count: int, start: int, layered: bool
) -> None:
    """The inner set of the first `count` open chains from the word `start` on, or all layers."""
    layers, all_stored = work.layers[1:], True
    for place in range(unsigned(count)):
        cut = unsigned(node.high[unsigned(work.open[place])])
        work.chosen[place] = sets.stored[cut]
        all_stored &= sets.begin[cut] == sets.end[cut]
    if layered:
        bits.sieve(layers, work.outer, sets.table, work.chosen, count, start)
    else:
        bits.intersect(layers, work.outer, sets.table, work.chosen, count, start)
    if not all_stored:
        for place in range(count):
            chain = work.open[place]
            _, begin, end = stretch(sets, node.low[chain], node.high[chain])
            for slot in sets.order[begin:end]:
                _strike(layers, slot, layered)


@step
def rank_gains(work: Workspace, gains: NDArray[Any], top: NDArray[Any], opened: OpenChains) -> Any:
    """Put the largest gains of the optional chains in `top`, as many as fit. Returns their sum."""
    for rank in range(opened.room):
        top[rank] = 0
    for place in range(opened.sure, opened.total):
        gain, rank = gains[work.open[place]], opened.room - 1
        if gain > top[rank]:
            while rank > 0 and top[rank - 1] < gain:
                top[rank] = top[rank - 1]
                rank -= 1
            top[rank] = gain
    total = top[0]
    for rank in range(1, opened.room):
        total = min(total + top[rank], 2**60)
    return total
