"""When two labels are the same, and in which order labels stand."""

import re
import unicodedata
from typing import Any

TRUTHS = {"yes": True, "y": True, "true": True, "t": True, "1": True, "1.0": True}
TRUTHS |= {"no": False, "n": False, "false": False, "f": False, "0": False, "0.0": False}

BLANK = r"|n/?a|nan|<na>|#(?:n/a|div/0!|value!|ref!|num!|null!|name\?)"
_BLANK = re.compile(BLANK, re.IGNORECASE)
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width letters and digits


def tidy(label: Any) -> str:
    return unicodedata.normalize("NFC", " ".join(str(label).split()))


def same_word(label: Any) -> str:
    """Equal for spellings of one word. Short codes keep their case: Aa and aa are genotypes."""
    text = tidy(label)
    text = text if text.isascii() else text.translate(NARROW)
    text = text.removesuffix(".") if text[-2:-1].isalpha() else text
    folded = text.casefold()
    return folded if len(text) > 2 or folded in TRUTHS or folded in ("m", "ja") else text


def with_code(label: str, code: Any) -> str:
    """The name of a code whose label other codes have too."""
    return f"{label} [{code}]"


def shared_name(label: Any) -> Any:
    """A label without its code, or a time without its fraction, as results of format 1 have it."""
    return (
        re.sub(r" \[[^\[\]]+\]$|(?<=:\d\d)\.\d+$", "", label) if isinstance(label, str) else label
    )


def is_blank(label: Any) -> bool:
    """Whether a label is one that text files use for a missing cell."""
    return isinstance(label, str) and bool(_BLANK.fullmatch(label))


def as_number(label: Any) -> int | float | None:
    for kind in (int, float):
        try:
            return kind(str(label))
        except ValueError:
            continue
    return None


def natural_key(label: Any) -> list[tuple[float, str]]:
    """Sorts "2 rooms" before "10 rooms", and "$5,000" before "$10,000"."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", str(label).casefold())
    parts = re.findall(r"((?:^-)?\d+(?:\.\d+)?)|(\D)", text)
    return [(float(number), "") if number else (float("inf"), sign) for number, sign in parts]


def find(wanted: Any, values: list[Any]) -> int | None:
    """The place of a value that a user named, whatever its case or type."""
    text, number = tidy(wanted), as_number(wanted)
    truth = TRUTHS.get(text.casefold())
    for same in (
        lambda value: str(value) == text,
        lambda value: same_word(value) == same_word(text),
        lambda value: number is not None and not isinstance(value, str) and value == number,
        lambda value: not isinstance(wanted, str) and as_number(value) == number is not None,
        lambda value: (
            bool in (type(value), type(wanted)) and TRUTHS.get(str(value).casefold(), 2) == truth
        ),
    ):
        for place, value in enumerate(values):
            if same(value):
                return place
    return None
