"""A packed problem's codings as the axes of cross tables (cells.py), each at a few resolutions.

Codes are counted from the missing cells here, so that code c is at c + 1. Where the bins lie
affects only how sharp the bounds are.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.arrays import Ints
from abduce.fca.chains import ABOVE, AT_MOST, EQUAL
from abduce.kernels.structs import Structs
from abduce.packed.forms import OBJECTIVE
from abduce.packed.layout import Packed
from abduce.solvers.search.cells import CHUNK, MOST_BINS, Axes, Piece

RESOLUTIONS = (MOST_BINS, 32, 22, 16, 12)
WHOLE = 0  # the piece of a chain that is not in use
_MOST_AMOUNT, _MOST_SUM = 2**16 - 1, 2**30
_SAMPLE = 8192  # rows, and cuts, by which bins are placed
# How much narrower the bins at both ends are, where all other conditions still keep many rows.
_TAPER = 0.5

Map = Callable[..., Iterable[Any]]


class Axis(NamedTuple):
    number: int  # in `Axes`
    size: int
    pieces: dict[int, tuple[int, int]]  # each chain's first and last
    most: dict[int, int]  # the positive weight in each chain's first piece


class _Binned(NamedTuple):
    bins: NDArray[np.uint8]  # [slot]
    size: int
    pieces: dict[int, Structs]  # of each chain
    most: dict[int, int]


def open_codings(packed: Packed) -> dict[int, list[int]]:
    """The chains that have any cut, by their coding."""
    found: dict[int, list[int]] = {}
    for chain in np.flatnonzero(packed.ranges[0] < packed.ranges[1]).tolist():
        found.setdefault(int(packed.problem.context.chains.coding[chain]), []).append(chain)
    return found


def _kept(packed: Packed, chain: int, cuts: Ints) -> Ints:
    """The codes that these cuts keep, as a start and a stop."""
    chains, levels = packed.problem.context.chains, packed.sets.level[cuts]
    start, stop = chains.value[chain] + 1, chains.bins[chains.coding[chain]] + 1
    ends = {ABOVE: (levels + 1, stop), AT_MOST: (1, stop - levels), EQUAL: (start, start + levels)}
    return np.array(np.broadcast_arrays(*ends[int(chains.operator[chain])]))


def _edges(sample: Ints, ends: Ints, stop: int, bins: int) -> Ints:
    """Where bins start and stop: at some of these ends of cuts, by a sorted sample of the codes."""
    ends = ends[(ends > 1) & (ends < stop)]
    if len(ends) >= bins:
        even, observed = np.arange(1, bins) / bins, np.append(sample[sample > 0], stop)
        shares = even - _TAPER * np.sin(2 * np.pi * even) / (2 * np.pi)
        places = np.searchsorted(ends, observed[(shares * len(observed)).astype(int)])
        ends = ends[np.minimum(places, len(ends) - 1)]
    return np.union1d(ends, [1, stop])


def _pieces(packed: Packed, chain: int, edges: Ints, before: Ints) -> Structs:
    """A chain's runs of cuts with the same outer bins. `before` counts rows before each edge."""
    low, high = packed.ranges[0, chain] + 1, packed.ranges[1, chain]
    # A run can start only where an edge is crossed, from one side or from the other.
    near = low + np.searchsorted(packed.sets.level[low : high + 1], [edges - 1, edges[-1] - edges])
    cuts = np.union1d(near[near <= high], low)
    start, stop = _kept(packed, chain, cuts)
    outer = np.array([np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, stop)])
    new = np.diff(outer, prepend=-1).any(axis=0)
    loosest, outer = cuts[new], outer[:, new]
    tightest = np.append(loosest[1:] - 1, high)
    start, stop = _kept(packed, chain, tightest)
    inner = np.searchsorted(edges, start), np.searchsorted(edges, stop, "right") - 1
    rows = [np.maximum(before[stop] - before[start], 0.5) for start, stop in (outer, inner)]
    return np.array(list(zip(loosest, tightest, *outer, *inner, *rows, strict=True)), Piece.dtype)


