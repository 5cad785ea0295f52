"""A scale that is written here alone works everywhere."""

import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import abduce
from abduce.fca.chains import EQUAL
from abduce.fca.scale import Condition, Listed
from abduce.fca.scales import catalogue


class Remainder(Condition):
    ops, kinds = ("is even", "is odd"), ("numeric",)

    def selects(self, column):
        return column.values % 2 == self.ops.index(self.op)

    def clause(self, cells):
        return cells.compared("==", self.ops.index(self.op)).replace(" =", " % 2 =")


class Parity:
    conditions = (Remainder,)

    def coding(self, table, name, options):
        column = table.column(name)
        if column.type != "numeric":
            return None
        own = tuple(Remainder.typed(column, op, None) for op in Remainder.ops)
        codes = column.spread(column.values % 2, -1)
        return Listed(column, codes, 2, [(EQUAL, 0), (EQUAL, 1)], own)


FRAME = pd.DataFrame({"n": range(40), "y": [0] * 10 + [0, 1] * 15})


@pytest.fixture
def problem(monkeypatch):
    monkeypatch.setattr(catalogue, "SCALES", [*catalogue.SCALES, Parity()])
    return abduce.Problem.from_table(FRAME, target="y", max_conditions=2)


@pytest.mark.parametrize("solver", ["auto", "search", "highs"])
def test_it_is_solved_and_printed(problem, solver):
    result = abduce.solve(problem, solver=solver)
    assert (result.best.description, result.score) == ("n > 10 and n is odd", 1)
    assert "n is odd" in str(result)


def test_it_is_parsed_and_constrained(problem):
    assert problem.describe("n is even and n <= 4").covers(FRAME).sum() == 3
    assert "is odd" not in abduce.solve(problem, forbid=["n is odd"]).best.description
    even = problem.subject_to(abduce.uses("n", "is even") >= 1)
    assert "n is even" in abduce.solve(even).best.description


def test_it_is_saved_applied_and_queried(problem, tmp_path):
    result = abduce.solve(problem)
    result.save(tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text())["format"] == 2
    other = pd.DataFrame({"n": [3, 100, 101, None]})
    assert abduce.apply(tmp_path / "r.json", other).marks.in_subgroup.tolist() == [0, 0, 1, 0]
    assert other.query(result.best.query).n.tolist() == [101]
    with closing(sqlite3.connect(":memory:")) as database:
        other.to_sql("t", database)
        assert database.execute(f"SELECT n FROM t WHERE {result.best.sql}").fetchall() == [(101,)]
