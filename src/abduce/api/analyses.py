"""Paths, tests and the baseline."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd

from abduce.api.shown import Reported
from abduce.api.solving import Result, configured
from abduce.baseline.comparison import Comparison, side_by_side
from abduce.baseline.learner import Classifier, learn, none_found
from abduce.discovery.paths import TradeOff, trace_path
from abduce.errors import InputError
from abduce.inference.holdout import HoldoutTest
from abduce.inference.verdict import Verdict, judge
from abduce.problem.problem import Problem
from abduce.problem.route import Route
from abduce.report import analyses, plots, records
from abduce.report.blocks import Block, Text, counted, percent
from abduce.report.findings import doubt_blocks, findings
from abduce.report.front import Front, front_of
from abduce.report.page import Plot, solution_plots
from abduce.report.progress import Shows
from abduce.report.solutions import note_blocks


class PathResult(Reported, TradeOff):
    """The best subgroup at each length, or at each floor."""

    command = "path"

    def _blocks(self) -> Iterable[Block]:
        return [*analyses.path_blocks(self), *note_blocks(self.problem)]

    def _record(self) -> records.Record:
        return records.path_record(self)

    def _best(self) -> Result:
        found = [point.subgroup for point in self.points if point.subgroup]
        best = sorted(found, key=lambda subgroup: -subgroup.objective)[:1]
        return Result(self.problem, self.status, Route(), tuple(best), None)

    def _front(self) -> Front:
        best = self._best()
        if best.best is None:
            return Front([Text("No subgroup meets the constraints.", "finding")])
        points = counted(len(self.points), "point")
        own = Text(f"This is the highest of {points} on the path over the {self.over}.")
        return Front([*front_of(best).lead, own])

    def _plots(self) -> Iterable[Plot]:
        return [partial(plots.path, self), *solution_plots(self._best())]

    def to_frame(self) -> pd.DataFrame:
        """One row for each point."""
        return pd.DataFrame(records.point_figures(self))


class TestResult(Reported, Verdict):
    """A solution with its p-value."""

    command = "test"
    __test__ = False

    def _blocks(self) -> Iterable[Block]:
        doubt = doubt_blocks(findings(self))
        return [*doubt, *analyses.verdict_blocks(self), *note_blocks(self.problem)]

    def _record(self) -> records.Record:
        return records.verdict_record(self)

    def _front(self) -> Front:
        return front_of(self)

    def _details(self) -> Iterable[Block]:
        return [*analyses.verdict_blocks(self, tables=False), *note_blocks(self.problem)]

    def _plots(self) -> Iterable[Plot]:
        yield from solution_plots(self)
        if getattr(self.test, "distribution", ()):
            yield partial(plots.null_distribution, self)
        if self.stability is not None:
            yield partial(plots.stability, self)

    def to_frame(self) -> pd.DataFrame:
        """One row for each subgroup, with the p-value that belongs to it."""
        frame = Result.showing(self.solution).to_frame()
        if not isinstance(self.test, HoldoutTest):
            return frame.assign(p_value=pd.Series([self.p_value]))
        held = self.test.subgroups
        return frame.assign(
            held_out=pd.Series([c.estimate.value for c in held], dtype=float),
            p_value=[c.adjusted for c in held],
        )


class BaselineResult(Reported, Comparison):
    """The sampled classifier beside the exact subgroup."""

    command = "baseline"

    def _blocks(self) -> Iterable[Block]:
        return [*analyses.comparison_blocks(self), *note_blocks(self.problem)]

    def _record(self) -> records.Record:
        return records.comparison_record(self)

    def _front(self) -> Front:
        sampled, exact = self.entries[0], self.entries[-1]
        text = f"The sampled classifier gets {percent(sampled.test_risk)} of the test rows wrong"
        if self.solution.best is not None:
            text += f", and the exact subgroup {percent(exact.test_risk)}"
        return Front(
            [Text(f"{text}.", "finding"), *(Text(f.claim) for f in findings(self.solution)[:1])]
        )

    def _plots(self) -> Iterable[Plot]:
        return [partial(plots.risk, self), *solution_plots(self.solution)]

    def to_frame(self) -> pd.DataFrame:
        """One row for each predictor."""
        return pd.DataFrame(map(asdict, self.entries))


def path(
    problem: Problem, over: str | None = None, *, progress: Shows = False, **options: Any
) -> PathResult:
    """The best subgroup at each length (`over="length"`) or co-outcome floor (`over="floor"`)."""
    problem, running = configured(
        "path", problem, progress, options | ({"over": over} if over else {})
    )
    with running as control:
        return PathResult.showing(trace_path(problem, control))


def test(problem: Problem, *, progress: Shows = False, **options: Any) -> TestResult:
    """Solve, and test whether the subgroup is real, by a test that is valid for this problem."""
    problem, running = configured("test", problem, progress, options)
    with running as control:
        verdict = judge(problem, control)
    return TestResult.showing(replace(verdict, solution=Result.showing(verdict.solution)))


test.__test__ = False  # type: ignore[attr-defined]


def compare(problem: Problem, *, progress: Shows = False, **options: Any) -> BaselineResult:
    """Vinogradov's classifier and the exact subgroup, trained and tested on one split."""
    problem, running = configured("compare", problem, progress, options)
    with running as control:
        comparison = side_by_side(problem, control)
    return BaselineResult.showing(replace(comparison, solution=Result.showing(comparison.solution)))


def induce(problem: Problem, *, progress: Shows = False, **options: Any) -> Classifier:
    """Vinogradov's classifier, trained on all of a problem's rows."""
    problem, running = configured("induce", problem, progress, options)
    with running as control:
        classifier = learn(problem, control)
    if not len(classifier):
        raise InputError(none_found(classifier))
    return classifier
