"""From the cells of one column, as a file or a DataFrame holds them, to a `Column`."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from abduce.arrays import Mask
from abduce.data import spelling
from abduce.data.column import Column, Kind, smallest_codes
from abduce.data.labels import NARROW, as_number, find, natural_key, same_word, tidy
from abduce.errors import InputError, listing

BLANK = r"|n/?a|nan|<na>|#(?:n/a|div/0!|value!|ref!|num!|null!|name\?)"
_USUAL_BLANKS = ("", " ", "NA", "N/A", "?", ".")
# A column stays one of numbers or dates, and so is refused, with up to this share of other words.
STRAY_SHARE = 0.05


@dataclass(frozen=True)
class ColumnReading:
    """How to read one column."""

    name: str
    place: Callable[[int], str]
    missing: tuple[str, ...] = ()
    kind: Kind | None = None  # None: as the cells suggest
    levels: tuple[str, ...] = ()
    labels: Mapping[Any, str] = field(default_factory=dict)
    decimal: str | None = None
    custom: str | None = None  # the decimal mark that the rest of the file suggests
    date_order: str | None = None

    def error(self, column: Column, index: int, reason: str) -> InputError:
        """An error about the first cell that holds the value at `index`."""
        place = self.place(int((column.codes == index).argmax()))
        value = str(column.values[index])[:60]
        return InputError(f"Column {self.name!r}, {place}: {value!r} {reason}.")


def _recode(
    column: Column, kind: Kind, values: NDArray[Any], kept: Mask, sort: bool = True
) -> Column:
    """Give the kept values of a column new values, merging equal ones. The rest become missing."""
    codes = np.full(len(kept), -1)
    codes[kept], distinct = pd.factorize(values, sort=sort)
    spread = column.spread(smallest_codes(codes), np.int8(-1))
    return replace(column, kind=kind, codes=spread, values=np.asarray(distinct))


def _encode(name: str, kind: Kind, array: Any) -> Column:
    encoded = pc.dictionary_encode(array)
    codes = smallest_codes(encoded.indices.fill_null(-1).to_numpy())
    return Column(name, kind, codes, encoded.dictionary.to_numpy(zero_copy_only=False))


def _rank(name: str, kind: Kind, array: Any) -> Column:
    """A column of numbers, dates or truth values, with its values in ascending order."""
    if pc.count_distinct(array[:2000]).as_py() < 1000:
        column = _encode(name, kind, array)
        return _recode(column, kind, column.values, ~pd.isna(column.values))
    # With many distinct values, sorting beats hashing.
    held = pc.invert(pc.is_null(array, nan_is_null=True))
    values, ranks = np.unique(array.filter(held).to_numpy(False), return_inverse=True)
    codes = np.full(len(array), -1, smallest_codes(np.array([len(values)])).dtype)
    codes[held.to_numpy(False)] = ranks
    return Column(name, kind, codes, values)


def _plain_numbers(texts: Any, rules: ColumnReading) -> Any:
    """The quick way, for a column of nothing but numerals. None for any other."""
    points = (rules.decimal or rules.custom or "point") == "point"
    blank = pc.is_in(texts, pa.array(_USUAL_BLANKS, texts.type))
    texts = pc.if_else(blank, None, texts) if blank.true_count else texts
    head = texts[:200].drop_null()
    if (
        not len(head)
        or rules.kind == "nominal"
        or not spelling.matches(head, r"-?[\d.]+(?:e[-+]?\d+)?").all()
    ):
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


def _parse(column: Column, texts: Any, held: Mask, rules: ColumnReading) -> Column | None:
    """The column as numbers or dates, or None if it holds labels."""
    # Among numbers and dates these are blanks; among words they are labels.
    held = held & ~spelling.matches(texts, r"[?.]")
    counts, places, cells = column.counts()[held], np.flatnonzero(held), texts.filter(held)
    numeral = spelling.matches(cells, r".*\d.*|[-+]?inf(?:inity)?")
    if not len(counts) or 2 * counts[numeral].sum() < counts.sum():
        return None
    notes: tuple[str, ...] = ()
    for kind in ("numeric", "date"):
        try:
            if kind == "numeric":
                parsed = spelling.numbers(cells, rules.decimal, rules.custom)
            else:
                parsed = spelling.dates(cells, rules.date_order)
        except spelling.AmbiguousError as doubt:
            if rules.kind in ("nominal", "ordinal"):
                return None
            raise rules.error(column, int(places[doubt.index]), doubt.reason) from None
        stray, what = counts[~parsed.read].sum(), "number" if kind == "numeric" else kind
        if stray == 0:
            return _recode(column, "numeric" if kind == "numeric" else "date", parsed.values, held)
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
    return replace(column, notes=notes) if notes else None


def _labels(column: Column, held: Mask, rules: ColumnReading, sort: bool) -> Column:
    """Merge the spellings of each label into its commonest one."""
    places, counts = np.flatnonzero(held), column.counts()
    labels = [tidy(label) for label in column.values[places]]
    words = [same_word(label) for label in labels]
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
    return _recode(column, column.kind, merged, held, sort)


def _read_text(column: Column, rules: ColumnReading, parse: bool) -> Column:
    texts = pc.utf8_trim_whitespace(pa.array(column.values, pa.large_string()))
    if spelling.matches(texts, r".*[\x{ff10}-\x{ff19}].*").any():
        texts = pa.array([text.translate(NARROW) for text in texts.to_pylist()], pa.large_string())
    codes = pa.array([code.strip().lower() for code in rules.missing], pa.large_string())
    held = ~(spelling.matches(texts, BLANK) | pc.is_in(pc.utf8_lower(texts), codes).to_numpy(False))
    # Postal codes and the like keep their leading zeros.
    if parse and not (rules.kind == "nominal" and spelling.matches(texts, r"0\d+").any()):
        column = _parse(column, texts, held, rules) or column
        if column.ordered:
            return column
    return _labels(column, held, rules, sort=column.kind == "nominal")


def _as_arrow(cells: "pd.Series[Any]") -> Any:
    if cells.dtype == object and pd.api.types.infer_dtype(cells) == "date":
        # Arrow would cut the times off where dates and moments are mixed, as in a workbook.
        cells = cells.map(str, na_action="ignore")
    try:
        array = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = pa.array(cells.astype(object).map(str, na_action="ignore"), from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _read_cells(array: Any, rules: ColumnReading) -> Column:
    name, kind, types = rules.name, array.type, pa.types
    if types.is_dictionary(kind):
        values = array.dictionary.to_pandas()
        codes = smallest_codes(array.indices.cast(pa.int64()).fill_null(-1).to_numpy())
        labels = np.array([str(value) for value in values], object)
        column = Column(name, "ordinal" if kind.ordered else "nominal", codes, labels)
        if values.dtype.kind in "iufb":
            return _recode(column, column.kind, values.to_numpy(), values.notna().to_numpy(), False)
        return _read_text(column, rules, parse=False)
    if types.is_boolean(kind):
        return _rank(name, "nominal", array)
    if types.is_integer(kind) or types.is_float64(kind):
        return _rank(name, "numeric", array)
    if types.is_floating(kind):
        # A single-precision 0.1 is meant as 0.1.
        column = _rank(name, "numeric", array.cast(pa.float32()))
        return replace(column, values=column.values.astype(str).astype(np.float64))
    if types.is_timestamp(kind) or types.is_date(kind):
        local = pc.local_timestamp(array) if getattr(kind, "tz", None) else array
        return _rank(name, "date", local.cast(pa.timestamp("us"), safe=False))
    if types.is_time(kind):
        return _rank(name, "ordinal", array.cast(pa.time32("s"), safe=False).cast(pa.string()))
    if types.is_duration(kind):
        return _rank(name, "numeric", pa.array(array.to_pandas().dt.total_seconds()))
    try:
        texts = array if types.is_string(kind) else array.cast(pa.large_string())
    except pa.ArrowException:
        raise InputError(
            f"Column {name!r} holds {kind} cells. Leave it out with --exclude."
        ) from None
    if (numbers := _plain_numbers(texts, rules)) is not None:
        return _rank(name, "numeric", numbers)
    return _read_text(_encode(name, "nominal", texts), rules, parse=True)


def _in_order(column: Column, rules: ColumnReading) -> Column:
    """An ordinal column, in the order given, else the file's own, else the natural one."""
    if column.ordered and not rules.levels:
        return column
    column = column.compacted()
    values = column.values.tolist()
    levels: list[Any] = [tidy(level) for level in rules.levels] or sorted(values, key=natural_key)
    ranks = [find(value, levels) for value in values]
    if None in ranks:
        reason = (
            f"is not among the ordinal levels {listing(levels)}. Add it, or name it in --missing"
        )
        raise rules.error(column, ranks.index(None), reason)
    codes = column.spread(smallest_codes(np.array(ranks, np.int64)), np.int8(-1))
    return replace(column, kind="ordinal", codes=codes, values=np.array(levels, object))


