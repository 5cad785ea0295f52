from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import abduce
from abduce.baseline import theory
from abduce.baseline.minimal import smallest_set
from abduce.solvers.control import Control


def test_reference_values():
    assert theory.hypotheses_needed(10, 0.1, 0.05) == 100
    assert theory.mixing_distance(10, 17) == pytest.approx(0.2150479598)
    assert theory.mixing_bound(1) == pytest.approx(0.3334171040)
    assert theory.expected_coupling_time(10) == pytest.approx(7381 / 252)
    assert theory.coupling_tail(10, 35) == pytest.approx(0.2559540800)
    assert theory.zero_risk_probability(4, 3) == pytest.approx((7 / 8) ** 4)


@pytest.mark.parametrize(
    ("n", "hypotheses", "values"),
    [
        (4, 3, (823543 / 4194304, 0.2425727248, 0.9213177)),
        (8, 4, (0.04431144735, 0.05073914047, 0.3257350)),
        (16, 6, (6.979874359e-5, 7.253690804e-5, 8.997243e-4)),
    ],
)
def test_theorem_1(n, hypotheses, values):
    formulas = (theory.overfitting_probability, theory.overfitting_tail, theory.overfitting_bound)
    assert [formula(n, hypotheses, 0.25) for formula in formulas] == pytest.approx(values)


def test_formulas_do_not_overflow():
    assert theory.overfitting_probability(10**6, 5000, 0.25) == 0
    assert theory.overfitting_bound(10**6, 1, 0.25) == theory.mixing_bound(-50) == np.inf
    assert theory.zero_risk_probability(10**18, 70) == pytest.approx(np.exp(-(10**18) / 2**70))


def rules(rows=300, noise=0.0, seed=0):
    random = np.random.default_rng(seed)
    frame = (
        pd.DataFrame(random.choice(list("abc"), (rows, 4)))
        .add_prefix("x")
        .assign(n=random.integers(0, 4, rows))
    )
    truth = ((frame.x0 == "a") & (frame.n > 1)) | ((frame.x1 == "b") & (frame.x2 == "c"))
    return frame.assign(y=truth ^ (random.random(rows) < noise))


def induced(frame, **options):
    return abduce.induce(abduce.Problem.from_table(frame, target="y"), **options)


def test_hypotheses_are_pure_and_explain_each_prediction():
    frame, new = rules(), rules(200, seed=1)
    classifier = induced(frame)
    covered = np.array([classifier.hypothesis(n).covers(new) for n in range(len(classifier))])
    predicted = classifier.predict(new)
    assert np.array_equal(predicted.positive, covered.any(axis=0))
    assert np.array_equal(classifier.predict(frame).positive, frame.y)
    assert (predicted.positive != new.y).mean() < 0.1
    for row in np.flatnonzero(predicted.positive)[:10]:
        assert predicted.hypothesis[row] == str(classifier.hypothesis(covered[:, row].argmax()))
    assert (
        classifier.subset(np.arange(len(classifier) - 1)).predict(frame).positive != frame.y
    ).any()


def test_the_number_of_hypotheses():
    frame = rules()
    assert len(induced(frame, hypotheses=37)) == 37
    assert len(induced(frame, hypotheses="bound", eps=0.2)) == theory.hypotheses_needed(
        18, 0.2, 0.05
    )
    assert np.array_equal(induced(frame, threads=1).levels, induced(frame, threads=3).levels)


def test_finding_none_is_a_clear_message_and_a_tolerance_helps():
    frame = pd.DataFrame({"x": list("aaaabbbb"), "y": [1, 1, 1, 0, 0, 0, 0, 1]})
    with pytest.raises(abduce.InputError, match="No hypothesis was found in 500 attempts"):
        induced(frame, attempts=500)
    assert str(induced(frame, tolerance=0.25).hypothesis(0)) == "x == a"
    assert "No hypothesis was found" in str(
        abduce.compare(abduce.Problem.from_table(frame.assign(x="a"), target="y"), attempts=50)
    )


@pytest.mark.parametrize("tolerance", [0, 0.3])
def test_the_smallest_set_against_enumeration(tolerance):
    for seed in range(8):
        frame = rules(40, 0.1, seed)
        classifier = induced(frame, hypotheses=10, tolerance=tolerance, seed=seed)
        covered = np.array([classifier.hypothesis(n).covers(frame) for n in range(10)])

        def errors(chosen, covered=covered, frame=frame):
            return (covered[list(chosen)].any(axis=0) != frame.y).sum()

        fewest = next(
            k
            for k in range(11)
            if any(errors(c) <= errors(range(10)) for c in combinations(range(10), k))
        )
        smallest, proven = smallest_set(classifier, Control())
        assert (len(smallest), proven) == (fewest, True)
        assert (smallest.predict(frame).positive != frame.y).sum() <= errors(range(10))


def test_the_comparison_counts_risks_on_one_split():
    frame = rules(400, 0.02)
    result = abduce.compare(abduce.Problem.from_table(frame, target="y"), attempts=3000)
    held = frame.drop(result.classifier.problem.table.index)
    wrong = result.classifier.predict(held).positive != held.y
    assert result.test_risk == pytest.approx(wrong.mean()) == result.test_curve[-1]
    assert result.entries[0].balanced_risk == pytest.approx(wrong.groupby(held.y).mean().mean())
    sampled, subset, ruled, concept, exact = result.entries
    assert ruled.test_risk == pytest.approx((result.rules.covers(held) != held.y).mean())
    assert ruled.empirical_risk == pytest.approx(result.rules.risk)
    assert (
        subset.empirical_risk == pytest.approx(sampled.empirical_risk) == result.empirical_curve[-1]
    )
    assert 0 < concept.score <= exact.score
    assert exact.test_risk == pytest.approx((result.solution.best.covers(held) != held.y).mean())
