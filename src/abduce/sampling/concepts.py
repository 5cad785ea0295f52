"""Random concepts with the paper's law: the monotonic chain, and the coupling chain."""

from dataclasses import dataclass

import numpy as np

from abduce.arrays import Bits, Codes, CodeTable, Ints, Mask
from abduce.errors import InputError
from abduce.fca.chains import Chains
from abduce.fca.context import Context
from abduce.kernels import bits
from abduce.kernels.jit import kernel, step
from abduce.packed.sets import ALL, Sets, pack_rows
from abduce.sampling.chains import (
    Concept,
    close,
    count_attributes,
    draw,
    move,
    new_concept,
    random_state,
    to_bottom,
)

NO_LIMIT = 2**62


@step
def _same(lower: Concept, upper: Concept) -> bool:
    if lower.in_use.count != upper.in_use.count:
        return False
    for place in range(lower.in_use.count):
        chain = lower.active[place]
        if lower.intent[chain] != upper.intent[chain]:
            return False
    return True


@step
def _assign(concept: Concept, other: Concept) -> None:
    for chain in range(other.intent.size):
        concept.intent[chain], concept.active[chain] = other.intent[chain], other.active[chain]
    concept.in_use.count = other.in_use.count


@kernel
def _run_chains(
    chains: Chains,
    sets: Sets,
    concepts: tuple[Concept, Concept, Concept],
    objects: Ints,
    state: Bits,
    coupled: bool,
    limit: int,
    intents: CodeTable,
    lengths: Ints,
) -> None:
    """Uncoupled runs take `limit` steps. Coupled ones start again if they pass it."""
    lower, upper, top = concepts
    for chain in range(top.intent.size):
        top.intent[chain] = sets.first[chain]
    bits.copy(top.rows, sets.table[ALL])
    close(sets, top)
    elements, run = objects.size + count_attributes(sets), 0
    while run < lengths.size:
        to_bottom(sets, lower)
        _assign(upper, top)
        steps = 0
        while steps < limit and not (coupled and _same(lower, upper)):
            element = draw(state, elements)
            for which in range(2 if coupled else 1):
                move(chains, sets, concepts[which], objects, element)
            steps += 1
        if not coupled or _same(lower, upper):
            for chain in range(lower.intent.size):
                intents[run, chain] = lower.intent[chain]
            lengths[run] = steps
            run += 1


@dataclass(frozen=True, eq=False)
class Draws:
    cuts: Codes  # [draw, chain]: the intents
    steps: Ints


class Sampler:
    """Draws concepts of a context, or of the context that some of its rows form."""

    def __init__(self, context: Context, rows: Mask | None = None) -> None:
        rows = np.ones(context.rows, bool) if rows is None else rows
        if not rows.any():
            raise InputError("There are no objects to sample on.")
        self.context, self.objects = context, np.flatnonzero(rows)
        self.sets = pack_rows(context, rows)

    def _run(self, count: int, coupled: bool, limit: int, seed: tuple[int, ...]) -> Draws:
        draws = Draws(np.empty((count, self.context.size), np.int32), np.empty(count, np.int64))
        lower, upper, top = (new_concept(self.sets) for _ in range(3))
        _run_chains(
            self.context.chains,
            self.sets,
            (lower, upper, top),
            self.objects,
            random_state(*seed),
            coupled,
            limit,
            draws.cuts,
            draws.steps,
        )
        return draws

    def monotonic(self, count: int, steps: int, *seed: int) -> Draws:
        return self._run(count, False, steps, seed)

    def coupling(self, count: int, *seed: int) -> Draws:
        return self._run(count, True, NO_LIMIT, seed)

    def stopped(self, count: int, pilots: int, *seed: int) -> Draws:
        """The coupling chain, restarted when it runs longer than `pilots` runs took together."""
        limit = int(self.coupling(pilots, *seed, 1).steps.sum())
        return self._run(count, True, limit, seed)
