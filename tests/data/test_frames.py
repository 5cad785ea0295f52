"""Tables and Series of other libraries, and outcomes that are given as values."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import abduce

random = np.random.default_rng(0)
X = pd.DataFrame({"age": random.integers(20, 40, 48), "job": random.choice(list("abc"), 48)})
Y = ((X.age > 27) & (X.job != "a")).astype(int).rename("y")
D, Z = pd.Series(random.integers(1, 4, 48), name="d"), (Y ^ (X.age % 5 == 0)).rename("z")
FRAME = pd.concat([X, Y], axis=1)
KINDS = {
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.table,
    "batch": pa.RecordBatch.from_pandas,
    "duckdb": lambda frame: duckdb.from_arrow(pa.table(frame)),
}
VECTORS = {
    "shuffled Series": lambda cells: cells.sample(frac=1, random_state=0),
    "numpy": np.asarray,
    "list": list,
    "polars": pl.from_pandas,
    "arrow": pa.array,
}


def best(data, **options):
    return abduce.solve(abduce.Problem.from_table(data, max_conditions=2, **options)).best


@pytest.mark.parametrize("kind", [*KINDS, "records"])
def test_each_kind_goes_wherever_a_data_frame_does(kind, tmp_path):
    def outputs(data):
        problem = abduce.Problem.from_table(data, target="y")
        result = abduce.solve(problem)
        abduce.export(data, tmp_path / "t.cxt")
        return (
            result.best.description,
            result.best.covers(data).tolist(),
            abduce.apply(result, data).to_frame().to_numpy().tolist(),
            str(abduce.inspect(data)),
            (tmp_path / "t.cxt").read_text(),
            [str(concept.intent) for concept in abduce.sample_concepts(data, 3)],
            abduce.induce(problem, hypotheses=5).predict(data).positive.tolist(),
        )

    other = FRAME.to_records(index=False) if kind == "records" else KINDS[kind](FRAME)
    assert outputs(other) == outputs(FRAME)


@pytest.mark.parametrize("kind", KINDS)
def test_estimators_keep_the_names(kind):
    data, others = KINDS[kind](X), KINDS[kind](Z.to_frame())
    model = abduce.SubgroupClassifier(2).fit(data, pl.from_pandas(Y), co_outcomes=others)
    assert model.feature_names_in_.tolist() == ["age", "job"]
    assert model.description_ == best(FRAME, target="y").description
    assert list(model.subgroup_.co_outcomes) == ["z"]
    assert model.predict(data).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("kind", VECTORS)
def test_values_stand_for_columns(kind):
    own, whole = VECTORS[kind], pd.concat([FRAME, D, Z], axis=1)
    named = best(whole, target="y", weights="d", co_outcomes="z", ivanov_sum="99%")
    given = best(X, target=own(Y), weights=own(D), co_outcomes=[own(Z)], ivanov_sum="99%")
    assert (given.description, given.score) == (named.description, named.score)
    problem = abduce.Problem.from_table(FRAME, target="y", max_conditions=2)
    for constraint in (lambda v: abduce.mean(v(X.age)) <= 31, lambda v: abduce.excludes(v(D > 2))):
        found = [abduce.solve(problem.subject_to(constraint(v))) for v in (own, pd.Series)]
        assert str(found[0].best) == str(found[1].best) != str(abduce.solve(problem).best)


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (Z, ["z"]),
        (Z.to_numpy(), ["co_outcome"]),
        (np.c_[Z, D], ["co_outcome", "co_outcome.1"]),
        (pd.concat([Z, D], axis=1), ["z", "d"]),
        (pl.DataFrame({"z": Z.to_numpy()}), ["z"]),
        (["age", Z], ["age", "z"]),
        (X.columns[:1], ["age"]),
    ],
)
def test_forms_of_co_outcomes(given, names):
    frame = FRAME.set_axis(FRAME.index[::-1]) if isinstance(given, pl.DataFrame) else FRAME
    assert list(best(frame, target="y", co_outcomes=given).co_outcomes) == names


def test_an_outcome_never_explains_itself():
    for target in (FRAME.y, Y.to_numpy(), FRAME.y == 0, pl.from_pandas(Y) * 2 > 1):
        assert abduce.Problem.from_table(FRAME, target=target).cast.covariates == ("age", "job")
    assert abduce.Problem.from_table(FRAME, target=Y.to_numpy()).target_name == "y"
    nested = FRAME.assign(age=list(np.eye(48)))
    assert abduce.Problem.from_table(nested, target=list(Y == 1), exclude="age").target_name == "y"


def test_an_array_meets_a_series_by_position():
    rows = FRAME.sample(frac=1, random_state=1)
    found = best(rows[["age"]].to_numpy(), target=rows.y)
    assert found.description == best(FRAME[["age", "y"]], target="y").description.replace(
        "age", "x0"
    )


def test_enums_keep_their_order():
    query = "SELECT x::ENUM('z', 'a', 'm') AS x FROM (VALUES ('a'), (NULL), ('m'), ('z')) t(x)"
    enum = pl.DataFrame({"x": pl.Series(["a", None, "m", "z"], dtype=pl.Enum(list("zam")))})
    for data in (duckdb.sql(query), enum):
        [column] = abduce.inspect(data).columns
        assert (column.kind, column.values, column.missing) == ("ordinal", tuple("zam"), 1)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ({"y": [0, 1]}, {}, "not a dict"),
        (np.zeros(3), {}, "two dimensions"),
        (pl.LazyFrame({"y": ["a"]}).cast(pl.Int8), {}, "Cannot read the LazyFrame"),
        (pl.DataFrame({"x": [[1], [2]], "y": [0, 1]}), {}, "Leave it out"),
        (X, {"target": [0, 1]}, "48 values"),
        (X, {"target": Y[1:]}, "lacks the labels 0"),
        (X, {"target": pl.col("age")}, "48 values"),
    ],
)
def test_bad_tables_and_values(data, options, cause):
    with pytest.raises(abduce.InputError, match=cause):
        abduce.Problem.from_table(data, **{"target": "y"} | options)
