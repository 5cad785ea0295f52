"""Contexts, instance files, saved results, and the files that abduce writes."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from places import INSTANCES, ROOT

import abduce

FORMAT_1 = ROOT / "tests" / "files" / "format_1"


@pytest.mark.parametrize(
    ("rows", "concepts"), [(["X"], 1), (["."], 2), (["XX", ".X"], 2), (["X..", ".X.", "..X"], 5)]
)
def test_tiny_contexts(rows, concepts, tmp_path):
    names = [f"g{n}" for n in range(len(rows))] + list("abc"[: len(rows[0])])
    (tmp_path / "t.cxt").write_text(
        "\n".join(["B", "a name", str(len(rows)), str(len(rows[0])), "", *names, *rows])
    )
    assert abduce.inspect(tmp_path / "t.cxt").concepts == concepts
    if rows == ["XX", ".X"]:
        assert {str(c.intent) for c in abduce.sample_concepts(tmp_path / "t.cxt", 50)} == {
            "b",
            "a and b",
        }


def test_one_context_in_every_form(tmp_path):
    original = abduce.read(INSTANCES / "lattice.toml")
    crosses = original.cross_table()
    assert abduce.inspect(original).concepts == 13
    for yes, no in (("X", ""), ("x", "."), ("1", "0"), ("TRUE", "false")):
        crosses.map(lambda mark, yes=yes, no=no: yes if mark else no).to_csv(tmp_path / "t.csv")
        problem = abduce.read(
            tmp_path / "t.csv", context=True, join=INSTANCES / "lattice_weights.csv", objective="w"
        )
        assert problem.cross_table().to_dict() == crosses.to_dict()
        assert (abduce.solve(problem).score, problem.max_conditions) == (5, None)
    (tmp_path / "t.dat").write_text(
        "".join(" ".join(map(str, np.flatnonzero(row) + 1)) + "\n" for row in crosses.to_numpy())
    )
    by_attribute = abduce.read(tmp_path / "t.dat", target="6")
    assert np.array_equal(by_attribute.cross_table(), crosses.drop(columns="m6"))
    assert abduce.solve(by_attribute).best.description == '"1"'


def test_joined_rows_are_matched_by_name(tmp_path):
    weights = pd.read_csv(INSTANCES / "lattice_weights.csv")
    weights[::-1].to_csv(tmp_path / "w.csv", index=False)
    assert abduce.read(INSTANCES / "lattice.toml", join=tmp_path / "w.csv").weights()["g1"] == -4.5
    weights[["w"]].to_csv(tmp_path / "w.csv", index=False)
    assert abduce.read(INSTANCES / "lattice.toml", join=tmp_path / "w.csv").weights()["g1"] == -4.5
    weights[1:].to_csv(tmp_path / "w.csv", index=False)
    with pytest.raises(abduce.InputError, match="has 9 rows"):
        abduce.read(INSTANCES / "lattice.toml", join=tmp_path / "w.csv")


def test_a_scaled_context_is_written_as_cxt(tmp_path):
    problem = abduce.read(INSTANCES / "weighted.toml")
    abduce.export(problem, tmp_path / "t.cxt")
    problem.weights().rename("w").to_csv(tmp_path / "w.csv", index=False)
    again = abduce.read(
        tmp_path / "t.cxt", join=tmp_path / "w.csv", objective="w", max_conditions=2, min_size=6
    )
    assert abduce.solve(again).score == pytest.approx(abduce.solve(problem).score)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('data = "xor.csv"\ntraget = "y"', "Did you mean 'target'"),
        (
            'data = "xor.csv"\ntarget = "y"\nmax-conditions = 0',
            "max-conditions must be a whole number",
        ),
        ('data = "xor.csv"\ntarget = "y"\nformat = 3', "needs a newer abduce"),
        ('data = "absent.csv"\ntarget = "y"', "Cannot read .*absent.csv"),
        ('target = "y"', "must name its table"),
        ("data = xor.csv", "not valid TOML.*line 1"),
    ],
)
def test_bad_instances(text, cause, tmp_path):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(abduce.InputError, match=cause):
        abduce.read(tmp_path / "t.toml")


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_1.with_name("format_2")], ids="12")
def test_stored_files_still_open(folder):
    solved = abduce.solve(abduce.read(folder / "instance.toml"))
    applied = abduce.apply(folder / "result.json", folder / "table.csv")
    saved = json.loads((folder / "result.json").read_text())["subgroups"]
    assert [s.score for s in solved.subgroups] == pytest.approx([s["score"] for s in saved])
    assert [(s.description, s.size, s.score) for s in applied.subgroups] == [
        (s["description"], s["size"], pytest.approx(s["score"])) for s in saved
    ]


def mutated(raw, random):
    data = bytearray(raw)
    for _ in range(random.integers(1, 4)):
        at, other = random.integers(len(data), size=2)
        inserted = [
            b"",
            data[other : other + 6],
            bytes([random.integers(256)]),
            b"9" * 30,
            b"-1",
            b"[]",
            b"null",
            b'""',
            b"\n",
        ]
        data[at : at + random.choice([0, 1, 4])] = inserted[random.integers(len(inserted))]
    return bytes(data)


@pytest.mark.parametrize(
    "name", ["lattice.cxt", "items.dat", "instance.toml", "result.json", "table.csv"]
)
def test_fuzzed_files_give_only_clean_errors(name, tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    shutil.copy(INSTANCES / "lattice.cxt", tmp_path)
    (tmp_path / "items.dat").write_text("1 2 3\n2 5\n\n1 5\n")
    raw, random, refused = (tmp_path / name).read_bytes(), np.random.default_rng(0), 0
    for _ in range(300):
        (tmp_path / name).write_bytes(mutated(raw, random))
        try:
            if name == "result.json":
                str(abduce.apply(tmp_path / name, tmp_path / "table.csv"))
            else:
                str(abduce.inspect(tmp_path / ("instance.toml" if name == "table.csv" else name)))
        except abduce.InputError:
            refused += 1
    assert 30 < refused < 300


def test_results_of_the_wrong_shape_give_only_clean_errors(tmp_path):
    def places(value):
        keys = (
            value
            if isinstance(value, dict)
            else range(len(value))
            if isinstance(value, list)
            else ()
        )
        return [place for key in keys for place in [(value, key), *places(value[key])]]

    record, refused = json.loads((FORMAT_1 / "result.json").read_text()), 0
    record["subgroups"], table = record["subgroups"][:2], pd.read_csv(FORMAT_1 / "table.csv")
    for holder, key in places(record):
        kept = holder[key]
        for holder[key] in (None, [], "x", 1e400, {"a": 1}):
            (tmp_path / "r.json").write_text(json.dumps(record))
            try:
                str(abduce.apply(tmp_path / "r.json", table))
            except abduce.InputError:
                refused += 1
        holder[key] = kept
    assert refused > 100


def test_marks_keep_text_as_text_in_a_spreadsheet(tmp_path):
    frame = pd.DataFrame(
        {"=name": ["=1+1", "@x", "-5", "+a"], "x": [-1, 2, 3, 4], "y": [0, 0, 1, 1]}
    )
    result = abduce.solve(abduce.Problem.from_table(frame, target="y"))
    assert abduce.apply(result, frame.drop(columns="y")).subgroups[0].score is None
    abduce.apply(result, frame).save(tmp_path / "marked.csv")
    assert (tmp_path / "marked.csv").read_text("utf-8-sig").splitlines() == [
        "'=name,x,y,in_subgroup",
        "'=1+1,-1,0,False",
        "'@x,2,0,False",
        "-5,3,1,True",
        "'+a,4,1,True",
    ]


def test_outputs_are_whole_and_never_replace_an_input(tmp_path, monkeypatch):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    (tmp_path / "link.csv").symlink_to(tmp_path / "table.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = abduce.solve(abduce.read(tmp_path / "instance.toml"))
    applied = abduce.apply(tmp_path / "result.json", tmp_path / "table.csv")
    for saver, name in (
        (result, "table.csv"),
        (result, "link.csv"),
        (result, "instance.toml"),
        (applied, "result.json"),
    ):
        with pytest.raises(abduce.InputError, match="never overwritten"):
            saver.save(tmp_path / name)

    def full_disk(path, *_, **__):
        path.write_bytes(b"{")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_text", full_disk)
    with pytest.raises(abduce.InputError, match="No space left"):
        result.save(tmp_path / "result.json")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_marks_are_written_with_the_tables_own_separator(tmp_path):
    (tmp_path / "t.csv").write_text("x;y\n1,5;0\n2,5;1\n")
    result = abduce.solve(abduce.read(tmp_path / "t.csv", target="y"))
    abduce.apply(result, tmp_path / "t.csv").save(tmp_path / "marked.csv")
    assert (tmp_path / "marked.csv").read_text("utf-8-sig").split() == [
        "x;y;in_subgroup",
        "1,5;0;False",
        "2,5;1;True",
    ]


def test_a_required_condition_means_what_was_typed_on_new_rows(tmp_path):
    frame = pd.DataFrame({"age": [27, 32, 37], "y": [0, 1, 1]})
    result = abduce.solve(abduce.Problem.from_table(frame, target="y", require=["age >= 30"]))
    result.save(tmp_path / "r.json")
    assert result.best.description == "age >= 30"
    assert abduce.apply(
        tmp_path / "r.json", pd.DataFrame({"age": [29.9, 30]})
    ).marks.in_subgroup.tolist() == [False, True]


def test_applying_scores_a_trial_and_says_when_weights_are_absent():
    frame = pd.DataFrame(
        {"x": list("aaaabbbb"), "t": ["control", "drug"] * 4, "y": [0, 1, 0, 1, 1, 1, 0, 0], "d": 2}
    )
    result = abduce.solve(abduce.Problem.from_table(frame, target="y", treatment="t", weights="d"))
    applied = abduce.apply(result, frame.drop(columns="d"))
    assert applied.subgroups[0].effects == result.best.effects == (1, 0)
    assert "unweighted" in str(applied)
    with pytest.raises(abduce.InputError, match="labels where the other has codes"):
        abduce.apply(result, frame.assign(x=[1, 2] * 4))
