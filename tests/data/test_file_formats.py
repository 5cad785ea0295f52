"""ARFF, R, Parquet folders, and the formats that are refused."""

import pickle
from pathlib import Path

import pandas as pd
import pyarrow.parquet as parquet
import pytest

import abduce

WRITTEN = Path(__file__).parent / "written"
HEAD = "@relation loans\n@attribute age numeric\n@attribute job {'office work',farm}\n@data\n"
FRAME = pd.DataFrame(
    {"note": list("pqrs"), "x": [1, 2, 3, 4], "z": [1, 0, 0, 0], "y": [0, 0, 1, 1]}
)


def cells(path, **options):
    table = abduce.inspect(path, **options).table
    columns = map(table.column, table.names)
    return {c.name: [c.shown(c.values[k]) if k >= 0 else None for k in c.codes] for c in columns}


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "0,'office work'\n2.5,farm\n?,?\n",
        HEAD + "{}\n{0 2.5, 1 farm}\n{0 ?,1 ?}\n",
        '% loans\n@RELATION\tall loans\n@ATTRIBUTE\t"age"\tINTEGER % years\n'
        '@Attribute job{ "office work" , farm }\n\n@DATA\n'
        '% first\n0 , "office work"\n2.5, farm\n?,?',
    ],
)
def test_arff(text, tmp_path):
    (tmp_path / "t.arff").write_text(text)
    expected = {"age": [0, 2.5, None], "job": ["office work", "farm", None]}
    assert cells(tmp_path / "t.arff") == expected


def test_arff_labels_and_dates(tmp_path):
    head = "@relation t\n@attribute k {1,2,10}\n@attribute d date dd/MM/yy\n@data\n"
    (tmp_path / "t.arff").write_text(head + "1,01/02/24\n10,?\n2,03/02/24\n")
    assert cells(tmp_path / "t.arff")["d"] == ["2024-02-01", None, "2024-02-03"]
    assert [c.kind for c in abduce.inspect(tmp_path / "t.arff").columns] == ["nominal", "date"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "no ARFF file"),
        (HEAD.removesuffix("@data\n"), "no ARFF file"),
        (HEAD, "no rows"),
        (HEAD + "1,farm\n5%d\n", "line 6.*one cell for each"),
        (HEAD + "1,mine\n", "line 5.*does not declare"),
        (HEAD + "1,'farm\n", "line 5.*cannot be read"),
        (HEAD + "1,farm,{3}\n", "line 5.*cannot be read"),
        (HEAD + "{7 1}\n", "line 5.*one cell for each"),
        (HEAD.replace("numeric", "relational"), "line 2.*declares no"),
        (HEAD.replace("farm}", "a," * 50 + "b c"), "line 3.*declares no"),
        (HEAD.replace("numeric", "date") + "soon,farm\n", "'soon' is no date"),
        (HEAD.replace("numeric", "date 'yyyy yyyy'") + "'2020 2020',farm\n", "date form"),
        (HEAD + "old,farm\n1,farm\n", "'old' is no number"),
    ],
)
def test_bad_arff(text, cause, tmp_path):
    (tmp_path / "t.arff").write_text(text)
    with pytest.raises(abduce.InputError, match=cause):
        abduce.inspect(tmp_path / "t.arff")


def test_one_of_several_data_frames():
    path = WRITTEN / "several.RData"
    assert cells(path, sheet="first") == {"x": ["a", None, "b"], "y": [1, 2, 3]}
    assert abduce.inspect(path, sheet="first").table.index.tolist() == ["p", "q", "r"]
    assert cells(path, sheet="second") == {"x": [2, 3, 4], "y": [1, 1, 0]}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("several.RData", "data frames 'first', 'second'"),
        ("vector.rds", "no data frame"),
        ("repeated.rds", "same name"),
    ],
)
def test_r_files_without_one_table(name, cause):
    with pytest.raises(abduce.InputError, match=cause):
        abduce.inspect(WRITTEN / name)


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        *[("json", "JSON"), ("jsonl.gz", "JSON"), ("h5", "HDF5"), ("db", "SQLite")],
        *[("pkl", "pickle"), ("csv.zip", "zip"), ("por", "SPSS portable"), ("MAT", "MATLAB")],
        *[("rds", "as an R file"), ("xpt", "as a SAS"), ("sas7bdat", "as a SAS")],
        ("feather", "as Feather"),
    ],
)
def test_other_and_damaged_files_are_refused_by_name(ending, cause, tmp_path):
    (tmp_path / f"t.{ending}").write_text("a,b\n1,2\n")
    with pytest.raises(abduce.InputError, match=cause):
        abduce.inspect(tmp_path / f"t.{ending}")


def test_parts_of_a_folder_may_differ(tmp_path):
    for part, columns in (("site=a", {"x": [1]}), ("site=b", {"x": [2.5], "late": ["u"]})):
        (tmp_path / part).mkdir()
        pd.DataFrame(columns).to_parquet(tmp_path / part / "0.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert cells(tmp_path) == {"x": [1, 2.5], "site": ["a", "b"], "late": [None, "u"]}
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(abduce.InputError, match="Delta Lake"):
        abduce.inspect(tmp_path)
    with pytest.raises(abduce.InputError, match="without Parquet files"):
        abduce.inspect(tmp_path / "_delta_log")


@pytest.mark.parametrize("index", [None, "note"])
def test_parquet_columns_are_read_when_used(index, tmp_path, monkeypatch):
    path, asked, read = tmp_path / "t.parquet", [], parquet.ParquetFile.read
    (FRAME.set_index(index) if index else FRAME).to_parquet(path)

    def spy(file, names):
        asked.extend(names)
        return read(file, names)

    monkeypatch.setattr(parquet.ParquetFile, "read", spy)
    problem = abduce.read(path, target="y", exclude=["X"], max_conditions=1)
    assert (problem.table.names, sorted(asked)) == (list(FRAME), ["note", "y", "z"])
    result = abduce.solve(pickle.loads(pickle.dumps(problem)).with_options(exclude=[]))
    assert (result.best.description, result.best.query) == ("x > 2", "`x` > 2")
    asked.clear()
    applied = abduce.apply(result, path)
    assert set(asked) - {index} == {"x", "y"}
    assert applied.to_frame().to_dict("list") == {
        **FRAME.to_dict("list"),
        "in_subgroup": [0, 0, 1, 1],
    }
    FRAME[:3].to_parquet(path)
    with pytest.raises(abduce.InputError, match="has changed"):
        problem.with_options(exclude=[])
