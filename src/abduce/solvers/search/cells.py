"""Bounds from the cross table of a few columns, which one pass over the rows fills.

Each column is an *axis* of coarse bins. The cuts of a chain fall into *pieces*. No cut of a piece
keeps a row outside its outer bins, and each keeps all rows of its inner ones:

    bins of age      | to 20 | to 35 | to 50 | more |
    age > 20 ... 34           [------ outer -------]
                                      [-- inner ---]

With running sums, the plain bound of bounds.py is then a few look-ups, however long the table is.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import CodeTable, Ints, IntTable
from abduce.kernels import bits
from abduce.kernels.jit import kernel, step, unsigned, wide
from abduce.kernels.structs import CStruct, Structs

MOST_AXES, MOST_BINS = 5, 64
POSITIVE, NEGATIVE, _UNKNOWN = 0, 1, -1
CHUNK = 64 * bits.LANES  # the slots of a vector; every side is a whole number of them


class Piece(CStruct):
    loosest: int  # its first cut
    tightest: int
    outer_start: int
    outer_stop: int
    inner_start: int
    inner_stop: int
    outer_rows: float  # in a sample
    inner_rows: float


class Axes(NamedTuple):
    bin: Annotated[NDArray[np.uint8], 2]  # [axis, slot]
    size: Ints  # [axis]: its number of bins
    pieces: Annotated[Structs, Piece]
    amount: NDArray[np.uint16]  # [slot]: its weight in units; rounded up if positive, else down
    unit: Ints  # [side]
    start: Ints  # [side]: its first slot, and then the number of slots


class Sheet(NamedTuple):
    """One thread's scratch space."""

    sums: CodeTable  # [side, cell]: the amounts in all cells up to this one, along every axis
    stride: Ints  # [place of an axis]
    cell: NDArray[np.uint32]  # [slot of a chunk]
    corners: IntTable  # their cells, and their signs
    stack: Annotated[Ints, 3]  # [depth, end, chain]: ranges of pieces; two chains for each axis
    known: IntTable  # [depth, side]: the node's weight there, or _UNKNOWN


def new_sheet(cells: int) -> Sheet:
    depth = 2 * MOST_AXES * (MOST_BINS.bit_length() + 1)
    return Sheet(
        np.empty((2, cells), np.int32),
        np.empty(MOST_AXES, np.int64),
        np.empty(CHUNK, np.uint32),
        np.empty((2, 2**MOST_AXES), np.int64),
        np.empty((depth, 2, 2 * MOST_AXES), np.int64),
        np.empty((depth, 2), np.int64),
    )


@step
def _tabulate(axes: Axes, sheet: Sheet, chosen: Ints, side: int, cells: int) -> None:
    sums, cell = sheet.sums[side], sheet.cell
    for index in range(unsigned(cells)):
        sums[index] = 0
    for start in range(axes.start[side], axes.start[side + 1], CHUNK):
        for index in range(unsigned(CHUNK)):
            cell[index] = 0
        for place in range(chosen.size):
            bins, stride = axes.bin[chosen[place], start:], np.uint32(sheet.stride[place])
            for index in range(unsigned(CHUNK)):
                cell[index] += bins[index] * stride
        amounts = axes.amount[start:]
        for index in range(unsigned(CHUNK)):
            sums[cell[index]] += amounts[index]


@step
def _accumulate(axes: Axes, sheet: Sheet, chosen: Ints, side: int, cells: int) -> None:
    sums, size = sheet.sums[side], axes.size[chosen[0]]
    for start in range(0, cells, size):
        total = 0  # kept in a register, since each cell waits for the one before
        for index in range(unsigned(start), unsigned(start + size)):
            total = sums[index] = total + sums[index]
    for place in range(1, chosen.size):
        stride = sheet.stride[place]
        block = stride * axes.size[chosen[place]]
        for start in range(0, cells, block):
            for row in range(start, start + block - stride, stride):
                earlier, later = sums[row:], sums[row + stride :]
                for index in range(unsigned(stride)):
                    later[index] += earlier[index]


