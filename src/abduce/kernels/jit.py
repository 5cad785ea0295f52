"""How kernels are compiled.

No kernel allocates: callers pass every array in. That lets numba drop reference counting, which
otherwise dominates short loops over tuples of arrays, and it halves the time to compile.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types

# Kernels widen 32-bit cuts, and index with unsigned numbers to skip the test for negative ones.
wide = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

F = TypeVar("F", bound=Callable[..., Any])

_ALWAYS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile an entry point: cached on disk, and free of the GIL so that threads can share it."""
    return cast(F, numba.njit(cache=True, nogil=True, **_ALWAYS)(function))


def step(function: F) -> F:
    """Compile a function that only kernels call, into its callers. Integers arrive as int64."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=True, **_ALWAYS)(function)
    resolve = compiled.get_call_template

    # Left alone, numba compiles the function anew for each integer type and each constant.
    def widened(kinds: Any, keywords: Any) -> Any:
        plain = [numba.int64 if isinstance(k, types.Integer) else types.unliteral(k) for k in kinds]
        return resolve(plain, keywords)

    compiled.get_call_template = widened
    return cast(F, compiled)


def phase(function: F) -> F:
    """A long step with one caller. It is merged into that first, and so optimised once less."""
    return cast(F, numba.njit(inline="always", **_ALWAYS)(function))