def read_column(cells: "pd.Series[Any]", rules: ColumnReading) -> Column:
    column = _read_cells(_as_arrow(cells), rules)
    if column.values.dtype.kind == "f" and np.isinf(column.values).any():
        reason = "is infinite. Correct it, or name it with --missing"
        if not any(np.isinf(as_number(code) or 0) for code in rules.missing):
            raise rules.error(column, int(np.isinf(column.values).argmax()), reason)
    if column.kind == "numeric" or column.values.dtype.kind in "iuf":
        codes = [number for code in rules.missing if (number := as_number(code)) is not None]
        if codes and not (held := ~np.isin(column.values, codes)).all():
            column = _recode(column, column.kind, column.values[held], held, sort=False)
    if rules.labels:
        named = [tidy(rules.labels.get(value, value)) for value in map(plain, column.values)]
        labelled = replace(column, kind="ordinal", values=np.array(named, object))
        labelled = _read_text(labelled, rules, parse=False)
        coded = replace(column, codes=np.where(labelled.observed, column.codes, -1)).compacted()
        column = replace(labelled, coded=coded)
    if rules.kind == "ordinal":
        return _in_order(column, rules)
    if rules.kind == "nominal":
        values = column.values
        labels = (
            np.datetime_as_string(values, "auto").astype(object)
            if column.kind == "date"
            else values
        )
        return replace(column, kind="nominal", values=labels)
    return column


def plain(value: Any) -> Any:
    """A cell's value as a Python number or text, with 3.0 as 3."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int):
        return value
    # A double past 1e16 would print digits that nobody typed.
    whole = value == int(value) and (abs(value) < 1e16 or not isinstance(value, float))
    return int(value) if whole else float(value)
