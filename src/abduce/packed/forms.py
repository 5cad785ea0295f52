"""Linear forms over packed row sets, for kernels.

Dropping rows from a set *loses* a form its positive weights and *gains* it its negative ones.
Each of the two sides is a few planes: a row mask with one multiplier for each word, so that a sum
is a population count. Rows are laid out in the order of the objective, so one plane a side serves
it even when its weights are real. Where planes cannot be exact, losses err low and gains err
high. Bounds then stay valid, and the error shrinks with the set of rows still in doubt.
"""

from typing import NamedTuple

import numpy as np

from abduce.arrays import Bits, Codes, Floats, Ints, Mask
from abduce.kernels import bits
from abduce.kernels.jit import kernel, step, unsigned, wide
from abduce.packed.sets import ALL, NONE, Sets, stretch

LOSS, GAIN = 0, 1
MOST_PLANES = 4
_TOP = (1 << MOST_PLANES) - 1


class Forms(NamedTuple):
    """Form 0 is the objective; each other must reach its floor. Side 2f + GAIN is f's gain."""

    weights: Ints  # [form, slot]
    floor: Ints  # [form]
    mass: Floats  # [form]: its absolute weight, and at least 1
    exact: Mask  # [form]: whether its planes are
    planes: Ints  # [side]: its first plane
    mask: Bits  # [plane, word]
    unit: Ints  # [plane, word]
    span: Ints  # [side]: its first and last words; and its unit, if all rows there have it
    terms: Ints  # [form, flag]: the flags' weights, and last the weight of each condition
    parts: Ints  # [part]: flag, chain, lowest cut, highest cut; in the order of the flags


@kernel
def place_weights(weights: Ints, rows: Codes, out: Ints) -> int:
    """Put each slot's weight in `out`. Returns their absolute sum."""
    mass = 0
    for slot in range(rows.size):
        out[slot] = weight = weights[unsigned(max(rows[slot], 0))] * (rows[slot] >= 0)
        mass += abs(weight)
    return mass


@kernel
def fill_planes(forms: Forms, everyone: Bits, signed: Bits) -> None:
    """From the weights, fill in the planes, and the rows that any form loses, or gains, by."""
    words, plane = forms.mask.shape[1], 0
    for side in range(2 * forms.floor.size):
        weights, sign = forms.weights[side // 2], 1 - 2 * (side % 2)
        count, start, stop, lightest, heaviest = 1, words, 0, 1 << 62, 0
        for word in range(words):
            least, most, mask = 1 << 62, 0, 0
            for bit in range(64):
                size = sign * weights[unsigned(64 * word + bit)]
                least, most = min(least, size if size > 0 else 1 << 62), max(most, size)
                mask |= (size > 0) << bit
            if most:
                start, stop = min(start, word - word % bits.LANES), word + 1
                lightest, heaviest = min(lightest, least), max(heaviest, most)
                if least < most:
                    forms.exact[side // 2] = False
                    count = 1 if side < 2 else MOST_PLANES
                forms.unit[plane, word] = least if side < 2 and side % 2 == LOSS else most
                forms.mask[plane, word] = mask
                signed[side % 2, word] |= np.uint64(mask)
        # Where all the rows of a side's words have one weight, a count is enough.
        if lightest == heaviest and not bits.count_outside(
            everyone, forms.mask[plane], start, stop
        ):
            forms.span[side, 2] = heaviest
        if count > 1:
            for word in range(start, stop):
                unit = max(1, (forms.unit[plane, word] + _TOP - 1) // _TOP)
                forms.mask[plane, word] = 0
                for bit in range(64):
                    size = max(0, sign * weights[64 * word + bit])
                    units = (size + (unit - 1) * (side % 2)) // unit
                    for digit in range(count):
                        forms.unit[plane + digit, word] = unit << digit
                        if units >> digit & 1:
                            bits.add(forms.mask[plane + digit], 64 * word + bit)
        forms.span[side, 0], forms.span[side, 1] = start, stop
        forms.planes[side + 1] = plane = plane + count


@step
def between(forms: Forms, side: int, rows: Bits, kept: Bits) -> int:
    """One side's weight on the rows that are not in `kept`."""
    total, span = 0, forms.span[unsigned(side)]
    if span[2]:
        return wide(span[2] * bits.count_outside(rows, kept, span[0], span[1]))
    for plane in range(unsigned(forms.planes[side]), unsigned(forms.planes[side + 1])):
        total += bits.weigh(rows, kept, forms.mask[plane], forms.unit[plane], span[0], span[1])
    return total


@step
def weight_at(forms: Forms, side: int, slot: int) -> int:
    """One side's weight on the row at a slot."""
    span = forms.span[unsigned(side)]
    # On a long table, looking the weight up would mean a cache miss.
    if span[2]:
        return wide(span[2] * (span[0] <= slot >> 6) * (slot >> 6 < span[1]))
    return max(0, wide(forms.weights[side >> 1, unsigned(slot)] * (1 - 2 * (side & 1))))


@step
def dropped(sets: Sets, forms: Forms, side: int, rows: Bits, low: int, cut: int) -> int:
    """One side's weight on those of the rows that the cut drops. They all meet the cut `low`."""
    kept, begin, end = stretch(sets, low, cut)
    total = between(forms, side, rows, sets.table[unsigned(kept)]) if kept != ALL else 0
    for place in range(unsigned(begin), unsigned(end)):
        total += weight_at(forms, side, sets.order[place]) * bits.has(rows, sets.order[place])
    return total


@step
def evaluate(sets: Sets, forms: Forms, values: Ints, rows: Bits) -> None:
    """Each form's exact sum over the rows."""
    none = sets.table[NONE]
    for form in range(values.size):
        if forms.exact[form]:
            gain = between(forms, 2 * form + GAIN, rows, none)
            values[form] = between(forms, 2 * form + LOSS, rows, none) - gain
        else:
            values[form] = bits.exact_sum(rows, forms.weights[form])


@step
def described(sets: Sets, forms: Forms, form: int, low: Codes, high: Codes) -> int:
    """The most that a form's terms on the description can add, with each chain in its range."""
    total, each = 0, forms.terms[form, forms.terms.shape[1] - 1]
    if each:
        ends = high if each > 0 else low
        for chain in range(ends.size):
            total += each * (ends[chain] > sets.first[chain])
    counted = -1
    for part in range(forms.parts.shape[0]):
        flag, chain = forms.parts[part, 0], forms.parts[part, 1]
        least, most, weight = forms.parts[part, 2], forms.parts[part, 3], forms.terms[form, flag]
        possible = max(low[chain], least) <= min(high[chain], most)
        certain = least <= low[chain] and high[chain] <= most
        if flag != counted and (possible if weight > 0 else certain):
            total, counted = total + weight, flag
    return total
