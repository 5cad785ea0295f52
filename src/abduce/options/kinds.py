"""The kinds of value that options take. msgspec checks them; their spellings are abduce's."""

import csv
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from os import PathLike
from typing import Annotated, Any, Literal

from msgspec import Meta, convert

_LARGEST = 1e300


@dataclass(frozen=True)
class Amount:
    """A number, or a percentage of something that the option names."""

    number: float
    percent: bool = False

    def __str__(self) -> str:
        return f"{self.number:.15g}" + "%" * self.percent


def _builtin(value: Any) -> Any:
    """With NumPy's numbers, paths and any iterable as Python's plain types."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _builtin(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_builtin(item) for item in value]
    return str(value) if isinstance(value, PathLike) else value


@dataclass(frozen=True)
class Kind:
    wanted: str  # completes "must be ..."
    read: Callable[[Any], Any]  # raises ValueError
    words: tuple[str, ...] = ()  # that it takes literally
    columns: bool = False  # whether its values, or its keys, name columns

    def check(self, value: Any) -> Any:
        return self.read(_builtin(value))


def _number(value: Any, kind: type, **limits: Any) -> Any:
    typed = kind(value) if isinstance(value, str) else value
    return convert(typed, Annotated[kind, Meta(**limits)])


def _text(value: Any) -> str:
    return convert(str(value) if type(value) in (int, float) else value, str)


def _name(value: Any) -> str:
    return str(convert(_text(value), Annotated[str, Meta(pattern=r"\S")]))


def _each(read: Callable[[Any], str]) -> Callable[[Any], tuple[str, ...]]:
    """One value stands for a list of one."""
    return lambda value: tuple(dict.fromkeys(map(read, value if type(value) is list else [value])))


_texts, _names = _each(_text), _each(_name)

FLAG = Kind("true or false", lambda value: convert(value, bool))
NAME = Kind("a name", _name)
COLUMN = Kind("a name", _name, columns=True)
COLUMNS = Kind("a name, or a list of names", _names, columns=True)
TEXTS = Kind("text, or a list of texts", _texts)
LABELS = Kind(
    "a value, or a list of values", _each(lambda v: str(v) if type(v) is bool else _name(v))
)


def real(low: float = -_LARGEST, high: float = _LARGEST, strict: bool = False) -> Kind:
    wanted = "a number"
    if low > -_LARGEST:
        wanted += f" above {low:g}" if strict else f" of at least {low:g}"
    if high < _LARGEST:
        wanted += f" and below {high:g}" if strict else f" and at most {high:g}"
    limits = {"gt": low, "lt": high} if strict else {"ge": low, "le": high}
    return Kind(wanted, lambda value: _number(value, float, **limits))


def whole(low: int, high: int = 10**9, *words: str) -> Kind:
    wanted = f"a whole number from {low} to {high:,}"
    return reduce(or_word, words, Kind(wanted, lambda value: _number(value, int, ge=low, le=high)))


def choice(*words: str) -> Kind:
    def read(value: Any) -> Any:
        return convert(_text(value).lower().replace("_", "-"), Literal[words])

    return Kind(f"one of {', '.join(map(repr, words))}", read, words)


def or_word(kind: Kind, word: str) -> Kind:
    def read(value: Any) -> Any:
        return word if str(value).strip().lower() == word else kind.read(value)

    return Kind(f"{kind.wanted}, or {word}", read, (*kind.words, word))


def or_power(named: Kind, prefix: str) -> Kind:
    """A choice, or the prefix with an exponent."""

    def read(value: Any) -> Any:
        text = _text(value).lower()
        if text.replace("_", "-") in named.words:
            return named.read(text)
        return f"{prefix}{real(0, 1).read(text.removeprefix(prefix)):g}"

    return Kind(f"{named.wanted}, or {prefix}A with A from 0 to 1", read, named.words)


def _amount(value: Any) -> Amount:
    text = str(value).strip()
    return Amount(real().read(text.removesuffix("%")), text.endswith("%"))


def _size(value: Any) -> Amount:
    amount = _amount(value)
    if amount.number < 0 or (amount.number > 100 if amount.percent else amount.number % 1):
        raise ValueError
    return amount


def _share(value: Any) -> Any:
    amount = _amount(value)
    return real(0, 1, strict=True).read(amount.number / (100 if amount.percent else 1))


AMOUNT = Kind("a number or a percentage", _amount)
SIZE = Kind("a number of rows such as 50, or a share such as 5%", _size)
SHARE = Kind("a share above 0 and below 1, such as 0.5 or 50%", _share)


def per_column(kind: Kind, form: str) -> Kind:
    def read(value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            parts = (text.rpartition("=") for text in _texts(value))
            value = {name.strip(): number for name, _, number in parts}
        return {_name(name): kind.read(number) for name, number in value.items()}

    return Kind(f"{form}, with {kind.wanted}", read, columns=True)


def _codes(value: Any) -> tuple[str, ...]:
    if isinstance(value, dict):
        return tuple(f"{name}={code}" for name, codes in value.items() for code in _texts(codes))
    return _texts(value)


def _orders(value: Any) -> dict[str, tuple[str, ...]]:
    if not isinstance(value, dict):
        parts = (text.partition("=") for text in _texts(value))
        try:
            value = {n: next(csv.reader([own], skipinitialspace=True)) for n, _, own in parts}
        except csv.Error as error:
            raise ValueError from error
    return {_name(name): _texts(levels) for name, levels in value.items()}


CODES = Kind("a code, a list of codes, or such lists by column", _codes)
ORDERS = Kind("a column, alone or with its levels", _orders, columns=True)
