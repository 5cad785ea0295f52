"""The quick ways to read a column give what the general ones do."""

import numpy as np
import pandas as pd
import pytest

from abduce import InputError
from abduce.data import words
from abduce.data.cells import ColumnReading, read_column

PIECES = (
    "1|12|2024|0|.|,|-|/|:| | |e|a|Q|T|%|$|<|_|(|)|USD|inf|Infinity|NA|#N/A|?|Feb|march|Monday,|"
    "st|days|pm|CEST|rooms|\uff11|1 Feb 2024|2024-02-01|10:30"
)


def outcome(cells, **rules):
    try:
        column = read_column(pd.Series(cells), ColumnReading("x", str, **rules))
    except InputError as error:
        return str(error)
    return column.type, column.values.tolist(), column.codes.tolist(), column.notes


def test_plain_labels(monkeypatch):
    random, pieces = np.random.default_rng(0), PIECES.split("|")
    texts = {"".join(random.choice(pieces, random.integers(1, 4))) for _ in range(500)}
    texts |= {"Monday, 1 September 2024", "2024-02-01 10:30 CEST", "2 days 01:00:00", "2024Q1"}
    rules = {"missing": ("Rooms",), "written": True}
    quick = [outcome([text, text], **rules) for text in texts]
    monkeypatch.setattr(words, "_FEW_TEXTS", -1)
    assert quick == [outcome([text, text], **rules) for text in texts]
    assert {"numeric", "date", "duration", "nominal"} <= {own[0] for own in quick}


@pytest.mark.parametrize("kind", ["i1", "u1", "i8", "u8", "f8", "Int16", "double[pyarrow]"])
@pytest.mark.parametrize(("rows", "distinct"), [(1, 1), (300, 127), (300, 256), (2500, 2400)])
def test_ranks(kind, rows, distinct):
    random = np.random.default_rng(rows)
    for step in (1, 2**40):
        whole = (random.permutation(rows) % distinct - 100) * step
        cells = pd.Series(whole.astype("i2" if kind == "Int16" else whole.dtype)).astype(kind)
        if kind in ("f8", "Int16", "double[pyarrow]"):
            cells = cells.mask(random.random(rows) < 0.1)
        for own in (cells, pd.concat([cells[:5]] * 500)):
            codes, values = pd.factorize(own, sort=True)
            assert outcome(own)[1:3] == (values.tolist(), codes.tolist())
