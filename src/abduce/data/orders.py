"""The order of labels, where the labels themselves state it. No other order is ever made up."""

import re
from collections.abc import Sequence

from abduce.data.answers import scale_order
from abduce.data.labels import natural_key

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_BELOW = r"<=?|\u2264|under|below|up to|at most|(?:less|fewer|younger) than"
_ABOVE = r">=?|\u2265|over|above|at least|(?:more|greater|older) than"
_UNIT = r"(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|y(?:ea)?r|[kcm]?[gm]|lb|oz|[kmgt]b)"
_BAND = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE})|(?P<stem>[^\d<>]*?))[\s(\[$€£]*"
    rf"(?P<number>(?:(?<!\w)-)?{_NUMBER})(?:\s*(?:[-\u2013]|to)\s*[$€£]?{_NUMBER})?\+?\s*"
    rf"(?:(?P<times>k|thousand|million|bn|billion)\b|(?P<unit>{_UNIT}|[ap]m)s?\b)?"
)


def _numbered_order(labels: Sequence[str]) -> list[str] | None:
    """Numbered labels and bands, such as "Stage 2" or "Under 18", that count in one unit."""
    if all(re.fullmatch(r"[A-G]\d?", label) for label in labels):
        return sorted(labels)
    bands = [band for label in labels if (band := _BAND.match(label[:200].casefold()))]
    stems = {band["stem"] for band in bands} - {None}
    units, factors = {band["unit"] for band in bands} - {None}, {band["times"] for band in bands}
    if len(bands) < len(labels) or max(len(stems), len(units), len(factors)) > 1:
        return None
    starts = {
        label: (float(band["number"].replace(",", "")), bool(band["above"]) - bool(band["below"]))
        for label, band in zip(labels, bands, strict=True)
    }
    # Labels with the same first number, such as "2020 Q1", may differ in further numbers alone.
    shapes = {(start, re.sub(r"\d+", "0", label)) for label, start in starts.items()}
    if len(shapes) > len(set(starts.values())):
        return None
    return sorted(labels, key=lambda label: (starts[label], natural_key(label)))


def stated_order(labels: Sequence[str]) -> list[str] | None:
    """The labels from low to high, by their numbers or else by their answer scale."""
    return list(labels) if len(labels) < 2 else _numbered_order(labels) or scale_order(labels)
