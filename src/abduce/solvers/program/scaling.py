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
_MILD = 1e5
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
    factors: Floats | float = 1.0  # HiGHS's row is the program's times this


def _power_of_two(sizes: Floats) -> Floats:
    return np.ldexp(1.0, np.frexp(sizes)[1])


def tightened(
    values: Floats, floor: float, lower: Floats, upper: Floats, binary: Mask
) -> tuple[Floats, float]:
    """The row `values >= floor`, with big constants on binaries cut to what has their effect."""
    used = values != 0
    if not used.any():
        return values, float(floor > 0)
    lower, upper = np.where(used, lower, 0), np.where(used, upper, 0)
    worst, best = np.where(values > 0, lower, upper), np.where(values > 0, upper, lower)
    # A weight that meets the row alone need be no larger than what the row lacks at worst.
    lacking = fsum([floor, *(-values * worst).tolist()])
    if lacking <= 0:
        return np.zeros(len(values)), 0.0
    cut = np.where(binary, np.minimum(np.maximum(values, -lacking), lacking), values)
    if (cut != values).any():
        values, floor = cut, fsum([lacking, *(cut * worst).tolist()])
    # One that the row cannot do without need only exceed what the row has to spare at best.
    spare = fsum([-floor, *(values * best).tolist()])
    if spare < 0:
        # Products with other bounds than 0 and 1 are rounded, so only HiGHS's room can tell.
        return (np.zeros(len(values)), 1.0) if binary[used].all() else (values, floor)
    most = max(2 * spare, np.abs(values[used]).min())
    cut = np.where(binary, np.minimum(np.maximum(values, -most), most), values)
    return cut, fsum([-spare, *(cut * best).tolist()]) if (cut != values).any() else floor


def _spans(program: Matrix, rows: Rows, row: Ints) -> Floats:
    """The size that each variable may need, to balance the other terms of any of its rows.

    Too large a size only loosens the rows. Too small a one would leave them too little room.
    """
    reach = np.maximum(np.abs(program.lower), np.abs(program.upper))
    nearest = np.abs(np.clip(0, program.lower, program.upper))
    spans: Floats = (reach == 1).astype(np.float64)
    sizes, asked = np.abs(rows.values), np.abs(np.clip(0, rows.lower, rows.upper))
    allowed = np.nan_to_num(np.abs([rows.lower, rows.upper]), posinf=0).max(axis=0)
    # A bound that 0 meets may be far off, so it counts only where nothing else does.
    for ends in (asked, allowed):
        while True:
            known = np.where(spans > 0, spans, nearest)[rows.variables]
            mass = ends + np.bincount(row, sizes * known, len(ends))
            open_ = (spans[rows.variables] == 0) & (mass[row] > 0) & (sizes > 0)
            if not open_.any():
                break
            found = rows.variables[open_]
            np.maximum.at(spans, found, mass[row[open_]] / sizes[open_])
            spans[found] = np.where(reach > 0, np.minimum(spans, reach), 1)[found]
    spans = np.where(spans > 0, spans, np.maximum(nearest, 1))
    spans[program.integer] = np.maximum(spans[program.integer], 1)
    return spans


def scaled(program: Matrix, precision: Precision) -> Scaled:
    rows, lower, upper = program.rows(), program.lower, program.upper
    sizes, units = np.abs(rows.values), np.ones(len(lower))
    shares = upper.max(initial=0) <= 1 and lower.min(initial=0) >= 0
    whole = (sizes == np.rint(sizes)).all() and sizes.max(initial=0) <= _MILD
    if shares and whole and sizes.sum() <= _MASS + (sizes == 1).sum():
        return Scaled(rows, lower, upper, program.integer, units, True)
    count = len(rows.lengths)
    row = np.arange(count).repeat(rows.lengths)
    spans = units if ((lower == 0) & (upper == 1)).all() else _spans(program, rows, row)
    integer = program.integer & (spans <= _LARGEST_INTEGER)
    units = np.where(integer | (spans == 1), 1, _power_of_two(spans / precision.span))
    lower, upper, values = lower / units, upper / units, rows.values * units[rows.variables]

    mass = np.bincount(row, sizes * spans[rows.variables], count).astype(np.float64)
    inexact = (values != np.rint(values)) | (units != 1)[rows.variables]
    rough = (mass > _MASS) | (np.bincount(row, inexact, count) > 0)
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
    mild = not rough.any() and sizes.max(initial=0) <= _MILD
    return Scaled(rows, lower, upper, integer, units, mild, factor)
