import numpy as np
import pandas as pd
import pytest

import abduce

# LSAT section 6 (Bock and Lieberman 1970): how many people gave 00000, 00001, ..., 11111.
COUNTS = "3 6 2 11 1 1 3 4 1 8 0 16 0 3 2 15 10 29 14 81 3 28 15 80 16 56 21 173 11 61 28 298"
PATTERNS = np.array([[int(bit) for bit in f"{number:05b}"] for number in range(32)], float)
LSAT = PATTERNS.repeat([int(count) for count in COUNTS.split()], axis=0)
ITEMS = tuple("abcde")


def near(values):
    return pytest.approx(values, abs=1e-5)


def test_lsat():
    fit = abduce.fit_rasch(LSAT, ITEMS)
    one_of_each = [int((LSAT.sum(axis=1) == score).argmax()) for score in range(6)]
    assert fit.difficulties == near([-1.256128, 0.474906, 1.235984, 0.168411, -0.623172])
    assert fit.log_likelihood == near(-1091.569690)
    assert fit.abilities[one_of_each[1:5]] == near([-1.601536, -0.474328, 0.480864, 1.599946])
    assert fit.probabilities(2)[one_of_each] == near([0, 0.055330, 0.153123, 0.319707, 0.589999, 1])


def test_lsat_with_missing_answers():
    blank = np.arange(len(LSAT))[:, None] % 10 == np.arange(5)
    fit = abduce.fit_rasch(np.where(blank, np.nan, LSAT), ITEMS)
    assert fit.difficulties == near([-1.266406, 0.481979, 1.245315, 0.155732, -0.616619])


def test_case_weights_are_frequencies():
    fit = abduce.fit_rasch(PATTERNS, ITEMS, np.array(COUNTS.split(), float))
    assert fit.difficulties == near(abduce.fit_rasch(LSAT, ITEMS).difficulties)


def test_item_fit_shows_an_item_that_measures_something_else():
    random = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(np.linspace(-1, 1, 6) - 2 * random.normal(size=(5000, 1))))
    fit = abduce.fit_rasch(1.0 * (random.random(chance.shape) < chance), tuple("abcdef"))
    assert np.append(fit.infit, fit.outfit) == pytest.approx(1, abs=0.1)
    assert np.abs(fit.difficulties - np.linspace(-1, 1, 6)).max() < 3.5 * fit.errors.max() < 0.2
    chance[:, 0] = 0.5
    assert (
        abduce.fit_rasch(1.0 * (random.random(chance.shape) < chance), tuple("abcdef")).outfit[0]
        > 1.3
    )


def test_no_estimate_names_the_item():
    answers = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 1], [0, 0, 0]], float)
    with pytest.raises(abduce.InputError, match="nobody who failed 'easy' solved any other"):
        abduce.fit_rasch(answers, ("a", "b", "easy"))


@pytest.mark.parametrize("direction", ["high", "low"])
def test_equal_difficulties_give_a_tikhonov_sum(route, direction):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(np.tile(PATTERNS[:8, 2:], (4, 1)), columns=["y", "z", "not_z"])
    frame = frame.assign(
        x=random.integers(0, 5, 32), u=random.integers(0, 3, 32), not_z=1 - frame.not_z
    )
    problem = abduce.Problem.from_table(
        frame,
        target="y",
        co_outcomes=["z"],
        reverse=["not_z"],
        direction=direction,
        max_conditions=4,
    )
    rasch = abduce.solve(problem.subject_to("size() >= 6"), rasch=True, **route)
    summed = abduce.solve(problem.subject_to("size() >= 6"), tikhonov={"z": 1, "not_z": 1}, **route)
    assert rasch.objective * 1.5 == pytest.approx(summed.objective)
    assert "infit" in str(rasch)
    assert rasch.to_dict()["objective"] == rasch.to_dict()["bound"]
