"""A good first subgroup: short runs of the monotonic chain, each followed by local search.

The chain's own law nearly always gives the whole table or nothing. So these runs draw only rows
of positive weight and stop after a few steps, and every other run starts at the best subgroup.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from abduce.arrays import Bits, Codes, Floats, Ints, Mask
from abduce.fca.chains import Chains
from abduce.kernels import bits
from abduce.kernels.jit import kernel, step, wide
from abduce.packed.forms import OBJECTIVE, Forms, described, dropped, evaluate
from abduce.packed.incumbent import Incumbent, offer, to_beat
from abduce.packed.layout import Criteria, Packed
from abduce.packed.sets import Sets, extent
from abduce.problem.linear import Candidate
from abduce.sampling.chains import (
    Concept,
    add_object,
    draw,
    list_active,
    new_concept,
    random_state,
    to_bottom,
)
from abduce.sampling.labels import with_best_sets

# A chain is scanned at this many cuts, and again around the best of them.
_GRID = 8
# What a violated constraint costs, for each share of its weights, in shares of the objective's.
_PENALTY = 4.0
# The merit that a condition costs: just enough to break a tie.
_PER_CONDITION = 1e-13
_NO_CHAIN = _NO_CUT = -1


class Climber(NamedTuple):
    cuts: Codes  # the current description
    rows: Bits
    values: Ints  # [form]: the sums over `rows`
    price: Floats  # [form]: the merit of one unit
    held: Mask  # [chain]: whether it belongs to a set of labels, and so is not for it to move


@step
def _merit(sets: Sets, forms: Forms, at: Climber, unused: int, cut: int) -> float:
    """The objective less the violations, after a chain goes from its cut `unused` to `cut`."""
    merit = 0.0
    for form in range(at.values.size):
        value = at.values[form]
        if cut != _NO_CUT:
            value += dropped(sets, forms, forms.gain[form], at.rows, unused, cut)
            value -= dropped(sets, forms, forms.loss[form], at.rows, unused, cut)
        if form != OBJECTIVE:
            value += described(sets, forms, form, at.cuts, at.cuts)
            value = min(0, value - forms.floor[form])
        merit += value * at.price[form]
    return merit


@step
def _scan(
    sets: Sets, forms: Forms, at: Climber, chain: int, low: int, high: int, finest: int
) -> tuple[float, int]:
    """The merit and the cut of an unused chain's best condition, on ever finer grids."""
    unused, peak, peak_cut = sets.first[chain], -np.inf, low
    while low <= high:
        spacing = ((high - low) // (_GRID * finest) + 1) * finest
        for cut in range(low, high + 1, spacing):
            at.cuts[chain] = cut
            merit = _merit(sets, forms, at, unused, cut)
            if merit > peak:
                peak, peak_cut = merit, cut
        if spacing == finest:
            break
        low, high = max(low, peak_cut - spacing + finest), min(high, peak_cut + spacing - finest)
    at.cuts[chain] = unused
    return peak, peak_cut


@step
def _best_addition(
    sets: Sets, forms: Forms, at: Climber, menu: Codes, free: bool
) -> tuple[int, int]:
    """The chain and cut that add the most merit: any cut if `free`, else one on the menu."""
    best, winner, best_cut = _merit(sets, forms, at, _NO_CUT, _NO_CUT), _NO_CHAIN, _NO_CUT
    for chain in range(at.cuts.size):
        unused, stride = sets.first[chain], sets.stride[chain]
        if at.cuts[chain] == unused and not at.held[chain]:
            if free:
                low, high = unused + stride, sets.first[chain + 1] - 1
            else:
                low, high = max(unused + 1, menu[chain]), wide(menu[chain])
            merit, cut = _scan(sets, forms, at, chain, low, high, stride)
            if merit > best:
                best, winner, best_cut = merit, chain, cut
    # The chains have competed on their stored cuts. The winner may do better between them.
    if free and winner != _NO_CHAIN:
        low = max(sets.first[winner] + 1, best_cut - sets.stride[winner] + 1)
        high = min(sets.first[winner + 1] - 1, best_cut + sets.stride[winner] - 1)
        merit, cut = _scan(sets, forms, at, winner, low, high, 1)
        if merit > best:
            best_cut = cut
    return winner, best_cut


@step
def _measure(sets: Sets, forms: Forms, at: Climber) -> int:
    """Find the rows and the sums of the current description. Returns its length."""
    length = extent(sets, at.rows, at.cuts)
    evaluate(sets, forms, at.values, at.rows)
    return length


@step
def _judge(
    sets: Sets, forms: Forms, criteria: Criteria, at: Climber, best: Incumbent, length: int
) -> float:
    """Offer the current description, once it is measured. Returns its merit."""
    offer(sets, forms, criteria, best, at.cuts, length, at.values)
    return _merit(sets, forms, at, _NO_CUT, _NO_CUT) - _PER_CONDITION * length


@step
def _swap(
    sets: Sets,
    forms: Forms,
    criteria: Criteria,
    at: Climber,
    best: Incumbent,
    menu: Codes,
    free: bool,
    out: int,
    merit: float,
) -> float:
    """Take the chain `out` away, if any, and put the best condition in, if one helps.

    Returns the merit that this reaches. Unless that beats `merit`, the swap is undone.
    """
    taken = _NO_CUT
    if out != _NO_CHAIN:
        taken, at.cuts[out] = at.cuts[out], sets.first[out]
    length, added = _measure(sets, forms, at), _NO_CHAIN
    if length < criteria.limit:
        added, cut = _best_addition(sets, forms, at, menu, free)
        if added != _NO_CHAIN:
            at.cuts[added] = cut
            length = _measure(sets, forms, at)
    reached = _judge(sets, forms, criteria, at, best, length)
    if reached <= merit:
        if added != _NO_CHAIN:
            at.cuts[added] = sets.first[added]
        if out != _NO_CHAIN:
            at.cuts[out] = taken
    return reached


@step
def _next_out(sets: Sets, at: Climber, out: int) -> tuple[int, int]:
    """The next chain in use, or _NO_CHAIN after the last; and how many chains lie between."""
    for chain in range(out + 1, at.cuts.size):
        if at.cuts[chain] > sets.first[chain] and not at.held[chain]:
            return chain, chain - out - 1
    return _NO_CHAIN, at.cuts.size - out - 1


@step
def _climb(
    sets: Sets,
    forms: Forms,
    criteria: Criteria,
    at: Climber,
    best: Incumbent,
    menu: Codes,
    free: bool,
) -> None:
    """Add conditions from the menu; then add, drop, move or swap one at a time while that helps."""
    merit = _judge(sets, forms, criteria, at, best, _measure(sets, forms, at))
    out, idle = _NO_CHAIN, 0  # `idle` counts the chains gone through since the last gain
    while True:
        if free:
            out, skipped = _next_out(sets, at, out)
            idle += skipped
        if idle > at.cuts.size:
            return
        reached = _swap(sets, forms, criteria, at, best, menu, free, out, merit)
        if reached > merit:
            merit, idle = reached, 0
        elif free:
            idle += 1
        else:
            free = True


@step
def _walk(
    chains: Chains,
    sets: Sets,
    best: Incumbent,
    concept: Concept,
    objects: Ints,
    state: Bits,
    nearby: bool,
) -> None:
    """A few steps of the monotonic chain: from the incumbent if `nearby`, else from the bottom."""
    if nearby:
        for chain in range(best.cuts.size):
            concept.intent[chain] = best.cuts[chain]
        list_active(sets, concept)
        steps = 1 + draw(state, 1 + objects.size // (2 << draw(state, 4)))
    else:
        to_bottom(sets, concept)
        steps = 2 << draw(state, 6)
    if objects.size:
        for _ in range(min(steps, 64)):
            add_object(chains, sets, concept, objects[draw(state, objects.size)])


@kernel
def _sample(
    chains: Chains,
    sets: Sets,
    forms: Forms,
    criteria: Criteria,
    at: Climber,
    best: Incumbent,
    concept: Concept,
    objects: Ints,
    state: Bits,
    runs: int,
    resume: bool,
) -> None:
    menu = concept.intent
    for run in range(runs):
        nearby = run % 2 == 1 and (resume or best.mark.found)
        _walk(chains, sets, best, concept, objects, state, nearby)
        for chain in range(at.cuts.size):
            at.cuts[chain] = concept.intent[chain] if nearby else sets.first[chain]
            # Half a menu keeps the strongest condition from leading every run the same way.
            if draw(state, 2):
                menu[chain] = sets.first[chain]
        greedy = run == 0 and not resume
        _climb(sets, forms, criteria, at, best, menu, nearby or greedy)


def _sampled(
    packed: Packed, best: Candidate | None, need: int, runs: int, *seed: int
) -> Candidate | None:
    sets, forms, problem = packed.sets, packed.forms, packed.problem
    incumbent = to_beat(packed, best, need)
    if best is not None:
        incumbent.cuts[:] = packed.cuts(best.levels)
    price = _PENALTY / forms.mass
    price[OBJECTIVE] /= _PENALTY
    [rows] = bits.empty_sets(1, packed.words)
    at = Climber(
        packed.root()[0], rows, np.zeros(len(price), np.int64), price, problem.context.in_set
    )
    _sample(
        problem.context.chains,
        sets,
        forms,
        packed.criteria,
        at,
        incumbent,
        new_concept(sets),
        (problem.objective.whole > 0).nonzero()[0],
        random_state(*seed),
        runs,
        best is not None,
    )
    return incumbent.found(packed)


def warm_start(
    packed: Packed, best: Candidate | None, need: int, runs: int, *seed: int
) -> Candidate | None:
    """A feasible subgroup that beats `best` and reaches `need`, if these runs find one."""
    problem = packed.problem
    if not problem.context.members:
        return _sampled(packed, best, need, runs, *seed)
    if packed.criteria.prefer_short:
        # A caller may have lowered the limit since packing.
        problem = replace(problem, max_conditions=packed.criteria.limit)
    # The runs know nothing of surcharges, and bring no set into use.
    if best is None and problem.surcharge and problem.surcharge[0]:
        return None
    found = _sampled(packed, best, need, runs, *seed)
    found = found and problem.candidate(found.levels)
    if problem.surcharge is None:
        found = with_best_sets(problem, found or best)
    return found if found and found.value >= need and problem.beats(found, best) else None
