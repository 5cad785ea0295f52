"""Descriptions as text, as masks, as pandas queries and as SQL."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import abduce
from abduce.fca.axes import shortest_between

NAMES = [
    "plain",
    "two words",
    'say "hi"',
    "it's",
    "a and b",
    "x > 1",
    "größe",
    "back`tick",
    "$x$",
    "a; DROP--",
]
LABELS = [
    "O'Hara",
    'the "best"',
    "a and b",
    "<=50K",
    "back\\slash",
    "`x`",
    "@me",
    "\x1b[31m",
    "7 up",
    "%",
]


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [
        (47, 48, 47),
        (2.37, 2.41, 2.4),
        (1700, 2300, 2000),
        (-0.3, 0.2, 0),
        (-2.5, -2, -2.3),
        (0.1, 0.2, 0.1),
        (99, 100, 99),
        (1e-9, 1e300, 5e299),
    ],
)
def test_shortest_thresholds(low, high, threshold):
    assert shortest_between(low, high) == threshold


def test_a_threshold_is_as_round_as_the_whole_description_allows():
    frame = pd.DataFrame(
        {"a": [0, 1, 1, 0, 0, 1], "x": [31, 17, 38, 18, 19, 39], "y": [0, 0, 1, 0, 0, 1]}
    )
    best = abduce.solve(
        abduce.Problem.from_table(frame.assign(x=[39, 17, 38, 36, 19, 39]), target="y", price=0)
    ).best
    assert best.description == "a == 1 and x > 30"
    assert str(best.intent) == "a == 1 and x > 37"


def test_bins():
    frame = pd.DataFrame(
        {"x": np.arange(100) ** 2, "few": np.arange(100) % 3, "y": np.arange(100) > 60}
    )
    crosses = abduce.Problem.from_table(frame, target="y", bins=4).cross_table()
    assert crosses.filter(like="x >").sum().tolist() == [75, 50, 25]
    assert crosses.shape[1] == 6 + 4


def awkward_table(random, rows=40):
    def maybe(cells):
        return pd.Series(cells).mask(random.random(rows) < 0.15)

    columns = [
        maybe(random.normal(size=rows) * 10.0 ** random.integers(-8, 9)),
        maybe(random.choice([-99, 1, 2, 3, 4], rows)).astype("Int64"),
        maybe(random.choice(random.choice(LABELS, 3), rows)),
        maybe(random.choice(["yes", "YES", "no", "NA"], rows)),
        maybe(pd.Categorical(random.choice(LABELS[:4], rows), LABELS[:4], ordered=True)),
        maybe(
            pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 9, rows) * random.choice([5, 24]), "h")
        ),
        pd.Series(random.random(rows) < 0.5),
    ]
    chosen = random.choice(len(columns), 3, replace=False)
    frame = pd.DataFrame(
        {
            str(name): columns[n]
            for name, n in zip(random.choice(NAMES, 3, replace=False), chosen, strict=True)
        }
    )
    return frame.assign(y=np.arange(rows) % 2)


def check_query(frame, subgroup):
    names = "".join(condition.column for condition in subgroup.conditions) or frame.columns[0]
    if pd.__version__.startswith("2.") and set(names) & set("'\"`"):
        with pytest.raises(abduce.InputError, match="has a sign in its name"):
            _ = subgroup.query
    else:
        assert frame.query(subgroup.query).index.tolist() == subgroup.extent.tolist()


def test_a_name_that_python_would_respell_is_refused_in_a_query():
    frame = pd.DataFrame({"\xb5g": [1, 2], "y": [0, 1]})
    best = abduce.solve(abduce.Problem.from_table(frame, target="y")).best
    with pytest.raises(abduce.InputError, match="has a sign in its name"):
        _ = best.query
    assert best.sql == '"\xb5g" > 1'


def test_every_form_of_a_description_selects_the_solved_rows(tmp_path):
    for seed in range(150):
        frame = awkward_table(np.random.default_rng(seed))
        problem = abduce.Problem.from_table(
            frame, target="y", missing=[-99], negations=seed % 2 == 0, top=2
        )
        result = abduce.solve(problem)
        result.save(tmp_path / "result.json")
        marks = abduce.apply(tmp_path / "result.json", frame).marks
        with closing(sqlite3.connect(":memory:")) as database:
            frame.to_sql("t", database, index_label="place")
            for place, subgroup in enumerate(result.subgroups):
                rows = subgroup.extent.tolist()
                assert (
                    problem.describe(subgroup.description).covers(frame).tolist()
                    == subgroup.mask.tolist()
                )
                assert marks.iloc[:, place].tolist() == subgroup.mask.tolist()
                assert subgroup.intent.covers(frame).tolist() == subgroup.mask.tolist()
                check_query(frame, subgroup)
                assert (
                    sorted(
                        n for (n,) in database.execute(f"SELECT place FROM t WHERE {subgroup.sql}")
                    )
                    == rows
                )
        assert "\x1b" not in str(result)


def test_the_whole_table_as_a_query():
    frame = pd.DataFrame({"index": [None, None], "y": [0, 1]})
    best = abduce.solve(abduce.Problem.from_table(frame, target="y")).best
    assert (len(frame.query(best.query)), best.sql) == (2, "1 = 1")


def test_new_values_in_other_tables():
    frame = pd.DataFrame({"size": ["1 small", "3 large"], "kind": ["a", "a"], "y": [0, 1]})
    best = abduce.solve(abduce.Problem.from_table(frame, target="y", ordinal=["size"])).best
    assert best.covers(pd.DataFrame({"SIZE": ["0 tiny", "3 LARGE", "4 huge"]})).tolist() == [
        False,
        True,
        True,
    ]
    best = abduce.solve(
        abduce.Problem.from_table(frame, target="y", ordinal={"size": ["3 large", "1 small"]})
    ).best
    with pytest.raises(abduce.InputError, match="'4 huge' has no place in the order"):
        best.covers(pd.DataFrame({"size": ["4 huge"]}))
    numeric = abduce.solve(abduce.Problem.from_table(frame.assign(size=[1, 3]), target="y")).best
    with pytest.raises(abduce.InputError, match="needs numbers"):
        numeric.covers(frame)
