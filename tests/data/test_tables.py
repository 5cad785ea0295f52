"""Tables as people save them give the result of the clean file, or a message with the cause."""

import gzip
import io

import pandas as pd
import pyreadstat
import pytest

import abduce

FRAME = pd.DataFrame(
    {
        "größe": [1.5, 1234.25, 2.5, None, 3.75, 900, 0.5, 4],
        "town": ["Köln", "São Paulo", "Köln", "A, B; C", "Köln", "São Paulo", "Köln", "A, B; C"],
        "y": ["no", "yes", "yes", "no", "yes", "no", "no", "no"],
    }
)
CLEAN, GERMAN = FRAME.to_csv(index=False), FRAME.to_csv(index=False, sep=";", decimal=",")


def summary(problem):
    subgroups = abduce.solve(problem, top=12, max_overlap=1, max_conditions=1).subgroups
    found = [(s.description, s.size, s.score) for s in subgroups]
    return problem.rows, found, problem.cross_table().to_dict()


def outcome(path, **options):
    return summary(abduce.read(path, target="y", **options))


@pytest.fixture(scope="module")
def expected():
    clean = summary(abduce.Problem.from_table(FRAME, target="y"))
    assert all(part in str(clean) for part in ("größe > 2", "town == Köln"))
    return clean


SAVED = {
    "utf-8": CLEAN.encode(),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "windows-1252": GERMAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no final line end": CLEAN.strip().encode(),
    "title": f"Survey of towns\nWave 2, 2024\n\n{CLEAN}".encode(),
    "padded title": f"Survey;;\n;;\n{GERMAN}".encode(),
    "notes above": f"Source:;a survey;\nYear:;2024;\n{GERMAN}".encode(),
    "sep line": f"sep=;\n{GERMAN}".encode(),
    "blank rows": CLEAN.replace("no\n", "no\n\n,,\n  \n").encode(),
    "blank columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()).encode(),
    "spaces": "".join(
        f" {line.replace(chr(9), chr(32) + chr(9))} \n"
        for line in FRAME.to_csv(index=False, sep="\t").splitlines()
    ).encode(),
    "all quoted": FRAME.to_csv(index=False, quoting=1).encode(),
    "index column": FRAME.to_csv().encode(),
    "letter case": CLEAN.replace("yes", "YES", 1).replace(",y\n", ",Y\n").encode(),
    "thousands": GERMAN.replace("1234,25", "1.234,25").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_tables(form, expected, tmp_path):
    (tmp_path / "t.csv").write_bytes(SAVED[form])
    assert outcome(tmp_path / "t.csv") == expected


def test_other_encodings_and_standard_input(expected, tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_bytes(CLEAN.encode("mac_roman"))
    assert outcome(tmp_path / "t.csv", encoding="mac_roman") == expected
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(CLEAN.encode())))
    )
    assert outcome("-") == expected


def test_utf_8_is_never_taken_for_windows_1252(tmp_path):
    (tmp_path / "t.csv").write_bytes("age,y\n20,no\n30,yes\n\u221299,no\n".encode())
    assert abduce.inspect(tmp_path / "t.csv").columns[0].values == (-99, 20, 30)


def test_excel_and_parquet(expected, tmp_path):
    FRAME.to_parquet(tmp_path / "t.parquet")
    assert outcome(tmp_path / "t.parquet") == expected
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        FRAME.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "A title"
        FRAME[:3].to_excel(book, sheet_name="pilot")
    assert outcome(tmp_path / "t.xlsx", sheet="data") == expected
    with pytest.raises(abduce.InputError, match=r"'data', 'pilot'\. Choose one with `sheet`"):
        outcome(tmp_path / "t.xlsx")


CODED = pd.DataFrame(
    {"school": [1.0, 2, 3, 9, 3, 1], "region": [1.0, 2, 1, 2, 1, 2], "y": [0.0, 1, 1, 0, 1, 0]}
)
LABELS = {
    "school": {1: "primary", 2: "middle", 3: "college", 9: "refused"},
    "region": {1: "north", 2: "south"},
    "y": {0: "bored", 1: "interested"},
}


