"""The one error that users are meant to see, and the phrases that its messages share."""

import difflib
import importlib
import json
from collections.abc import Iterable
from typing import Any

from abduce.options.spelling import spelled


class InputError(ValueError):
    """The data, an option or a constraint cannot be used. The message names the cause.

    It is written with options as the command line has them, and reads with keywords in Python.
    """

    def __str__(self) -> str:
        return spelled(super().__str__())


class MissingExtraError(InputError, ImportError):
    """A feature needs a package that is not installed."""


def printable(text: str) -> str:
    """With control characters spelled out, so that a label cannot steer a terminal."""
    return "".join(sign if sign.isprintable() else json.dumps(sign)[1:-1] for sign in text)


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted and separated by commas."""
    shown = [repr(item) for item in items]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = {str(item).casefold(): str(item) for item in known}
    near = difflib.get_close_matches(name.casefold(), names, n=1)
    hint = f"Did you mean {names[near[0]]!r}?" if near else f"There are: {listing(names.values())}."
    return InputError(f"There is no {what} {name!r}. {hint}")


def require(module: str, extra: str) -> Any:
    """Import a module that comes with an extra, or say what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module.partition('.')[0]}, from the {extra!r} extra. "
            f"In abduce's folder, run: pip install '.[{extra}]'"
        ) from error
