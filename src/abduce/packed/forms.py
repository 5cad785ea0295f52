"""Linear forms over packed row sets, for kernels.

Dropping rows from a set *loses* a form its positive weights and *gains* it its negative ones.
Each of these two *sides* is a few *planes*: a row mask with one unit for each word, so that a sum
is a population count. With words of four rows:

    weights   3  3  3  3 | 5  5  0  0 |-2 -2 -2 -2
    loss      1  1  1  1 | 1  1  0  0 | 0  0  0  0      units 3, 5, 0
    gain      0  0  0  0 | 0  0  0  0 | 1  1  1  1      units 0, 0, 2

Invariant: where planes cannot be exact, losses err low and gains err high. Bounds then stay valid,
and the error shrinks with the set of rows still in doubt.
"""

from typing import Annotated, NamedTuple

from abduce.arrays import Bits, BitTable, Codes, Floats, Ints, IntTable, Mask
from abduce.kernels import bits
from abduce.kernels.jit import step, unsigned, wide
from abduce.kernels.structs import CStruct, Structs
from abduce.packed.sets import ALL, NONE, Sets, stretch

OBJECTIVE, FIRST_CONSTRAINT = 0, 1


class Side(CStruct):
    """What a form loses, or what it gains, when rows are dropped."""

    form: int
    sign: int  # of the weights that it counts
    start: int  # it has no rows outside the words start to stop - 1
    stop: int
    unit: int  # the weight of every row in those words, or 0 if they differ
    first_plane: int
    past_plane: int


class FlagPart(CStruct):
    """A flag is up if, for any one of its parts, the chain's cut is from `lowest` to `highest`."""

    flag: int
    chain: int
    lowest: int
    highest: int


class Forms(NamedTuple):
    """The objective, and then the constraints, each of which must reach its floor."""

    weights: IntTable  # [form, slot]
    floor: Ints  # [form]
    mass: Floats  # [form]: its absolute weight, and at least 1
    exact: Mask  # [form]: whether its planes are
    loss: Annotated[Structs, Side]  # [form]
    gain: Annotated[Structs, Side]  # [form]
    mask: BitTable  # [plane, word]
    unit: IntTable  # [plane, word]
    per_condition: Ints  # [form]: what each condition of the description adds
    per_flag: IntTable  # [form, flag]: what the flag adds if it is up
    parts: Annotated[Structs, FlagPart]  # in the order of the flags


@step
def weight_outside(forms: Forms, side: Side, rows: Bits, kept: Bits) -> int:
    """One side's weight on those of the rows that are not in `kept`."""
    start, stop = side.start, side.stop
    if side.unit:
        return side.unit * bits.count_outside(rows, kept, start, stop)
    total = 0
    for plane in range(unsigned(side.first_plane), unsigned(side.past_plane)):
        total += bits.weigh(rows, kept, forms.mask[plane], forms.unit[plane], start, stop)
    return total


@step
def weight_at(forms: Forms, side: Side, slot: int) -> int:
    """One side's weight on the row at a slot."""
    # On a long table, looking the weight up would mean a cache miss. Slots come in no order, so
    # a product is quicker than a branch.
    if side.unit:
        word = slot >> 6
        return side.unit * (side.start <= word) * (word < side.stop)
    return max(0, wide(side.sign * forms.weights[unsigned(side.form), unsigned(slot)]))


@step
def dropped(sets: Sets, forms: Forms, side: Side, rows: Bits, low: int, cut: int) -> int:
    """One side's weight on those of the rows that the cut drops. They all meet the cut `low`."""
    kept, begin, end = stretch(sets, low, cut)
    total = weight_outside(forms, side, rows, sets.table[unsigned(kept)]) if kept != ALL else 0
    for place in range(unsigned(begin), unsigned(end)):
        slot = sets.order[place]
        total += weight_at(forms, side, slot) * bits.has(rows, slot)
    return total


@step
def evaluate(sets: Sets, forms: Forms, values: Ints, rows: Bits) -> None:
    """Each form's exact sum over the rows."""
    none = sets.table[NONE]
    for form in range(values.size):
        if forms.exact[form]:
            positive = weight_outside(forms, forms.loss[form], rows, none)
            values[form] = positive - weight_outside(forms, forms.gain[form], rows, none)
        else:
            values[form] = bits.exact_sum(rows, forms.weights[form])


@step
def described(sets: Sets, forms: Forms, form: int, low: Codes, high: Codes) -> int:
    """The most that a form's terms on the description can add, with each chain in its range."""
    total, each = 0, forms.per_condition[form]
    if each:
        best_ends = high if each > 0 else low
        for chain in range(best_ends.size):
            if best_ends[chain] > sets.first[chain] and sets.counts[chain]:
                total += each
    counted = -1
    for index in range(forms.parts.size):
        part = forms.parts[index]
        loosest, tightest, weight = (
            low[part.chain],
            high[part.chain],
            forms.per_flag[form, part.flag],
        )
        possible = max(loosest, part.lowest) <= min(tightest, part.highest)
        certain = part.lowest <= loosest and tightest <= part.highest
        if part.flag != counted and (possible if weight > 0 else certain):
            total, counted = total + weight, part.flag
    return total
