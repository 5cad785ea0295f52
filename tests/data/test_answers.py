"""Answer scales come in their right order, and no other order is made up."""

import random

import pandas as pd
import pytest

import abduce
from abduce.data.cells import ColumnReading, read_column

LIKERT = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]


def column(labels, **rules):
    cells = pd.Series(random.Random(0).sample(labels, len(labels)))
    return read_column(cells, ColumnReading("x", str, **rules))


def survey(*more):
    return pd.DataFrame({"x": [*LIKERT, *more] * 3, "y": [0, 0, 1, 1, *[0] * len(more)] * 3})


def best(frame, **options):
    return abduce.solve(abduce.Problem.from_table(frame, **{"target": "y"} | options)).best


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree<Disagree<Somewhat disagree<Neither agree nor disagree<Agree",
        "Disagree strongly<Disagree a little<Undecided<Agree a little<Agree strongly",
        "strongly_disagree<tend to disagree<NEUTRAL<Tend to agree<Completely-agree",
        "1 - Strongly agree<2 - Agree<3 - Disagree",
        "Disagree (1)<Neutral (2)<Agree (3)",
        "Never<Rarely<Sometimes<Often<Always",
        "Never<Sometimes<About half the time<Most of the time<Always",
        "Never<Less than once a month<Monthly<Once a week<A few times a week<Daily",
        "Extremely dissatisfied<Somewhat dissatisfied<Neither satisfied nor dissatisfied<Satisfied",
        "Very unsatisfied<Unsatisfied<Neutral<Satisfied<Very satisfied",
        "Not at all satisfied<Slightly satisfied<Moderately satisfied<Very satisfied",
        "Not at all important<Not so important<Somewhat important<Extremely important",
        "Not too happy<Pretty happy<Very happy",
        "Very unlikely<Unlikely<Likely<Very likely",
        "Very poor<Poor<Fair<Good<Very good<Excellent",
        "Terrible<Poor<Average<Good<Excellent",
        "Very low<Low<Moderate<High<Very high",
        "low<med<high",
        "None<Mild<Moderate<Severe",
        "Not at all<A little<Somewhat<Very much",
    ],
)
def test_scales_are_ordinal_unasked(scale):
    levels = scale.split("<")
    for others in ([], ["Don't know", "Prefer not to say", "Not sure / N/A"]):
        read = column(levels + others)
        assert (read.kind, read.values.tolist()) == ("ordinal", levels)
        assert (read.observed.sum(), len(read.notes)) == (len(levels), bool(others))


@pytest.mark.parametrize(
    "labels",
    [
        "red,green,blue",
        "few,some,many",
        "S,M,L",
        "Agree,Disagree,Banana",
        "Never,Good,High",
        "Often,Frequently,Never",
        "Not at all important,Slightly important,Neutral,Very important",
        "2 weeks,1 month,3 years",
        "900,10k,2 million",
        "Ward 1,Annex 2,Ward 3",
    ],
)
def test_other_words_get_no_order(labels):
    assert column(labels.split(",")).kind == "nominal"
    with pytest.raises(abduce.InputError, match=r"is not known.*ordinal.*from low to high"):
        column(labels.split(","), kind="ordinal")


@pytest.mark.parametrize(
    "levels",
    [
        ["Under 18", "18-29", "30-44", "45-60", "> 60"],
        ["Less than $5,000", "$5,000 - $24,999", "$25,000 to $99,999", "$100,000+"],
        ["Stage 2", "Stage 10"],
        ["01 Under $3,000", "02 $3,000-$4,999", "10 More"],
        ["Low", "High"],
        ["no", "yes"],
    ],
)
def test_orders_that_the_labels_state(levels):
    assert column(levels, kind="ordinal").values.tolist() == levels


@pytest.mark.parametrize("options", [{}, {"ordinal": ["x"]}])
def test_a_scale_is_cut_and_saved(options, tmp_path):
    frame = survey("Don't know")
    result = abduce.solve(abduce.Problem.from_table(frame, target="y", **options))
    assert (result.best.description, result.best.score) == ("x > Disagree", 1)
    result.save(tmp_path / "r.json")
    new = pd.DataFrame({"x": ["Neutral", "Don't know", "Somewhat disagree", "Strongly disagree"]})
    assert abduce.apply(tmp_path / "r.json", new).marks.in_subgroup.tolist() == [1, 0, 1, 0]


def test_a_target_keeps_all_its_answers():
    frame = survey("Don't know")
    problem = abduce.Problem.from_table(frame, target="x", positive="Don't know")
    assert (problem.rows, abduce.solve(problem).best.description) == (15, "y == 0")


def test_levels_in_constraints(tmp_path):
    assert best(survey(), constraints=["count(x == Agree) <= 0"]).description == "x > Agree"
    problem = abduce.Problem.from_table(survey(), target="y", require=['x == "Strongly agree"'])
    result = abduce.solve(problem)
    assert (result.best.description, result.best.size) == ('x == "Strongly agree"', 3)
    assert abduce.apply(result, survey("Don't know")).subgroups[0].size == 3
    assert best(survey(), nominal=["x"], require=["x == Agree"]).description == "x == Agree"