@step
def _weight(axes: Axes, sheet: Sheet, count: int, side: int, depth: int) -> int:
    """A node's positive weight in its outer bins, or its negative weight in its inner ones."""
    ends, cells, signs, corners = sheet.stack[depth, side], sheet.corners[0], sheet.corners[1], 1
    cells[0], signs[0] = 0, 1
    for place in range(count):
        one = axes.pieces[unsigned(ends[unsigned(2 * place)])]
        other = axes.pieces[unsigned(ends[unsigned(2 * place + 1)])]
        if side == POSITIVE:
            start = max(one.outer_start, other.outer_start)
            stop = min(one.outer_stop, other.outer_stop)
        else:
            start = max(one.inner_start, other.inner_start)
            stop = min(one.inner_stop, other.inner_stop)
        if start >= stop:
            return 0
        stride = sheet.stride[unsigned(place)]
        for corner in range(unsigned(corners)):
            mirror = corner + unsigned(corners)
            cells[mirror], signs[mirror] = cells[corner] + (start - 1) * stride, -signs[corner]
            cells[corner] += (stop - 1) * stride
        corners *= 2 if start else 1
    total = 0
    for corner in range(unsigned(corners)):
        total += signs[corner] * sheet.sums[side, unsigned(cells[corner])]
    return wide(total * axes.unit[side])


@step
def _widest(axes: Axes, ranges: IntTable, count: int) -> int:
    """The chain whose range leaves the largest share of its rows in doubt; -1 if none splits."""
    widest, least = -1, np.inf
    for chain in range(unsigned(count)):
        low, high = unsigned(ranges[0, chain]), unsigned(ranges[1, chain])
        if low < high:
            sure = axes.pieces[high].inner_rows / axes.pieces[low].outer_rows
            if sure < least:
                widest, least = wide(chain), sure
    return widest


@step
def _reaches(axes: Axes, sheet: Sheet, count: int, need: int, depth: int) -> bool:
    known = sheet.known[unsigned(depth)]
    for side in range(2):
        if known[side] == _UNKNOWN:
            known[side] = _weight(axes, sheet, count, side, depth)
    return bool(known[POSITIVE] - known[NEGATIVE] >= need)


@step
def _within(node: IntTable, ranges: IntTable) -> bool:
    for chain in range(unsigned(ranges.shape[1])):
        if node[0, chain] < ranges[0, chain] or ranges[1, chain] < node[1, chain]:
            return False
    return True


@step
def _halve(sheet: Sheet, count: int, depth: int, chain: int) -> None:
    """Leave a range's tighter half at this depth, and put the looser half above it."""
    node, above, known = sheet.stack[unsigned(depth)], sheet.stack[unsigned(depth + 1)], sheet.known
    for other in range(unsigned(count)):
        above[0, other], above[1, other] = node[0, other], node[1, other]
    middle = (node[0, chain] + node[1, chain]) >> 1
    above[1, chain], node[0, chain] = middle, middle + 1
    known[depth + 1, POSITIVE], known[depth + 1, NEGATIVE] = known[depth, POSITIVE], _UNKNOWN
    known[depth, POSITIVE] = _UNKNOWN


@step
def _enclose(axes: Axes, sheet: Sheet, count: int, need: int, ranges: IntTable) -> int:
    """Shrink ranges around all that may reach `need`, or to nothing. Returns the nodes visited."""
    stack, chains, depth, nodes = sheet.stack, unsigned(2 * count), 0, 0
    for chain in range(chains):
        stack[0, 0, chain], stack[0, 1, chain] = ranges[0, chain], ranges[1, chain]
        ranges[0, chain], ranges[1, chain] = axes.pieces.size, -1
    sheet.known[0, POSITIVE] = sheet.known[0, NEGATIVE] = _UNKNOWN
    while depth >= 0:
        node, nodes = stack[unsigned(depth)], nodes + 1
        if not _reaches(axes, sheet, count, need, depth) or _within(node, ranges):
            depth -= 1
        else:
            widest = _widest(axes, node, 2 * count)
            if widest < 0:
                for chain in range(chains):
                    ranges[0, chain] = min(ranges[0, chain], node[0, chain])
                    ranges[1, chain] = max(ranges[1, chain], node[1, chain])
                depth -= 1
            else:
                _halve(sheet, 2 * count, depth, widest)
                depth += 1
    return nodes


@kernel
def sift(axes: Axes, sheet: Sheet, chosen: Ints, need: int, nodes: Annotated[Ints, 3]) -> int:
    """Cross the chosen axes, and shrink nodes as those of the stack. Returns the bounds taken."""
    cells, taken = 1, 0
    for place in range(chosen.size):
        sheet.stride[place] = cells
        cells *= axes.size[chosen[place]]
    for side in range(2):
        _tabulate(axes, sheet, chosen, side, cells)
        _accumulate(axes, sheet, chosen, side, cells)
    for index in range(nodes.shape[0]):
        taken += _enclose(axes, sheet, chosen.size, need, nodes[index])
    return taken
