"""What every result can do: show itself, and be saved."""

import json
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from abduce.errors import InputError
from abduce.files.writing import check_output, whole_file
from abduce.problem.problem import Problem
from abduce.report.blocks import Block, as_html, as_text
from abduce.report.front import Front
from abduce.report.records import Record, plain_data

if TYPE_CHECKING:
    from abduce.report.page import Plot


def check_outputs(problem: Problem, saved: str | None, page: str | None) -> None:
    """Refuse files that could not be written, or that are inputs or one another."""
    if saved and page and Path(saved).resolve() == Path(page).resolve():
        raise InputError("The result and the report have the same path.")
    for path, ending in ((saved, ".json"), (page, ".html")):
        if path:
            check_output(Path(path), problem.table.source.files, ending)


class Shown:
    @classmethod
    def showing(cls, plain: Any) -> Self:
        return cls(**{field.name: getattr(plain, field.name) for field in fields(plain)})

    def _blocks(self) -> Iterable[Block]:
        raise NotImplementedError

    def _record(self) -> Record:
        raise NotImplementedError

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def to_dict(self) -> Record:
        record: Record = plain_data(self._record())
        return record

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


class Reported(Shown):
    """A result of a problem, which can also be written to a file."""

    command: ClassVar[str]
    problem: Problem

    def _front(self) -> Front:
        raise NotImplementedError

    def _details(self) -> Iterable[Block]:
        """All that the page says below its front."""
        return self._blocks()

    def _plots(self) -> Iterable["Plot"]:
        raise NotImplementedError

    def _write(self, path: str | Path, ending: str, text: str) -> None:
        with whole_file(Path(path), self.problem.table.source.files, ending) as draft:
            draft.write_text(text, encoding="utf-8")

    def save(self, path: str | Path) -> None:
        """Write the result as JSON, which `abduce.apply` reads."""
        self._write(path, ".json", self.to_json() + "\n")

    def report(self, path: str | Path) -> None:
        """Write a self-contained HTML page. This needs the `report` extra."""
        from abduce.report.page import page

        self._write(
            path,
            ".html",
            page(self.problem, self.command, self._front(), self._details(), self._plots()),
        )
