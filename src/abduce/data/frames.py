"""Tables and columns of other libraries, as pandas has them. Their cells stay in Arrow."""

from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from abduce import limits
from abduce.errors import InputError


class Tabular(Protocol):
    """A table of polars, Arrow, DuckDB or another library that narwhals knows."""

    @property
    def columns(self) -> Any: ...


Frame: TypeAlias = pd.DataFrame | NDArray[Any] | Tabular

_ARROW_TABLES = (pa.Table, pa.RecordBatch, pa.RecordBatchReader)
_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


def _as_duration(cells: Any) -> Any:
    """An SQL interval. A month has 30 days, as when a database compares them."""
    cells = cells.combine_chunks()
    parts = np.frombuffer(cells.buffers()[1], _INTERVAL, len(cells) + cells.offset)[cells.offset :]
    days = 30 * parts["months"].astype(np.int64) + parts["days"]
    micros = days * 86_400 * 10**6 + parts["nanoseconds"] // 1000
    return pa.array(micros, pa.duration("us"), mask=cells.is_null().to_numpy(False))


def _usable(cells: Any) -> Any:
    """In a type that pandas can work with."""
    kind = cells.type
    if pa.types.is_string_view(kind):
        return cells.cast(pa.large_string())
    if pa.types.is_dictionary(kind):
        values = pa.large_string() if pa.types.is_string_view(kind.value_type) else kind.value_type
        return cells.cast(pa.dictionary(pa.int32(), values, kind.ordered))
    return _as_duration(cells) if pa.types.is_interval(kind) and len(cells) else cells


def _pandas_type(kind: Any) -> pd.ArrowDtype | None:
    """Categories, periods and intervals are left for pandas to restore."""
    own = pa.types.is_dictionary(kind) or isinstance(kind, pa.BaseExtensionType)
    return None if own else pd.ArrowDtype(kind)


def know_pandas_types() -> None:
    """Arrow knows the types of periods and intervals only once pandas has handed it one."""
    pa.array(pd.PeriodIndex([], freq="D"))


def from_arrow(table: Any) -> pd.DataFrame:
    if columns := [_usable(cells) for cells in table.columns]:
        table = pa.table(columns, table.column_names, metadata=table.schema.metadata)
    frame: pd.DataFrame = table.to_pandas(types_mapper=_pandas_type)
    # What pandas saved as a named index is a column to every other program.
    named = [level for level, name in enumerate(frame.index.names) if name is not None]
    return frame.reset_index(named, allow_duplicates=True) if named else frame


def _from_narwhals(data: Any) -> pd.DataFrame:
    import narwhals as nw

    table = nw.from_native(data)
    schema = table.collect_schema()
    whole = table.collect() if isinstance(table, nw.LazyFrame) else table
    limits.check_shape(*whole.shape)
    frame = from_arrow(whole.to_arrow())
    for name, kind in schema.items():
        # An enum has an order, which not every library hands to Arrow.
        if isinstance(kind, nw.Enum):
            frame[name] = frame[name].cat.set_categories(list(kind.categories), ordered=True)
    return frame


def is_frame(data: Any) -> bool:
    """Whether this is a table with named columns."""
    if isinstance(data, (pd.DataFrame, *_ARROW_TABLES)):
        return True
    import narwhals as nw

    return isinstance(nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame)


def as_frame(data: Frame) -> pd.DataFrame:
    """The columns of a plain array are x0, x1 and so on."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, np.ndarray) and data.ndim == (1 if data.dtype.names else 2):
        return pd.DataFrame(data) if data.dtype.names else pd.DataFrame(data).add_prefix("x")
    try:
        if isinstance(data, _ARROW_TABLES):
            return from_arrow(pa.table(data))
        if is_frame(data):
            return _from_narwhals(data)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own for a query that fails
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read the {type(data).__name__}: {reason}.") from error
    raise InputError(
        "A table is a pandas or polars DataFrame, an Arrow table, a DuckDB relation or an array "
        f"of two dimensions, not a {type(data).__name__}."
    )


def as_series(values: Any) -> "pd.Series[Any] | None":
    """A Series or array of any library, or a list. None for anything else."""
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return from_arrow(pa.table({"cells": values}))["cells"].rename(None)
    if type(values).__module__.partition(".")[0] not in ("builtins", "numpy", "pandas"):
        import narwhals as nw

        wrapped = nw.from_native(values, allow_series=True, pass_through=True)
        if isinstance(wrapped, nw.Series):
            return as_frame(wrapped.to_frame().to_native()).iloc[:, 0].rename(wrapped.name or None)
        if isinstance(wrapped, nw.DataFrame | nw.LazyFrame):
            return None
    if isinstance(values, list | tuple):
        return pd.Series(values) if all(map(pd.api.types.is_scalar, values)) else None
    return pd.Series(values) if np.ndim(values) == 1 else None
