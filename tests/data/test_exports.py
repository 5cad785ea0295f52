"""Generated files in the shapes that survey tools, spreadsheets and statistics packages write."""

import io
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from openpyxl.chart import BarChart
from pyarrow import parquet

import abduce

STEPS = np.repeat(np.arange(6.0), 5)
UPPER = (STEPS > 2).astype(int)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="t.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def found(path, **options):
    problem = abduce.read(path, **{"target": "y"} | options)
    best = abduce.solve(problem).best
    return problem.rows, best.description, best.score


def columns(data, **options):
    return {column.name: column for column in abduce.inspect(data, **options).columns}


QUALTRICS = [
    "StartDate,Progress,ResponseId,Q1,Q2,Q3",
    'Start Date,Progress,Response ID,"How old\nare you?",Would you come back?,Pets',
    ",".join(f'"{{""ImportId"":""{n}""}}"' for n in ("startDate", "progress", "id", 1, 2, 3)),
    *(
        f'2024-03-0{n % 2 + 1} 10:00:00,100,R_{n},{20 + 7 * n},{"Yes" if n > 2 else "No"},"{pets}"'
        for n, pets in enumerate(["1", "1,3", "2", "1", "1,3", "2"])
    ),
]


@pytest.mark.parametrize("form", ["csv", "blank lines", "two rows", "xlsx"])
def test_qualtrics(form, saved, tmp_path):
    lines = QUALTRICS[:2] + QUALTRICS[3:] if form in ("two rows", "xlsx") else QUALTRICS
    path = saved(("\n\n" if form == "blank lines" else "\n").join(lines))
    if form == "xlsx":
        pd.read_csv(path).to_excel(path := tmp_path / "t.xlsx", index=False)
    assert found(path, target="Q2") == (6, "Q1 > 40", 1)
    read = columns(path)
    assert (read["Q3"].values, read["StartDate"].kind) == (("1", "1,3", "2"), "date")
    assert read["ResponseId"].role.startswith("left out")


def test_qualtrics_by_way_of_pandas():
    with pytest.raises(abduce.InputError, match="header rows of a Qualtrics export"):
        abduce.inspect(pd.read_csv(io.StringIO("\n".join(QUALTRICS))))


def test_survey_monkey(saved):
    lines = [
        "Respondent ID,Collector ID,Start Date,Age?,Pets?,,,Rate us,,Again?",
        ",,,Open-Ended Response,Cat,Dog,Other (please specify),Food,Staff,Response",
        "11,7,03/01/2024 10:00:00 AM,20,Cat,,,Poor,Good,No",
        "12,7,03/02/2024 01:00:00 PM,30,,Dog,,Good,Poor,Yes",
        "13,7,03/04/2024 09:00:00 AM,40,Cat,Dog,fish,Fair,Good,No",
        "14,7,03/05/2024 09:00:00 AM,25,Cat,,,Excellent,Good,Yes",
    ]
    path = saved("\n".join(lines))
    assert found(path, target="Again?") == (4, '"Rate us - Food" > Fair', 1)
    read = columns(path)
    assert list(read)[3:6] == ["Age?", "Pets? - Cat", "Pets? - Dog"]
    assert read["Start Date"].values[-1] == "2024-03-05T09:00"
    for count in (1, 2):
        with pytest.raises(abduce.InputError, match="no rows"):
            columns(saved("\n".join(lines[:count])))


@pytest.mark.parametrize("zone", ["GMT+2", "GMT-5:30", "EST", "CEST"])
def test_google_forms(zone, saved):
    times = pd.date_range("2024-03-01 10:00", periods=60, freq="7h")
    rows = [f'"{t:%Y/%m/%d %I:%M:%S %p} {zone}","A;B","{int(t.day > 9)}"' for t in times]
    path = saved("\n".join(['"Timestamp","Team","y"', *rows]))
    assert found(path) == (60, 'Timestamp > "2024-03-10"', 1)
    assert columns(path)["Timestamp"].values[0] == "2024-03-01T10:00"


