"""Paths, tests, baselines, inspections and applications in words."""

from collections.abc import Iterator
from math import inf

from abduce.baseline.comparison import Comparison
from abduce.baseline.learner import none_found
from abduce.discovery.paths import Point, TradeOff
from abduce.fca.conditions import quoted
from abduce.inference.holdout import HoldoutTest
from abduce.inference.permutation import PermutationTest
from abduce.inference.stability import Stability
from abduce.inference.verdict import Verdict
from abduce.options.spelling import spelled
from abduce.problem.application import Application
from abduce.problem.inspection import ColumnSummary, Inspection
from abduce.report.blocks import Block, Grid, Text, counted, number, percent
from abduce.report.figures import figure_blocks
from abduce.report.findings import findings, p_words, rough, table_blocks
from abduce.report.rules import rule_list, rules_proof
from abduce.report.solutions import (
    STOPS,
    data_notes,
    length_words,
    objective_name,
    proof,
    solution_blocks,
)

_SHOWN_COLUMNS = 10
_EXPECTED = "score on new rows"
_UNTESTED = {
    "infeasible": "The floors or constraints cannot be met on the learning rows, so there is no "
    "subgroup to test. On all rows they may still be. State a floor or a size as a share, such as "
    "90%, which moves with the rows."
}


def _point_cells(point: Point) -> tuple[str, ...]:
    subgroup = point.subgroup
    if subgroup is None:
        return "-", "-", "-", "infeasible" if point.status == "infeasible" else "none found"
    unproven = f"  (not proven; bound {number(subgroup.bound)})" * (point.status != "optimal")
    own, expected = subgroup.expected, "-"
    if own is not None:
        expected = f"{rough(own.score)} ({rough(own.low)} to {rough(own.high)})"
    return (
        number(subgroup.objective),
        expected,
        f"{subgroup.size:,}",
        subgroup.description + unproven,
    )


def _lambdas(point: Point) -> str:
    if point.lambdas is None:
        return "-"
    low, high = point.lambdas
    return f"from {low:.3g}" if high == inf else f"{low:.3g} to {high:.3g}"


def path_blocks(path: TradeOff) -> Iterator[Block]:
    name, target = objective_name(path.problem), path.problem.target.words
    stopped = f" Stopped early: {STOPS[path.status]}." if path.status in STOPS else ""
    if path.over == "length":
        yield Text(f"The best {name} for {target}, by the most conditions:", "heading")
        rows = [(str(point.max_conditions or "any"), *_point_cells(point)) for point in path.points]
        yield Grid(("conditions", name, _EXPECTED, "rows", "description"), rows, ">>>><")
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
    rows = [(number(p.co_score), _lambdas(p), *_point_cells(p)) for p in path.points]
    yield Grid(("floor up to", "lambda", "score", _EXPECTED, "rows", "description"), rows, ">>>>><")
    whole = (
        "This is the whole front." if path.complete else "The front has more points between these."
    )
    yield Text(
        f"Each row is proven best at its floor, among descriptions {length}. {whole} Tikhonov "
        f"regularisation reaches only the rows that have a lambda.{stopped}"
    )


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
    text += (
        " Time ran out; p is that of the permutations begun. For more, raise --time-limit."
        * test.out_of_time
    )
    if test.unfinished:
        text += (
            f" {test.unfinished:,} ran out of time and count as reaching it, so p may be too high."
        )
    if test.hypothesis.fixed:
        text += f" {counted(test.movable, 'row')} can move."
    yield Text(spelled(text))
    hypothesis, meaning = test.hypothesis.hypothesis, test.hypothesis.meaning
    yield Text(
        f"Null hypothesis ({test.null}): {hypothesis} {meaning} A large p does not show that "
        "the null is true."
    )


def _holdout_blocks(test: HoldoutTest, status: str) -> Iterator[Block]:
    if test.p_value is None:
        yield Text("Hold-out test: no p-value", "heading")
        yield Text(_UNTESTED.get(status, "No subgroup was found on the learning rows in time."))
        return
    yield Text(f"Hold-out test: {p_words(test.p_value)}", "heading")
    first, several = test.subgroups[0], len(test.subgroups) > 1
    rows = [
        (
            str(place),
            f"{own.size:,}",
            number(own.estimate.value),
            " to ".join(map(number, own.estimate.interval)) if own.estimate.interval else "-",
            f"{own.estimate.p_value:.3g}",
            f"{own.adjusted:.3g}",
        )[: 5 + several]
        for place, own in enumerate(test.subgroups, 1)
    ]
    header = ("subgroup", "rows", first.quantity, "95% interval", "p", "p (Holm)")[: 5 + several]
    yield Grid(header, rows, ">" * len(header))
    yield Text(
        f"Each subgroup was learned without the held-out rows, and frozen. The "
        f"test is one-sided ({first.estimate.method}), on the raw target, so the interval "
        "excludes 0 exactly when p is below 0.025. Rejecting shows that the subgroup differs from "
        "the rest in the population, by about the held-out figure. It does not show that it is "
        "the best subgroup there, or that its conditions are causes."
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


def verdict_blocks(verdict: Verdict, tables: bool = True) -> Iterator[Block]:
    test, solution = verdict.test, verdict.solution
    if isinstance(test, PermutationTest):
        yield from solution_blocks(solution, tables)
        yield from _permutation_blocks(test)
    else:
        yield from table_blocks(findings(verdict)) if tables else ()
        yield from _holdout_blocks(test, solution.status)
        yield Text(
            f"All that follows is of the {counted(solution.problem.rows, 'learning row')}.",
            "heading",
        )
        yield from solution_blocks(solution, tables=False)
    if verdict.stability is not None:
        yield from _stability_blocks(verdict.stability)


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    classifier, entries = comparison.classifier, comparison.entries
    rows, training = comparison.problem.rows, classifier.problem.rows
    yield Text(
        f"Predicting {comparison.problem.target.words}, trained on {training:,} rows and "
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
        yield Text(spelled(none_found(classifier)))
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
        yield Text(
            spelled(text) + " The subset is not proven smallest." * (not comparison.smallest_proven)
        )
    for entry in entries:
        if entry.description is not None:
            yield Text(f"{entry.name.capitalize()}:", "heading")
            yield Text(entry.description, "description")
    yield Text(proof(comparison.solution))
    if comparison.rules.conditions:
        yield from rule_list(comparison.rules)
    yield Text(rules_proof(comparison.rules))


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
    yield from (Text(f"Note: {note}", "note") for note in data_notes(inspection.cast))


def application_blocks(application: Application) -> Iterator[Block]:
    total = len(application.source.frame)
    if not application.subgroups:
        yield Text("The saved result has no subgroup.")
    for subgroup in filter(None, (*application.subgroups, application.whole)):
        yield Text(subgroup.description, "description")
        facts = [
            ("rows", f"{subgroup.size:,} of {total:,} ({percent(subgroup.size / max(1, total))})")
        ]
        facts += [] if subgroup.score is None else [("score", number(subgroup.score))]
        if subgroup is application.whole and subgroup.hits:
            facts += [(name, percent(value)) for name, value in vars(subgroup.hits).items()]
        yield Grid((), facts, "<<")
        yield from figure_blocks(subgroup.figures) if subgroup.figures else ()
    yield from (Text(f"Note: {note}", "note") for note in application.notes)
