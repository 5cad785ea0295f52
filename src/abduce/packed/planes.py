"""The planes of forms.py, made from the weights.

Rows are laid out in the order of the objective, so the weights in a word are nearly equal, and one
plane a side serves it. A constraint's weights lie in any order. Each is rounded to a multiple of
its word's unit, and that multiple is written in binary, one plane a digit:

    weights  30  7 12  0      unit 2: the largest weight is at most 15 units
    loss     15  3  6  0      rounded down; a gain is rounded up
    planes    1  1  0  0      unit 2
              1  1  1  0      unit 4
              1  0  1  0      unit 8
              1  0  0  0      unit 16
"""

import numpy as np

from abduce.arrays import Bits, Codes, Ints
from abduce.kernels import bits
from abduce.kernels.jit import kernel, step, unsigned
from abduce.packed.forms import OBJECTIVE, Forms, Side

MOST_PLANES = 4
_MOST_UNITS = 2**MOST_PLANES - 1
_HEAVIER_THAN_ANY = 2**62


@kernel
def place_weights(weights: Ints, rows: Codes, out: Ints) -> int:
    """Put each slot's weight in `out`. Returns their absolute sum."""
    mass = 0
    for slot in range(rows.size):
        out[slot] = weights[unsigned(rows[slot])] if rows[slot] >= 0 else 0
        mass += abs(out[slot])
    return mass


@step
def _scan_word(weights: Ints, sign: int, word: int) -> tuple[int, int, int]:
    """The mask of a word's rows of this sign, and their least and greatest absolute weight."""
    mask, least, most = 0, _HEAVIER_THAN_ANY, 0
    for bit in range(64):
        size = sign * weights[unsigned(64 * word + bit)]
        mask |= (size > 0) << bit
        least, most = min(least, size if size > 0 else _HEAVIER_THAN_ANY), max(most, size)
    return mask, least, most


@step
def _fill_one_plane(forms: Forms, side: Side, everyone: Bits, marked: Bits) -> bool:
    """Give a side one plane, and add its rows to `marked`. Returns whether that plane is exact."""
    mask, unit = forms.mask[side.first_plane], forms.unit[side.first_plane]
    errs_low = side.form == OBJECTIVE and side.sign > 0
    start, stop, lightest, heaviest, exact = mask.size, 0, _HEAVIER_THAN_ANY, 0, True
    for word in range(mask.size):
        rows, least, most = _scan_word(forms.weights[side.form], side.sign, word)
        if rows:
            mask[word], unit[word] = rows, least if errs_low else most
            marked[word] |= np.uint64(rows)
            start, stop = min(start, word - word % bits.LANES), word + 1
            lightest, heaviest = min(lightest, least), max(heaviest, most)
            exact = exact and least == most
    side.start, side.stop, side.past_plane = start, stop, side.first_plane + 1
    if lightest == heaviest and not bits.count_outside(everyone, mask, start, stop):
        side.unit = heaviest
    return exact


@step
def _spread_over_digits(forms: Forms, side: Side) -> None:
    """Replace a side's one plane, whose units are the words' greatest weights, by binary digits."""
    plane = side.first_plane
    for word in range(side.start, side.stop):
        unit = max(1, (forms.unit[plane, word] + _MOST_UNITS - 1) // _MOST_UNITS)
        round_up = unit - 1 if side.sign < 0 else 0
        for digit in range(MOST_PLANES):
            forms.mask[plane + digit, word], forms.unit[plane + digit, word] = 0, unit << digit
        for slot in range(64 * word, 64 * word + 64):
            units = (max(0, side.sign * forms.weights[side.form, slot]) + round_up) // unit
            for digit in range(MOST_PLANES):
                if units >> digit & 1:
                    bits.add(forms.mask[plane + digit], slot)
    side.past_plane = plane + MOST_PLANES


@kernel
def fill_planes(forms: Forms, everyone: Bits, wanted: Bits, unwanted: Bits) -> None:
    """Fill in the sides and their planes, and the rows that any form loses, or gains, by."""
    plane = 0
    for form in range(forms.floor.size):
        for side, sign, marked in ((forms.loss[form], 1, wanted), (forms.gain[form], -1, unwanted)):
            side.form, side.sign, side.first_plane = form, sign, plane
            if not _fill_one_plane(forms, side, everyone, marked):
                forms.exact[form] = False
                if form != OBJECTIVE:
                    _spread_over_digits(forms, side)
            plane = side.past_plane
