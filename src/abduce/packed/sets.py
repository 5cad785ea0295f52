"""The row sets of a context's conditions, in memory that grows with rows x columns.

A chain stores a bitset for a bounded number of its levels. Any other level is the last stored
one before it, less a short stretch of the chain's rows in the order in which it drops them. With a
stride of 3, cut 5 is the set S3 less the rows f, g and h:

    cut      0     1     2     3     4     5     6
    stored  ALL   ALL   ALL    S3    S3    S3    S6
    order         a b    c    d e    f    g h    i      (what each cut is the first to drop)
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce import limits
from abduce.arrays import Bits, BitTable, Codes, Ints, Mask
from abduce.errors import InputError
from abduce.fca.chains import ABOVE, AT_MOST, UNEQUAL, Chains, depth
from abduce.fca.context import Context
from abduce.kernels import bits
from abduce.kernels.jit import kernel, step, unsigned, wide

# A chain stores between these many sets: as many as fit the budget.
FEWEST_STORED, MOST_STORED, BUDGET_BYTES = 64, 255, 2**25

ALL, NONE, _OBSERVED = range(3)
# A *rank* is a byte for each slot. It tells so many codes apart; all others share one rank.
_CODES_AT_ONCE = 254
_MISSING_RANK, _OTHER_RANK, _FIRST_RANK, _LAST_RANK = 0, 1, 2, 255


class Sets(NamedTuple):
    """Chosen levels of every chain, numbered throughout: each such number is a *cut*.

    Chain c owns the cuts first[c] (its level 0) to first[c + 1] - 1. Rows sit at *slots*.
    """

    first: Ints  # [chain]
    level: Ints  # [cut]: its level in the context
    stride: Ints  # [chain]: every so many of its cuts is stored
    counts: Mask  # [chain]: whether it is a condition, and not a member of a set of labels
    table: BitTable  # [set, word]
    stored: Codes  # [cut]: the set in the table that it starts from
    begin: Codes  # [cut]: it also drops order[begin:end]
    end: Codes
    order: Codes  # slots, in the order of dropping, of each chain that stores only some cuts


@step
def restrict(sets: Sets, out: Bits, rows: Bits, cut: int) -> None:
    """out = the rows that the cut keeps."""
    bits.set_and(out, rows, sets.table[sets.stored[cut]], 0, out.size)
    for place in range(sets.begin[cut], sets.end[cut]):
        bits.discard(out, sets.order[place])


@step
def stretch(sets: Sets, low: int, cut: int) -> tuple[int, int, int]:
    """A stored set and a stretch of `order` that make up a cut, on rows that meet `low`."""
    index = unsigned(cut)
    if not sets.order.size:
        return wide(sets.stored[index]), 0, 0
    if sets.stored[index] == sets.stored[unsigned(low)]:
        return ALL, wide(sets.end[unsigned(low)]), wide(sets.end[index])
    return wide(sets.stored[index]), wide(sets.begin[index]), wide(sets.end[index])


@step
def grain(sets: Sets, chain: int, low: int, high: int) -> int:
    """The step in which to go through a range: over stored cuts alone, while it holds several."""
    stride: int = sets.stride[chain]
    return stride if high - low > 2 * stride else 1


@step
def snap(sets: Sets, chain: int, cut: int, low: int, size: int) -> int:
    """The last cut of this grain up to `cut`, or the next one if that is not above `low`."""
    if size > 1:
        cut -= (cut - sets.first[chain]) % size
        if cut <= low:
            cut += size
    return cut


@step
def extent(sets: Sets, out: Bits, cuts: Codes) -> int:
    """out = the rows that meet one cut of each chain. Returns the number of conditions."""
    bits.copy(out, sets.table[ALL])
    used = 0
    for chain in range(cuts.size):
        if cuts[chain] > sets.first[chain]:
            restrict(sets, out, out, cuts[chain])
            used += sets.counts[chain]
    return used


@step
def keeps_all(sets: Sets, rows: Bits, cut: int) -> bool:
    """Whether the cut drops none of the rows."""
    kept = sets.table[sets.stored[cut]]
    for word in range(0, rows.size, bits.LANES):
        if bits.count_outside(rows, kept, word, word + bits.LANES):
            return False
    dropped = 0
    for place in range(sets.begin[cut], sets.end[cut]):
        dropped |= bits.has(rows, sets.order[place])
    return dropped == 0


class _Scratch(NamedTuple):
    rows: Codes  # [slot]: its row, or -1
    ranks: NDArray[np.uint8]  # [slot]
    rank_of: NDArray[np.uint8]  # [code + 1]
    by_code: Codes  # the slots that hold a row, in the order of one coding
    past: Codes  # [code + 1]: where its slots end there


@step
def _rank_slots(codes: Codes, scratch: _Scratch) -> None:
    """Give each slot a byte, after which a set takes one vector comparison for 64 rows."""
    rows, ranks, rank_of = scratch.rows, scratch.ranks, scratch.rank_of
    for slot in range(unsigned(rows.size)):
        ranks[slot] = rank_of[unsigned(codes[unsigned(max(rows[slot], 0))] + 1)]


@step
def _sort_slots(codes: Codes, bins: int, scratch: _Scratch) -> None:
    """A counting sort, which serves both chains of a coding."""
    rows, past, place = scratch.rows, scratch.past, 0
    past[: bins + 1] = 0
    for row in rows:
        if row >= 0:
            past[unsigned(codes[unsigned(row)] + 1)] += 1
    for index in range(unsigned(bins + 1)):
        past[index], place = place, place + past[index]
    for slot in range(rows.size):
        if rows[slot] >= 0:
            index = unsigned(codes[unsigned(rows[slot])] + 1)
            scratch.by_code[unsigned(past[index])] = slot
            past[index] += 1


@step
def _list_drops(chains: Chains, sets: Sets, chain: int, start: int, scratch: _Scratch) -> None:
    """Put the slots in `order` from `start` on, missing cells first, and give each cut its own."""
    past, bins = scratch.past, chains.bins[chains.coding[chain]]
    missing, count, rising = past[0], past[bins], chains.operator[chain] == ABOVE
    for place in range(count):
        source = place if rising or place < missing else count + missing - 1 - place
        sets.order[unsigned(start + place)] = scratch.by_code[unsigned(source)]
    begin = start
    for cut in range(sets.first[chain] + 1, sets.first[chain + 1]):
        level = sets.level[cut]
        end = start + (past[level] if rising else count + missing - past[bins - level])
        if sets.stored[cut] != sets.stored[cut - 1]:
            begin = end
        sets.begin[cut], sets.end[cut] = begin, end
    sets.begin[sets.first[chain]] = sets.end[sets.first[chain]] = start


@step
def _map_codes(chains: Chains, sets: Sets, chain: int, scratch: _Scratch) -> None:
    """For each code of an ordered chain, how many of its stored cuts keep it."""
    bins, low = chains.bins[chains.coding[chain]], sets.first[chain]
    cut = scratch.rank_of[0] = 0
    for level in range(bins):
        following = low + cut + 1
        if following < sets.first[chain + 1] and sets.level[following] == level:
            cut += 1
        code = depth(chains.operator[chain], 0, bins, level)
        scratch.rank_of[code + 1] = cut // sets.stride[chain]


@step
def _map_batch(bins: int, batch: int, scratch: _Scratch) -> None:
    """Rank one batch of a coding's codes in their order."""
    scratch.rank_of[0] = _MISSING_RANK
    for code in range(bins):
        own = code - batch * _CODES_AT_ONCE
        scratch.rank_of[code + 1] = _FIRST_RANK + own if 0 <= own < _CODES_AT_ONCE else _OTHER_RANK


