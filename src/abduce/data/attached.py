"""A target, weights or co-outcomes that are given as values, and so become columns of the table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from abduce.data.frames import as_frame, as_series, is_frame
from abduce.data.table import Source, header
from abduce.keywords import updated
from abduce.options.groups import DECLARED
from abduce.options.kinds import COLUMN


def _is_name(value: Any) -> bool:
    return value is None or pd.api.types.is_scalar(value)


def _same(cells: "pd.Series[Any]", other: "pd.Series[Any]") -> bool:
    """Whether they hold equal values, in whatever types. A glance settles most pairs."""
    if cells.equals(other):
        return True
    for rows in (slice(64), slice(None)):
        first, second = (own.iloc[rows] for own in (cells, other))
        held = first.notna().to_numpy()
        if not np.array_equal(held, second.notna().to_numpy()):
            return False
        values = (pd.Series(own[held].tolist(), dtype=object) for own in (first, second))
        if not pd.Series.equals(*values):
            return False
    return True


def _several(given: Any, source: Source) -> Iterator[Any]:
    """Each co-outcome, as its name or its values."""
    frame = source.frame
    if isinstance(given, np.ndarray) and given.ndim == 2:
        yield from given.T
    elif isinstance(given, list | tuple):
        yield from given
    elif isinstance(given, pd.DataFrame):
        yield from (cells for _, cells in given.items())
    elif is_frame(given):
        for name, cells in as_frame(given).items():
            yield source.aligned(cells.array, "co_outcomes").rename(str(name))
    elif (items := as_series(given)) is None:
        yield from given if isinstance(given, Iterable) else [given]
    elif (len(items) >= len(frame) and not items.is_unique) or len(items) > frame.shape[1]:
        # Too many to be the names of columns.
        yield given
    else:
        yield from items


class _Attaching:
    def __init__(self, source: Source) -> None:
        self.source, self.names = source, header(source.frame.columns.tolist())
        self.added: dict[str, Any] = {}
        self.origins: list[str] = []

    def name_for(self, values: Any, key: str) -> Any:
        """The column that holds these values, which is added unless the table has it."""
        if _is_name(values):
            return values
        frame, cells = self.source.frame, self.source.aligned(values, key)
        name = key if cells.name is None else header([cells.name])[0]
        # Left among the covariates, the outcome would explain itself.
        for place, own in enumerate(self.names):
            if (cells.name is None or own == name) and _same(cells, frame.iloc[:, place]):
                return own
        if cells.name is not None and name in self.names:
            self.origins.append(name)
            name = key
        name = header([*self.names, *self.added, name])[-1]
        self.added[name] = cells.set_axis(frame.index)
        return name


def attached(source: Source, options: Mapping[str, Any]) -> tuple[Source, dict[str, Any]]:
    """The table with a column for each Series or array among the options, which then name it.

    A column from which a Series takes its name, as `df.income > 50` does, gives no conditions.
    """
    named, work = {key.replace("-", "_"): own for key, own in options.items()}, _Attaching(source)
    for key, value in named.items():
        if key in DECLARED and DECLARED[key].kind is COLUMN:
            named[key] = work.name_for(value, key)
        elif key == "co_outcomes" and not _is_name(value):
            named[key] = [work.name_for(own, "co_outcome") for own in _several(value, source)]
    if work.origins:
        scaling = updated(named).scaling
        origins = (name for name in work.origins if name not in scaling.include)
        named["exclude"] = [*scaling.exclude, *origins]
    if work.added:
        source = replace(source, frame=pd.concat([source.frame, pd.DataFrame(work.added)], axis=1))
    return source, named
