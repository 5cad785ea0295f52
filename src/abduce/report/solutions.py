"""A solution in words: what was found, and exactly what is proven."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple

import numpy as np

from abduce.discovery.prepare import Fit
from abduce.discovery.tuning import Tuning
from abduce.fca.conditions import quoted
from abduce.options.spelling import spelled
from abduce.problem.problem import Problem
from abduce.problem.roles import Cast
from abduce.problem.solution import Conflict, Solution, Subgroup
from abduce.report.blocks import Block, Grid, Text, counted, number, percent
from abduce.report.figures import figure_blocks, value_words
from abduce.report.findings import expected_words, flattery_note, nothing_found, title_of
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


def _facts(subgroup: Subgroup, listed: bool) -> Iterator[tuple[str, str]]:
    problem, own, meaning = subgroup.problem, subgroup.standing, ""
    yield "rows", f"{own.size:,} of {own.rows:,} ({percent(own.size / own.rows)})"
    wanted = "weight above the mean" if problem.target.sign > 0 else "weight below the mean"
    if problem.target.labels is not None:
        wanted, others = ("positives", "negatives")[:: problem.target.sign]
        meaning = f"  (share of {wanted} covered, less share of {others})"
    yield "score", number(own.score) + meaning
    if own.expected is None:
        yield "on new rows", "unknown: parts of the rows have no such subgroup"
    else:
        chance = ", which may be chance" * (own.expected.may_be_chance and subgroup.place > 0)
        yield "on new rows", expected_words(own.expected) + chance
    if (name := objective_name(problem)) != "score":
        yield name, number(subgroup.gross)
    if problem.left is not None:
        yield (
            "in the whole table",
            f"{counted(subgroup.size, 'row')}, score {number(subgroup.score)}",
        )
    else:
        yield "WRAcc", number(subgroup.wracc)
        if subgroup.lift is not None:
            yield "lift", number(subgroup.lift, 2)
    if listed:
        rows, weight = map(percent, astuple(subgroup.covered))
        yield "covered so far", f"{rows} of rows, {weight} of {wanted}"


def _condition_blocks(subgroup: Subgroup) -> Iterator[Block]:
    columns = {"score lost without it": list(map(number, subgroup.losses))}
    decisive = subgroup.quality_losses or subgroup.losses
    if subgroup.quality_losses:
        [lost] = columns.values()
        columns = {"quality lost without it": list(map(number, decisive)), "score lost": lost}
    if any(unanswered := subgroup.unanswered):
        columns["drops as missing"] = [counted(f.rows or 0, "row") if f else "" for f in unanswered]
        measure = subgroup.figures.inside.name.removesuffix(" inside")
        columns[f"their {measure}"] = [value_words(f) if f else "" for f in unanswered]
    cells = list(zip(map(str, subgroup.conditions), *columns.values(), strict=True))
    yield Grid(("condition", *columns), cells, "<" + ">" * len(columns))
    if min(decisive) < 0 and subgroup.status == "optimal":
        yield Text(
            "A condition that costs score is there for a constraint or a co-outcome.", "note"
        )


def subgroup_blocks(subgroup: Subgroup, title: str, listed: bool, table: bool) -> Iterator[Block]:
    yield Text(f"{title}:", "heading")
    yield Text(subgroup.description, "description")
    yield Grid((), list(_facts(subgroup, listed)), "<<")
    yield from figure_blocks(subgroup.figures) if table else ()
    yield from _condition_blocks(subgroup)
    if scores := subgroup.co_outcomes:
        yield Grid(
            ("co-outcome", "score"), [(quoted(n), number(x)) for n, x in scores.items()], "<>"
        )


def _price_words(solution: Solution, subgroups: Sequence[Subgroup]) -> str:
    prices = [subgroup.price for subgroup in subgroups]
    if not any(prices):
        return ""
    first = " (for the first subgroup)" * (len(set(prices)) > 1)
    sets = ", and each set more by its column's labels" * bool(solution.problem.context.members)
    return f" once each condition past the first pays {prices[0]:g}{first}{sets}"


def _list_words(solution: Solution, name: str) -> str:
    options = solution.problem.options.subgroup
    if options.top == 1:
        return ""
    text = " Each later subgroup is the best on the rows that earlier ones leave."
    if options.max_overlap is not None:
        text = (
            " Each later subgroup is the best whose overlap with every earlier one is at most "
            f"{options.max_overlap:g}."
        )
    if len(solution.subgroups) < options.top:
        text += f" No further one has a positive {name}{', net of that' * bool(solution.price)}."
    return text


def _scope(solution: Solution) -> str:
    problem = solution.fits[0].problem if solution.fits else solution.problem
    bins = problem.options.scaling.bins
    cuts = f"in up to {bins} bins a column" if bins else "at every threshold"
    over = "" if problem.table.source.is_context else f", {cuts},"
    return f"description {length_words(solution.max_conditions)}{over}"


def _what_is_known(solution: Solution, scope: str, name: str) -> str:
    """After a stop: which entries are proven, and the bound on each other one."""
    if solution.best is None:
        found = "No subgroup that meets the constraints was found."
        return f"{found} No {scope} has a {name} above {number(solution.bound)}."
    top, sentences = solution.problem.options.subgroup.top, []
    for place, own in enumerate(solution.subgroups, 1):
        opening = f"In place {place}, no" if top > 1 else "No"
        limit = f"{number(own.bound)}{_price_words(solution, [own])}"
        sentences.append(
            f"Subgroup {place} is proven best in its place."
            if own.status == "optimal"
            else f"{opening} {scope} has a {name} above {limit}."
        )
    return " ".join(sentences) + " The list is unfinished." * (len(sentences) < top)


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
                f"its place, among those {length_words(solution.max_conditions)}; the list, "
                "or a floor or cross-validation behind it, is unfinished."
            )
        return f"Not proven: {STOPS[solution.status]}. {_what_is_known(solution, scope, name)}"
    price = _price_words(solution, solution.subgroups)
    text = f"Proven optimal: no {scope} has a higher {name}{price}."
    text += _list_words(solution, name)
    if solution.price:
        free = (
            "--price 0"
            if problem.options.subgroup.price
            else f"--max-conditions {solution.max_conditions}"
        )
        text += spelled(f" For the plain optimum, say {free}.")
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
        "It keeps to a mild setting, unless another is clearly better. These are the "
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
    if tuning.stopped:
        yield Text(f"Only these folds were finished: {STOPS[tuning.stopped]}.", "note")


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


def solution_blocks(solution: Solution, tables: bool = True) -> Iterator[Block]:
    """Without `tables`, the figures inside and outside are left out: they stand elsewhere."""
    several, listed = len(solution.subgroups) > 1, solution.problem.options.subgroup.top > 1
    for place, subgroup in enumerate(solution.subgroups, 1):
        if subgroup.conditions:
            yield from subgroup_blocks(subgroup, title_of(subgroup, place, several), listed, tables)
        else:
            about = f"{subgroup.direction.capitalize()} {subgroup.problem.target.words}"
            yield Text(f"{about}: {nothing_found(subgroup)} Its score is {number(subgroup.score)}.")
    if tables and any(subgroup.conditions for subgroup in solution.subgroups):
        yield flattery_note()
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