@step
def _fill_all(sets: Sets, scratch: _Scratch) -> None:
    """The set of the slots that hold a row."""
    everyone, ranks = sets.table[ALL], scratch.ranks
    everyone[:] = ~np.uint64(0)
    for slot in range(ranks.size):
        ranks[slot] = scratch.rows[slot] >= 0
    bits.set_ranked(everyone, everyone, ranks, 1, 1)


@step
def _kept_ranks(chains: Chains, chain: int, level: int) -> tuple[int, int]:
    """The least and the greatest rank that a level keeps, where slots are ranked by code.

    For != it is the rank that it drops.
    """
    if chains.operator[chain] == ABOVE:
        return _FIRST_RANK + level, _LAST_RANK
    if chains.operator[chain] == AT_MOST:
        return _FIRST_RANK, _FIRST_RANK + chains.bins[chains.coding[chain]] - 1 - level
    rank = _FIRST_RANK + chains.value[chain] % _CODES_AT_ONCE
    return rank, rank


@step
def _store_sets(
    chains: Chains, sets: Sets, scratch: _Scratch, chain: int, by_code: bool, free: int
) -> int:
    """Store a chain's sets in the table from the set `free` on. Returns the next free one."""
    table, stride = sets.table, sets.stride[chain]
    low, past = sets.first[chain], sets.first[chain + 1]
    for cut in range(low + stride, past, stride):
        if by_code:
            least, most = _kept_ranks(chains, chain, sets.level[cut])
        else:
            least, most = (cut - low) // stride, _LAST_RANK
        bits.set_ranked(table[free], table[ALL], scratch.ranks, least, most)
        if chains.operator[chain] == UNEQUAL:
            bits.set_minus(table[free], table[_OBSERVED], table[free], 0, table.shape[1])
        for later in range(cut, min(cut + stride, past)):
            sets.stored[later] = free
        free += 1
    return free


