"""The best description that a kernel has met, and the rule by which another replaces it."""

from typing import NamedTuple

import numpy as np

from abduce.arrays import Codes, Ints
from abduce.kernels.jit import step
from abduce.packed.forms import Forms, described
from abduce.packed.layout import Packed, Rules
from abduce.packed.sets import Sets
from abduce.problem.linear import Candidate

VALUE, LENGTH, FOUND = range(3)


class Incumbent(NamedTuple):
    state: Ints
    cuts: Codes  # meaningful once FOUND is set

    def found(self, packed: Packed) -> Candidate | None:
        return packed.candidate(self.cuts, int(self.state[VALUE])) if self.state[FOUND] else None


def to_beat(packed: Packed, best: Candidate | None, need: int) -> Incumbent:
    """An incumbent that gives way only to what beats `best` and reaches `need`."""
    if best is None or best.value < need:
        state = (need - 1 - packed.rules.tolerance, 0, 0)
    else:
        state = (best.value, best.length, 0)
    return Incumbent(np.array(state, np.int64), packed.root()[0])


@step
def needed(rules: Rules, best: Incumbent, used: int) -> int:
    """The least objective with which a description of `used` conditions wins."""
    value: int = best.state[VALUE]
    if rules.prefer_short and used < best.state[LENGTH]:
        return value - rules.tolerance
    return value + rules.tolerance + 1


@step
def offer(
    sets: Sets, forms: Forms, rules: Rules, best: Incumbent, cuts: Codes, used: int, values: Ints
) -> None:
    """Make a description the incumbent if it is feasible and wins. `values` are its rows' sums."""
    if used > rules.limit or values[0] < needed(rules, best, used):
        return
    for form in range(1, values.size):
        if values[form] + described(sets, forms, form, cuts, cuts) < forms.floor[form]:
            return
    best.state[VALUE], best.state[LENGTH], best.state[FOUND] = values[0], used, 1
    for chain in range(cuts.size):
        best.cuts[chain] = cuts[chain]
