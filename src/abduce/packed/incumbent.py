"""The best description that a kernel has met, and the rule by which another replaces it."""

from typing import NamedTuple

from abduce.arrays import Codes, Ints
from abduce.kernels.jit import step
from abduce.kernels.structs import CStruct
from abduce.packed.forms import FIRST_CONSTRAINT, OBJECTIVE, Forms, described
from abduce.packed.layout import Criteria, Packed
from abduce.packed.sets import Sets
from abduce.problem.linear import Candidate


class Mark(CStruct):
    """What there is to beat."""

    value: int
    length: int
    found: bool  # whether the kernel set this mark, and not its caller


class Incumbent(NamedTuple):
    mark: Mark
    cuts: Codes  # meaningful once the mark is `found`

    def found(self, packed: Packed) -> Candidate | None:
        return packed.candidate(self.cuts, int(self.mark.value)) if self.mark.found else None


def to_beat(packed: Packed, best: Candidate | None, need: int) -> Incumbent:
    """An incumbent that gives way only to what beats `best` and reaches `need`."""
    if best is None or best.value < need:
        value, length = need - 1 - packed.criteria.tolerance, 0
    else:
        value, length = best.value, best.length
    return Incumbent(Mark.new(value, length, False), packed.root()[0])


@step
def needed(criteria: Criteria, best: Incumbent, length: int) -> int:
    """The least objective with which a description of this length wins."""
    if criteria.prefer_short and length < best.mark.length:
        return best.mark.value - criteria.tolerance
    return best.mark.value + criteria.tolerance + 1


@step
def offer(
    sets: Sets,
    forms: Forms,
    criteria: Criteria,
    best: Incumbent,
    cuts: Codes,
    length: int,
    values: Ints,
) -> None:
    """Make a description the incumbent if it is feasible and wins. `values` are its rows' sums."""
    if length > criteria.limit or values[OBJECTIVE] < needed(criteria, best, length):
        return
    for form in range(FIRST_CONSTRAINT, values.size):
        if values[form] + described(sets, forms, form, cuts, cuts) < forms.floor[form]:
            return
    best.mark.value, best.mark.length, best.mark.found = values[OBJECTIVE], length, True
    for chain in range(cuts.size):
        best.cuts[chain] = cuts[chain]
