"""The row sets of a context's conditions, in memory that grows with rows x columns.

A chain stores a bitset for a bounded number of its levels. Any other level is the last stored
one before it, less a short stretch of the chain's rows in the order in which it drops them.
"""

from typing import NamedTuple

import numpy as np

from abduce import limits
from abduce.errors import InputError
from abduce.fca import bits
from abduce.fca.context import AT_MOST, UNEQUAL, Chains, Context, depth
from abduce.fca.jit import Bits, Codes, Ints, Mask, kernel, step, unsigned

# A chain stores between these many sets: as many as fit the budget.
FEWEST_STORED, MOST_STORED, BUDGET_BYTES = 64, 256, 2**25

ALL, NONE, _MISSING, _UNUSED = range(4)


class Sets(NamedTuple):
    """Chosen levels of every chain, numbered throughout: each such number is a *cut*.

    Chain c owns the cuts first[c] (its level 0) to first[c + 1] - 1. Rows sit at *slots*.
    """

    first: Ints  # [chain]
    level: Ints  # [cut]: its level in the context
    stride: Ints  # [chain]: every so many of its cuts is stored
    table: Bits  # [set, word]
    stored: Ints  # [cut]: the set in the table that it starts from
    begin: Ints  # [cut]: it also drops order[begin:end]
    end: Ints
    order: Codes  # slots, in the order of dropping, of each chain that stores only some cuts


@step
def restrict(sets: Sets, out: Bits, rows: Bits, cut: int) -> None:
    """out = the rows that the cut keeps."""
    bits.set_and(out, rows, sets.table[sets.stored[cut]], 0, out.size)
    for place in range(sets.begin[cut], sets.end[cut]):
        bits.discard(out, sets.order[place])


@step
def base(sets: Sets, cut: int) -> int:
    """The stored set that a cut starts from: its own, or that of the last stored cut before it."""
    return unsigned(sets.stored[unsigned(cut)])


@step
def stretch(sets: Sets, low: int, cut: int) -> tuple[int, int, int]:
    """A stored set and a stretch of `order` that make up a cut, on rows that meet `low`."""
    index, passed = unsigned(cut), sets.end[unsigned(low)]
    if sets.stored[index] == sets.stored[unsigned(low)]:
        return ALL, passed, sets.end[index]
    return sets.stored[index], sets.begin[index], sets.end[index]


@step
def grain(sets: Sets, chain: int, low: int, high: int) -> int:
    """The step in which to go through a range: over stored cuts alone, while it holds several."""
    stride: int = sets.stride[chain]
    return stride if high - low > 2 * stride else 1


@step
def snap(sets: Sets, chain: int, cut: int, low: int, step_: int) -> int:
    """The last cut of this grain up to `cut`, or the next one if that is not above `low`."""
    if step_ > 1:
        cut -= (cut - sets.first[chain]) % step_
        cut += step_ * (cut <= low)
    return cut


@step
def extent(sets: Sets, out: Bits, cuts: Codes) -> int:
    """out = the rows that meet one cut of each chain. Returns the number of conditions."""
    bits.copy(out, sets.table[ALL])
    used = 0
    for chain in range(cuts.size):
        if cuts[chain] > sets.first[chain]:
            restrict(sets, out, out, cuts[chain])
            used += 1
    return used


@step
def keeps_all(sets: Sets, rows: Bits, cut: int) -> bool:
    kept = sets.table[sets.stored[cut]]
    for word in range(0, rows.size, bits.LANES):
        if bits.count_outside(rows, kept, word, word + bits.LANES):
            return False
    dropped = 0
    for place in range(sets.begin[cut], sets.end[cut]):
        dropped |= bits.has(rows, sets.order[place])
    return dropped == 0


@step
def _map_codes(chains: Chains, sets: Sets, chain: int, out: Ints) -> None:
    """out[code + 1] = the ordered chain's tightest cut that keeps the rows with that code."""
    operator, bins = chains.operator[chain], chains.bins[chains.column[chain]]
    cut = out[0] = sets.first[chain]
    for level in range(bins):
        if cut + 1 < sets.first[chain + 1] and sets.level[cut + 1] == level:
            cut += 1
        out[depth(operator, 0, bins, level) + 1] = cut


