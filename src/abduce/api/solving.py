"""Reading a problem, and solving it."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from abduce.api.shown import Reported
from abduce.discovery.solve import discover
from abduce.errors import InputError
from abduce.files.sources import read_input
from abduce.keywords import refuse_unused
from abduce.options.groups import RESAMPLING_SECONDS, SECONDS_PER_MILLION, SOLVE_SECONDS
from abduce.problem.problem import Problem
from abduce.problem.roles import open_table
from abduce.problem.solution import Solution
from abduce.report.blocks import Block
from abduce.report.findings import doubt_blocks, findings
from abduce.report.front import Front, front_of
from abduce.report.progress import Shows, showing
from abduce.report.records import Record, solution_record, subgroup_row
from abduce.report.solutions import note_blocks, solution_blocks
from abduce.solvers.control import Control

if TYPE_CHECKING:
    from abduce.report.page import Plot


class Result(Reported, Solution):
    """The subgroups of a problem, and what is proven about them."""

    command = "solve"

    def _blocks(self) -> Iterable[Block]:
        return [*doubt_blocks(findings(self)), *solution_blocks(self), *note_blocks(self.problem)]

    def _record(self) -> Record:
        return solution_record(self)

    def _front(self) -> Front:
        return front_of(self)

    def _details(self) -> Iterable[Block]:
        return [*solution_blocks(self, tables=False), *note_blocks(self.problem)]

    def _plots(self) -> Iterable["Plot"]:
        from abduce.report.page import solution_plots

        return solution_plots(self)

    def to_frame(self) -> pd.DataFrame:
        """One row for each subgroup."""
        rows = [subgroup_row(subgroup) for subgroup in self.subgroups]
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
    solver = problem.options.solver
    resampling = function == "test" or problem.options.regularization.tuned
    usual = RESAMPLING_SECONDS if resampling else SOLVE_SECONDS
    seconds = solver.time_limit or max(usual, SECONDS_PER_MILLION * problem.rows // 10**6)
    return problem, showing(replace(solver, time_limit=seconds), progress)


def solve(problem: Problem, *, progress: Shows = False, **options: Any) -> Result:
    """The best subgroup or subgroups. Keywords replace the problem's options.

    At the time limit or on Ctrl-C, the result holds the best so far and a valid bound.
    """
    problem, running = configured("solve", problem, progress, options)
    with running as control:
        return Result.showing(discover(problem, control))
