"""Parquet files and folders, of which a column is read only if it is used; and Feather."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from abduce import limits
from abduce.data.frames import from_arrow, know_pandas_types
from abduce.data.readers.binary import reading
from abduce.data.table import Source, header
from abduce.errors import InputError

# Their folders also hold the files of rows that were since changed or deleted.
_LOGGED = {"_delta_log": "a Delta Lake", ".hoodie": "a Hudi", "metadata": "an Iceberg"}

Read = Callable[[list[str] | None], Any]


def _open_folder(path: Path) -> tuple[Any, int, Read]:
    from pyarrow import dataset

    for name, what in _LOGGED.items():
        if (path / name).is_dir():
            raise InputError(f"{path} is {what} table. Export its rows as plain Parquet.")
    parts = dataset.dataset(path, format="parquet", partitioning="hive")
    if not parts.files:
        raise InputError(f"{path} is a folder without Parquet files.")
    # Left alone, Arrow takes the columns and their types from the first file.
    schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    parts = dataset.dataset(path, schema, format="parquet", partitioning="hive")
    return schema, parts.count_rows(), parts.to_table


def _open(path: Path) -> tuple[Any, int, Read]:
    """The schema, the number of rows, and a function that reads some columns."""
    from pyarrow import parquet

    know_pandas_types()
    if path.is_dir():
        return _open_folder(path)

    def read(names: list[str] | None) -> Any:
        with parquet.ParquetFile(path) as file:
            return file.read(names)

    with parquet.ParquetFile(path) as file:
        return file.schema_arrow, file.metadata.num_rows, read


def _stamp(path: Path) -> list[tuple[int, int]]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(about.st_size, about.st_mtime_ns) for about in map(Path.stat, files)]


@dataclass(frozen=True)
class _Later:
    """Reads the columns that were passed over."""

    path: Path
    stamp: list[tuple[int, int]]
    names: dict[str, str]  # as the file has them

    def __call__(self, names: list[str]) -> pd.DataFrame:
        with reading(self.path, "Parquet"):
            if _stamp(self.path) != self.stamp:
                raise InputError(f"{self.path} has changed since it was read. Read it again.")
            table = _open(self.path)[2]([self.names[name] for name in names])
            return from_arrow(table.replace_schema_metadata()).set_axis(names, axis=1)


def read_parquet(path: Path, wanted: Callable[[str], bool]) -> Source:
    with reading(path, "Parquet"):
        stamp, (schema, rows, read) = _stamp(path), _open(path)
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        given = [name for name in schema.names if name not in index]
        # Arrow asks for columns by name, so with repeated names all are read.
        apart = len(set(given)) == len(given)
        passed = dict.fromkeys(name for name in given if apart and not wanted(name))
        limits.check_shape(rows, len(given) - len(passed))
        kept = [name for name in schema.names if name not in passed]
        frame = from_arrow(read(kept if passed else None))
    # Arrow would hold on to its buffers for decoding, which are as large as the table.
    pa.default_memory_pool().release_unused()
    if not passed:
        return Source(frame)
    blank = pd.arrays.ArrowExtensionArray(pa.nulls(rows))
    frame = pd.concat(
        [frame.rename(columns=str), pd.DataFrame(dict.fromkeys(passed, blank), frame.index)], axis=1
    )
    # A named index comes first. The other columns go back to their places in the file.
    first = frame.shape[1] - len(given)
    places = np.argsort(np.argsort([name in passed for name in given], kind="stable"))
    frame = frame.iloc[:, [*range(first), *(first + places)]]
    names = zip(header(frame.columns)[first:], given, strict=True)
    unread = {name: own for name, own in names if own in passed}
    return Source(frame, unread=frozenset(unread), fetch=_Later(path.absolute(), stamp, unread))


def read_feather(path: Path) -> Source:
    know_pandas_types()
    with reading(path, "Feather"), pa.ipc.open_file(path) as file:
        return Source(from_arrow(file.read_all()))
