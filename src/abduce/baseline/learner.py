"""Vinogradov's learner: sample concepts of the positive rows, and predict by analogy.

A concept is a hypothesis if its extent is not empty and no counter-example meets its intent. A
row is predicted positive exactly when some hypothesis fits it.
"""

from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from abduce.arrays import Bits, BitTable, Codes, CodeTable, Floats, Ints, Mask
from abduce.baseline.theory import hypotheses_needed
from abduce.data.frames import Frame
from abduce.data.table import Source, Table
from abduce.errors import InputError
from abduce.fca.conditions import Description, Place, name_place, places_in
from abduce.fca.wording import without_implied
from abduce.kernels import bits
from abduce.kernels.jit import kernel, unsigned
from abduce.packed.sets import Sets, extent, pack_rows
from abduce.problem.problem import Problem
from abduce.problem.solution import Status
from abduce.sampling.concepts import Sampler
from abduce.solvers.control import Control
from abduce.solvers.workers import run_tasks

_BATCH = 250
# By default, attempts x rows x chains stays near this, within these bounds on the attempts.
_WORK, _FEWEST_ATTEMPTS, _MOST_ATTEMPTS = 10**11, 2_000, 200_000
# Sampling ends when the hypotheses and their extents take this much memory.
_MOST_BYTES = 2**30


@kernel
def _measure(
    sets: Sets, cuts: CodeTable, signed: Floats, extents: BitTable, sums: Annotated[Floats, 2]
) -> None:
    """Each intent's extent, and the weight of its positive and of its negative rows."""
    for place in range(cuts.shape[0]):
        rows = extents[place]
        extent(sets, rows, cuts[place])
        net = weight = 0.0
        for word in range(rows.size):
            left = rows[word]
            while left:
                own = signed[unsigned(64 * word + bits.lowest_bit(left))]
                net, weight, left = net + own, weight + abs(own), left & (left - np.uint64(1))
        sums[place, 0], sums[place, 1] = (weight + net) / 2, (weight - net) / 2


def labels_of(problem: Problem) -> tuple[Mask, Floats]:
    """Which rows are positive examples, and the case weights."""
    labels, options = problem.target.labels, problem.options.question
    if labels is None or options.each_class or options.direction == "both":
        raise InputError("The baseline classifies one 0/1 target. Name its class with --positive.")
    return labels, problem.binding.cases.floats()


def unpack(extents: Bits, rows: int) -> Mask:
    return np.unpackbits(extents.view(np.uint8), axis=-1, count=rows, bitorder="little").view(bool)


