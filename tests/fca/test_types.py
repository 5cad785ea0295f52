"""One generated table with every column type gives the same rows in every format and dialect."""

import datetime
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from places import ROOT

import abduce
from abduce.fca.conditions import Description, name_condition, typed_condition
from abduce.fca.cross import attribute_extents
from abduce.fca.queries import PANDAS, SQL, where

# Each column rises in five steps. Step 5 is a missing cell.
STEPS = np.random.default_rng(0).permutation(np.arange(18) % 6)
N = np.arange(5)
DAYS = pd.Timestamp("2020-03-27") + pd.to_timedelta(N, "D")
SCALE = ["Never", "Rarely", "Sometimes", "Often", "Always"]
VALUES = {
    "integer": pd.array(N * 7 - 9, "Int64"),
    "long": pd.array(2**60 + N, "Int64"),
    "double": 0.1 + N * 2.0**-45,
    "single": ((N + 1) / 10).astype("float32"),
    "decimal": [Decimal(int(n) + 1) / 10 for n in N],
    "truth": pd.array(N > 2, "boolean"),
    "label": ["O'Hara", "Köln", "a, b", "x", "zz"],
    "category": pd.Categorical(["e", "d", "c", "b", "a"]),
    "scale": SCALE,
    "ordered": pd.Categorical(list("zaybx"), list("zaybx"), ordered=True),
    "interval": pd.cut(N * 5 + 1, np.arange(6) * 5),
    "date": DAYS.date,
    "moment": DAYS[0] + pd.to_timedelta(N * 7, "h"),
    "zoned": (DAYS[0] + pd.to_timedelta(N * 7, "h")).tz_localize("Asia/Tokyo"),
    "month": pd.period_range("2020-11", periods=5, freq="M"),
    "quarter": pd.period_range("2020Q3", periods=5, freq="Q"),
    "time": [datetime.time(8 + 2 * n, 30) for n in N],
    "duration": pd.to_timedelta(N * 11 + 1, "h"),
    "line\nbreak": N * 1.5,
}
FRAME = pd.DataFrame(VALUES).reindex(STEPS).reset_index(drop=True).assign(y=(STEPS > 2) * 1)
NOMINAL = ("truth", "label", "category")
LABELLED = {"ordered": dict(enumerate("zaybx")), "scale": dict(enumerate(SCALE))}
PERIODS = ["interval", "month", "quarter"]
NOT_IN_SAS = [*PERIODS, "long", "single", "decimal", "zoned", "ordered", "line\nbreak"]
# What each format has no way to hold.
LACKS = {
    "frame": [],
    "parquet": ["interval"],
    "folder": ["interval"],
    "feather": ["interval"],
    "arrow": ["interval"],
    "polars": PERIODS,
    "duckdb": [*PERIODS, "category"],
    "arff": ["ordered", "interval", "line\nbreak"],
    "rds": [*PERIODS, "single", "decimal", "line\nbreak"],
    "xpt": NOT_IN_SAS,
    "sas7bdat": [*NOT_IN_SAS, "category", "scale", "duration"],
    "csv": ["ordered", "interval"],
    "xlsx": ["ordered", "interval", "long", "double", "single", "zoned", "month", "quarter"],
    "sav": ["interval", "long", "single", "decimal", "zoned", "month", "quarter", "line\nbreak"],
    "dta": ["interval", "long", "decimal", "zoned", "ordered", "time", "duration", "line\nbreak"],
}


def in_memory(form, frame):
    table = pa.table(frame)
    if form == "duckdb":
        levels = "ENUM('z', 'a', 'y', 'b', 'x')"
        query = f"SELECT * REPLACE (ordered::{levels} AS ordered) FROM t"
        return duckdb.from_arrow(table).query("t", query)
    if form == "polars":
        enum = pl.col("ordered").cast(pl.String).cast(pl.Enum(list("zaybx")))
        return pl.from_arrow(table).lazy().with_columns(enum)
    return table if form == "arrow" else frame


def as_arff(frame):
    kinds = dict.fromkeys(("integer", "long", "double", "single", "decimal"), "numeric")
    kinds |= {"category": "{e,d,c,b,a}", "date": "date", "moment": 'date "yyyy-MM-dd HH:mm:ss"'}
    head = [f"@attribute {name} {kinds.get(name, 'string')}" for name in frame]
    texts = frame.astype(object).assign(single=frame.single.astype(str)).map(lambda c: f'"{c}"')
    rows = map(",".join, texts.where(frame.notna(), "?").to_numpy())
    return "\n".join(["@relation t", *head, "@data", *rows])


