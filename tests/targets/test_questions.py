"""Every question, on generated tables with a subgroup and a stronger distraction."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import abduce
from abduce.problem.splits import held_out
from abduce.targets.crossfit import CrossFit

ROWS = 1000
QUESTIONS = {
    "adjusted": {"target": "y", "adjust": "age"},
    "survival": {"target": "time", "event": "seen", "adjust": "age"},
    "trial": {"target": "after", "treatment": "arm", "adjust": "age"},
    "survival trial": {"target": "relapse", "event": "relapsed", "treatment": "arm"},
    "observational": {"target": "later", "treatment": "took", "observational": True},
    "slope": {"target": "effect", "slope": "dose"},
    "audit": {"target": "truth", "prediction": "guess", "metric": "false-positive"},
    "ranks": {"target": "wild", "ranks": True},
}
COVARIATES = ["a", "age", "proxy", "site"]


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    a, age, arm = random.integers(0, 4, ROWS), random.normal(size=ROWS), random.random(ROWS) < 0.4
    site, inside, ageing = random.choice(list("pqr"), ROWS), a > 1, age + age**2 / 4

    def noise():
        return random.normal(size=ROWS)

    def coin(chance):
        return 1 * (random.random(ROWS) < chance)

    end = random.exponential(np.where(site == "p", 0.3, 5))
    time, relapse = random.exponential(np.exp([-2 * age - inside, arm * (2 - 1.5 * inside)]))
    took, dose, truth = coin(expit(ageing)), ageing + noise(), coin(expit(2 * age))
    columns = {"a": a, "age": age.round(2), "proxy": (age + noise() / 5).round(1), "site": site}
    return pd.DataFrame(columns).assign(
        y=3 * ageing + inside + noise(),
        time=np.minimum(time, end),
        seen=time <= end,
        arm=np.where(arm, "drug", "placebo"),
        after=3 * ageing + arm * (4 + 1.5 * inside) + noise(),
        relapse=np.minimum(relapse, end),
        relapsed=relapse <= end,
        took=took,
        later=3 * ageing + took * (4 + 2 * inside) + noise(),
        dose=dose,
        effect=3 * ageing + dose * (4 + inside) + noise(),
        truth=truth,
        guess=truth ^ coin(0.1 + 0.4 * inside),
        wild=2 * inside + random.standard_cauchy(ROWS) + 1e5 * (np.arange(ROWS) == 7),
        d=random.uniform(0.5, 2, ROWS),
        z=coin(0.3 + 0.4 * (site == "q")),
    )


def table(frame, options):
    named = [value for value in options.values() if isinstance(value, str) and value in frame]
    return frame[list(dict.fromkeys(COVARIATES + named))]


def problem_of(frame, **options):
    return abduce.Problem.from_table(table(frame, options), **options)


each_question = pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)


@each_question
@pytest.mark.parametrize("weights", [None, "d"])
def test_the_planted_subgroup_is_found_and_confirmed(frame, question, weights):
    problem = problem_of(frame, max_conditions=1, weights=weights, **question)
    result = abduce.test(problem, holdout=0.5)
    assert result.solution.best.description == "a > 1"
    assert result.p_value < 0.01
    assert result.test.subgroups[0].estimate.interval[0] > 0
    assert abduce.solve(problem, direction="low").best.description == "a <= 1"


def test_the_distractions_are_stronger(frame):
    for options, column in [
        ({"target": "y", "exclude": "age"}, "proxy"),
        ({"target": "relapse"}, "site"),
        ({"target": "guess"}, "age"),
    ]:
        best = abduce.solve(problem_of(frame, max_conditions=1, **options)).best
        assert best.conditions[0].column in (column, "proxy")


@each_question
def test_the_price_and_the_forecast(frame, question):
    problem = problem_of(frame, **question)
    best = abduce.solve(problem).best
    assert best.description == "a > 1"
    assert 0 < best.expected.low < best.expected.score <= best.score
    assert abduce.solve(problem, max_conditions=2).score >= best.score


def test_workers_refit_on_their_resamples(frame):
    problem = problem_of(frame, max_conditions=1, **QUESTIONS["observational"])
    stability = abduce.test(problem, bootstraps=4, threads=2).stability
    assert (stability.samples, stability.columns["a"]) == (4, 1)


@each_question
def test_constraints_floors_and_lists(frame, question):
    options = question | {"co_outcomes": "z", "max_conditions": 2}
    problem = problem_of(frame, **options)
    free = abduce.solve(problem).best
    small = abduce.solve(problem.subject_to(abduce.size() <= 150)).best
    assert small.size <= 150 < free.size
    floored = abduce.solve(problem, ivanov={"z": 0.2}).best
    assert floored.co_outcomes["z"] >= 0.2 > free.co_outcomes["z"]
    first, second = abduce.solve(problem, top=2).subgroups
    assert first.description == free.description != second.description


@each_question
def test_saving_applying_and_the_page(frame, question, tmp_path, run):
    table(frame, question).to_csv(data := tmp_path / "data.csv", index=False)
    flags = [f"--{key}" + f"={value}" * (value is not True) for key, value in question.items()]
    saved, page = tmp_path / "result.json", tmp_path / "page.html"
    status, _, errors = run("solve", data, *flags, "--output", saved, "--report", page)
    assert status == 0, errors
    [best] = json.loads(saved.read_text())["subgroups"]
    [again] = abduce.apply(saved, data).subgroups
    assert again.score == pytest.approx(best["score"])
    assert [f.value for f in again.figures.all] == pytest.approx(
        [f["value"] for f in best["figures"]]
    )
    html = page.read_text()
    assert best["figures"][-1]["name"] in html
    assert ("Kaplan-Meier curves" in html) == ("event" in question)
    assert ("martingale residuals" in html) == ("event" in question)
    assert ("after weighting" in html) == ("observational" in question)
    assert ("events" in [own["title"] for own in best["exhibits"]]) == ("event" in question)
    assert ("Overlap of the arms" in html) == ("observational" in question)


@each_question
def test_a_degenerate_resample_has_no_weights_and_no_finding(frame, question):
    problem = problem_of(frame, **question)
    kept = frame.loc[problem.table.index]
    flat = (~kept.seen & ~kept.relapsed & (kept.arm == "drug") & (kept.took == 0)).to_numpy()
    samples = [np.zeros(1, int), np.zeros(30, int)]
    if {"event", "treatment"} & set(question):
        samples.append(np.flatnonzero(flat))
    for rows in samples:
        target = problem.take(rows).target
        assert not target.weights.mass
        for inside in (np.arange(len(rows)) % 2 == 0, np.zeros(len(rows), bool)):
            assert target.test(inside)[1].p_value > 0.4
            assert target.figures(inside).inside.rows in (None, 0, inside.sum())


def test_no_row_is_predicted_by_a_model_that_saw_it_or_its_copy(frame):
    design = problem_of(frame, **QUESTIONS["slope"]).take(np.arange(400) // 2).target.design
    parts = list(CrossFit(design, [])._parts())
    assert sorted(row for _, [own] in parts for row in own) == list(range(400))
    assert not any(set(others // 2) & set(own // 2) for others, [own] in parts)


def test_only_a_valid_null_is_permuted(frame):
    for name, question in QUESTIONS.items():
        problem = problem_of(frame[:300], max_conditions=1, **question)
        assert problem.target.permutes_by_default == (name == "audit")
        if name in ("adjusted", "survival", "observational", "slope"):
            with pytest.raises(abduce.InputError, match="No permutation test is valid"):
                abduce.test(problem, permutations=19)
        else:
            assert abduce.test(problem, permutations=9, threads=1).test.permutations == 9


@each_question
def test_a_split_takes_no_account_of_numbers_that_tell_where_a_row_lies(frame, question):
    numbers = frame.select_dtypes(float).columns.difference(COVARIATES)
    reversed_ = frame.assign(**{name: frame[name].to_numpy()[::-1] for name in numbers})
    first, second = (
        held_out(problem_of(own, **question), 0.5, np.random.default_rng(0))
        for own in (frame, reversed_)
    )
    assert first.tolist() == second.tolist()


def test_events_by_name(frame):
    coded = frame.assign(seen=np.where(frame.seen, 2, frame.z))
    named = abduce.solve(problem_of(coded, observed=2, **QUESTIONS["survival"]))
    assert named.score == abduce.solve(problem_of(frame, **QUESTIONS["survival"])).score
    assert abduce.apply(named, coded).subgroups[0].score == named.score


def test_arms_by_name(frame):
    arms = frame.assign(arm=np.where(frame.index % 5, frame.arm, "other"))
    arms.loc[1, "arm"] = None
    options = QUESTIONS["trial"] | {"max_conditions": 1}
    result = abduce.solve(problem_of(arms, treated="drug", **options))
    assert result.problem.rows == 799
    assert "200 rows of other arms were dropped" in str(result)
    assert "1 row without a value for 'arm' was dropped" in str(result)
    swapped = problem_of(arms, treated="placebo", control="drug", direction="low", **options)
    assert abduce.solve(swapped).best.effects == pytest.approx(-np.array(result.best.effects))
    assert abduce.apply(result, arms[arms.arm != "drug"]).subgroups[0].score is None


def test_randomised_arms_are_hardly_ever_refused():
    random, refused = np.random.default_rng(0), 0
    covariates = pd.DataFrame(
        {"skewed": random.lognormal(0, 2, 300), "rare": random.zipf(2, 300).clip(0, 20)}
    ).assign(y=random.random(300), unit=np.arange(300) // 10, shared=np.arange(300) // 10 % 7)
    for number in range(120):
        unit = "unit" if number % 2 else None
        arms = (random.permutation(30) < 9).repeat(10) if unit else random.random(300) < 0.1
        try:
            abduce.Problem.from_table(
                covariates.assign(t=arms), target="y", treatment="t", nominal="rare", unit=unit
            )
        except abduce.InputError:
            refused += 1
    assert refused <= 1


@pytest.mark.parametrize(
    ("options", "changes", "reason"),
    [
        ({"target": "later", "treatment": "took"}, {}, "differ in 'age', 'proxy' by far more"),
        (QUESTIONS["observational"], {"took": lambda f: f.age > 0}, "do not overlap"),
        (QUESTIONS["trial"], {"arm": lambda f: f.site}, "name them with `treated` and `control`"),
        (QUESTIONS["trial"] | {"treated": "pill"}, {}, "has no value 'pill'"),
        (QUESTIONS["trial"] | {"treated": "drug", "control": "drug"}, {}, "cannot be both"),
        (QUESTIONS["survival"], {"seen": 0}, "No row has an event"),
        (QUESTIONS["survival"], {"seen": lambda f: f.seen + 1}, "with `observed`"),
        (QUESTIONS["survival"] | {"observed": "dead"}, {}, "has no value 'dead'"),
        (QUESTIONS["trial"], {"age": lambda f: f.arm}, "determine the arms"),
        (QUESTIONS["survival"], {"time": lambda f: f.time - 1}, "is negative at"),
        (QUESTIONS["survival"], {"time": lambda f: f.site}, "must be a length of time"),
        (QUESTIONS["survival"] | {"ranks": True}, {}, "does not combine"),
        (QUESTIONS["adjusted"], {"y": lambda f: 2 * f.age}, "determined by 'age'"),
        (QUESTIONS["adjusted"], {"age": lambda f: "p" + f.index.astype(str)}, "too many to hold"),
        (QUESTIONS["slope"], {"dose": lambda f: f.age + f.a}, "all but determine 'dose'"),
        (QUESTIONS["slope"], {"dose": lambda f: f.site}, "must be 0/1, yes/no, ordinal or numeric"),
        (QUESTIONS["audit"], {"guess": lambda f: f.age}, "probabilities from 0 to 1"),
        (QUESTIONS["audit"], {"guess": lambda f: f.truth}, "rate of guess is 0 throughout"),
        (QUESTIONS["audit"], {"truth": lambda f: f.y}, "is for classes"),
        ({"target": "truth", "ranks": True}, {}, "needs numbers"),
        ({"target": "y", "metric": "error"}, {}, "needs `prediction`"),
        ({"target": "y", "observational": True}, {}, "need `treatment`"),
        ({"adjust": "age"}, {}, "Name the outcome"),
        ({"ranks": True}, {}, "Name the outcome"),
    ],
)
def test_refusals(frame, options, changes, reason):
    with pytest.raises(abduce.InputError, match=reason):
        problem_of(frame.assign(**changes), **options)


def test_rows_without_a_match_count_for_nothing(frame):
    never = frame.age < -1
    partial = frame.assign(took=frame.took * ~never, later=frame.later - frame.took * never * 5)
    result = abduce.solve(problem_of(partial, **QUESTIONS["observational"]))
    assert np.abs(result.problem.weights()[never]).max() < 1e-12
    assert "rows with no match" in " ".join(result.best.figures.remarks)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_few_extreme_rows_are_pointed_out(frame, sign):
    options = {"target": "wild", "direction": "high" if sign > 0 else "low", "max_conditions": 1}
    wild = frame.assign(wild=sign * frame.wild)
    result = abduce.solve(problem_of(wild, **options))
    [remark] = result.to_dict()["subgroups"][0]["remarks"]
    rest = wild.wild[result.best.mask].drop(7).mean()
    assert remark.startswith("One row supplies")
    assert f"mean inside is {rest:.4g}" in remark
    assert "ranks=True" in remark
    tame = wild.assign(wild=wild.wild.clip(-5, 5))
    assert not abduce.solve(problem_of(tame, **options)).best.figures.remarks


@pytest.mark.parametrize(
    ("truths", "guesses", "options", "wrong"),
    [
        ("cat dog fox cat", "cat Dog cat owl", {}, [0, 0, 1, 1]),
        ("cat dog fox cat", "cat fox cat dog", {"positive": "cat"}, [0, 0, 1, 1]),
        ("yes no yes no", "1 0 0 1", {"positive": "no"}, [0, 0, 1, 1]),
        ("yes no yes no", "0.9 0.5 0.2 0.6", {}, [0, 0, 1, 1]),
        ("1 2 1 2", "1 2 2 1", {}, [0, 0, 1, 1]),
        ("1 2 3 4", "1 2 5 5", {}, [0, 0, 4, 1]),
        (
            "lo mid hi hi",
            "lo mid lo mid",
            {"ordinal": "y=lo,mid,hi", "metric": "absolute"},
            [0, 0, 2, 1],
        ),
    ],
)
def test_predictions_as_people_save_them(truths, guesses, options, wrong):
    frame = pd.DataFrame({"x": range(4), "y": truths.split(), "p": guesses.split()})
    problem = abduce.Problem.from_table(frame, target="y", prediction="p", **options)
    assert problem.target.response.tolist() == wrong


def test_auditing_a_fitted_model(frame):
    features, inside = frame[["a", "age"]].set_axis(frame.index[::-1]), frame.a.to_numpy() > 2
    labels = np.where((frame.age > 0) != (inside & (frame.z == 1)), "good", "bad")
    model = LogisticRegression().fit(features, labels)
    for metric in (None, "log-loss"):
        assert (
            abduce.audit(model, features, labels, metric, max_conditions=1).best.description
            == "a > 2"
        )
    missed = abduce.audit(model, features, labels, "false-negative")
    assert missed.problem.rows == np.count_nonzero(labels == "good")
    result = abduce.audit(model, features, pd.Series(labels, name="a"), max_conditions=1)
    assert result.best.inside == pytest.approx(1 - model.score(features[inside], labels[inside]))
    assert abduce.test(result.problem, holdout=0.5).p_value < 0.001

    y = frame.age + inside * frame.dose
    line = LinearRegression().fit(features.to_numpy(), y)
    assert abduce.audit(line, features.to_numpy(), y, max_conditions=1).best.description == "x0 > 2"
    pipeline = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(frame[["site"]], frame.a)
    described = abduce.audit(pipeline, frame[["site"]], frame.a, describe=frame[["z"]])
    assert described.problem.cast.covariates == ("z",)
    with pytest.raises(abduce.InputError, match="each have 1,000 values"):
        abduce.audit(line, features.to_numpy(), y[:5])
    with pytest.raises(abduce.InputError, match="Name the positive class"):
        abduce.audit(pipeline, frame[["site"]], frame.a, "log-loss")
