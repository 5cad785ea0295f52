"""How pandas queries and SQL spell names, values and lists."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pandas as pd


class UnwritableError(Exception):
    """A dialect has no clause that surely selects the right rows. The message says why."""


@dataclass(frozen=True)
class Dialect:
    name: Callable[[str], str]
    text: Callable[[str], str]
    equal: str
    among: str
    not_among: str
    null: str
    not_null: str
    both: str
    either: str
    always: str

    def literal(self, value: Any) -> str:
        if isinstance(value, float) and math.isinf(value):
            return "1e999" if value > 0 else "-1e999"
        if isinstance(value, float):
            # Without an exponent SQL reads a decimal, which need not round to the same double.
            exact = self is not SQL or len(repr(value)) < 16 or "e" in repr(value)
            return repr(value) + ("" if exact else "e0")
        if isinstance(value, bool | int | Decimal):
            return str(value)
        return self.text(str(value))

    def membership(self, name: str, values: list[Any], negated: bool = False) -> str:
        if len(values) == 1 and not negated:
            return f"{name} {self.equal} {self.literal(values[0])}"
        listed = ", ".join(sorted(map(self.literal, values)))
        return (self.not_among if negated else self.among).format(name, listed)


def _doubled(mark: str) -> Callable[[str], str]:
    return lambda text: mark + text.replace(mark, 2 * mark) + mark


def _pandas_name(name: str) -> str:
    if not name.replace("\xa0", " ").isprintable():
        raise UnwritableError("has a line break or the like in its name, which pandas cannot parse")
    # Python normalises its identifiers, and pandas then looks for a column that is not there.
    altered = not unicodedata.is_normalized("NFKC", name) or "\xb7" in name
    if pd.__version__.startswith("2."):
        # These versions hand what stands between the backticks to Python's tokenizer.
        letters = re.sub(r"[-+*/%&|^~<>=!?$@.,:;()]|(?<=\S) (?=\S)", "_", name)
        unread = altered or not f"_{letters}".isidentifier() or name.count("(") != name.count(")")
    else:
        unread = altered and name.isidentifier()
    if unread:
        raise UnwritableError(f"has a sign in its name that pandas {pd.__version__} cannot parse")
    return _doubled("`")(name)


def _python_text(text: str) -> str:
    # pandas looks for backticks and quotes before Python reads the literal, so they are escaped.
    return "'" + "".join(rf"\x{ord(c):02x}" if c in "`'\"\\" else repr(c)[1:-1] for c in text) + "'"


PANDAS = Dialect(
    _pandas_name,
    _python_text,
    "==",
    "{} in [{}]",
    "{} not in [{}]",
    "{}.isna()",
    "{}.notna()",
    " and ",
    " or ",
    "{0}.isna() or {0}.notna()",
)
SQL = Dialect(
    _doubled('"'),
    _doubled("'"),
    "=",
    "{} IN ({})",
    "{} NOT IN ({})",
    "{} IS NULL",
    "{} IS NOT NULL",
    " AND ",
    " OR ",
    "1 = 1",
)