@pytest.mark.parametrize(
    "text",
    [
        "39, Clerk, 77516, low\n50, Cook, 83311, high\n38, Clerk, 215646, low\n"
        "53, Cook, 234721, high",
        "a,x,s,low\nb,x,t,high\na,z,t,low\nb,z,s,high\n",
    ],
)
def test_no_header(text, saved):
    with pytest.raises(abduce.InputError, match="say header=False"):
        abduce.inspect(saved(text))
    assert found(saved(text), header=False, target="column4", positive="high")[::2] == (4, 1)


def test_years_may_name_columns(saved):
    assert list(columns(saved("land,1990,2000\na,1500,2100\nb,2500,1900\n"))) == [
        "land",
        "1990",
        "2000",
    ]


@pytest.mark.parametrize("separator", "\t,;")
def test_short_rows(separator, saved):
    text = "y,age,port\n1,30,S\n0,50\n1,31\n0,52\n".replace(",", separator)
    assert found(saved(text)) == (4, "age <= 40", 1)
    assert columns(saved(text))["port"].missing == 3
    with pytest.raises(abduce.InputError, match="line 6: 1 cells"):
        found(saved(text + "Source: generated\n"))


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize("closing", ['b",4,1', 'b,4",1'])
def test_stray_quotes_swallow_no_rows(separator, closing, saved):
    lines = ["x,z,y", *["a,0,0"] * 3, '"a,0,0', *["a,1,0"] * 9, closing, *["b,5,1"] * 5, ""]
    with pytest.raises(abduce.InputError, match="data row 4: a quotation mark"):
        found(saved("\n".join(lines).replace(",", separator)))


def test_quoted_cells(saved):
    assert found(saved('n, x, y\n1, "a, c", 1\n1, "b\nd, e", 0\n')) == (2, 'x == "a, c"', 1)
    assert found(saved("\ufeffx,y\n1,0\n2,1\n"), encoding="utf-8-sig") == (2, "x > 1", 1)


def test_repeated_names(saved):
    path = saved("Other,age,Other,y\na,20,,0\n,30,b,0\n,40,,1\n,50,c,1\n")
    assert list(columns(path)) == ["Other", "age", "Other.1", "y"]
    assert found(path, exclude=["Other"]) == (4, "age > 30", 1)


def test_na_among_codes(saved):
    cells = {
        "country": ["NA", "NA", "NA", "ZA", "BW", "ZA", "BW", "AO"],
        "y": [1, 1, 1, 0, 0, 1, 0, 0],
    }
    path = saved(pd.DataFrame(cells).to_csv(index=False))
    assert found(path) == found(path, nominal=["country"]) == (8, "country == NA", 0.75)
    assert columns(path, missing=["NA"])["country"].missing == 3
    assert columns(saved("state,n\nCA,1\nTX,1\nNA,1\n"))["state"].missing == 1
    for dtype in ("str", object, "category"):
        assert (
            columns(pd.DataFrame({"x": pd.Series(["NA", "Peru"], dtype=dtype)}))["x"].missing == 0
        )


def test_several_answers_are_no_decimal(saved):
    assert columns(saved('pets,hours\n1,1.5\n"1,3",2.25\n2,1\n'))["pets"].kind == "nominal"
    assert columns(saved('pets,n\n1,1\n"1,3",2\n"1,2,3",1\n'))["pets"].kind == "nominal"
    assert columns(saved("pets;n\n1;1\n1,3;2\n2;1\n"))["pets"].values == (1, 1.3, 2)
    with pytest.raises(abduce.InputError, match=r"decimal or several answers.*nominal"):
        columns(saved('pets,n\n1,1\n"1,3",2\n2,1\n'))


@pytest.mark.parametrize("name", ["rownames", "row.names", "...1", "X", "index"])
def test_row_numbers_with_gaps_are_left_out(name):
    frame = pd.DataFrame({name: np.arange(60) ** 2, "income": np.arange(60) ** 2})
    assert [c.role[:8] for c in columns(frame).values()] == ["left out", "covariat"]


def test_a_column_of_too_many_labels_is_left_out():
    frame = pd.DataFrame({"town": [f"t{n % 6000}" for n in range(18_000)]})
    assert columns(frame)["town"].role == "left out: more than 5,000 labels"


def test_unit_weights_in_a_cross_table(saved):
    problem = abduce.read(saved("o,a,b,w\ng1,1,1,1\ng2,0,1,1\n"), context=True, objective="w")
    best = abduce.solve(problem).best
    assert (best.size, best.objective) == (2, 2)