@kernel
def _fill(chains: Chains, sets: Sets, slots: Ints, work: Ints) -> None:
    """Fill the table and the lists. `work` has room for twice the bins of any column."""
    table, first, stride = sets.table, sets.first, sets.stride
    words = table.shape[1]
    target, cursor = work[: work.size // 2], work[work.size // 2 :]
    for slot in slots:
        if slot >= 0:
            bits.add(table[ALL], slot)
    free, place, chain = _UNUSED + 1, 0, 0
    while chain < stride.size:
        column, operator, stop = chains.column[chain], chains.operator[chain], chain + 1
        codes, bins, low, high = (
            chains.codes[column],
            chains.bins[column],
            first[chain],
            first[stop],
        )
        start = free
        if operator > AT_MOST:
            # One pass over a nominal column serves all its values.
            target[: bins + 1] = _UNUSED
            target[0] = _MISSING
            bits.copy(table[_MISSING], table[NONE])
            stop = chain
            while stop < stride.size and chains.column[stop] == column:
                if chains.operator[stop] != operator:
                    break
                if first[stop + 1] - first[stop] > 1:
                    sets.stored[first[stop] + 1] = target[chains.value[stop] + 1] = free
                    free += 1
                stop += 1
        else:
            _map_codes(chains, sets, chain, target)
            if stride[chain] > 1:
                cursor[: high - low] = 0
                for row in range(slots.size):
                    cursor[target[codes[row] + 1] - low] += slots[row] >= 0
                for cut in range(low, high):
                    sets.end[cut], dropped = place, cursor[cut - low]
                    cursor[cut - low] = place
                    place += dropped
                for row in range(slots.size):
                    if slots[row] >= 0:
                        index = target[codes[row] + 1] - low
                        sets.order[cursor[index]] = slots[row]
                        cursor[index] += 1
            for cut in range(low, high):
                behind = (cut - low) % stride[chain]
                free += cut > low and behind == 0
                sets.stored[cut] = ALL if cut - behind == low else free - 1
                sets.begin[cut] = sets.end[cut - behind]
            for code in range(bins + 1):
                target[code] = max(sets.stored[target[code]], _UNUSED)
        if free > start:
            for row in range(slots.size):
                if slots[row] >= 0:
                    bits.add(table[target[codes[row] + 1]], slots[row])
        for index in range(free - 1, start - 1, -1):
            rows = table[index]
            if operator == UNEQUAL:
                bits.set_or(rows, rows, table[_MISSING], 0, words)
                bits.set_minus(rows, table[ALL], rows, 0, words)
            elif operator <= AT_MOST and index + 1 < free:
                bits.set_or(rows, rows, table[index + 1], 0, words)
        chain = stop


def every_level(context: Context) -> tuple[Ints, Ints]:
    """`first` and `level` for all the conditions of a context."""
    counts = context.chains.top + 1
    first = np.concatenate(([0], np.cumsum(counts)))
    return first, np.arange(first[-1]) - np.repeat(first[:-1], counts)


def pack(context: Context, first: Ints, level: Ints, slots: Ints, words: int) -> Sets:
    """The sets of the chosen levels, with row i at `slots[i]`, or left out where that is -1."""
    cuts = first[1:] - first[:-1] - 1
    room = BUDGET_BYTES // (8 * words * max(1, int(np.count_nonzero(cuts > FEWEST_STORED))))
    stride = np.maximum(1, -(-cuts // min(max(room, FEWEST_STORED), MOST_STORED)))
    count = int((cuts // stride).sum()) + _UNUSED + 1
    if 8 * count * words > limits.PACKED_BYTES:
        raise InputError(
            f"The conditions would take {8 * count * words / 2**30:.0f} GiB; the limit is "
            f"{limits.PACKED_BYTES // 2**30} GiB. Leave out columns of many values with --exclude."
        )
    stored, begin, end = np.zeros((3, len(level)), np.int64)
    order = np.empty(np.count_nonzero(stride > 1) * len(slots), np.int32)
    sets = Sets(first, level, stride, bits.empty_sets(count, words), stored, begin, end, order)
    work = np.empty(2 * int(context.chains.bins.max(initial=0)) + 4, np.int64)
    _fill(context.chains, sets, slots, work)
    return sets


def pack_rows(context: Context, rows: Mask) -> Sets:
    """The sets of all conditions over some of the rows, in their order."""
    slots = np.where(rows, np.cumsum(rows) - 1, -1)
    words = (np.count_nonzero(rows) // (64 * bits.LANES) + 1) * bits.LANES
    return pack(context, *every_level(context), slots, int(words))
