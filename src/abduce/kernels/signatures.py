"""A kernel's annotations as numba's types, so that it can be compiled before its first call."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import numba
import numpy as np

from abduce.kernels.structs import CStruct

T = TypeVar("T")


def blank(kind: type[T]) -> T:
    """A value of an annotated type, whose arrays are empty and whose numbers are 0."""
    value: T = _blank(kind)
    return value


def _blank(hint: Any) -> Any:
    """An array has one axis, unless it is annotated with a number or with its structs' class."""
    hint, note = get_args(hint) if get_origin(hint) is Annotated else (hint, 1)
    if isinstance(note, type) and issubclass(note, CStruct):
        return note.zeros(0)
    if get_origin(hint) is tuple:
        return tuple(map(_blank, get_args(hint)))
    if get_origin(hint):
        last = get_args(hint)[-1]  # NumPy's versions differ in whether a dtype stands around it
        return np.empty((0,) * note, get_args(last)[0] if get_args(last) else last)
    if issubclass(hint, tuple):
        return hint(*map(_blank, get_type_hints(hint, include_extras=True).values()))
    return hint.new() if issubclass(hint, CStruct) else hint()


def declared(function: Callable[..., Any]) -> tuple[Any, ...]:
    hints = get_type_hints(function, include_extras=True)
    return tuple(numba.typeof(_blank(hint)) for name, hint in hints.items() if name != "return")