@kernel
def _fill(chains: Chains, sets: Sets, scratch: _Scratch) -> None:
    """Fill the table and the lists."""
    _fill_all(sets, scratch)
    table, free, listed, in_order = sets.table, _OBSERVED + 1, 0, -1
    ranked = (-1, -1)  # the coding and the batch of codes that the ranks stand for, if any
    for chain in range(sets.stride.size):
        if sets.first[chain + 1] == sets.first[chain] + 1:
            continue
        coding, stride = chains.coding[chain], sets.stride[chain]
        bins, batch = chains.bins[coding], chains.value[chain] // _CODES_AT_ONCE
        # Where its codes fit a byte, one pass over a coding serves all its chains.
        by_code = chains.operator[chain] > AT_MOST or (bins <= _CODES_AT_ONCE and stride == 1)
        if not by_code or ranked != (coding, batch):
            if by_code:
                _map_batch(bins, batch, scratch)
            else:
                _map_codes(chains, sets, chain, scratch)
            ranked = (coding if by_code else -1, batch)
            _rank_slots(chains.codes[coding], scratch)
            bits.set_ranked(table[_OBSERVED], table[ALL], scratch.ranks, _OTHER_RANK, _LAST_RANK)
        free = _store_sets(chains, sets, scratch, chain, by_code, free)
        if stride > 1:
            if coding != in_order:
                _sort_slots(chains.codes[coding], bins, scratch)
            _list_drops(chains, sets, chain, listed, scratch)
            listed, in_order = listed + chains.codes.shape[1], coding


@kernel
def _plan(first: Ints, room: int, fewest: int, most: int, stride: Ints) -> tuple[int, int]:
    """Share out room for so many sets. Returns the table's size, and the chains that need lists."""
    long, count, listed = 0, _OBSERVED + 1, 0
    for chain in range(stride.size):
        if first[chain + 1] - first[chain] - 1 > fewest:
            long += 1
    each = min(max(room // max(1, long), fewest), most)
    for chain in range(stride.size):
        cuts = first[chain + 1] - first[chain] - 1
        stride[chain] = max(cuts - 1, 0) // each + 1
        count += cuts // stride[chain]
        if stride[chain] > 1:
            listed += 1
    return count, listed


def every_level(context: Context) -> tuple[Ints, Ints]:
    """`first` and `level` for all the conditions of a context."""
    counts = context.chains.top + 1
    first = np.concatenate(([0], np.cumsum(counts)))
    return first, np.arange(first[-1]) - np.repeat(first[:-1], counts)


def pack(context: Context, first: Ints, level: Ints, rows: Codes) -> Sets:
    """The sets of the chosen levels. `rows` has each slot's row, or -1 for none."""
    words, stride = len(rows) // 64, np.empty(context.size, np.int64)
    count, listed = _plan(first, BUDGET_BYTES // (8 * words), FEWEST_STORED, MOST_STORED, stride)
    if 8 * count * words > limits.PACKED_BYTES:
        raise InputError(
            f"The conditions would take {8 * count * words / 2**30:.0f} GiB; the limit is "
            f"{limits.PACKED_BYTES // 2**30} GiB. Leave out columns of many values with --exclude."
        )
    # A list is no larger than its chain's sets, so under the limit its places fit 31 bits.
    stored, begin, end = np.zeros((3, len(level)), np.int32)
    order = np.empty(listed * context.rows, np.int32)
    table = bits.empty_sets(count, words)
    sets = Sets(first, level, stride, context.counts, table, stored, begin, end, order)
    bins = context.most_bins + 1
    ranks, slots = np.empty(len(rows) + bins, np.uint8), np.empty(len(rows) + bins, np.int32)
    scratch = _Scratch(rows, ranks[bins:], ranks[:bins], slots[bins:], slots[:bins])
    _fill(context.chains, sets, scratch)
    return sets


def pack_rows(context: Context, rows: Mask) -> Sets:
    """The sets of all conditions over some of the rows, in their order."""
    taken = np.flatnonzero(rows).astype(np.int32)
    padding = 64 * bits.LANES - len(taken) % (64 * bits.LANES)
    return pack(context, *every_level(context), np.pad(taken, (0, padding), constant_values=-1))
