"""Reading a problem, and solving it."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from abduce.api.shown import Reported
from abduce.discovery.solve import discover
from abduce.errors import InputError
from abduce.files.sources import read_input
from abduce.keywords import refuse_unused
from abduce.problem.problem import Problem
from abduce.problem.roles import open_table
from abduce.problem.solution import Solution
from abduce.report.blocks import Block
from abduce.report.progress import Shows, showing
from abduce.report.records import Record, solution_record, subgroup_figures
from abduce.report.solutions import finding, note_blocks, proof, solution_blocks
from abduce.solvers.control import Control

if TYPE_CHECKING:
    from abduce.report.page import Plot


class Result(Reported, Solution):
    """The subgroups of a problem, and what is proven about them."""

    command = "solve"

    def _blocks(self) -> Iterable[Block]:
        return [*solution_blocks(self), *note_blocks(self.problem)]

    def _record(self) -> Record:
        return solution_record(self)

    def _lead(self) -> list[str]:
        return [*([finding(self.best)] if self.best else []), proof(self)]

    def _plots(self) -> Iterable["Plot"]:
        from abduce.report.page import solution_plots

        return solution_plots(self)

    def to_frame(self) -> pd.DataFrame:
        """One row for each subgroup."""
        rows = [
            subgroup_figures(s) | {f"score({name})": x for name, x in s.co_outcomes.items()}
            for s in self.subgroups
        ]
        return pd.DataFrame(rows, columns=None if rows else ["description", "size", "score"])


def read(path: str | Path, **options: Any) -> Problem:
    """The problem in an instance file, a table or a context. Keywords override an instance file."""
    source, checked = read_input(Path(path), options)
    return Problem.of(open_table(source, checked), checked)


def configured(
    function: str, problem: Problem, progress: Shows, options: dict[str, Any]
) -> tuple[Problem, AbstractContextManager[Control]]:
    if not isinstance(problem, Problem):
        raise InputError("Make a Problem first, with abduce.read or abduce.Problem.from_table.")
    refuse_unused(options, function)
    problem = problem.with_options(**options)
    return problem, showing(problem.options.solver, progress)


def solve(problem: Problem, *, progress: Shows = False, **options: Any) -> Result:
    """The best subgroup or subgroups. Keywords replace the problem's options.

    At the time limit or on Ctrl-C, the result holds the best so far and a valid bound.
    """
    problem, running = configured("solve", problem, progress, options)
    with running as control:
        return Result.showing(discover(problem, control))
