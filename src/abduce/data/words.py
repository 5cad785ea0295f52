"""Cells of text: as numbers, dates or durations where they spell such, and else as labels."""

import contextlib
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abduce.arrays import Mask
from abduce.data import spelling
from abduce.data.column import Column
from abduce.data.labels import BLANK, NARROW, is_blank, same_word, tidy
from abduce.data.rules import ColumnReading

_USUAL_BLANKS = ("", " ", "NA", "N/A", "?", ".")
# A column stays one of numbers or dates, and so is refused, with up to this share of other words.
STRAY_SHARE = 0.05
_FEW_TEXTS = 200
# The two-letter codes of countries (ISO 3166, with UK, EL and XK) and of continents.
_PLACES = (
    "A[DEFGILMNOPQRSTUWXZ]|B[ABDEFGHIJLMNOQRSTVWYZ]|C[ACDFGHIKLMNORUVWXYZ]|D[EJKMOZ]|"
    "E[CEGHLRSTU]|F[IJKMOR]|G[ABDEFGHILMNPQRSTUWY]|H[KMNRTU]|I[DELMNOQRST]|J[EMOP]|"
    "K[EGHIMNPRWYZ]|L[ABCIKRSTUVY]|M[ACDEFGHKLMNOPQRSTUVWXYZ]|N[ACEFGILOPRUZ]|O[CM]|"
    "P[AEFGHKLMNRSTWY]|Q[A]|R[EOSUW]|S[ABCDEGHIJKLMNORSTVXYZ]|T[CDFGHJKLMNORTVWZ]|"
    "U[AGKMSYZ]|V[ACEGINU]|W[FS]|X[K]|Y[ET]|Z[AMW]"
)
# Among such codes NA is Namibia or North America; among symbols, Na is sodium.
_CODES = {"NA": _PLACES, "na": _PLACES.lower(), "Na": "[A-Z][a-z]?"}


def plain_numbers(texts: Any, rules: ColumnReading) -> Any:
    """The quick way, for a column of nothing but numerals. None for any other."""
    first = texts[0].as_py() if len(texts) else None
    if rules.kind == "nominal" or not (
        first in (None, *_USUAL_BLANKS) or first[0] in "-.0123456789"
    ):
        return None
    points = (rules.decimal or rules.custom or "point") == "point"
    blank = pc.is_in(texts, pa.array(_USUAL_BLANKS, texts.type))
    texts = pc.if_else(blank, None, texts) if blank.true_count else texts
    head = texts[:200].drop_null()
    if not len(head) or not spelling.matches(head, r"-?[\d.]+(?:e[-+]?\d+)?").all():
        return None
    if spelling.matches(head, r"-?\d+").all():
        with contextlib.suppress(pa.ArrowInvalid):
            return pc.cast(texts, pa.int64())
    with contextlib.suppress(pa.ArrowInvalid):
        if (
            points
            and (pc.max(pc.abs(numbers := pc.cast(texts, pa.float64()))).as_py() or 0) < 2**53
        ):
            return numbers
    return None


def _several_answers(cells: Any, rules: ColumnReading) -> bool:
    """Whether cells such as 1,3 list the boxes that were ticked, and are no decimals."""
    if rules.numbers or not spelling.matches(cells, spelling.CHOICES).all():
        return False
    several, mark = spelling.matches(cells, ".*,.*"), rules.decimal or rules.custom
    if spelling.matches(cells, ".*,.*,.*").any():
        return True
    if not several.any() or mark == "comma":
        return False
    if several.all() or not all(map(spelling.may_be_choices, cells.to_pylist())):
        return False
    if mark == "point":
        return True
    raise spelling.AmbiguousError(
        int(several.argmax()),
        "may be a decimal or several answers. Say which with --decimal comma or --nominal",
    )


def _spelled(what: str, cells: Any, rules: ColumnReading) -> spelling.Parsed:
    if what == "number":
        return spelling.numbers(cells, rules.decimal, rules.custom)
    return spelling.dates(cells, rules.date_order) if what == "date" else spelling.durations(cells)


