"""A good first subgroup: short runs of the monotonic chain, each followed by local search.

The chain's own law nearly always gives the whole table or nothing. So these runs draw only rows
of positive weight and stop after a few steps, and every other run starts at the best subgroup.
"""

from typing import NamedTuple

import numpy as np

from abduce.arrays import Bits, Codes, Floats, Ints
from abduce.fca.context import Chains
from abduce.kernels import bits
from abduce.kernels.jit import kernel, phase, step, wide
from abduce.packed.forms import GAIN, LOSS, Forms, described, dropped, evaluate
from abduce.packed.incumbent import FOUND, Incumbent, offer, to_beat
from abduce.packed.layout import Packed, Rules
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

# A chain is scanned at this many cuts, and again around the best of them.
_GRID = 8
# What a violated constraint costs, for each share of its weights, in shares of the objective's.
_PENALTY = 4.0


class Climber(NamedTuple):
    cuts: Codes  # the current description
    rows: Bits
    values: Ints  # [form]: the sums over `rows`
    price: Floats  # [form]: the merit of one unit


@step
def _merit(sets: Sets, forms: Forms, at: Climber, low: int, cut: int) -> float:
    """The objective less the violations if `cut` is added, or as it stands for -1."""
    merit = 0.0
    for form in range(at.values.size):
        value = at.values[form]
        if cut >= 0:
            value += dropped(sets, forms, 2 * form + GAIN, at.rows, low, cut)
            value -= dropped(sets, forms, 2 * form + LOSS, at.rows, low, cut)
        if form > 0:
            value += described(sets, forms, form, at.cuts, at.cuts)
            value = min(0, value - forms.floor[form])
        merit += value * at.price[form]
    return merit


@phase
def _best_addition(
    sets: Sets, forms: Forms, at: Climber, menu: Codes, free: bool
) -> tuple[int, int]:
    """The chain and cut that add the most merit: any cut if `free`, else one on the menu."""
    best, best_chain, best_cut = _merit(sets, forms, at, -1, -1), -1, 0
    # Chains compete on their stored cuts. One more turn refines the winner's.
    for turn in range(at.cuts.size + 1):
        chain = turn if turn < at.cuts.size else best_chain
        if chain < 0 or at.cuts[chain] > sets.first[chain]:
            continue
        unused, last, finest = sets.first[chain], sets.first[chain + 1] - 1, sets.stride[chain]
        low, high = unused + finest, last
        if not free:
            low, high = max(unused + 1, menu[chain]), wide(menu[chain])
        elif turn == at.cuts.size:
            low, high, finest = (
                max(unused + 1, best_cut - finest + 1),
                min(last, best_cut + finest - 1),
                1,
            )
        peak, peak_cut = -np.inf, low
        while low <= high:
            stride = ((high - low) // (_GRID * finest) + 1) * finest
            for cut in range(low, high + 1, stride):
                at.cuts[chain] = cut
                merit = _merit(sets, forms, at, unused, cut)
                if merit > peak:
                    peak, peak_cut = merit, cut
            if stride == finest:
                break
            low, high = max(low, peak_cut - stride + finest), min(high, peak_cut + stride - finest)
        at.cuts[chain] = unused
        if peak > best:
            best, best_chain, best_cut = peak, chain, peak_cut
    return best_chain, best_cut


@phase
def _climb(
    sets: Sets, forms: Forms, rules: Rules, at: Climber, best: Incumbent, menu: Codes, free: bool
) -> None:
    """Add conditions from the menu; then add, drop, move or swap one at a time while that helps."""
    chains = at.cuts.size
    merit, out, idle, saved, chain, adding = -np.inf, chains, 0, 0, -1, False
    # Each turn takes the chain `out` away (none, if it is `chains`) and puts the best one in.
    while idle <= chains:
        used = extent(sets, at.rows, at.cuts)
        evaluate(sets, forms, at.values, at.rows)
        if adding:
            adding, chain = False, -1
            if used < rules.limit:
                chain, cut = _best_addition(sets, forms, at, menu, free)
            if chain >= 0:
                at.cuts[chain] = cut
                continue
        offer(sets, forms, rules, best, at.cuts, used, at.values)
        reached = _merit(sets, forms, at, -1, -1) - 1e-13 * used
        if reached > merit:
            merit, idle = reached, 0
        else:
            if chain >= 0:
                at.cuts[chain] = sets.first[chain]
            if out < chains:
                at.cuts[out] = saved
            idle, free = idle + free, True
        if free:
            out = (out + 1) % (chains + 1)
            while out < chains and at.cuts[out] == sets.first[out]:
                out, idle = out + 1, idle + 1
        if out < chains:
            saved, at.cuts[out] = at.cuts[out], sets.first[out]
        adding = True


@kernel
def _sample(
    chains: Chains,
    sets: Sets,
    forms: Forms,
    rules: Rules,
    at: Climber,
    best: Incumbent,
    concept: Concept,
    objects: Ints,
    state: Bits,
    runs: int,
    resume: bool,
) -> None:
    for run in range(runs):
        nearby = run % 2 == 1 and (resume or best.state[FOUND] == 1)
        if nearby:
            for chain in range(at.cuts.size):
                concept.intent[chain] = best.cuts[chain]
            list_active(sets, concept)
            steps = 1 + draw(state, 1 + objects.size // (2 << draw(state, 4)))
        else:
            to_bottom(sets, concept)
            steps = 2 << draw(state, 6)
        for _ in range(min(steps, 64) if objects.size else 0):
            add_object(chains, sets, concept, objects[draw(state, objects.size)])
        for chain in range(at.cuts.size):
            at.cuts[chain] = concept.intent[chain] if nearby else sets.first[chain]
            # Half a menu keeps the strongest condition from leading every run the same way.
            if draw(state, 2):
                concept.intent[chain] = sets.first[chain]
        greedy = run == 0 and not resume
        _climb(sets, forms, rules, at, best, concept.intent, nearby or greedy)


def warm_start(
    packed: Packed, best: Candidate | None, need: int, runs: int, *seed: int
) -> Candidate | None:
    """A feasible subgroup that beats `best` and reaches `need`, if these runs find one."""
    sets, forms, problem = packed.sets, packed.forms, packed.problem
    incumbent = to_beat(packed, best, need)
    if best is not None:
        incumbent.cuts[:] = packed.cuts(best.levels)
    price = _PENALTY / forms.mass
    price[0] /= _PENALTY
    [rows] = bits.empty_sets(1, packed.words)
    at = Climber(packed.root()[0], rows, np.zeros(len(price), np.int64), price)
    _sample(
        problem.context.chains,
        sets,
        forms,
        packed.rules,
        at,
        incumbent,
        new_concept(sets),
        (problem.objective.whole > 0).nonzero()[0],
        random_state(*seed),
        runs,
        best is not None,
    )
    return incumbent.found(packed)
