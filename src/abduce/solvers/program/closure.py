"""The rows that make the program's s an extent, as formulation.py states them."""

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import CodeTable, Ints
from abduce.fca.chains import EQUAL, Chains, depth
from abduce.kernels.jit import kernel, step
from abduce.packed.levels import UNWANTED, WANTED
from abduce.solvers.program.matrix import Rows


@kernel
def fill_droppers(
    chains: Chains, free: Ints, starts: Ints, levels: Ints, rows: Ints, out: CodeTable
) -> None:
    """out[row, f] = the loosest variable of the f-th free chain that drops the row, or -1."""
    for place in range(free.size):
        chain, past = free[place], starts[place + 1]
        coding, operator, value = chains.coding[chain], chains.operator[chain], chains.value[chain]
        for index in range(rows.size):
            kept = depth(operator, value, chains.bins[coding], chains.codes[coding, rows[index]])
            low, high = starts[place], past
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if levels[middle] <= kept else (low, middle)
            out[index, place] = low if low < past else -1


@step
def _put(out: Rows, count: Ints, variable: int, value: float) -> None:
    """Add an entry to the row in hand. `count` holds the finished rows, and the entries."""
    out.variables[count[1]], out.values[count[1]] = variable, value
    out.lengths[count[0]] += 1
    count[1] += 1


@step
def _finish(out: Rows, count: Ints, lower: float, upper: float) -> None:
    out.lower[count[0]], out.upper[count[0]] = lower, upper
    count[0] += 1


@step
def _ends_side(chains: Chains, free: Ints, place: int) -> bool:
    """The values of a nominal column exclude one another, so together they are one side."""
    chain, following = free[place], free[min(place + 1, free.size - 1)]
    values = chains.operator[chain] == EQUAL and chains.operator[following] == EQUAL
    return chain == following or not values or chains.coding[chain] != chains.coding[following]


@kernel
def _fill(
    chains: Chains,
    free: Ints,
    starts: Ints,
    droppers: CodeTable,
    signs: NDArray[np.uint8],
    out: Rows,
    count: Ints,
) -> None:
    side = 0
    for place in range(free.size):
        for x in range(starts[place], starts[place + 1] - 1):
            _put(out, count, x, 1.0)
            _put(out, count, x + 1, -1.0)
            _finish(out, count, 0.0, np.inf)
        if _ends_side(chains, free, place):
            if place > side:
                for value in range(side, place + 1):
                    _put(out, count, starts[value], 1.0)
                _finish(out, count, -np.inf, 1.0)
            side = place + 1
    for group in range(signs.size):
        s = starts[free.size] + group
        for place in range(free.size if signs[group] & WANTED else 0):
            if droppers[group, place] >= 0:
                _put(out, count, droppers[group, place], 1.0)
            if out.lengths[count[0]] and _ends_side(chains, free, place):
                _put(out, count, s, 1.0)
                _finish(out, count, -np.inf, 1.0)
        if signs[group] & UNWANTED:
            _put(out, count, s, 1.0)
            for place in range(free.size):
                if droppers[group, place] >= 0:
                    _put(out, count, droppers[group, place], 1.0)
            _finish(out, count, 1.0, np.inf)


def closure_rows(
    chains: Chains, free: Ints, starts: Ints, droppers: CodeTable, signs: NDArray[np.uint8]
) -> Rows:
    """For ascending free chains whose x begin at `starts`, followed by one s for each group."""
    most = int(starts[-1]) + droppers.size + len(signs) + 1
    lengths, lower, upper = np.zeros(most, np.int32), np.empty(most), np.empty(most)
    variables, values = np.empty(3 * most, np.int32), np.empty(3 * most)
    out, count = Rows(lengths, lower, upper, variables, values), np.zeros(2, np.int64)
    _fill(chains, free, starts, droppers, signs, out, count)
    rows, used = count.tolist()
    return Rows(lengths[:rows], lower[:rows], upper[:rows], variables[:used], values[:used])
