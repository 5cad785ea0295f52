"""A search that takes the columns a few at a time, for tables that are much longer than wide.

Under a length limit, every description uses one small set of codings. The cross table of that set
(cells.py) rules out nearly all of its descriptions. What is left becomes nodes for the tree.
Constraints play no part until then, which can only leave more.
"""

import threading
from itertools import combinations, product
from math import comb, inf, prod

import numpy as np

from abduce.arrays import Codes, Ints
from abduce.fca.chains import ABOVE, AT_MOST, EQUAL
from abduce.packed.layout import Packed
from abduce.solvers.search.axes import WHOLE, Axis, Map, axes_of, open_codings
from abduce.solvers.search.cells import MOST_AXES, new_sheet, sift

# The cells of a first table, which stays in the processor's second cache, and of a finer one for
# what that leaves.
_CELLS = (50_000, 600_000)
# With less than this many times the need in positive weight, a chain is quicker in a tree.
_NARROW = 1.5
_MOST_VALUES = 8  # of a nominal coding, since each combination of values is bounded by itself
_MOST_SETS = 1_000_000
# The effort of a row, a cell and a bound, and of the rest of a set.
_PER_ROW, _PER_CELL, _PER_BOUND, _PER_SET = 0.6, 3, 50, 250_000
_PER_BINNING = 10  # of a row of one coding
_OPERATORS = ({EQUAL}, {ABOVE}, {AT_MOST}, {ABOVE, AT_MOST})

Way = tuple[tuple[int, ...], ...]  # the chains in use, for each coding of a set


def _table_effort(rows: int, cells: int, bounds: int) -> float:
    return _PER_ROW * rows + _PER_CELL * cells + _PER_BOUND * bounds + _PER_SET


def least_effort(packed: Packed) -> float:
    """About what the cross tables alone would take; infinite where they do not apply."""
    context, limit = packed.problem.context, packed.criteria.limit
    if context.members or limit > MOST_AXES:
        return inf
    codings = open_codings(packed).values()
    if any(set(context.chains.operator[own].tolist()) not in _OPERATORS for own in codings):
        return inf
    count = sum(comb(len(codings), size) for size in range(1, limit + 1))
    each = _table_effort(context.rows, _CELLS[0], 0)
    binning = _PER_BINNING * context.rows * len(codings)
    return binning + count * each if 0 < count <= _MOST_SETS else inf


def _among(axis: Axis, chains: list[int]) -> Axis:
    return axis._replace(pieces={chain: axis.pieces[chain] for chain in chains})


def _fitting(codings: list[list[Axis]], cells: int) -> list[Axis]:
    """The finest axes whose table has at most so many cells, or else the coarsest."""
    left = [list(own) for own in codings]
    while prod(own[0].size for own in left) > cells and any(own[1:] for own in left):
        max((own for own in left if own[1:]), key=lambda own: own[0].size).pop(0)
    return [own[0] for own in left]


class Crossing:
    """Sifts sets of codings for what reaches a positive need, from any number of threads."""

    def __init__(self, packed: Packed, need: int, each: Map = map) -> None:
        self.packed, self._local = packed, threading.local()
        if "axes" not in packed.derived:
            packed.derived["axes"] = axes_of(packed, each)
        self.axes, codings = packed.derived["axes"]
        self.codings: list[list[Axis]] = []
        self.narrow: list[int] = []
        for axes in codings:
            most = axes[0].most
            wide = [chain for chain in most if most[chain] >= _NARROW * need]
            wide = wide if len(wide) <= _MOST_VALUES else []
            self.narrow += [chain for chain in most if chain not in wide and most[chain] >= need]
            if wide:
                self.codings.append([_among(axis, wide) for axis in axes])

    def rest(self) -> list[Codes]:
        """Nodes for what no set holds: the empty description, and those with a narrow chain."""
        nodes, ranges = [self.packed.ranges[[0, 0]]], self.packed.root()
        for chain in self.narrow:
            nodes.append(ranges.copy())
            nodes[-1][0, chain] += 1
            ranges[1, chain] = ranges[0, chain]
        return nodes

    def sets(self) -> list[tuple[int, ...]]:
        sizes, places = range(self.packed.criteria.limit, 0, -1), range(len(self.codings))
        return [own for size in sizes for own in combinations(places, size)]

    def _ways(self, axes: list[Axis]) -> list[Way]:
        """The chains of each axis that can be used together. Two values would leave no rows."""
        operator, limit = self.packed.problem.context.chains.operator, self.packed.criteria.limit
        uses: list[list[tuple[int, ...]]] = [[(chain,) for chain in axis.pieces] for axis in axes]
        for axis, own in zip(axes, uses, strict=True):
            if len(axes) < limit and len(own) == 2 and operator[own[0][0]] != EQUAL:
                own.append(tuple(axis.pieces))
        return [way for way in product(*uses) if sum(map(len, way)) <= limit]

    def _node(self, chains: list[int], pieces: Ints) -> Codes:
        """These ranges of pieces, widened to stored cuts, which are far cheaper to work with."""
        node, (first, last) = self.packed.ranges[[0, 0]], self.packed.ranges[:, chains]
        stride, ends = self.packed.sets.stride[chains], self.axes.pieces[pieces]
        low, high = ends[0]["loosest"] - first, ends[1]["tightest"] - first
        node[0, chains] = first + np.maximum(low - low % stride, 1)
        node[1, chains] = np.minimum(first + high + -high % stride, last)
        return node

    def _cross(self, axes: list[Axis], ways: list[Way], need: int) -> tuple[dict[Way, Ints], float]:
        """The ranges of pieces that one table leaves of each way; and the effort."""
        cells, rows = prod(axis.size for axis in axes), self.packed.problem.context.rows
        if not hasattr(self._local, "sheet") or self._local.sheet.sums.shape[1] < cells:
            self._local.sheet = new_sheet(max(cells, *_CELLS))
        ranges = [
            axis.pieces[use[side]] if side < len(use) else (WHOLE, WHOLE)
            for way in ways
            for axis, use in zip(axes, way, strict=True)
            for side in (0, 1)
        ]
        nodes = np.array(ranges).reshape(len(ways), -1, 2).transpose(0, 2, 1).copy()
        chosen = np.array([axis.number for axis in axes])
        bounds = sift(self.axes, self._local.sheet, chosen, need, nodes)
        left = {ways[index]: nodes[index] for index in np.flatnonzero(nodes[:, 1, 0] >= 0)}
        return left, _table_effort(rows, cells, bounds)

    def sift(self, codings: tuple[int, ...], need: int) -> tuple[list[Codes], int]:
        """Nodes that hold all that uses just these codings and reaches `need`; and the effort."""
        coarse, fine = (_fitting([self.codings[own] for own in codings], most) for most in _CELLS)
        left, effort = self._cross(coarse, self._ways(coarse), need)
        if left and fine != coarse:
            left, more = self._cross(fine, list(left), need)
            effort += more
        nodes = [self._node([*sum(way, ())], own[:, own[0] != WHOLE]) for way, own in left.items()]
        return nodes, int(effort)
