"""The one scaling between a program and HiGHS, whose tolerances are absolute.

Every step keeps all solutions, and some admit more. So "infeasible" and a bound hold for the
program itself, and a solution holds only once the caller has checked it.
"""

from math import fsum
from typing import NamedTuple

import numpy as np

from abduce.arrays import Floats, Ints, Mask
from abduce.solvers.program.matrix import Matrix, Rows

# The absolute sum of a scaled row. A row of whole numbers within it needs no scaling.
_MASS = 2.0**20
# HiGHS cannot tell larger numbers from whole ones.
_LARGEST_INTEGER = 2.0**24


class Precision(NamedTuple):
    room: float  # by which a scaled row is loosened
    least: float  # smaller coefficients move into the row's bounds
    span: float  # the size that a scaled variable gets


# For proofs: so far from HiGHS's tolerances that these cannot cut a solution off.
COARSE = Precision(2.0**-10, 2.0**-14, 2.0**6)
# For values that must hold on the rows as they are, and for files.
FINE = Precision(0.0, 2.0**-28, _MASS)


class Scaled(NamedTuple):
    rows: Rows
    lower: Floats
    upper: Floats
    integer: Mask
    units: Floats  # a variable is HiGHS's value times this
    mild: bool = False  # whether it needed no scaling


def _power_of_two(sizes: Floats) -> Floats:
    return np.ldexp(1.0, np.frexp(sizes)[1])


def tightened(
    values: Floats, floor: float, lower: Floats, upper: Floats, binary: Mask
) -> tuple[Floats, float]:
    """The row `values >= floor`, with big constants on binaries cut to what has their effect."""
    used = values != 0
    if not used.any():
        return values, float(floor > 0)
    worst = np.select([values > 0, used], [lower, upper])
    best = np.select([values > 0, used], [upper, lower])
    # A weight that meets the row alone need be no larger than what the row lacks at worst.
    lacking = fsum([floor, *(-values * worst).tolist()])
    if lacking <= 0:
        return np.zeros(len(values)), 0.0
    cut = np.where(binary, np.clip(values, -lacking, lacking), values)
    if (cut != values).any():
        values, floor = cut, fsum([lacking, *(cut * worst).tolist()])
    # One that the row cannot do without need only exceed what the row has to spare at best.
    spare = fsum([-floor, *(values * best).tolist()])
    if spare < 0:
        return np.zeros(len(values)), 1.0
    most = max(2 * spare, np.abs(values[used]).min())
    cut = np.where(binary, np.clip(values, -most, most), values)
    return cut, fsum([-spare, *(cut * best).tolist()]) if (cut != values).any() else floor


def _spans(program: Matrix, rows: Rows, row: Ints) -> Floats:
    """The size at which each variable matters: where it balances the other terms of its rows."""
    reach = np.maximum(np.abs(program.lower), np.abs(program.upper))
    nearest = np.abs(np.clip(0, program.lower, program.upper))
    spans: Floats = (reach == 1).astype(np.float64)
    sizes = np.abs(rows.values)
    ends = np.nan_to_num(np.abs([rows.lower, rows.upper]), posinf=0).max(axis=0)
    # Sizes spread from the subgroup's variables first, and only then from the rows' bounds.
    for known in (np.zeros(len(ends)), ends):
        while True:
            mass = known + np.bincount(row, sizes * spans[rows.variables], len(ends))
            open_ = (spans[rows.variables] == 0) & (mass[row] > 0) & (sizes > 0)
            if not open_.any():
                break
            found, place = np.unique(rows.variables[open_], return_inverse=True)
            wanted = np.log(np.maximum(mass, ends)[row[open_]] / sizes[open_])
            low, high = np.full(len(found), np.inf), np.full(len(found), -np.inf)
            np.minimum.at(low, place, wanted)
            np.maximum.at(high, place, wanted)
            middle = np.clip(np.exp((low + high) / 2), nearest[found], reach[found])
            spans[found] = np.where(middle > 0, middle, 1)
    spans = np.where(spans > 0, spans, np.maximum(nearest, 1))
    spans[program.integer] = np.maximum(spans[program.integer], 1)
    return spans


def scaled(program: Matrix, precision: Precision) -> Scaled:
    rows, lower, upper = program.rows(), program.lower, program.upper
    sizes, units = np.abs(rows.values), np.ones(len(lower))
    if (sizes == 1).all() and upper.max(initial=0) <= 1 and lower.min(initial=0) >= 0:
        return Scaled(rows, lower, upper, program.integer, units, True)
    count = len(rows.lengths)
    row = np.arange(count).repeat(rows.lengths)
    spans = units if ((lower == 0) & (upper == 1)).all() else _spans(program, rows, row)
    integer = program.integer & (spans <= _LARGEST_INTEGER)
    units = np.where(integer | (spans == 1), 1, _power_of_two(spans / precision.span))
    lower, upper, values = lower / units, upper / units, rows.values * units[rows.variables]

    mass = np.bincount(row, sizes * spans[rows.variables], count).astype(np.float64)
    rough = (mass > _MASS) | (np.bincount(row, values != np.rint(values), count) > 0)
    factor = np.where(rough, _MASS / _power_of_two(mass), 1)
    values, room = values * factor[row], precision.room * rough
    floors, ceilings = rows.lower * factor - room, rows.upper * factor + room

    small = (np.abs(values) < precision.least) & (values != 0)
    ends = values[small] * np.array([lower, upper])[:, rows.variables[small]]
    floors -= np.bincount(row[small], ends.max(axis=0), count)
    ceilings -= np.bincount(row[small], ends.min(axis=0), count)
    kept = ~small & (values != 0)
    lengths = np.bincount(row[kept], minlength=count).astype(np.int32)
    rows = Rows(lengths, floors, ceilings, rows.variables[kept], values[kept])
    return Scaled(
        rows, lower, upper, integer, units, not rough.any() and sizes.max(initial=0) <= 1e5
    )
