"""A digest of all that goes into a kernel: its code, the functions it calls, their constants.

It is taken from the functions in memory and not from their files. So a comment costs no
compilation, and an edit while a program runs cannot file old code under a new digest.
"""

import hashlib
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(*functions: Callable[..., Any]) -> bytes:
    walk = _Walk({_package(function.__module__) for function in functions})
    return hashlib.sha256("\n".join(walk.describe(functions)).encode()).digest()


def _package(module: str) -> str:
    return module.partition(".")[0]


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


class _Walk:
    """Describes values in words that are the same in every process. It stays within `packages`."""

    def __init__(self, packages: set[str]) -> None:
        self.packages = packages
        self.seen: set[FunctionType] = set()

    def describe(self, value: Any) -> Iterator[str]:
        if isinstance(value, tuple | list):
            yield f"{len(value)} of {getattr(value, '_fields', None)}"
            for item in value:
                yield from self.describe(item)
        elif isinstance(value, ModuleType | CodeType):
            yield getattr(value, "__name__", "code")
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype} {value.tolist()}"
        elif isinstance(value, type):
            yield f"{value} {getattr(value, '_fields', None)}"
        elif hasattr(value, "__wrapped__"):
            yield repr(getattr(value, "targetoptions", None))
            yield from self.describe(value.__wrapped__)
        elif isinstance(value, FunctionType):
            yield f"{value.__module__}.{value.__qualname__}"
            if value not in self.seen and _package(value.__module__) in self.packages:
                self.seen.add(value)
                yield from self._body(value)
        else:
            yield repr(value)

    def _body(self, function: FunctionType) -> Iterator[str]:
        yield from self.describe(function.__defaults__)
        yield from self.describe([cell.cell_contents for cell in function.__closure__ or ()])
        for code in _with_nested(function.__code__):
            yield f"{code.co_code.hex()} {code.co_names} {code.co_varnames}"
            yield from self.describe(code.co_consts)
            yield from self.describe(list(self._named(code, function.__globals__)))

    def _named(self, code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
        """The globals that the code names, and what it names in modules, as in `bits.LANES`."""
        for value in (scope[name] for name in code.co_names if name in scope):
            yield value
            if isinstance(value, ModuleType) and _package(value.__name__) in self.packages:
                yield from (vars(value)[name] for name in code.co_names if name in vars(value))
