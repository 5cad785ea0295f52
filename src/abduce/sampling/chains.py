"""Markov chains on a concept lattice (Vinogradov 2022, algorithms 1 and 2, on any context).

A state is a concept, held as its intent: one cut of each chain. A step draws an object or an
attribute uniformly, and applies Close-by-One:

    CbO((A, B), g) = ((B & g')', B & g')        CbO((A, B), a) = (A & a', (A & a')')
"""

import hashlib
from typing import NamedTuple

import numpy as np

from abduce.arrays import Bits, Codes, Ints
from abduce.fca.chains import Chains, depth
from abduce.kernels import bits
from abduce.kernels.jit import step, wide
from abduce.kernels.structs import CStruct
from abduce.packed.sets import ALL, Sets, keeps_all, restrict


class _InUse(CStruct):
    count: int


class Concept(NamedTuple):
    intent: Codes  # [chain]: a cut
    active: Codes  # the chains with a condition, in its first `in_use.count` places
    in_use: _InUse
    rows: Bits  # room for the extent


def new_concept(sets: Sets) -> Concept:
    chains = len(sets.first) - 1
    rows = bits.empty_sets(1, sets.table.shape[1])[0]
    return Concept(np.zeros(chains, np.int32), np.zeros(chains, np.int32), _InUse.new(), rows)


def random_state(*seed: int) -> Bits:
    digest = hashlib.blake2b(repr([int(part) for part in seed]).encode(), digest_size=8).digest()
    return np.frombuffer(digest, "<u8").astype(np.uint64)


@step
def draw(state: Bits, count: int) -> int:
    """A uniform integer below `count`, by SplitMix64; a NumPy generator would need allocation."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(wide((mixed ^ mixed >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53 * count)


@step
def list_active(sets: Sets, concept: Concept) -> None:
    count = 0
    for chain in range(concept.intent.size):
        if concept.intent[chain] > sets.first[chain]:
            concept.active[count] = chain
            count += 1
    concept.in_use.count = count


@step
def to_bottom(sets: Sets, concept: Concept) -> None:
    """The concept (M', M)."""
    for chain in range(concept.intent.size):
        concept.intent[chain] = sets.first[chain + 1] - 1
    list_active(sets, concept)


@step
def close(sets: Sets, concept: Concept) -> None:
    """Tighten the intent to all that `concept.rows` share; they must meet it already."""
    for chain in range(concept.intent.size):
        low, high = wide(concept.intent[chain]), sets.first[chain + 1] - 1
        middle = low + 1  # most chains do not move, so try the nearest cut first
        while low < high:
            if keeps_all(sets, concept.rows, middle):
                low = middle
            else:
                high = middle - 1
            middle = (low + high + 1) >> 1
        concept.intent[chain] = low
    list_active(sets, concept)


@step
def find_rows(sets: Sets, concept: Concept, out: Bits) -> None:
    """out = the rows of `sets` that meet the concept's intent."""
    bits.copy(out, sets.table[ALL])
    for place in range(concept.in_use.count):
        restrict(sets, out, out, concept.intent[concept.active[place]])


@step
def _last_cut_up_to(sets: Sets, level: int, low: int, past: int) -> int:
    """The tightest of the cuts from `low` to `past` - 1 that is no tighter than a level."""
    while low + 1 < past:
        middle = (low + past) >> 1
        if sets.level[middle] <= level:
            low = middle
        else:
            past = middle
    return low


@step
def add_object(chains: Chains, sets: Sets, concept: Concept, row: int) -> None:
    """Loosen each condition until it keeps the row."""
    count = 0
    for place in range(concept.in_use.count):
        chain = concept.active[place]
        coding, cut = chains.coding[chain], wide(concept.intent[chain])
        code, bins = chains.codes[coding, row], chains.bins[coding]
        level = depth(chains.operator[chain], chains.value[chain], bins, code)
        if sets.level[cut] > level:
            concept.intent[chain] = _last_cut_up_to(sets, level, sets.first[chain], cut)
        if concept.intent[chain] > sets.first[chain]:
            concept.active[count] = chain
            count += 1
    concept.in_use.count = count


@step
def add_attribute(sets: Sets, concept: Concept, attribute: int) -> None:
    """Attributes are numbered through the chains, without their levels 0."""
    chain, past = 0, concept.intent.size
    while chain + 1 < past:
        middle = (chain + past) >> 1
        if sets.first[middle] - middle <= attribute:
            chain = middle
        else:
            past = middle
    cut = attribute + chain + 1
    if cut > concept.intent[chain]:
        find_rows(sets, concept, concept.rows)
        restrict(sets, concept.rows, concept.rows, cut)
        close(sets, concept)


@step
def move(chains: Chains, sets: Sets, concept: Concept, objects: Ints, element: int) -> None:
    """One Close-by-One step, on an element of the objects followed by the attributes."""
    if element < objects.size:
        add_object(chains, sets, concept, objects[element])
    else:
        add_attribute(sets, concept, element - objects.size)


@step
def count_attributes(sets: Sets) -> int:
    return sets.level.size - sets.first.size + 1
