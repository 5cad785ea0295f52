"""Paths, tests, baselines, inspections and applications in words."""

from collections.abc import Iterator
from math import inf

from abduce.baseline.comparison import Comparison
from abduce.baseline.learner import none_found
from abduce.discovery.paths import Point, TradeOff
from abduce.fca.conditions import quoted
from abduce.inference.holdout import HoldoutTest
from abduce.inference.nulls import MEANINGS
from abduce.inference.permutation import PermutationTest
from abduce.inference.stability import Stability
from abduce.inference.verdict import Verdict
from abduce.problem.application import Application
from abduce.problem.inspection import ColumnSummary, Inspection
from abduce.report.blocks import Block, Grid, Text, counted, number, percent
from abduce.report.solutions import (
    STOPS,
    data_notes,
    length_words,
    objective_name,
    proof,
    solution_blocks,
    target_words,
)

_SHOWN_COLUMNS = 10


def _point_cells(point: Point) -> tuple[str, str, str]:
    subgroup = point.subgroup
    if subgroup is None:
        return "-", "-", "infeasible" if point.status == "infeasible" else "none found"
    unproven = f"  (not proven; bound {number(subgroup.bound)})" * (point.status != "optimal")
    return number(subgroup.objective), f"{subgroup.size:,}", subgroup.description + unproven


def _lambdas(point: Point) -> str:
    if point.lambdas is None:
        return "-"
    low, high = point.lambdas
    return f"from {low:.3g}" if high == inf else f"{low:.3g} to {high:.3g}"


def path_blocks(path: TradeOff) -> Iterator[Block]:
    name, target = objective_name(path.problem), target_words(path.problem)
    stopped = f" Stopped early: {STOPS[path.status]}." if path.status in STOPS else ""
    if path.over == "length":
        yield Text(f"The best {name} for {target}, by the most conditions:", "heading")
        rows = [(str(point.max_conditions or "any"), *_point_cells(point)) for point in path.points]
        yield Grid(("conditions", name, "rows", "description"), rows, ">>><")
        ending = " No longer description does better." * path.complete
        yield Text(f"Each row is proven unless it says otherwise.{ending}{stopped}")
        return
    length = length_words(path.problem.max_conditions)
    if not path.points:
        yield Text(
            stopped.strip() or f"Proven infeasible: no description {length} meets the constraints."
        )
        return
    yield Text(f"The best score for {target}, by the floor on {path.co_outcome}:", "heading")
    rows = [(number(p.co_score), _lambdas(p), *_point_cells(p)) for p in path.points]  # type: ignore[misc]
    yield Grid(("floor up to", "lambda", "score", "rows", "description"), rows, ">>>><")
    whole = (
        "This is the whole front." if path.complete else "The front has more points between these."
    )
    yield Text(
        f"Each row is proven best at its floor, among descriptions {length}. {whole} Tikhonov "
        f"regularisation reaches only the rows that have a lambda.{stopped}"
    )


def p_words(p_value: float) -> str:
    return f"p = {p_value:.4g}"


def _permutation_blocks(test: PermutationTest) -> Iterator[Block]:
    yield Text(f"Permutation test: {p_words(test.p_value)}", "heading")
    done = f"{test.exceedances:,} of {test.permutations:,}"
    if test.exhaustive:
        text = f"{done} possible arrangements reach the observed value, so p is exact."
    elif not test.permutations:
        text = "No permutation was run."
    else:
        text = (
            f"{done} permutations reach the observed value. The Monte Carlo standard error of p "
            f"is {test.error:.2g}."
        )
    text += " The sequential rule stopped the test." * test.stopped_early
    text += " The test was interrupted; p is that of the permutations done." * test.interrupted
    if test.unfinished:
        text += (
            f" {test.unfinished:,} ran out of time and count as reaching it, so p may be too high."
        )
    if test.null == "conditional":
        text += f" {counted(test.movable, 'row')} can move."
    yield Text(text)
    hypothesis, meaning = MEANINGS[test.null]
    yield Text(
        f"Null hypothesis ({test.null}): {hypothesis} {meaning} A large p does not show that "
        "the null is true."
    )


def _holdout_blocks(test: HoldoutTest) -> Iterator[Block]:
    yield Text(f"Hold-out test: {p_words(test.p_value)}", "heading")
    if not test.subgroups:
        yield Text("There is no subgroup to test.")
        return
    first, several = test.subgroups[0], len(test.subgroups) > 1
    rows = [
        (
            str(place),
            f"{own.size:,}",
            number(own.estimate.value),
            " to ".join(map(number, own.estimate.interval)) if own.estimate.interval else "-",
            f"{own.estimate.p_value:.4g}",
            f"{own.adjusted:.4g}",
        )[: 5 + several]
        for place, own in enumerate(test.subgroups, 1)
    ]
    header = ("subgroup", "rows", first.quantity, "95% interval", "p", "p (Holm)")[: 5 + several]
    yield Grid(header, rows, ">" * len(header))
    yield Text(
        f"All above this test was learned without the {test.rows:,} held-out rows, and frozen. The "
        f"test is one-sided ({first.estimate.method}), on the raw target. Rejecting shows that the "
        "subgroup differs from the rest in the population, by about the held-out figure. It does "
        "not show that it is the best subgroup there, or that its conditions are causes."
    )


