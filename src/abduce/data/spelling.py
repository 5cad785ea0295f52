"""Numbers, dates and durations as people type them, from the distinct texts of one column."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from abduce.arrays import Mask

Texts = Any  # a pyarrow array of strings


class AmbiguousError(Exception):
    """The text at `index` can be read in two ways."""

    def __init__(self, index: int, reason: str) -> None:
        self.index, self.reason = index, reason


@dataclass(frozen=True)
class Parsed:
    """The texts that could be read, and their values."""

    read: Mask
    values: NDArray[Any]


def matches(texts: Texts, pattern: str) -> Mask:
    found: Mask = pc.match_substring_regex(texts, f"(?i)^(?:{pattern})$").to_numpy(False)
    return found


_GAP = "[ '\u2019\u00a0\u202f\u2009]"
_CURRENCY = r"\p{Sc}|US\$|R\$|USD|EUR|GBP|CHF"


def _number(mark: str, thousands: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:(?:{thousands}\d{{3}})+|(?:{_GAP}\d{{3}})+)"
    lakhs = rf"[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    digits = rf"(?:{whole}|{lakhs})(?:{mark}\d*)?|{mark}\d+"
    return rf"[-+]?(?:(?:{digits})(?:e[-+]?\d{{1,3}})?|inf(?:inity)?)"


POINT_NUMBER, COMMA_NUMBER = _number(r"\.", ","), _number(",", r"\.")


CHOICES = r"\d\d?(?:,\d\d?)*"


def may_be_choices(text: str) -> bool:
    """Whether a text may list the numbers of ticked boxes, which rise from 1."""
    if not re.fullmatch(CHOICES, text) or re.search(r"\b0", text):
        return False
    choices = [int(part) for part in text.split(",")]
    return choices == sorted(set(choices))


def bare_numbers(texts: Texts) -> Texts:
    """Without currency and percent signs, and with one spelling of the minus sign."""
    for pattern, plain in (
        (rf"\s*(?:{_CURRENCY})[\s\x{{a0}}]*|[\s\x{{a0}}\x{{202f}}]*(?:{_CURRENCY}|%)$", ""),
        (r"^\(([^-+].*)\)$|^([^-+].*)-$|^[\x{2212}\x{2013}](.+)$", r"-\1\2\3"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, plain)
    return texts


def exact_numbers(texts: Texts) -> NDArray[Any]:
    """Plain numerals as integers or doubles, or as Decimals where a double would merge integers."""
    values: NDArray[Any] = pc.cast(texts, pa.float64()).to_numpy(False)
    whole, large = matches(texts, r"-?\d+"), np.abs(values) >= 2**53
    if whole.all() and np.abs(values).max(initial=0) < 2**63:
        values = pc.cast(texts, pa.int64()).to_numpy(False)
    elif (whole & large).any() and np.isfinite(values).all():
        values = np.array([Decimal(text) for text in texts.to_pylist()], object)
    return values


def _check_signs(texts: Texts, values: NDArray[Any], places: NDArray[Any]) -> bool:
    """Whether these numbers are percentages. Mixed units cannot be put in order."""
    percent = matches(texts, ".*%")
    plain = ~percent & (values != 0)
    if percent.any() and plain.any():
        raise AmbiguousError(places[plain.argmax()], "has no percent sign, though other cells do")
    found = pc.struct_field(pc.extract_regex(texts, f"(?P<sign>{_CURRENCY})"), "sign")
    signs = pc.unique(found.drop_null()).to_pylist()
    if len(signs) > 1:
        index = pc.index(found, signs[1]).as_py()
        raise AmbiguousError(places[index], f"is in another currency than {signs[0]}")
    return bool(percent.any())


def numbers(texts: Texts, decimal: str | None, custom: str | None) -> Parsed:
    """`decimal` is the mark that the user named; `custom` is the one that the file suggests."""
    bare = bare_numbers(texts)
    point, comma = matches(bare, POINT_NUMBER), matches(bare, COMMA_NUMBER)
    read, only_point, only_comma = point | comma, point & ~comma, comma & ~point
    advice = "Say which is meant with --decimal point or --decimal comma"
    if decimal is None and only_point.any() != only_comma.any():
        decimal = "point" if only_point.any() else "comma"
    elif decimal is None:
        if read.mean() > 0.5 and only_point.any():
            fewer = min(only_point, only_comma, key=np.count_nonzero)
            raise AmbiguousError(int(fewer.argmax()), "has another decimal mark than other cells")
        doubtful = read & matches(bare, {None: ".*,.*", "unknown": ".*[.,].*"}.get(custom, "$^."))
        if read.mean() > 0.5 and doubtful.any():
            raise AmbiguousError(int(doubtful.argmax()), f"may be a decimal or thousands. {advice}")
        decimal = "comma" if custom == "comma" else "point"
    read = point if decimal == "point" else comma
    plain = pc.replace_substring_regex(
        bare.filter(read), rf"^\+|{_GAP}|" + ("," if decimal == "point" else r"\."), ""
    )
    values = exact_numbers(pc.replace_substring(plain, ",", "."))
    if read.mean() > 0.5 and _check_signs(texts.filter(read), values, np.flatnonzero(read)):
        values = np.array([float(Decimal(str(value)) / 100) for value in values.tolist()])
    return Parsed(read, values)


_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_HALF_DAY = r"[ \x{a0}\x{202f}]?[ap]\.?m\.?"
_TIME = (
    rf"(?:(?:T|,? +)\d{{1,2}}:\d\d(?::\d\d(?:\.\d+)?)?(?:{_HALF_DAY})?"
    r" ?(?:z|utc|[-+]\d\d:?\d\d)?)?"
)
_ZONE = r" (?:(?:gmt|utc)[-+]\d\d?(?::?\d\d)?|[a-z]{2,3}t)"
_QUARTER = r"(\d{4})[- ]?q([1-4])|q([1-4])[- ](\d{4})"
# As labels, these keep their spelling.
NAMED_TIMES = rf"{_QUARTER}|.*:.*{_ZONE}"
_YEAR, _DAY = r"(?:\d{4}|\d\d)", r"\d{1,2}(?:st|nd|rd|th|\.)?"
_CLEAR_DATE = (
    rf"(?:\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}|(?:19|20)\d\d-(?:0\d|1[0-2])|{_MONTH} \d{{4}}|"
    rf"(?:[a-z]+day,? |[a-z]{{3}}, )?"
    rf"(?:{_DAY}[- /]?{_MONTH}[- /,]*{_YEAR}|{_MONTH} {_DAY},? {_YEAR}))"
)
_NUMERIC_DATE = rf"\d{{1,2}}(?:/\d{{1,2}}/{_YEAR}|-\d{{1,2}}-{_YEAR}|\. ?\d{{1,2}}\. ?{_YEAR})"


def _day_first(texts: Texts, places: NDArray[Any]) -> bool:
    parts = pc.extract_regex(texts, r"^(?P<a>\d+)\D+(?P<b>\d+)")
    first, second = (pc.cast(parts.field(name), pa.int64()).to_numpy() for name in "ab")
    if first.max() > 12 and second.max() > 12:
        raise AmbiguousError(
            places[second.argmax()], "has the month first, but other cells the day"
        )
    dotted = matches(texts, r"\d+\..*").all()
    if max(first.max(), second.max()) <= 12 and not dotted and (first != second).any():
        raise AmbiguousError(
            places[(first != second).argmax()],
            "may have the day or the month first. Say which with --date-order dmy or mdy",
        )
    return bool(second.max() <= 12)


def _plain_dates(texts: Texts) -> Texts:
    """Quarters as their first months, and times without the name of their zone."""
    if not matches(texts, NAMED_TIMES).any():
        return texts
    zones = pc.extract_regex(texts, f"(?i)(?P<zone>{_ZONE})$").drop_null()
    # Summer time gives one place two zones. With more, local times are in no order.
    if len(pc.unique(zones.field("zone"))) <= 2:
        texts = pc.replace_substring_regex(texts, f"(?i)(:.*){_ZONE}$", r"\1")
    texts = pc.replace_substring_regex(texts, f"(?i)^(?:{_QUARTER})$", r"\1\4Q\2\3")
    for quarter in range(4):
        month = rf"\1-{3 * quarter + 1:02}-01"
        texts = pc.replace_substring_regex(texts, rf"^(\d{{4}})Q{quarter + 1}$", month)
    return texts


def dates(texts: Texts, order: str | None) -> Parsed:
    texts = _plain_dates(texts)
    numeric = matches(texts, _NUMERIC_DATE + _TIME)
    read = numeric | matches(texts, _CLEAR_DATE + _TIME)
    values = np.full(len(texts), np.datetime64("NaT", "us"))
    if read.mean() >= 0.5:
        iso = matches(texts, r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
        day_first = order == "dmy"
        if order is None and numeric.any():
            day_first = _day_first(texts.filter(numeric), np.flatnonzero(numeric))
        for part, form, first in (
            (iso, "ISO8601", False),
            (read & ~numeric & ~iso, "mixed", False),
            (numeric, "mixed", day_first),
        ):
            found = pd.to_datetime(
                texts.filter(part).to_pandas(),
                format=form,
                dayfirst=first,
                utc=True,
                errors="coerce",
            )
            values[part] = found.dt.tz_localize(None).to_numpy("datetime64[us]")
    read = ~np.isnat(values)
    return Parsed(read, values[read])


_CLOCK = (
    r"(?i)^(?:(?P<days>-?\d{1,6}) days?,? \+?)?(?P<minus>-)?(?P<hours>\d{1,7}):(?P<minutes>[0-5]\d)"
    rf"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?(?P<half>{_HALF_DAY})?$"
)


def durations(texts: Texts) -> Parsed:
    """Durations and times of day, in seconds."""
    unread = Parsed(np.zeros(len(texts), bool), np.array([]))
    if not pc.match_substring(texts, ":").true_count:
        return unread
    found = pc.extract_regex(texts, _CLOCK)
    read, parts = found.is_valid().to_numpy(False), found.drop_null()
    days, hours, minutes, seconds = (
        pc.cast(pc.utf8_lpad(parts.field(name), 1, "0"), pa.float64()).to_numpy()
        for name in ("days", "hours", "minutes", "seconds")
    )
    half, short = matches(parts.field("half"), ".+"), matches(parts.field("seconds"), "")
    if (short & ~half).any() and not short.all():
        # Beside 1:02:03, 59:30 may be minutes and seconds, or hours and minutes.
        return unread
    hours = np.where(half, hours % 12 + 12 * matches(parts.field("half"), ".*p.*"), hours)
    sign = np.where(matches(parts.field("minus"), "-"), -1, 1)
    return Parsed(read, np.round(days * 86400 + sign * (hours * 3600 + minutes * 60 + seconds), 6))


_NUMERAL = re.compile(r"\d|^[-+]?inf(?:inity)?$")
_NO_VALUE = re.compile(rf"(?s)[a-z][0-9]+$|.*[<>=_]|(?!.*(?:{_MONTH}|day|inf|:)).*[a-z]{{4}}")


def may_be_read(text: str) -> bool:
    """Whether a text in lower case may be a number, date or duration, unlike a11 or 2 rooms."""
    return bool(_NUMERAL.search(text)) and (len(text) > 100 or not _NO_VALUE.match(text))


def clock(seconds: float) -> str:
    """Hours, minutes and seconds. Hours run past 24."""
    minutes, micros = divmod(round(abs(float(seconds)) * 10**6), 60 * 10**6)
    rest = f"{micros / 10**6:09.6f}".rstrip("0").rstrip(".")
    return f"{'-' if seconds < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{rest}"