def test_spss(tmp_path):
    measures = {"school": "ordinal", "region": "nominal", "y": "nominal"}
    pyreadstat.write_sav(
        CODED,
        tmp_path / "t.sav",
        variable_value_labels=LABELS,
        variable_measure=measures,
        missing_ranges={"school": [9]},
    )
    problem = abduce.read(tmp_path / "t.sav", target="y")
    best = abduce.solve(problem).best
    assert (best.description, best.score, best.positive) == ("school > primary", 1, "interested")
    assert [(c.kind, c.missing) for c in abduce.inspect(problem).columns[:2]] == [
        ("ordinal", 1),
        ("nominal", 0),
    ]


def test_stata(tmp_path):
    frame = CODED.assign(school=CODED.school.astype(object).replace(9, "a"))
    pyreadstat.write_dta(
        frame,
        tmp_path / "t.dta",
        variable_value_labels=LABELS,
        missing_user_values={"school": ["a"]},
    )
    assert (
        abduce.solve(abduce.read(tmp_path / "t.dta", target="y")).best.description
        == "school == college"
    )
    assert outcome(tmp_path / "t.dta", ordinal=["school"], positive=1)[1][0] == (
        "school > primary",
        3,
        1,
    )


def test_a_labelled_code_in_the_target_is_an_error(tmp_path):
    labels = {"y": LABELS["y"] | {-8: "don't know"}}
    pyreadstat.write_sav(
        CODED.assign(y=[0, 1, 1, 0, 1, -8]), tmp_path / "t.sav", variable_value_labels=labels
    )
    with pytest.raises(abduce.InputError, match="missing=-8"):
        outcome(tmp_path / "t.sav", positive="interested")
    assert outcome(tmp_path / "t.sav", missing=["Don't know"])[0] == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,0\n2,1\n3,1,5\n4,0\n", "line 4: 3 cells where the other rows have 2"),
        ("x,z,y\n1,0,0\n2,1,1\n3,1", "line 4: 2 cells"),
        ("x,y\nyears,agrees\n1,0\n2,1\n3,1\n", "below the header"),
        ("1,0\n2,1\n", "needs a header row"),
        ('x,y,t\n1,0,a\n2,1,"b\n3,1,c\n', "never closed"),
        ("x;y\n1.234;0\n999;1\n", "decimal="),
        ("g,x,y\na,1,0\nb,2,1\nc,2,1\nTotal,5,2\n", "rows of totals"),
        ("x,y\n1,1\n2,0\n3,1\n4,0\n5,-8\n", "-8.*missing="),
        ("x,y\n1,1\n2,1\n", "constant"),
        ("x,y\n1,1\n2,2\n", "values 1, 2.*`positive`"),
        ("x\0y\0\1\2", "not text"),
    ],
)
def test_bad_tables(text, cause, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(abduce.InputError, match=cause):
        outcome(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("cell", "cause"), [("-1", "negative at data row 2"), ("", "lack a value at data row 2")]
)
def test_bad_case_weights(cell, cause, tmp_path):
    (tmp_path / "t.csv").write_text(f"x,d,y\n1,1,0\n2,{cell},1\n")
    with pytest.raises(abduce.InputError, match=cause):
        outcome(tmp_path / "t.csv", weights="d")


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "sav", "dta"])
def test_damaged_files(ending, tmp_path):
    (tmp_path / f"t.{ending}").write_text(CLEAN)
    with pytest.raises(abduce.InputError, match="Cannot read"):
        outcome(tmp_path / f"t.{ending}")


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("ROWS", 7),
        ("COLUMNS", 2),
        ("CELLS", 23),
        ("LEVELS", 2),
        ("TEXT_BYTES", 100),
        ("PACKED_BYTES", 100),
    ],
)
def test_limits(limit, value, tmp_path, monkeypatch):
    (tmp_path / "t.csv.gz").write_bytes(SAVED["gzip"])
    monkeypatch.setattr(f"abduce.limits.{limit}", value)
    with pytest.raises(abduce.InputError, match="the limit"):
        outcome(tmp_path / "t.csv.gz", include=["town"])
