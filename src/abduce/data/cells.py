"""From the cells of one column, as a file or a DataFrame holds them, to a `Column`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.arrays import ArrowExtensionArray

from abduce.data.column import Column, plain, smallest_codes
from abduce.data.labels import as_number
from abduce.data.levels import as_ordinal, on_scale, with_value_labels
from abduce.data.rules import ColumnReading
from abduce.data.typed import encoded, ranked, ranked_cells, read_objects, read_typed
from abduce.data.words import plain_numbers, read_words
from abduce.errors import InputError

__all__ = ["ColumnReading", "plain", "read_column"]

_TEXTS = (pa.string(), pa.large_string())


def _read_array(cells: "pd.Series[Any]", rules: ColumnReading) -> Column:
    try:
        own = cells.array
        array = own.__arrow_array__() if isinstance(own, ArrowExtensionArray) else pa.array(cells)
        if isinstance(array, pa.ChunkedArray):
            array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        if pa.types.is_dictionary(array.type):
            return _read_categories(array.to_pandas(), rules)
        if column := read_typed(rules.name, array):
            return column
        texts = array if array.type in _TEXTS else array.cast(pa.large_string())
    except (pa.ArrowException, UnicodeError):
        raise InputError(
            f"Column {rules.name!r} holds cells of the type {cells.dtype}, which are no numbers, "
            "dates or text. Leave it out with --exclude."
        ) from None
    if (numbers := plain_numbers(texts, rules)) is not None:
        return ranked(rules.name, "numeric", numbers)
    return read_words(encoded(rules.name, "nominal", texts), rules, parse=True)


def _read_categories(cells: "pd.Series[Any]", rules: ColumnReading) -> Column:
    values, codes = cells.cat.categories, smallest_codes(cells.cat.codes.to_numpy())
    column = Column(rules.name, "ordinal" if cells.cat.ordered else "nominal", codes, np.array([]))
    if values.dtype.kind in "iufb":
        return replace(column, values=values.to_numpy())
    labels = np.array([str(value) for value in values], object)
    return read_words(replace(column, values=labels), rules, parse=False)


def _merged(typed: Column, spelled: Column) -> Column:
    """Two columns of one type, of which at most one has a cell in each row."""
    codes = np.where(typed.observed, typed.codes, spelled.codes.astype(int) + len(typed.values))
    codes = np.where(typed.observed | spelled.observed, codes, -1)
    values = np.concatenate([typed.values, spelled.values])
    return replace(typed, codes=codes).recoded(typed.kind, values, np.ones(len(values), bool))


def _read_mixed(cells: "pd.Series[Any]", rules: ColumnReading) -> Column:
    """Python objects. Only those that are text are parsed."""
    text = np.array([isinstance(cell, str) for cell in cells.to_numpy()], bool)
    if (typed := read_objects(rules.name, cells.mask(text))) and len(typed.values):
        # Words such as NA are blanks here, as they are among numerals.
        spelled = _read_array(cells.where(text).astype("string"), replace(rules, written=True))
        if not set(spelled.values.tolist()) - {"?", "."}:
            return typed
        if spelled.type == typed.type:
            return _merged(typed, spelled)
    if any(isinstance(cell, list | dict | set | tuple | np.ndarray) for cell in cells):
        raise InputError(f"Column {rules.name!r} holds collections. Leave it out with --exclude.")
    texts = [str(plain(c) if isinstance(c, float) and np.isfinite(c) else c) for c in cells]
    return _read_array(pd.Series(texts, dtype="string").mask(cells.isna().to_numpy()), rules)


def _read_cells(cells: "pd.Series[Any]", rules: ColumnReading) -> Column:
    if rules.numbers and rules.stored is not None:
        cells = cells.map(rules.stored)
    dtype = cells.dtype
    if isinstance(dtype, np.dtype) and dtype.isnative and (dtype.kind in "iu" or dtype.char == "d"):
        return ranked_cells(rules.name, "numeric", cells.to_numpy())
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = pd.Series(cells.to_numpy())
    if cells.dtype == object and pd.api.types.infer_dtype(cells) == "period":
        cells = cells.infer_objects()
    if isinstance(cells.dtype, pd.PeriodDtype):
        ordinals = pd.Series(cells.array.view("int64"), cells.index, "Int64").mask(cells.isna())
        cells = ordinals if rules.numbers else cells.dt.start_time
    if isinstance(cells.dtype, pd.IntervalDtype):
        cells = cells.astype("category").cat.as_ordered()
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return _read_categories(cells, rules)
    uniform = ("string", "bytes", "boolean", "empty")
    if cells.dtype == object and pd.api.types.infer_dtype(cells) not in uniform:
        return _read_mixed(cells, rules)
    return _read_array(cells, rules)


def _without_codes(column: Column, rules: ColumnReading) -> Column:
    """Without the numbers that stand for a missing cell."""
    codes = [number for code in rules.missing if (number := as_number(code)) is not None]
    if column.values.dtype.kind == "f":
        infinite = np.isinf(column.values)
        if infinite.any() and not any(abs(code) == np.inf for code in codes):
            reason = "is infinite. Correct it, or name it with --missing"
            raise rules.error(column, int(infinite.argmax()), reason)
    numbers = column.kind == "numeric" or column.values.dtype.kind in "iuf"
    if numbers and codes and not (held := ~np.isin(column.values, codes)).all():
        return column.recoded(column.kind, column.values[held], held, sort=False)
    return column


def read_column(cells: "pd.Series[Any]", rules: ColumnReading) -> Column:
    kind = rules.kind or rules.declared
    declared = rules if kind == rules.kind else replace(rules, kind=kind)
    column = _without_codes(_read_cells(cells, declared), rules)
    if rules.numbers:
        column = replace(column, duration=False)
    if rules.labels:
        column = with_value_labels(column, rules)
    if rules.kind == "ordinal":
        return as_ordinal(column, rules)
    if kind == "nominal":
        column = column.as_labels()
    if rules.kind or rules.classes or (column.ordered and not rules.labels):
        return column
    return on_scale(column)
