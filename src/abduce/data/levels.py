"""Labels on codes, and labels as the levels of an ordinal column."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from abduce.data.answers import is_no_answer, is_step, scale_order
from abduce.data.column import Column, plain, smallest_codes
from abduce.data.labels import find, natural_key, same_word, tidy, with_code
from abduce.data.orders import stated_order
from abduce.data.rules import ColumnReading
from abduce.errors import InputError, listing

# Two labels read better with == than with >. No scale has more answers than the upper end.
_SCALE_STEPS = range(3, 21)


def with_value_labels(column: Column, rules: ColumnReading) -> Column:
    """Each code under its label. Codes that share a label stay apart."""
    codes = [plain(value) for value in column.values]
    labels = {code: str(code) for code in codes} | {
        code: tidy(label) for code, label in rules.labels.items() if tidy(label)
    }
    uses = Counter(map(same_word, labels.values()))
    names = [
        labels[code] if uses[same_word(labels[code])] == 1 else with_code(labels[code], code)
        for code in codes
    ]
    missing = {tidy(code).casefold() for code in rules.missing}
    held = np.array([labels[code].casefold() not in missing for code in codes], bool)
    coded = column.recoded(column.kind, column.values[held], held, sort=False)
    return replace(coded, kind="ordinal", values=np.array(names, object)[held], coded=coded)


def _arranged(column: Column, levels: list[Any], ranks: list[Any]) -> Column:
    """An ordinal column. The values whose rank is None become missing."""
    notes = column.notes
    if off := [value for value, rank in zip(column.values, ranks, strict=True) if rank is None]:
        notes += (f"is a scale, with {listing(off)} as missing. To keep all, use --nominal",)
    known = np.array([-1 if rank is None else rank for rank in ranks], np.int64)
    codes, values = column.spread(smallest_codes(known), np.int8(-1)), np.array(levels, object)
    if coded := column.coded:
        coded = replace(coded, codes=np.where(codes < 0, -1, coded.codes)).compacted()
    return replace(column, kind="ordinal", codes=codes, values=values, notes=notes, coded=coded)


def _in_order(column: Column, order: list[str]) -> Column:
    ranks = {label: rank for rank, label in enumerate(order)}
    return _arranged(column, order, [ranks.get(value) for value in column.values])


def _answers(column: Column) -> list[str]:
    return [label for label in column.values if not is_no_answer(label)]


def on_scale(column: Column) -> Column:
    """The column as ordinal if its labels are those of an answer scale; else as it is."""
    if len(column.values) not in _SCALE_STEPS or not isinstance(column.values[0], str):
        return column
    if not all(is_step(label) or is_no_answer(label) for label in column.values):
        return column
    answers = _answers(column)
    if len(answers) not in _SCALE_STEPS or not (order := scale_order(answers)):
        return column
    # A file's own order may run from high to low.
    if column.ordered and answers == order[::-1]:
        return _in_order(column, answers)
    return _in_order(column, stated_order(answers) or order)


def as_ordinal(column: Column, rules: ColumnReading) -> Column:
    """In the order given, else in the file's own, else in the one that the labels state."""
    if column.ordered and not rules.levels:
        return on_scale(column) if column.coded else column
    column = column.compacted()
    values = column.values.tolist()
    if rules.levels:
        levels = [tidy(level) for level in rules.levels]
        ranks = [find(value, levels) for value in values]
        if None in ranks:
            reason = f"is not among the ordinal levels {listing(levels)}"
            raise rules.error(
                column, ranks.index(None), f"{reason}. Add it, or name it in --missing"
            )
        return _arranged(column, levels, ranks)
    if not all(isinstance(value, str) for value in values):
        return _in_order(column, sorted(values))
    if (order := stated_order(_answers(column))) is None and not rules.alphabetical:
        raise InputError(
            f"The order of the labels in column {rules.name!r} is not known: {listing(values)}. "
            "List them in --ordinal, from low to high."
        )
    return _in_order(column, order or sorted(values, key=natural_key))
