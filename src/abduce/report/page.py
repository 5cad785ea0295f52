"""One self-contained HTML page: no script, and nothing fetched from elsewhere."""

import hashlib
import io
import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from abduce import __version__
from abduce.errors import require
from abduce.inference.verdict import Verdict
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution, Subgroup
from abduce.report import plots
from abduce.report.blocks import Block, Grid, render
from abduce.report.canvas import Axes, subtitled
from abduce.report.curves import curve_plots
from abduce.report.findings import findings
from abduce.report.front import Front

Plot = Callable[..., Any]

_MOST_TABLES, _MOST_CONDITION_PLOTS = 6, 12


def condition_plots(subgroups: Iterable[Subgroup]) -> Iterator[Plot]:
    # A condition that several subgroups share is drawn once.
    places = {c: (s, place) for s in subgroups for place, c in enumerate(s.conditions)}
    for subgroup, place in list(places.values())[:_MOST_CONDITION_PLOTS]:
        yield partial(plots.condition, subgroup, place)


def solution_plots(result: Solution | Verdict) -> Iterator[Plot]:
    solution = result if isinstance(result, Solution) else result.solution
    found = findings(result)
    described = [place for place, own in enumerate(found) if own.subgroup.conditions]
    yield from (partial(plots.intervals, result, place) for place in described[:_MOST_TABLES])
    yield from curve_plots(found[0]) if 0 in described else ()
    if found and found[0].held_out:
        yield from (partial(_of_learning_rows, own) for own in condition_plots(solution.subgroups))
    elif found:
        yield from condition_plots(solution.subgroups)
        yield partial(plots.roc, solution)
    if solution.fits and solution.fits[0].tuning is not None:
        yield partial(plots.cross_validation, solution)


def _of_learning_rows(plot: Plot, ax: Axes) -> Axes:
    return subtitled(plot(ax=ax), "(on the learning rows)")


class _Figure(NamedTuple):
    title: str
    svg: str  # matplotlib has escaped the text in it


def _figure(plot: Plot, number: int) -> _Figure:
    matplotlib, out = require("matplotlib", "report"), io.StringIO()
    style = {
        "svg.fonttype": "none",
        "svg.hashsalt": str(number),
        "font.size": 10,
        "text.usetex": False,
    }
    with matplotlib.rc_context(style | {"text.parse_math": True}), warnings.catch_warnings():
        # The browser sets the text, in fonts that have the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = require("matplotlib.figure", "report").Figure((4.8, 3.2), layout="constrained")
        title = plot(ax=figure.add_subplot()).get_title("left").replace(r"\$", "$")
        figure.savefig(
            out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    svg = out.getvalue()
    return _Figure(title, svg[svg.index("<svg") :])


def fingerprint(problem: Problem) -> str:
    """SHA-256 of the columns in use, as read: the same for every way of saving the table."""
    digest = hashlib.sha256()
    for name in problem.table.names:
        if problem.cast.jobs.get(name) != "excluded":
            column = problem.table.column(name)
            values = (
                column.values.astype(float)
                if column.kind == "numeric"
                else column.values.astype(str).astype(object)
            )
            digest.update(name.encode(errors="replace") + column.codes.astype("<i4").tobytes())
            digest.update(pd.util.hash_array(values).astype("<u8").tobytes())
    return digest.hexdigest()


def _repeat(problem: Problem, command: str) -> list[Block]:
    given, names = problem.options.given(), problem.table.source.files
    # A cluster's address and this machine's folders are nobody else's business.
    given.pop("scheduler", None)
    given |= {"join": Path(given["join"]).name} if "join" in given else {}
    facts = [
        ("command", f"abduce {command}"),
        ("data", ", ".join(Path(name).name for name in names) or "a DataFrame"),
        *(
            (name, json.dumps(value, ensure_ascii=False))
            for name, value in given.items()
            if name != "seed"
        ),
        *(("constraint", str(constraint)) for constraint in problem.own_constraints),
        *([] if problem.objective is None else [("objective", str(problem.objective))]),
        ("seed", str(problem.options.solver.seed)),
        ("version", __version__),
        ("SHA-256 of the data", fingerprint(problem)),
    ]
    return [Grid((), facts, "<<")]


def page(
    problem: Problem, command: str, front: Front, blocks: Iterable[Block], drawn: Iterable[Plot]
) -> str:
    return render(
        "page.html",
        target=problem.target_name,
        front=front,
        figures=[_figure(plot, number) for number, plot in enumerate(drawn)],
        details=blocks,
        repeat=_repeat(problem, command),
    )
