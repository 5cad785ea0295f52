"""Named numbers that a kernel can change in place."""

from operator import itemgetter, setitem
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray

# An array of structs, annotated with their class.
Structs = NDArray[Any]


def _attribute(name: str) -> property:
    return property(itemgetter(name), lambda struct, value: setitem(struct, name, value))


class CStruct:
    """Declares a NumPy record by annotated fields. A kernel gets one as a single pointer."""

    dtype: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        fields = cls.__annotations__
        # np.record would give attributes too, but takes several microseconds to find one.
        scalar = type(cls.__name__, (np.void,), {name: _attribute(name) for name in fields})
        cls.dtype = np.dtype((scalar, list(fields.items())), align=True)

    @classmethod
    def zeros(cls, count: int) -> Structs:
        return np.zeros(count, cls.dtype)

    @classmethod
    def new(cls, *values: int) -> Self:
        """One struct with these values in the order of its fields, or with zeros."""
        return cast(Self, (np.array([values], cls.dtype) if values else cls.zeros(1))[0])