def test_parquet(tmp_path):
    path = tmp_path / "t.parquet"
    parquet.write_table(
        pa.table({"x": [Decimal(f"{n + 1:.0f}.125") for n in STEPS], "y": UPPER}), path
    )
    assert found(path, decimal="comma") == (30, "x > 4", 1)
    parquet.write_table(pa.table({"x": [np.nan, *STEPS[1:]], "y": UPPER}), path)
    assert (found(path), columns(path)["x"].missing) == ((30, "x > 2", 1), 1)
    for index in ("x", ["z", "x"]):
        pd.DataFrame({"x": STEPS, "z": 1, "y": UPPER}).set_index(index).to_parquet(path)
        assert found(path) == (30, "x > 2", 1)


def test_a_workbook_with_mixed_cells_and_a_chart(tmp_path):
    book = openpyxl.Workbook()
    for row in [("x", "y"), ("1200,5", 0), (1500.125, 0), ("3100,25", 1), (3277, 1), ("NA", 0)]:
        book.active.append(row)
    book.create_chartsheet().add_chart(BarChart())
    book.save(tmp_path / "t.xlsx")
    assert columns(tmp_path / "t.xlsx")["x"].values == (1200.5, 1500.125, 3100.25, 3277)
    assert found(tmp_path / "t.xlsx") == (5, "x > 3000", 1)


@pytest.mark.parametrize(
    ("form", "numbers", "threshold"),
    [
        ("%tm", 720 + STEPS, "2020-03"),
        ("%tq", 240 + STEPS, "2020-07"),
        ("%th", 120 + STEPS, "2021-01"),
        ("%tw", 3120 + STEPS, "2020-01-15"),
        ("%tdCCYY-NN-DD", 21915 + STEPS, "2020-01-03"),
        ("%tc", (21915 + STEPS) * 86_400_000, "2020-01-03"),
        ("MOYR8", (159_690 + np.repeat([0, 31, 60, 91, 121, 152], 5)) * 86_400.0, "2020-03"),
        ("TIME8", 3600 + STEPS * 28_800, "20:00"),
        ("DTIME11", STEPS * 86_400, "59:00"),
    ],
)
def test_formats_of_stata_and_spss(form, numbers, threshold, tmp_path):
    stata = form.startswith("%")
    path, write = (
        (tmp_path / "t.dta", pyreadstat.write_dta)
        if stata
        else (tmp_path / "t.sav", pyreadstat.write_sav)
    )
    frame = pd.DataFrame({"x": [np.nan, *numbers[1:]], "y": UPPER})
    write(frame, path, variable_format={"x": form})
    assert found(path) == (30, f'x > "{threshold}"', 1)


def test_stata_floats(tmp_path):
    frame = pd.DataFrame({"x": ((STEPS + 1) / 10).astype("float32"), "y": UPPER})
    frame.to_stata(tmp_path / "t.dta", write_index=False)
    assert found(tmp_path / "t.dta") == (30, "x > 0.3", 1)


def test_codes_that_share_a_label_stay_apart(tmp_path):
    labels = {"x": {0: "N/A", 1: "..", 2: "..", 3: "..", 4: "..", 5: "Always"}}
    frame, path = pd.DataFrame({"x": STEPS, "y": UPPER}), tmp_path / "t.sav"
    pyreadstat.write_sav(
        frame, path, variable_value_labels=labels, variable_measure={"x": "ordinal"}
    )
    assert (found(path), columns(path)["x"].distinct) == ((30, 'x > ".. [2]"', 1), 6)


@pytest.mark.parametrize("measure", ["nominal", "ordinal"])
def test_labelled_scales(measure, tmp_path):
    labels = {"x": {1: "Never", 2: "Often", 3: "Sometimes", 99: "Don't know"}}
    frame, path = pd.DataFrame({"x": [1.0, 2, 3, 99], "y": [0, 1, 0, 0]}), tmp_path / "t.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, variable_measure={"x": measure})
    assert found(path) == (4, "x > Sometimes", 1)
    [note] = abduce.inspect(path).cast.notes
    assert "Don't know" in note