def _binned(packed: Packed, positive: Ints, coding: int, chains: list[int]) -> list[_Binned]:
    """A coding at each resolution. `positive` has the weights of the first slots."""
    context = packed.problem.context
    codes, stop = context.chains.codes[coding], int(context.chains.bins[coding]) + 1
    sample = np.sort(codes[:: len(codes) // _SAMPLE + 1]) + 1
    spans = zip(chains, *packed.ranges[:, chains].tolist(), strict=True)
    some = [(own, np.arange(high, low, (low - high) // _SAMPLE)) for own, low, high in spans]
    ends = np.unique(np.hstack([_kept(packed, chain, cuts) for chain, cuts in some]))
    # Missing cells have a bin of their own, since every cut drops them.
    first = np.zeros(int(codes.min() < 0), int)
    grids = {
        len(edges): edges
        for bins in RESOLUTIONS
        for edges in [np.append(first, _edges(sample, ends, stop, bins))]
    }
    finest = np.unique(np.concatenate([[0], *grids.values()]))
    table = np.repeat(np.arange(len(finest) - 1, dtype=np.uint8), np.diff(finest))
    fine, found = np.roll(table, -1).take(codes).take(packed.rows), []
    held = np.zeros(len(finest), np.int64)
    np.add.at(held[1:], fine[: len(positive)], positive)
    # Among tied values, asking for fewer bins can give more.
    for edges in sorted(grids.values(), key=len, reverse=True):
        before, weight = np.searchsorted(sample, edges), held.cumsum()[finest.searchsorted(edges)]
        pieces = {chain: _pieces(packed, chain, edges, before) for chain in chains}
        most = {
            chain: int(weight[own[0]["outer_stop"]] - weight[own[0]["outer_start"]])
            for chain, own in pieces.items()
        }
        coarse = np.maximum(np.searchsorted(edges, finest, "right") - 1, 0).astype(np.uint8)
        found.append(_Binned(coarse.take(fine), len(edges) - 1, pieces, most))
    return found


def _amounts(weights: Ints, round_up: bool) -> tuple[NDArray[np.uint16], int]:
    """Weights of one side in a unit, such that each fits 16 bits and their sum 31."""
    unit = max(-(-int(weights.max(initial=1)) // _MOST_AMOUNT), -(-int(weights.sum()) // _MOST_SUM))
    unit = max(unit, int(np.gcd.reduce(weights)))
    return ((weights + (unit - 1) * round_up) // unit).astype(np.uint16), unit


def axes_of(packed: Packed, each: Map = map) -> tuple[Axes, list[list[Axis]]]:
    """The axes, and those of each open coding from the finest to the coarsest."""
    weights = packed.forms.weights[OBJECTIVE]
    middle = int(packed.forms.loss[OBJECTIVE]["stop"]) * 64
    middle += -middle % CHUNK
    sides = _amounts(weights[:middle], True), _amounts(-weights[middle:], False)
    opened, binning = open_codings(packed), partial(_binned, packed, weights[:middle])
    pieces, count = [Piece.zeros(1)], 1
    pieces[WHOLE]["outer_stop"] = pieces[WHOLE]["inner_stop"] = 2 * MOST_BINS  # past any bin
    bins = np.empty((len(RESOLUTIONS) * len(opened), len(weights)), np.uint8)
    sizes: list[int] = []
    codings: list[list[Axis]] = []
    for resolutions in each(binning, opened, opened.values()):
        codings.append([])
        for binned in resolutions:
            axis = Axis(len(sizes), binned.size, {}, binned.most)
            for chain, own in binned.pieces.items():
                axis.pieces[chain] = count, (count := count + len(own)) - 1
            bins[axis.number] = binned.bins
            sizes.append(binned.size)
            pieces += binned.pieces.values()
            codings[-1].append(axis)
    axes = Axes(
        bins,
        np.array(sizes, np.int64),
        np.concatenate(pieces).astype(Piece.dtype),
        np.concatenate([amounts for amounts, _ in sides]),
        np.array([unit for _, unit in sides]),
        np.array([0, middle, len(weights)]),
    )
    return axes, codings