def _stability_blocks(stability: Stability) -> Iterator[Block]:
    yield Text(f"Stability over {counted(stability.samples, 'bootstrap sample')}:", "heading")
    used = stability.columns[stability.columns > 0].head(_SHOWN_COLUMNS)
    yield Grid(
        ("column", "in the description"),
        [(quoted(str(n)), percent(x)) for n, x in used.items()],
        "<>",
    )
    core, fringe = (stability.rows >= 0.9).sum(), stability.rows.between(0.1, 0.9, "neither").sum()
    yield Text(
        f"{counted(core, 'row')} fall in the best subgroup at least 90% of the time, and "
        f"{fringe:,} between 10% and 90%."
    )


def verdict_blocks(verdict: Verdict) -> Iterator[Block]:
    test = verdict.test
    if isinstance(test, HoldoutTest):
        learning = verdict.solution.problem.rows
        yield Text(f"Learned on {learning:,} rows, and tested below on {test.rows:,} others.")
    yield from solution_blocks(verdict.solution)
    yield from (
        _permutation_blocks(test) if isinstance(test, PermutationTest) else _holdout_blocks(test)
    )
    if verdict.stability is not None:
        yield from _stability_blocks(verdict.stability)


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    classifier, entries = comparison.classifier, comparison.entries
    rows, training = comparison.problem.rows, classifier.problem.rows
    yield Text(
        f"Predicting {target_words(comparison.problem)}, trained on {training:,} rows and "
        f"tested on {rows - training:,}:",
        "heading",
    )
    facts = {
        "empirical risk": [percent(e.empirical_risk) for e in entries],
        "test risk": [percent(e.test_risk) for e in entries],
        "balanced test risk": [percent(e.balanced_risk) for e in entries],
        "score": [number(e.score) for e in entries],
        "test score": [number(e.test_score) for e in entries],
        "rows covered": [f"{e.size:,}" for e in entries],
        "hypotheses": [f"{e.hypotheses:,}" for e in entries],
        "seconds": [f"{e.seconds:.2f}" for e in entries],
    }
    yield Grid(
        ("", *(e.name for e in entries)),
        [(k, *v) for k, v in facts.items()],
        "<" + ">" * len(entries),
    )
    if not len(classifier):
        yield Text(none_found(classifier))
    else:
        steps = [n for k in range(7) for n in (10**k, 3 * 10**k) if n < len(classifier)] + [
            len(classifier)
        ]
        curve = [
            (f"{n:,}", percent(comparison.empirical_curve[n]), percent(comparison.test_curve[n]))
            for n in steps
        ]
        yield Grid(("hypotheses", "empirical risk", "test risk"), curve, ">>>")
        text = f"The chain made {counted(classifier.attempts, 'attempt')}."
        text += (
            " They ran out before as many hypotheses as asked for were found; raise --attempts."
            * (not classifier.complete)
        )
        text += (
            f" Sampling stopped early: {STOPS[classifier.stopped]}." if classifier.stopped else ""
        )
        yield Text(text + " The subset is not proven smallest." * (not comparison.smallest_proven))
    for entry in entries:
        if entry.description is not None:
            yield Text(f"{entry.name.capitalize()}:", "heading")
            yield Text(entry.description, "description")
    yield Text(proof(comparison.solution))


def _values(column: ColumnSummary) -> str:
    shown = [
        quoted(value[:19] + "…" * (len(value) > 19)) if isinstance(value, str) else str(value)
        for value in column.values
    ]
    if column.kind in ("numeric", "date", "duration") and len(shown) > 1:
        return f"{shown[0]} to {shown[-1]}"
    if (column.distinct or 0) > len(shown):
        shown.insert(-1, "...")
    return (" < " if column.kind == "ordinal" else ", ").join(shown)


def inspection_blocks(inspection: Inspection) -> Iterator[Block]:
    context, concepts = inspection.context, inspection.concepts
    summary = f"{counted(context.rows, 'row')}, {counted(context.conditions, 'condition')}"
    yield Text(summary + (f", {counted(concepts, 'concept')}" if concepts else ""), "heading")
    rows = [
        (
            quoted(c.name),
            c.role,
            c.kind or "",
            *("" if n is None else f"{n:,}" for n in (c.distinct, c.missing, c.conditions or None)),
            _values(c),
        )
        for c in inspection.columns
    ]
    yield Grid(
        ("column", "role", "kind", "distinct", "missing", "conditions", "values"), rows, "<<<>>><"
    )
    yield from (
        Text(f"Note: {note}", "note") for note in data_notes(inspection.cast, inspection.dropped)
    )


def application_blocks(application: Application) -> Iterator[Block]:
    total = len(application.source.frame)
    if not application.subgroups:
        yield Text("The saved result has no subgroup.")
    for subgroup in application.subgroups:
        yield Text(subgroup.description, "description")
        facts = [
            ("rows", f"{subgroup.size:,} of {total:,} ({percent(subgroup.size / max(1, total))})")
        ]
        word, show = ("rate", percent) if subgroup.binary else ("mean", number)
        if subgroup.inside is not None or subgroup.outside is not None:
            facts += [
                (f"{word} inside", show(subgroup.inside)),
                (f"{word} outside", show(subgroup.outside)),
            ]
        facts += zip(
            ("effect inside", "effect outside"), map(number, subgroup.effects or ()), strict=False
        )
        facts += [] if subgroup.score is None else [("score", number(subgroup.score))]
        yield Grid((), facts, "<<")
    yield from (Text(f"Note: {note}", "note") for note in application.notes)
