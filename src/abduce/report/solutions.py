"""A solution in words: what was found, and exactly what is proven."""

from collections.abc import Iterator

import numpy as np

from abduce.discovery.prepare import Fit
from abduce.discovery.tuning import Tuning
from abduce.fca.conditions import quoted
from abduce.options.spelling import spelled
from abduce.problem.problem import Problem
from abduce.problem.roles import Cast
from abduce.problem.solution import Conflict, Solution, Subgroup
from abduce.report.blocks import Block, Grid, Text, counted, number, percent
from abduce.report.figures import claim, figure_blocks
from abduce.report.route import route_words
from abduce.targets.qualities import SCORE

STOPS = {"time_limit": "the time limit was reached", "interrupted": "it was interrupted"}


def length_words(limit: int | None) -> str:
    return "of any length" if limit is None else f"of at most {counted(limit, 'condition')}"


def objective_name(problem: Problem) -> str:
    """What is maximised: "score" where that is the target's plain score."""
    if problem.quality is not SCORE:
        return f"{problem.options.subgroup.quality} quality"
    options = problem.options.regularization
    mixed = options.tikhonov or options.rasch or problem.objective is not None
    return "objective" if mixed else "score"


def finding(subgroup: Subgroup) -> str:
    problem = subgroup.problem
    if not subgroup.conditions:
        return (
            "No subgroup beats the whole table."
            if subgroup.status == "optimal"
            else "No subgroup has been found yet that beats the whole table."
        )
    return claim(subgroup.figures, subgroup.size, problem.rows, subgroup.description)


def _facts(subgroup: Subgroup) -> Iterator[tuple[str, str]]:
    problem, meaning = subgroup.problem, ""
    yield "rows", f"{subgroup.size:,} of {problem.rows:,} ({percent(subgroup.size / problem.rows)})"
    if problem.target.labels is not None:
        first, second = ("positives", "negatives")[:: problem.target.sign]
        meaning = f"  (share of {first} covered, less share of {second})"
    yield "score", number(subgroup.score) + meaning
    if (name := objective_name(problem)) != "score":
        yield name, number(subgroup.objective)
    yield "WRAcc", number(subgroup.wracc)
    if subgroup.lift is not None:
        yield "lift", number(subgroup.lift, 2)


def subgroup_blocks(subgroup: Subgroup, title: str) -> Iterator[Block]:
    yield Text(f"{title} for {subgroup.direction} {subgroup.problem.target.words}:", "heading")
    yield Text(subgroup.description, "description")
    yield Grid((), list(_facts(subgroup)), "<<")
    yield from figure_blocks(subgroup.figures)
    if subgroup.conditions:
        losses = {"score lost without it": subgroup.losses}
        if quality_losses := subgroup.quality_losses:
            losses = {"quality lost without it": quality_losses, "score lost": subgroup.losses}
        lines = zip(subgroup.conditions, *losses.values(), strict=True)
        cells = [(str(condition), *map(number, lost)) for condition, *lost in lines]
        yield Grid(("condition", *losses), cells, "<" + ">" * len(losses))
    if scores := subgroup.co_outcomes:
        yield Grid(
            ("co-outcome", "score"), [(quoted(n), number(x)) for n, x in scores.items()], "<>"
        )


def _scope(solution: Solution) -> str:
    problem = solution.fits[0].problem if solution.fits else solution.problem
    bins = problem.options.scaling.bins
    cuts = f"in up to {bins} bins a column" if bins else "at every threshold"
    over = "" if problem.table.source.is_context else f", {cuts},"
    return f"description {length_words(solution.max_conditions)}{over}"


def proof(solution: Solution) -> str:
    problem = solution.fits[0].problem if solution.fits else solution.problem
    name, scope = objective_name(problem), _scope(solution)
    if problem.inequalities or solution.extended:
        scope += " that meets the constraints"
    if solution.status == "infeasible":
        route = route_words(solution)
        return f"Proven infeasible: no {_scope(solution)} meets the constraints. {route}"
    if solution.status != "optimal":
        if solution.best is not None and all(s.status == "optimal" for s in solution.subgroups):
            return (
                f"Stopped early: {STOPS[solution.status]}. Each subgroup shown is proven best in "
                f"its place, among those {length_words(solution.max_conditions)}; the list or "
                "a floor behind it is unfinished."
            )
        opened = [s.bound for s in solution.subgroups if s.status != "optimal"]
        found = "No subgroup that meets the constraints was found. " * (solution.best is None)
        bound = number(max(opened, default=solution.bound))
        text = (
            f"Not proven: {STOPS[solution.status]}. {found}No {scope} has a {name} above {bound}."
        )
        listed = " That bound is for the unproven entry of the list, which may have more."
        return text + listed * (problem.options.subgroup.top > 1)
    text = f"Proven optimal: no {scope} has a higher {name}."
    if problem.options.subgroup.top > 1:
        text += (
            " Each later subgroup is the best whose overlap with every earlier one is at most "
            f"{problem.options.subgroup.max_overlap:g}."
        )
        if len(solution.subgroups) < problem.options.subgroup.top:
            text += f" No further one has a positive {name}."
    if not all(subgroup.shortest for subgroup in solution.subgroups):
        text += " Only the description is not proven shortest."
    return f"{text} {route_words(solution)}"


