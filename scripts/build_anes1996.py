"""Build instances/anes1996.csv from the extract in statsmodels (pip install statsmodels).

The 1996 American National Election Study is in the public domain. The labels are those of
statsmodels' notes on the data, with their codes in front so that they sort in order.
"""

from itertools import pairwise
from pathlib import Path

import pandas as pd
from statsmodels.datasets import anes96

EDUCATION = [
    "1-8 grades",
    "Some high school",
    "High school graduate",
    "Some college",
    "College degree",
    "Master's degree",
    "PhD",
]
LEANING = [
    "Extremely liberal",
    "Liberal",
    "Slightly liberal",
    "Moderate",
    "Slightly conservative",
    "Conservative",
    "Extremely conservative",
]
PARTY = [
    "Strong Democrat",
    "Weak Democrat",
    "Independent-Democrat",
    "Independent-Independent",
    "Independent-Republican",
    "Weak Republican",
    "Strong Republican",
]
THOUSANDS = [
    3,
    5,
    7,
    9,
    10,
    11,
    12,
    13,
    14,
    15,
    17,
    20,
    22,
    25,
    30,
    35,
    40,
    45,
    50,
    60,
    75,
    90,
    105,
]
INCOME = [
    "Under $3,000",
    *(f"${low},000-${high - 1},999" for low, high in pairwise(THOUSANDS)),
    "$105,000 and over",
]


def labelled(codes, labels, first=1):
    width = len(str(len(labels)))
    return [f"{code:0{width}} {labels[code - first]}" for code in codes]


def main():
    raw = anes96.load_pandas().data.astype(int)
    table = pd.DataFrame(
        {
            "age": raw.age,
            "education": labelled(raw.educ, EDUCATION),
            "income": labelled(raw.income, INCOME),
            "town_thousands": raw.popul,
            "tv_news_days": raw.TVnews,
            "sees_clinton_as": labelled(raw.ClinLR, LEANING),
            "sees_dole_as": labelled(raw.DoleLR, LEANING),
            "own_leaning": labelled(raw.selfLR, LEANING),
            "party": labelled(raw.PID, PARTY, first=0),
            "vote": raw.vote.map({0: "Clinton", 1: "Dole"}),
        }
    )
    table.to_csv(Path(__file__).parents[1] / "instances" / "anes1996.csv", index=False)


if __name__ == "__main__":
    main()