def written(form, folder):
    frame, path = FRAME.drop(columns=LACKS[form]), folder / f"t.{form}"
    codes = pd.Series(STEPS, dtype=float).mask(STEPS == 5)
    if form in ("frame", "arrow", "polars", "duckdb"):
        return in_memory(form, frame)
    if form in ("rds", "sas7bdat"):
        return ROOT / "tests" / "data" / "written" / path.name
    if form == "parquet":
        frame.to_parquet(path)
    elif form == "folder":
        frame.assign(part=frame.index // 7).to_parquet(path, partition_cols=["part"])
    elif form == "feather":
        frame.to_feather(path)
    elif form == "arff":
        path.write_text(as_arff(frame), "utf-8")
    elif form == "xpt":
        frame = frame.astype({"integer": float, "truth": float, "category": object})
        frame = frame.assign(duration=frame.duration.dt.total_seconds())
        pyreadstat.write_xport(frame, path, variable_format={"duration": "TIME8"})
    elif form == "csv":
        frame.to_csv(path, index=False)
    elif form == "xlsx":
        book = openpyxl.Workbook()
        for row in [list(frame), *frame.astype(object).where(frame.notna(), None).values.tolist()]:
            book.active.append(row)
        book.save(path)
    elif form == "sav":
        frame = frame.astype({"integer": float, "truth": float, "category": object})
        frame = frame.assign(ordered=codes, scale=codes, duration=frame.duration.dt.total_seconds())
        frame = frame.assign(time=(8.5 + 2 * codes) * 3600, date=(159_776 + codes) * 86_400)
        pyreadstat.write_sav(
            frame,
            path,
            variable_value_labels=LABELLED,
            variable_measure={"ordered": "ordinal"},
            variable_format={"duration": "TIME8", "time": "TIME8", "date": "DATE11"},
        )
    elif form == "dta":
        frame = frame.astype({"integer": float, "truth": float, "category": object})
        frame = frame.assign(month=frame.month.dt.start_time, quarter=frame.quarter.dt.start_time)
        frame = frame.assign(date=pd.to_datetime(frame.date), scale=codes)
        frame.fillna({"label": "", "category": ""}).rename(columns={"double": "_double"}).to_stata(
            path,
            write_index=False,
            version=118,
            convert_dates={"month": "tm", "quarter": "tq", "date": "td"},
            value_labels={"scale": LABELLED["scale"]},
        )
    return path


def conditions(data):
    """The table, and each of its conditions with the rows that the solver sees."""
    scaled = abduce.inspect(data, exclude=["y"])
    context, table = scaled.context, scaled.table
    named = [
        (name_condition(context, table, chain, level, level), rows)
        for chain, level, rows in attribute_extents(context)
    ]
    return table, named


@pytest.mark.parametrize("form", LACKS)
def test_each_format_gives_the_same_rows(form, tmp_path):
    _, named = conditions(written(form, tmp_path))
    for name in VALUES.keys() - set(LACKS[form]):
        own = [rows for c, rows in named if c.column.strip("_") == " ".join(name.split())]
        cuts = [2] if name == "truth" else range(4)
        expected = [(cut >= STEPS) == low for cut in cuts for low in (True, False)]
        if name in ("label", "category"):
            expected = [step == STEPS for step in N]
        expected = [*(e & (STEPS < 5) for e in expected), STEPS < 5, STEPS == 5]
        assert {tuple(rows) for rows in own} == set(map(tuple, expected)), name


@pytest.mark.parametrize("form", LACKS)
def test_saved_results_apply_to_each_format(form, tmp_path):
    data = written(form, tmp_path)
    # Text with an offset is taken to UTC, and Stata reserves the name double.
    for name in VALUES.keys() - {*LACKS[form], "zoned", "double", *NOMINAL}:
        result = abduce.solve(abduce.Problem.from_table(FRAME[[name, "y"]], target="y"))
        assert result.best.mask.tolist() == np.isin(STEPS, (3, 4)).tolist(), name
        result.save(tmp_path / "r.json")
        marks = abduce.apply(tmp_path / "r.json", data).marks.in_subgroup
        assert marks.tolist() == result.best.mask.tolist(), name


def selected(rule, table, frame, refused):
    """The rows that pandas, SQLite and DuckDB select."""
    [name] = [table.given_names[c.column] for c in rule.conditions]
    frame = frame[[name]].assign(place=range(len(frame)))
    try:
        yield frame.query(where(rule, table, PANDAS)).place.tolist()
    except abduce.InputError:
        refused.add(("query", name))
    try:
        query = f"SELECT place FROM t WHERE {where(rule, table, SQL)} ORDER BY place"
    except abduce.InputError:
        refused.add(("sql", name))
        return
    if name in ("interval", "month", "quarter", "duration"):
        # SQLite has no such types, and only `is missing` and `is known` come this far.
        frame[name] = frame[name].astype(object).map(str, na_action="ignore")
    with closing(sqlite3.connect(":memory:")) as database:
        (frame.astype({name: float}) if name == "decimal" else frame).to_sql("t", database)
        yield [place for (place,) in database.execute(query)]
    duckdb.register("t", frame)
    yield [place for (place,) in duckdb.execute(query).fetchall()]


@pytest.mark.filterwarnings("ignore:The default date.* adapter")
@pytest.mark.parametrize("form", ["frame", "parquet", "csv"])
def test_queries_select_the_rows_or_refuse(form, tmp_path):
    data, refused = written(form, tmp_path), set()
    table, named = conditions(data)
    load = {"frame": lambda frame: frame, "parquet": pd.read_parquet}.get(form)
    # The parser of pandas 2 loses the last digit of a double.
    exactly = {"double": lambda text: float(text or "nan")}
    frame = load(data) if load else pd.read_csv(data, dtype={"long": "Int64"}, converters=exactly)
    for condition, rows in named:
        rules = [Description((condition,), table.reading)]
        assert rules[0].covers(table.source).tolist() == rows.tolist()
        if condition.op == ">":
            column = table.whole(condition.column)
            typed = typed_condition(column, ">=", column.shown(column.values[2]))
            rules.append(Description((typed,), table.reading))
        for rule in rules:
            for places in selected(rule, table, frame, refused):
                assert places == np.flatnonzero(rule.mask(table)).tolist(), str(rule)
    times = {"zoned", "month", "quarter"}
    sql = times if form == "csv" else {*times, "duration", "interval"} - set(LACKS[form])
    queries = {"line\nbreak", *(times if form == "csv" else ())}
    assert refused == {("sql", name) for name in sql} | {("query", name) for name in queries}


def test_thresholds_read_as_their_type():
    shown = {c.column: str(c) for c, _ in conditions(FRAME)[1] if c.op == ">"}
    assert [shown[name] for name in ("single", "month", "time", "duration")] == [
        "single > 0.4",
        'month > "2021-02"',
        'time > "15:00"',
        'duration > "39:00"',
    ]


ALPHABET = ["Always", "Never", "Often", "Rarely", "Sometimes"]
TIMES = [f"{8 + 2 * n:02}:30:00" for n in N]


@pytest.mark.parametrize(
    ("form", "condition", "steps"),
    [
        ("csv", ("scale", ">", "Often", "ordinal", ALPHABET), [1, 2]),
        ("csv", ("scale", "==", "Often", "nominal", []), [3]),
        ("csv", ("quarter", "==", "2020Q4", "nominal", []), [1]),
        ("csv", ("time", "==", "10:30:00", "nominal", []), [1]),
        ("frame", ("time", ">", "10:30:00", "ordinal", TIMES), [2, 3, 4]),
        ("frame", ("duration", ">", 100_000, "numeric", []), [3, 4]),
        ("frame", ("duration", "==", 3600, "nominal", []), [0]),
        ("frame", ("month", ">", 612, "numeric", []), [3, 4]),
        ("dta", ("month", ">", 732, "numeric", []), [3, 4]),
    ],
)
def test_conditions_as_release_0_1_saved_them(form, condition, steps, tmp_path):
    record = dict(zip(("column", "op", "value", "kind", "levels"), condition, strict=True))
    subgroup = {"conditions": [record], "positive": None, "direction": "high"}
    options = {"target": "label", "ordinal": {"label": []}}
    (tmp_path / "r.json").write_text(
        json.dumps({"format": 1, "options": options, "subgroups": [subgroup]})
    )
    marks = abduce.apply(tmp_path / "r.json", written(form, tmp_path)).marks.in_subgroup
    assert marks.tolist() == np.isin(STEPS, steps).tolist()


def test_unequal_covers_na_only_where_it_was_a_label():
    frame = pd.DataFrame({"x": ["NA", "a", "b", "c"], "y": [1, 0, 1, 1]})
    for own, rows in ((frame, [1, 0, 1, 1]), (frame[1:], [0, 0, 1, 1])):
        result = abduce.solve(abduce.Problem.from_table(own, target="y", negations=True))
        assert abduce.apply(result, frame).marks.in_subgroup.tolist() == rows


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ([1.5, "NA", 2.5, "3.5"], {}),
        (["5%", "?", "20%", "100%"], {}),
        (["1/2/24", None, "25/2/24", "3/3/24"], {}),
        ([None, ".", "X", "x"], {"context": True}),
        (pd.Categorical(DAYS[[0, 0, 1, 1]]), {}),
        (pd.array([1, 1, 3, 3], "Int8").astype("category"), {}),
        (np.array([0.1, 0.1, 0.3, 0.3], "float32"), {"nominal": ["x"]}),
        (np.array([0.1, 0.2, 0.3, 0.4], "float16"), {}),
    ],
)
def test_queries_on_other_cells(cells, options):
    frame = pd.DataFrame({"x": cells, "y": [0, 0, 1, 1]})
    best = abduce.solve(abduce.Problem.from_table(frame, target="y", **options)).best
    assert frame.query(best.query).index.tolist() == best.extent.tolist() == [2, 3]


def test_a_duration_is_a_numeric_target():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": pd.to_timedelta([1, 2, 30], "h")})
    assert abduce.solve(abduce.Problem.from_table(frame, target="y")).best.description == "x > 2"


@pytest.mark.parametrize("codes", [["1", "2"], ["01", "02"]])
def test_queries_on_numerals_as_labels(codes, tmp_path):
    path = tmp_path / "t.csv"
    pd.DataFrame({"x": codes, "y": [0, 1]}).to_csv(path, index=False)
    best = abduce.solve(abduce.read(path, target="y", nominal=["x"])).best
    assert pd.read_csv(path).query(best.query).y.tolist() == [1]
    assert duckdb.execute(
        f"SELECT y FROM read_csv(?) WHERE {best.sql}", [str(path)]
    ).fetchall() == [(1,)]
