import numpy as np
import pandas as pd
import pytest
from places import INSTANCES
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import abduce

SURVEY = pd.read_csv(INSTANCES / "anes1996.csv")
X, Y, Z = SURVEY[["age", "education", "town_thousands"]], SURVEY.vote, SURVEY.party > "4"


@parametrize_with_checks(
    [
        abduce.SubgroupClassifier(2),
        abduce.SubgroupRegressor(2),
        abduce.MarkovClassifier(attempts=20_000),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_estimator_finds_what_solve_finds():
    weights = np.arange(len(X)) % 3
    model = abduce.SubgroupClassifier(ordinal=["education"], ivanov_sum="90%").fit(X, Y, weights, Z)
    table = X.assign(y=Y, z=Z, d=weights)[weights > 0]
    options = {"weights": "d", "co_outcomes": ["z"], "ivanov_sum": "90%", "ordinal": ["education"]}
    expected = abduce.solve(
        abduce.Problem.from_table(table, target="y", positive="Dole", **options)
    )
    assert model.subgroup_.score == pytest.approx(expected.score)
    assert model.subgroup_.size == model.covers(X[weights > 0]).sum()
    assert np.array_equal(model.predict(X) == "Dole", model.covers(X))
    assert "Proven optimal" in str(model.result_)


@pytest.mark.parametrize(
    ("model", "grid", "given"),
    [
        (
            abduce.SubgroupClassifier(),
            {"model__max_conditions": [1, 2], "model__tikhonov": [0, 1]},
            {"model__co_outcomes": Z},
        ),
        (abduce.MarkovClassifier(attempts=2000, bins=4), {"model__tolerance": [0.3, 0.5]}, {}),
    ],
)
def test_pipelines_and_grid_searches(model, grid, given):
    columns = make_column_transformer(("passthrough", list(X))).set_output(transform="pandas")
    pipeline = Pipeline([("columns", columns), ("model", model)])
    search = GridSearchCV(pipeline, grid, scoring="balanced_accuracy", cv=3, error_score="raise")
    assert search.fit(SURVEY, Y, **given).score(SURVEY, Y) > 0.54
