"""Options as users give them, and messages in the spelling of whoever asked."""

import json

import numpy as np
import pandas as pd
import pytest
from places import INSTANCES

import abduce
from abduce.keywords import updated
from abduce.options.spelling import spelled

GROUPS, XOR = INSTANCES / "groups.toml", INSTANCES / "xor.csv"


@pytest.mark.parametrize(
    ("call", "keyword", "home"),
    [
        (abduce.solve, "permutations", "test"),
        (abduce.solve, "points", "path"),
        (abduce.test, "attempts", "compare"),
        (abduce.path, "bootstraps", "test"),
        (abduce.compare, "permutations", "test"),
        (abduce.induce, "top", "solve"),
        (abduce.inspect, "threads", "solve"),
        (lambda p, **given: abduce.sample_concepts(p, 1, **given), "top", "solve"),
        (lambda p, **given: abduce.export(p, "unwritten.lp", **given), "permutations", "test"),
        (lambda p, **given: abduce.to_pulp(p).solve(**given), "top", "solve"),
        (lambda p, **given: abduce.apply(abduce.solve(p), XOR, **given), "bins", "solve"),
    ],
)
def test_a_function_refuses_a_keyword_that_it_does_not_use(call, keyword, home):
    with pytest.raises(abduce.InputError, match=rf"does not use {keyword}\. Pass it to {home}\("):
        call(abduce.read(GROUPS), **{keyword: 5})


def test_an_instance_file_may_hold_the_options_of_every_command(tmp_path):
    (tmp_path / "t.toml").write_text(f"data = {str(XOR)!r}\ntarget = 'y'\npermutations = 3")
    problem = abduce.read(tmp_path / "t.toml")
    assert abduce.solve(problem).status == "optimal"
    assert abduce.test(problem).test.permutations == 3


def test_a_message_names_keywords_in_python_and_options_on_the_command_line(run):
    with pytest.raises(abduce.InputError, match="rasch=True and `ivanov_sum` need co-outcomes"):
        abduce.read(XOR, target="y", rasch=True)
    assert "--rasch and --ivanov-sum need" in run("solve", XOR, "--target", "y", "--rasch")[2]
    with pytest.raises(abduce.InputError, match="min_size must be"):
        abduce.read(XOR, target="y", min_size=0.5)


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("Say --decimal comma.", 'Say decimal="comma".'),
        ("Say --missing age=-9, or --bins 4.", 'Say missing="age=-9", or bins=4.'),
        ("Name them with --co-outcome alone.", "Name them with `co_outcomes` alone."),
        ("--no-presolve is for HiGHS", "presolve=False is for HiGHS"),
        ("It's '--target x' that --top lacks", "It's '--target x' that `top` lacks"),
    ],
)
def test_spelling_leaves_a_users_text_alone(message, in_python):
    assert spelled(message) == in_python


def test_each_repeated_value_is_positive(run, tmp_path):
    frame = pd.DataFrame(
        {"x": range(8), "y": np.repeat(["No", "Hardly", "Agree", "Strongly agree"], 2)}
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    words = ["solve", tmp_path / "t.csv", "--target", "y", "--output", tmp_path / "r.json"]
    out = run(*words, "--positive", "Agree", "--positive", "Strongly agree")[1]
    [subgroup] = json.loads((tmp_path / "r.json").read_text())["subgroups"]
    assert (subgroup["description"], subgroup["score"]) == ("x > 3", 1)
    assert 'y = Agree or "Strongly agree"' in out
    assert abduce.apply(tmp_path / "r.json", frame).subgroups[0].score == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["solve", GROUPS, "--top", "1", "--top", "2"], "--top is given twice"),
        (["solve", GROUPS, "--output", "a.json", "--output", "b.json"], "--output is given twice"),
        (["solve", GROUPS, "--treatment", ""], "treatment must be a name"),
        (["solve", GROUPS, "--weights", " "], "weights must be a name"),
        (["baseline", GROUPS, "--hypotheses", "bound", "--eps", "1e-320"], "eps must be"),
        (["solve", GROUPS, "--tikhonov", "z=1e308"], "tikhonov must be"),
        (["solve", GROUPS, "--price", "inf"], "price must be"),
    ],
)
def test_bad_options_get_one_message(run, words, cause):
    status, out, err = run(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_quoted_levels_may_hold_commas(run, tmp_path):
    bands = ["$0 - $24,999", "$25,000 - $49,999", "$100,000 - $149,999", "$150,000+"]
    pd.DataFrame({"inc": bands, "y": [0, 0, 1, 1]}).to_csv(tmp_path / "t.csv", index=False)
    order = "inc=" + ",".join(f'"{band}"' for band in bands)
    out = run("solve", tmp_path / "t.csv", "--target", "y", "--ordinal", order)[1]
    assert 'inc > "$25,000 - $49,999"' in out
    assert updated({"ordinal": "x=a, b"}).cells.ordinal == {"x": ("a", "b")}


def test_numpy_values_are_options_too():
    given = {
        "top": np.int64(2),
        "negations": np.True_,
        "exclude": pd.Index(["a"]),
        "positive": np.True_,
    }
    assert updated(given).given() == {
        "top": 2,
        "negations": True,
        "exclude": ["a"],
        "positive": "True",
    }
    with pytest.raises(abduce.InputError, match="top must be a whole number"):
        updated({"top": True})


@pytest.mark.parametrize("code", [9, 0, 1])
def test_an_estimators_missing_codes_are_for_x_alone(code):
    x = pd.DataFrame({"a": [2, 3, 4, 5, 6, code]})
    model = abduce.SubgroupClassifier(1, missing=[code])
    model.fit(x, [0, 0, 1, 1, 1, 0], sample_weight=[9, 1, 1, 1, 1, 1])
    assert (model.description_, model.subgroup_.score) == ("a > 3", 1)


def test_an_instance_of_format_1_keeps_its_answer(tmp_path):
    lines = (INSTANCES / "anes1996.toml").read_text().partition("solver =")[0]
    lines = lines.replace('"anes1996.csv"', repr(str(INSTANCES / "anes1996.csv")))
    lengths = {}
    for version in (1, 2):
        (tmp_path / "t.toml").write_text(f"format = {version}\n{lines}")
        for limit in (None, "auto"):
            problem = abduce.read(tmp_path / "t.toml", max_conditions=limit)
            lengths[version, limit] = len(abduce.solve(problem).best.conditions)
    assert lengths == {(1, None): 4, (1, "auto"): 2, (2, None): 2, (2, "auto"): 2}
