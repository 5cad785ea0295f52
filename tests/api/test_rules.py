"""A rule set in every form that a user can ask for, and its classifier."""

import json
import runpy
import sqlite3

import numpy as np
import pandas as pd
import pytest
from places import INSTANCES, ROOT
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

import abduce


def planted(rows=300, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.integers(0, 10, rows), "b": random.choice(list("pqr"), rows)})
    frame["c"] = np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 10, rows))
    hit = ((frame.a > 5) & (frame.b == "p")) | (frame.c > 6)
    return frame.assign(y=np.where(hit ^ (random.random(rows) < 0.05), "yes", "no"))


@pytest.fixture(scope="module")
def found():
    return abduce.rules(abduce.Problem.from_table(planted(), target="y"), budget=3)


def test_the_figures_are_those_of_the_rows(found):
    frame = planted()
    covered, positive = found.covers(frame), frame.y == "yes"
    assert found.precision == pytest.approx(positive[covered].mean())
    assert found.recall == pytest.approx(covered[positive].mean())
    assert found.risk * 300 == pytest.approx((covered != positive).sum()) == found.errors
    first, second = (rule.covers(frame) for rule in found.subgroups)
    table = found.to_frame()
    assert table.rows_added.tolist() == [first.sum(), (second & ~first).sum()]
    assert table.rate_added[1] == pytest.approx(positive[second & ~first].mean())
    assert table.risk_so_far.tolist() == pytest.approx([(first != positive).mean(), found.risk])


@pytest.mark.parametrize("options", [{"budget": 3}, {"budget": 1, "min_size": 290, "pure": True}])
def test_sql_pandas_and_apply_cover_the_same_new_rows(options, tmp_path):
    found = abduce.rules(abduce.Problem.from_table(planted(), target="y"), **options)
    new = planted(seed=1)
    covered = found.covers(new)
    assert covered.any() == ("pure" not in options)
    connection = sqlite3.connect(":memory:")
    new.to_sql("t", connection)
    selected = connection.execute(f'SELECT "index" FROM t WHERE {found.sql}').fetchall()
    connection.close()
    assert (
        [row for (row,) in selected]
        == list(new.index[covered])
        == list(new.query(found.query).index)
    )
    found.save(tmp_path / "rules.json")
    applied = abduce.apply(tmp_path / "rules.json", new)
    assert applied.to_frame().in_rule_set.tolist() == covered.tolist()
    assert applied.to_dict()["rule_set"]["risk"] == pytest.approx(
        (covered != (new.y == "yes")).mean()
    )
    assert "any of the rules" in str(applied)
    assert abduce.apply(found, new.drop(columns="y")).marks.in_rule_set.equals(covered)


def test_the_command(run, tmp_path):
    table, page = tmp_path / "t.csv", tmp_path / "r.html"
    planted().replace({"b": {"p": "<b>p"}}).to_csv(table, index=False)
    status, out, _ = run("rules", str(table), "--target", "y", "--json", "--report", str(page))
    record = json.loads(out)
    assert (status, record["status"], record["conditions"], record["format"]) == (
        0,
        "optimal",
        3,
        2,
    )
    assert record["loss"] == record["bound"] >= record["errors"] == round(record["risk"] * 300)
    text = page.read_text(encoding="utf-8")
    assert "What each rule adds" in text
    assert "&lt;b&gt;p" in text
    assert "<b>p" not in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "a"}, "one class"),
        ({"target": "b", "each_class": True}, "one class"),
        ({"target": "y", "tikhonov": {"a": 1}}, "errors on the target alone"),
    ],
)
def test_other_questions_are_refused(options, message):
    with pytest.raises(abduce.InputError, match=message):
        abduce.rules(abduce.Problem.from_table(planted(), **options))


def test_the_pyomo_master_agrees():
    problem = abduce.read(INSTANCES / "xor.toml")
    solve = runpy.run_path(ROOT / "models" / "rule_set_pyomo.py")["solve"]
    for budget in (1, 2, 4):
        assert solve(problem, budget)[0] == pytest.approx(abduce.rules(problem, budget=budget).loss)


@parametrize_with_checks([abduce.RuleSetClassifier(max_conditions=2, threads=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("names", [("in", "out"), ("z", "a")])
def test_the_classifier_describes_the_simpler_class(names):
    x = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (400, 5)), columns=list("abcde"))
    y = np.where(((x.a & x.b) | (x.c & x.d)) == 1, *names)
    model = abduce.RuleSetClassifier().fit(x, y)
    assert model.description_.startswith(f"{names[0]}: (")
    assert (model.n_conditions_, model.score(x, y)) == (4, 1)
    assert np.array_equal(model.explain(x)[names[0]].notna(), y == names[0])


def test_the_classifier_takes_many_classes():
    x, y = load_iris(return_X_y=True, as_frame=True)
    model = abduce.RuleSetClassifier().fit(x[::2], y[::2])
    assert len(model.results_) == 3
    assert model.score(x[1::2], y[1::2]) > 0.9


def test_the_classifiers_probabilities_are_the_rules_rates():
    frame = planted(2000)
    x, positive = frame.drop(columns="y"), frame.y == "yes"
    model = abduce.RuleSetClassifier(3).fit(x, frame.y)
    chances = pd.Series(model.predict_proba(x)[:, 1])
    rates = positive.groupby(chances).mean()
    assert rates.tolist() == pytest.approx(rates.index.tolist(), abs=0.01)
    assert len(rates) == 3