def _parse(column: Column, texts: Any, held: Mask, rules: ColumnReading) -> Column | None:
    """The column as numbers, dates or durations, or None if it holds labels."""
    # Among numbers and dates these are blanks; among words they may be labels.
    held = held & ~spelling.matches(texts, rf"{BLANK}|[?.]")
    counts, places, cells = column.counts()[held], np.flatnonzero(held), texts.filter(held)
    numeral = spelling.matches(cells, r".*\d.*|[-+]?inf(?:inity)?")
    if not len(counts) or 2 * counts[numeral].sum() < counts.sum():
        return None
    as_labels = rules.kind == "nominal" or bool(rules.levels)
    if as_labels and spelling.matches(cells, spelling.NAMED_TIMES).any():
        return None
    notes: tuple[str, ...] = ()
    for what in ("number", "date") if as_labels else ("number", "date", "duration"):
        try:
            if what == "number" and _several_answers(cells, rules):
                return None
            parsed = _spelled(what, cells, rules)
        except spelling.AmbiguousError as doubt:
            if rules.kind in ("nominal", "ordinal"):
                return None
            raise rules.error(column, int(places[doubt.index]), doubt.reason) from None
        stray = counts[~parsed.read].sum()
        if stray == 0:
            column = column.recoded("date" if what == "date" else "numeric", parsed.values, held)
            return replace(column, duration=what == "duration")
        word = int(places[parsed.read.argmin()])
        if rules.kind is None and stray <= STRAY_SHARE * counts.sum():
            raise rules.error(
                column,
                word,
                f"is not a {what}, unlike the rest. If it stands for a missing cell, name it with "
                "--missing; to read the column as labels, use --nominal",
            )
        if rules.kind is None and 2 * stray <= counts.sum():
            notes = (f"is read as labels, because {column.values[word]!r} is not a {what}",)
        if 2 * stray < counts.sum():
            break  # No text is of two types, so the others cannot do better.
    return replace(column, notes=notes) if notes else None


def _labels(column: Column, held: Mask, rules: ColumnReading, sort: bool) -> Column:
    """Merge the spellings of each label into its commonest one."""
    labels = [tidy(label) for label in column.values[held]]
    words = [same_word(label) for label in labels]
    if len({word.casefold() for word in words}) == len(words):
        return column.recoded(column.kind, np.array(labels, object), held, sort)
    places, counts = np.flatnonzero(held), column.counts()
    chosen: dict[str, str] = {}
    for index in sorted(range(len(labels)), key=lambda i: (-counts[places[i]], labels[i])):
        chosen.setdefault(words[index], labels[index])
    seen: dict[str, str] = {}
    for place, word in zip(places, words, strict=True):
        if rules.kind is None and (other := seen.setdefault(word.casefold(), word)) != word:
            reason = f"differs from {other!r} only in case. If both are meant, use --nominal"
            raise rules.error(column, int(place), reason)
    merged = np.array([chosen[word] for word in words], object)
    if respelled := [(a, b) for a, b in zip(labels, merged, strict=True) if a != b]:
        note = (
            f"has several spellings of a label: {respelled[0][0]!r} is read as {respelled[0][1]!r}"
        )
        column = replace(column, notes=(*column.notes, note))
    return column.recoded(column.kind, merged, held, sort)


def _without_blanks(column: Column, texts: Any, held: Mask) -> tuple[Column, Mask]:
    """The labels that are no written blank, such as NA."""
    words = held & ~spelling.matches(texts, BLANK)
    for code, shape in _CODES.items():
        own = held & pc.equal(texts, code).to_numpy(False)
        if not own.any():
            continue
        others = texts.filter(words & ~spelling.matches(texts, "no"))
        if len(others) and spelling.matches(others, f"(?-i:{shape})").mean() >= 0.9:
            note = f"holds {code} among like codes, read as a label. If it stands for a missing "
            note += f"cell, say --missing {code}"
            return replace(column, notes=(*column.notes, note)), words | own
    return column, words


def _are_plain_labels(column: Column, rules: ColumnReading) -> bool:
    """Whether a few texts are surely all labels. Arrow would compile each pattern anew for them."""
    if len(column.values) > _FEW_TEXTS:
        return False
    codes = {code.strip().lower() for code in rules.missing}
    texts = [text.strip().lower() for text in column.values]
    return not any(text in codes or is_blank(text) or spelling.may_be_read(text) for text in texts)


def read_words(column: Column, rules: ColumnReading, parse: bool) -> Column:
    """A column whose values are still the distinct texts of its cells."""
    if _are_plain_labels(column, rules):
        return _labels(column, np.ones(len(column.values), bool), rules, column.kind == "nominal")
    texts = pc.utf8_trim_whitespace(pa.array(column.values, pa.large_string()))
    if spelling.matches(texts, r".*[\x{ff10}-\x{ff19}].*").any():
        texts = pa.array([text.translate(NARROW) for text in texts.to_pylist()], pa.large_string())
    codes = pa.array(["", *(code.strip().lower() for code in rules.missing)], pa.large_string())
    held = ~pc.is_in(pc.utf8_lower(texts), codes).to_numpy(False)
    # Postal codes and the like keep their leading zeros.
    if parse and not (rules.kind == "nominal" and spelling.matches(texts, r"0\d+").any()):
        column = _parse(column, texts, held, rules) or column
        if column.ordered:
            return column
    if rules.written:
        column, held = _without_blanks(column, texts, held)
    return _labels(column, held, rules, sort=column.kind == "nominal")