def _reach(ends: tuple[float | None, float | None]) -> str:
    parts = [
        f"{word} {end:.6g}"
        for word, end in zip(("at least", "at most"), ends, strict=True)
        if end is not None
    ]
    return ", ".join(parts) or "-"


def _conflict_blocks(conflicts: tuple[Conflict, ...]) -> Iterator[Block]:
    several = len(conflicts) > 1
    yield Text(
        "These constraints conflict:" if several else "This constraint cannot be met:", "heading"
    )
    rows = [(c.constraint, c.quantity, _reach(c.alone), _reach(c.with_others)) for c in conflicts]
    header = ("constraint", "quantity", "alone, it is", "with the others")
    yield Grid(header[: 3 + several], [row[: 3 + several] for row in rows], "<" * (3 + several))


def _tuning_blocks(tuning: Tuning) -> Iterator[Block]:
    chosen = tuning.chosen
    method = "no regularisation" if chosen.method == "none" else chosen.label
    yield Text(
        f"Cross-validation chose {method}, with descriptions {length_words(chosen.length)}. "
        "It prefers mild and short settings, unless another is clearly better. These are the "
        f"held-out scores over {len(tuning.scores)} folds, by the most conditions; their standard "
        f"error is about {np.median(tuning.errors):.3f}."
    )
    lengths = list(dict.fromkeys(setting.length for setting in tuning.settings))
    rows: dict[str, list[str]] = {}
    for setting, mean in zip(tuning.settings, tuning.means, strict=True):
        rows.setdefault(setting.label, [setting.label]).append(
            "*" * (setting == chosen) + f"{mean:.4f}"
        )
    yield Grid(
        ("method", *(str(k or "any") for k in lengths)),
        list(rows.values()),
        "<" + ">" * len(lengths),
    )
    if tuning.unproven:
        yield Text(
            f"{counted(tuning.unproven, 'inner solve')} ran out of time and gave the best so far.",
            "note",
        )


def fit_blocks(fit: Fit) -> Iterator[Block]:
    if fit.tuning is not None:
        yield from _tuning_blocks(fit.tuning)
    if fit.problem.constraints:
        yield Grid(("constraints",), [(str(c),) for c in fit.problem.constraints], "<")
    if (rasch := fit.rasch) is not None:
        columns = zip(rasch.difficulties, rasch.errors, rasch.infit, rasch.outfit, strict=True)
        rows = [
            (quoted(item), *(f"{x:.3f}" for x in row))
            for item, row in zip(rasch.items, columns, strict=True)
        ]
        yield Grid(("Rasch item", "difficulty", "std. error", "infit", "outfit"), rows, "<>>>>")
        yield Text(
            "Where the Rasch model holds, infit and outfit are near 1; outside 0.7 to 1.3, "
            "doubt it.",
            "note",
        )


def data_notes(cast: Cast) -> list[str]:
    notes = [
        f"Column {name!r} was left out as {why}. To use it, say --include."
        for name, why in cast.left_out.items()
    ]
    notes += [
        f"{counted(count, 'row')} {which} {'was' if count == 1 else 'were'} dropped."
        for which, count in cast.dropped.items()
    ]
    return [spelled(note) for note in (*notes, *cast.notes)]


def note_blocks(problem: Problem) -> list[Block]:
    return [Text(f"Note: {note}", "note") for note in data_notes(problem.cast)]


def solution_blocks(solution: Solution) -> Iterator[Block]:
    several = len(solution.subgroups) > 1
    for place, subgroup in enumerate(solution.subgroups, 1):
        if subgroup.conditions:
            yield from subgroup_blocks(
                subgroup, f"Subgroup {place}" if several else "Best subgroup"
            )
        else:
            about = f"{subgroup.direction.capitalize()} {subgroup.problem.target.words}"
            yield Text(f"{about}: {finding(subgroup)} Its score is {number(subgroup.score)}.")
    for fit in solution.fits:
        yield from fit_blocks(fit)
    if solution.variables:
        yield Grid(
            ("variable", "value"),
            [(n, f"{v:g}") for n, v in list(solution.variables.items())[:20]],
            "<>",
        )
    yield Text(proof(solution))
    if solution.conflicts:
        yield from _conflict_blocks(solution.conflicts)
