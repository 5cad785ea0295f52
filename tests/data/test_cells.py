"""Cells as people type them, and as DataFrames hold them."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import abduce
from abduce.data.cells import ColumnReading, read_column
from abduce.data.screening import suspect_codes


def read(cells, **rules):
    column = read_column(
        pd.Series(cells), ColumnReading("x", lambda row: f"row {row + 1}", **rules)
    )
    return column.type, [
        None if code < 0 else column.shown(column.values[code]) for code in column.codes
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2", "0.25"],
        [" 1234.5", "-2 ", "+.25"],
        ["1,234.50", "-2.00", "0.25"],
        ["1.234,5", "-2", "0,25"],
        ["1 234,5", "\u22122", ",25"],
        ["1'234.5", "2-", "2.5e-1"],
        ["$1,234.50", "($2.00)", "$0.25"],
        ["1.234,50 €", "-2,00 €", "0,25\u00a0€"],
        ["123450%", "-200 %", "25%"],
        [decimal.Decimal("1234.5"), decimal.Decimal(-2), decimal.Decimal("0.25")],
        [1234.5, "-2", 0.25],
        ["\uff11234.5", "-\uff12", "0.25"],
    ],
)
def test_numbers(cells):
    assert read(cells) == ("numeric", [1234.5, -2, 0.25])


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2023-12-25"],
        ["2024/2/1", "2023/12/25"],
        ["01.02.2024", "25.12.2023"],
        ["1/2/24", "25/12/23"],
        ["02/01/2024", "12/25/2023"],
        ["1 Feb 2024", "December 25, 2023"],
        ["01-Feb-24", "25-Dec-23"],
        ["2024-02-01T00:00:00", "2023-12-25 00:00"],
        ["2024-02-01T01:00:00+01:00", "2023-12-25T00:00:00Z"],
        [datetime.date(2024, 2, 1), datetime.date(2023, 12, 25)],
        pd.to_datetime(["2024-02-01", "2023-12-25"]).tz_localize("Asia/Tokyo"),
    ],
)
def test_dates(cells):
    assert read(cells) == ("date", ["2024-02-01", "2023-12-25"])


@pytest.mark.parametrize(
    ("cells", "cause", "rules", "values"),
    [
        (["1,234", "999"], "row 1: '1,234' may be a decimal", {"decimal": "comma"}, [1.234, 999]),
        (["1,5", "2.5", "3.5"], "row 1: '1,5' has another decimal mark", None, None),
        (
            ["01/02/2024", "03/02/2024"],
            "date_order",
            {"date_order": "mdy"},
            ["2024-01-02", "2024-03-02"],
        ),
        (["13/01/2024", "01/13/2024"], "month first", None, None),
        (["5%", "0.2"], "row 2: '0.2' has no percent sign", None, None),
        (["$5", "€6"], "another currency", None, None),
        (
            ["1"] * 19 + ["refused"],
            "row 20: 'refused' is not a number",
            {"missing": ("Refused",)},
            [1] * 19 + [None],
        ),
        (["1", "-inf"], "row 2: '-inf' is infinite", {"missing": ("-inf",)}, [1, None]),
        ([1, np.inf], "row 2: 'inf' is infinite", None, None),
        (["AA", "Aa"], "only in case", {"kind": "nominal"}, ["AA", "Aa"]),
    ],
)
def test_two_readings_are_an_error_with_the_place(cells, cause, rules, values):
    with pytest.raises(abduce.InputError, match=cause):
        read(cells)
    assert rules is None or read(cells, **rules)[1] == values


@pytest.mark.parametrize(
    "cells",
    [
        ["0:05", "13:30"],
        ["12:05 AM", "1:30:00 p.m."],
        ["0 days 00:05:00", "0 days 13:30:00"],
        [datetime.time(0, 5), datetime.timedelta(hours=13.5)],
        [datetime.time(0, 5), "13:30"],
        pd.Series([np.timedelta64(5, "m"), np.timedelta64(810, "m")], dtype=object),
    ],
)
def test_times(cells):
    assert read(cells) == ("duration", ["00:05:00", "13:30:00"])


def test_minutes_are_not_taken_for_hours():
    assert read(["59:30", "1:02:03"])[0] == "nominal"


def test_missing_cells():
    assert read(["1", "", "NA", "n/a", "#DIV/0!", "?", ".", " ", "2"])[1] == [1, *[None] * 7, 2]
    words = ["None", "?", "NA", "some"]
    assert read(words, written=True) == ("nominal", ["None", "?", None, "some"])
    assert read(words) == ("nominal", words)
    assert read([1, -99, 2.0], missing=("-99",))[1] == [1, None, 2]
    assert read(["1", "-99.0"], missing=("-99",))[1] == [1, None]


def test_spellings_of_a_label_merge():
    assert read(["yes", "Yes", "YES. ", "Yes", "no"])[1] == ["Yes"] * 4 + ["no"]
    assert read(["e\u0301te\u0301", "été"])[1] == ["été"] * 2


@pytest.mark.parametrize(
    "values",
    [
        [2**53, 2**53 + 1],
        [10**30, 10**30 + 1],
        [0.1, 0.10000000000000002],
        [0.5, 2**53 + 1, 2**53 + 2],
        [5e-324, 1e-323],
    ],
)
def test_near_numbers_stay_distinct(values):
    for cells in (pd.Series(values, dtype=object), [repr(value) for value in values]):
        frame = pd.DataFrame({"x": cells, "y": np.arange(len(values)) == len(values) - 1})
        problem = abduce.Problem.from_table(frame, target="y")
        best = abduce.solve(problem).best
        assert best.score == 1
        assert problem.describe(best.description).covers(frame).equals(frame.y)


def test_dataframe_types():
    assert read(pd.array([2, None], "Int8")) == ("numeric", [2, None])
    assert read(pd.array([True, None], "boolean")) == ("nominal", [True, None])
    assert read(pd.array([0.1, None], pd.ArrowDtype(pa.float32()))) == ("numeric", [0.1, None])
    assert read(pd.array(["a", None], pd.ArrowDtype(pa.string()))) == ("nominal", ["a", None])
    assert read(pd.Categorical([3, 1])) == ("nominal", [3, 1])
    assert read(pd.to_timedelta([1, None], "m")) == ("duration", ["00:01:00", None])
    mixed = [datetime.date(2020, 1, 1), datetime.datetime(2020, 1, 1, 12)]
    assert read(pd.Series(mixed, dtype=object))[1] == ["2020-01-01", "2020-01-01T12:00"]
    assert read(pd.cut([1, 7], [0, 5, 10])) == ("ordinal", ["(0, 5]", "(5, 10]"])
    assert read([datetime.time(9, 30), None]) == ("duration", ["09:30:00", None])
    assert read([None, None])[1] == [None, None]
    with pytest.raises(abduce.InputError, match="`exclude`"):
        read([[1], [2]])


def test_the_order_of_ordinal_levels():
    def levels(cells, **rules):
        return read_column(pd.Series(cells), ColumnReading("x", str, **rules)).values.tolist()

    assert levels(pd.Categorical(["a", "z"], ["z", "a"], ordered=True)) == ["z", "a"]
    assert levels(["10 rooms", "2 rooms", "1 room"], kind="ordinal") == [
        "1 room",
        "2 rooms",
        "10 rooms",
    ]
    assert levels(["High", "low"], kind="ordinal", levels=("low", "mid", "high")) == [
        "low",
        "mid",
        "high",
    ]
    with pytest.raises(abduce.InputError, match="'top' is not among the ordinal levels"):
        levels(["top"], kind="ordinal", levels=("low", "high"))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([0, 1, -8], [-8]),
        ([1, 2, 8, 9], [8, 9]),
        ([-9, -8, -1, 1, 2], [-9, -8, -1]),
        ([1, 2, 3, 4, 5, 98, 99], [98, 99]),
        ([-999, -3.5, 0, 12], [-999]),
        (range(-3, 4), []),
        (range(1, 10), []),
        (range(18, 100), []),
        ([-1, 1], []),
    ],
)
def test_values_that_look_like_codes(values, codes):
    assert suspect_codes(read_column(pd.Series(values), ColumnReading("x", str))) == codes


def test_identifiers_and_free_text_give_no_conditions():
    rows = np.arange(60)
    frame = pd.DataFrame(
        {
            "Unnamed: 0": rows,
            "resp_id": rows * 7 + 1000,
            "running": rows[::-1] + 1,
            "remark": [f"text {n}" for n in rows],
        }
    )
    frame = frame.assign(year=rows + 1950, income=rows**2, y=rows > 30)
    problem = abduce.Problem.from_table(frame, target="y")
    assert problem.cast.covariates == ("year", "income")
    assert list(abduce.solve(problem).to_dict()["left_out"]) == [
        "Unnamed: 0",
        "resp_id",
        "running",
        "remark",
    ]
    assert "running" in problem.with_options(include="running").cast.covariates
    assert list(abduce.Problem.from_table(frame[:49], target="y").cast.left_out) == ["Unnamed: 0"]