@dataclass(frozen=True, eq=False)
class Classifier:
    problem: Problem  # the training rows
    levels: Codes  # [hypothesis, chain]: the intents, in the order drawn
    extents: Bits  # [hypothesis]: the training rows that each covers
    attempts: int
    best_concept: Ints  # of all that were drawn, the intent with the highest score
    stopped: Status | None = None
    complete: bool = True  # whether it has as many hypotheses as were asked for

    def __len__(self) -> int:
        return len(self.levels)

    def subset(self, chosen: Ints) -> "Classifier":
        return replace(self, levels=self.levels[chosen], extents=self.extents[chosen])

    def hypothesis(self, place: int) -> Description:
        problem = self.problem
        places = places_in(problem.context, self.levels[place])
        conditions = (name_place(problem.context, problem.table, own) for own in places)
        return Description(tuple(conditions), problem.table.reading)

    @cached_property
    def training_fits(self) -> Ints:
        """For each training row, the first hypothesis that fits it, or -1."""
        first = np.full(self.problem.rows, -1)
        known = np.bitwise_or.accumulate(self.extents, axis=0)
        known[1:] &= ~known[:-1]
        for place in np.flatnonzero(known.any(axis=1)):
            first[unpack(known[place], len(first))] = place
        return first

    def fits(self, table: Table) -> Ints:
        """For each row of a table, the first hypothesis that fits it, or -1."""
        context = self.problem.context

        @cache
        def rows_of(own: Place) -> int:
            return bits.as_integer(name_place(context, self.problem.table, own).covers(table))

        first, open_rows = np.full(table.rows, -1), (1 << table.rows) - 1
        for place in np.sort(np.unique(self.levels, axis=0, return_index=True)[1]):
            rows = open_rows
            for own in places_in(context, self.levels[place]):
                if not (rows := rows & rows_of(own)):
                    break
            if rows:
                packed = np.frombuffer(rows.to_bytes(table.rows // 8 + 1, "little"), np.uint8)
                first[unpack(packed, table.rows)], open_rows = place, open_rows & ~rows  # type: ignore[arg-type]
        return first

    def read(self, data: Frame | Source) -> Table:
        columns = self.problem.context.columns
        labelled = [column.name for column in columns if column.kind in ("nominal", "ordinal")]
        return Table(data, self.problem.table.reading.for_labels(labelled))

    def predict(self, data: Frame | Source) -> pd.DataFrame:
        """For each row: whether it is predicted positive, and the hypothesis that says so."""
        table = self.read(data)
        first = self.fits(table)
        reasons = {place: str(self.hypothesis(place)) for place in np.unique(first[first >= 0])}
        cells = {"positive": first >= 0, "hypothesis": [reasons.get(place) for place in first]}
        return pd.DataFrame(cells, index=table.index)


def risk_curve(first: Ints, labels: Mask, cases: Floats, count: int) -> Floats:
    """The risk of the first 0, 1, ..., `count` hypotheses."""
    fitted = first >= 0
    changes = np.bincount(first[fitted] + 1, np.where(labels, -cases, cases)[fitted], count + 1)
    curve: Floats = np.maximum(cases @ labels + np.cumsum(changes), 0) / cases.sum()
    return curve


@dataclass(frozen=True, eq=False)
class _Job:
    sampler: Sampler
    sets: Sets  # of all training rows
    signed: Floats  # the case weights, negative for counter-examples
    attempts: int
    tolerance: float


def _draw(job: _Job, number: int, control: Control) -> tuple[Codes, Bits, float, Codes]:
    """A batch's hypotheses with their extents; and its best score, with that intent."""
    count = min(_BATCH, job.attempts - number * _BATCH)
    cuts = job.sampler.coupling(count, control.options.seed, number).cuts
    extents, sums = bits.empty_sets(count, job.sets.table.shape[1]), np.empty((count, 2))
    _measure(job.sets, cuts, job.signed, extents, sums)
    levels = without_implied(job.sampler.context, cuts - job.sets.first[:-1]).astype(np.int32)
    kept = (sums[:, 0] > 0) & (sums[:, 1] <= job.tolerance * sums.sum(axis=1))
    totals = np.array([np.maximum(job.signed, 0).sum(), np.minimum(job.signed, 0).sum()])
    scores = np.where(sums[:, 0] > 0, sums @ (1 / np.where(totals, totals, 1)), -np.inf)
    return levels[kept], extents[kept], float(scores.max()), levels[scores.argmax()]


def learn(problem: Problem, control: Control) -> Classifier:
    options, context = problem.options.learner, problem.context
    labels, cases = labels_of(problem)
    wanted = options.hypotheses
    if wanted == "bound":
        wanted = hypotheses_needed(context.conditions, options.eps, options.delta)
    by_size = _WORK // (context.rows * max(1, context.size))
    attempts = options.attempts or min(max(by_size, _FEWEST_ATTEMPTS), _MOST_ATTEMPTS)
    examples = labels & (cases > 0)
    everyone = pack_rows(context, np.ones(context.rows, bool))
    signed = np.where(labels, cases, -cases)
    job = _Job(Sampler(context, examples), everyone, signed, attempts, options.tolerance)
    levels, extents, best = [], [], (0.0, context.nothing())
    count, size, covered = 0, 0, np.zeros(everyone.table.shape[1], np.uint64)
    with closing(run_tasks(_draw, job, -(-attempts // _BATCH), control, "Sampling")) as batches:
        for own_levels, own_extents, score, intent in batches:
            levels.append(own_levels)
            extents.append(own_extents)
            best = (score, intent.astype(np.int64)) if score > best[0] else best
            count, size = count + len(own_levels), size + own_levels.nbytes + own_extents.nbytes
            covered |= np.bitwise_or.reduce(own_extents, axis=0)
            # Once every example is covered, more hypotheses cannot lower the empirical risk.
            enough = (
                unpack(covered, context.rows)[examples].all()
                if wanted == "auto"
                else count >= int(wanted)
            )
            if enough or size > _MOST_BYTES or control.stopped():
                break
    stopped, made = control.stopped(), min(attempts, _BATCH * len(levels))
    if not count:
        levels, extents = (
            [np.zeros((0, context.size), np.int32)],
            [bits.empty_sets(0, len(covered))],
        )
    sampled = Classifier(
        problem, np.concatenate(levels), np.concatenate(extents), made, best[1], stopped
    )
    if wanted == "auto":
        curve = risk_curve(sampled.training_fits, labels, cases, count)
        wanted = int((curve <= curve.min() + 1e-12).argmax())
    return replace(
        sampled.subset(np.arange(min(count, int(wanted)))), complete=count >= int(wanted)
    )


def none_found(classifier: Classifier) -> str:
    return (
        f"No hypothesis was found in {classifier.attempts:,} attempts: every sampled concept was "
        "empty or had counter-examples. Allow some with --tolerance, use fewer conditions with "
        "--bins, or raise --attempts."
    )
