"""Looking at data without solving: inspection, saved subgroups on new rows, and random concepts."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from abduce.api.shown import Reported, Shown
from abduce.data.frames import Frame
from abduce.data.table import Table
from abduce.errors import InputError
from abduce.fca.conditions import Description, name_intent
from abduce.files.saved import from_record, read_result
from abduce.files.sources import read_input
from abduce.files.spreadsheet import write_csv
from abduce.files.writing import whole_file
from abduce.keywords import refuse_unused
from abduce.options.groups import Options
from abduce.problem.application import Application, apply_subgroups
from abduce.problem.inspection import Inspection
from abduce.problem.problem import Problem
from abduce.problem.roles import open_frame, open_table
from abduce.report import analyses, records
from abduce.report.blocks import Block
from abduce.sampling.concepts import Sampler
from abduce.targets.catalogue import target_columns

Data = Problem | Frame | str | Path


class InspectResult(Shown, Inspection):
    """How each column was read and scaled."""

    def _blocks(self) -> Iterable[Block]:
        return analyses.inspection_blocks(self)

    def _record(self) -> records.Record:
        return records.inspection_record(self)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.columns))


def opened(data: Frame | str | Path, options: dict[str, Any]) -> tuple[Table, Options]:
    if isinstance(data, str | Path):
        source, checked = read_input(Path(data), options)
        return open_table(source, checked), checked
    return open_frame(data, options)


def inspected(function: str, data: Data, options: dict[str, Any]) -> Inspection:
    refuse_unused(options, function, reads_file=True)
    if isinstance(data, Problem):
        return Inspection.of(data.with_options(**options))
    table, checked = opened(data, options)
    if target_columns(checked.question):
        return Inspection.of(Problem.of(table, checked))
    return Inspection.without_target(table, checked)


def inspect(data: Data, **options: Any) -> InspectResult:
    """How a problem, DataFrame or file is read and scaled. It needs no target."""
    return InspectResult.showing(inspected("inspect", data, options))


class ApplyResult(Shown, Application):
    """The rows of a table that saved subgroups cover."""

    def _blocks(self) -> Iterable[Block]:
        return analyses.application_blocks(self)

    def _record(self) -> records.Record:
        return records.application_record(self)

    def to_frame(self) -> pd.DataFrame:
        """The table, with a true-or-false column for each subgroup."""
        marks = self.marks
        while set(marks) & set(self.source.frame):
            marks = marks.add_suffix("_new")
        return pd.concat([self.source.complete(), marks], axis=1)

    def save(self, path: str | Path) -> None:
        """Write `to_frame()` as CSV."""
        frame = self.to_frame()
        named = not isinstance(frame.index, pd.RangeIndex)
        with whole_file(Path(path), self.source.files, ".csv") as draft:
            write_csv(
                frame.reset_index(allow_duplicates=True) if named else frame,
                draft,
                self.source.separator,
            )


def apply(result: Reported | str | Path, data: Frame | str | Path, **options: Any) -> ApplyResult:
    """Mark the rows that a result's subgroups cover, and score them if the target is there.

    Cells are read by the result's own rules. The keywords say how this file is written.
    """
    own = isinstance(result, Reported)
    refuse_unused(options, "apply", reads_file=True)
    if isinstance(result, Reported):
        saved = from_record(result.to_dict(), options)
    else:
        saved = read_result(Path(result), options)
    if isinstance(data, str | Path):
        source = read_input(Path(data), options, on_demand=True)[0]
        inputs = source.files + (() if own else (str(result),))
        return ApplyResult.showing(apply_subgroups(saved, replace(source, files=inputs)))
    return ApplyResult.showing(apply_subgroups(saved, data))


@dataclass(frozen=True, eq=False)
class Concept:
    extent: "pd.Index[Any]"
    intent: Description
    steps: int  # of the run that ended here


def sample_concepts(
    data: Data,
    count: int,
    chain: str = "coupling",
    *,
    steps: int | None = None,
    pilots: int = 10,
    seed: int = 0,
    **options: Any,
) -> list[Concept]:
    """Random concepts of a context, with the law of Vinogradov's chains.

    "monotonic" takes `steps` steps from the bottom concept. "coupling" runs until the chains from
    the bottom and the top meet. "stopped" restarts runs longer than `pilots` runs together.
    """
    if chain not in ("monotonic", "coupling", "stopped") or (chain == "monotonic") == (
        steps is None
    ):
        raise InputError(
            'The chain is "coupling", "stopped", or "monotonic" with a number of steps.'
        )
    if min(count, steps or 0, pilots - 1, seed) < 0:
        raise InputError("count, steps and seed cannot be negative, and pilots must be at least 1.")
    scaled = inspected("sample_concepts", data, options)
    context, table, sampler = scaled.context, scaled.table, Sampler(scaled.context)
    if steps is not None:
        draws = sampler.monotonic(count, steps, seed)
    else:
        draws = (
            sampler.coupling(count, seed)
            if chain == "coupling"
            else sampler.stopped(count, pilots, seed)
        )
    known: dict[bytes, tuple[pd.Index[Any], Description]] = {}
    concepts = []
    for levels, length in zip(
        draws.cuts - sampler.sets.first[:-1], draws.steps.tolist(), strict=True
    ):
        if (key := levels.tobytes()) not in known:
            intent = name_intent(context, table, levels)
            known[key] = table.index[context.extent(levels)], intent
        concepts.append(Concept(*known[key], length))
    return concepts
