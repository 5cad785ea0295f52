"""How kernels are compiled.

No kernel allocates: callers pass every array in. That lets numba drop reference counting, which
otherwise dominates short loops over tuples of arrays, and it halves the time to compile.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from abduce.kernels import ahead
from abduce.kernels.internals import cached, compiled, inlined

# Kernels widen 32-bit cuts, and index with unsigned numbers to skip the test for negative ones.
wide = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile an entry point: cached on disk, and free of the GIL so that threads can share it."""
    dispatcher = cached(compiled(function))
    if function.__module__.startswith("abduce."):
        ahead.KERNELS.append(dispatcher)
    return cast(F, dispatcher)


def long_kernel(function: F) -> F:
    """A kernel that takes as long to compile as all others, and is compiled beside them."""
    ahead.LONGEST.append(kernel(function))
    return cast(F, ahead.LONGEST[-1])


def step(function: F) -> F:
    """Compile a function that only kernels call, into its callers. Integers arrive as int64."""
    return cast(F, inlined(function))
