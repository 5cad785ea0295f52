"""Any input as cells and options: a table, a context, or an instance file that names one."""

import time
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from abduce.errors import InputError
from abduce.fca.labels import as_number
from abduce.fca.table import Source, header
from abduce.files import binary, contexts
from abduce.files.delimited import read_delimited
from abduce.files.text import read_text
from abduce.problem.options import Options

INSTANCE_FORMAT = 1


def check_format(path: Path, found: Any, known: int) -> None:
    if type(found) is not int or found < 1:
        raise InputError(f"{path}: format must be a whole number from 1.")
    if found > known:
        raise InputError(
            f"{path} has format {found}, which needs a newer abduce. This one reads {known}."
        )


def read_instance(path: Path) -> tuple[Path, dict[str, Any]]:
    """The data file that an instance file names, and its options."""
    try:
        given = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    check_format(path, given.pop("format", INSTANCE_FORMAT), INSTANCE_FORMAT)
    data = given.pop("data", None)
    try:
        Options().updated(given)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(data, str) or data.lower().endswith(".toml"):
        raise InputError(f'{path} must name its table, as in data = "survey.csv".')
    if "join" in given:
        given["join"] = str(path.parent / str(given["join"]))
    return path.parent / data, {key.replace("-", "_"): value for key, value in given.items()}


def read_cells(path: Path, options: Options) -> Source:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if options.sheet and suffix not in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        raise InputError(f"--sheet is for workbooks, and {path} is none.")
    match suffix:
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            source = binary.read_excel(path, options.sheet)
        case ".parquet" | ".pq":
            source = binary.read_parquet(path)
        case ".sav" | ".zsav" | ".dta":
            source = binary.read_labelled(path, options.encoding)
        case ".cxt":
            source = contexts.read_cxt(path, options.encoding)
        case ".fimi" | ".dat":
            source = contexts.read_fimi(path, options.encoding)
        case _:
            source = read_delimited(path, options.encoding)
    return replace(source, name=str(path), files=(str(path),))


def _joined(source: Source, other: Source) -> Source:
    """With another file's columns: matched by the objects' names if it has them, else in order."""
    frame, more = source.frame, other.frame
    if len(more) != len(frame):
        raise InputError(
            f"{other.name} has {len(more):,} rows, but {source.name} has {len(frame):,}."
        )
    key = more.iloc[:, 0].astype("string").str.strip()
    named = not isinstance(frame.index, pd.RangeIndex)
    own = pd.Index(frame.index if named else frame.iloc[:, 0]).astype("string").str.strip()
    labels = named or more.columns[0] == frame.columns[0] or as_number(own[0]) is None
    if labels and more.shape[1] > 1 and 2 * key.isin(own).sum() > len(key):
        if not key.is_unique or set(key) != set(own):
            raise InputError(
                f"The first columns of {source.name} and {other.name} name other rows."
            )
        more = more.set_axis(key).loc[own].iloc[:, 1:]
    header([*frame.columns, *more.columns])
    return replace(
        source,
        frame=pd.concat([frame, more.set_axis(frame.index)], axis=1),
        kinds={**source.kinds, **other.kinds},
        labels={**source.labels, **other.labels},
        decimal=source.decimal or other.decimal,
        files=source.files + other.files,
    )


def read_input(path: Path, overrides: Mapping[str, Any]) -> tuple[Source, Options]:
    started = time.perf_counter()
    data, given = read_instance(path) if path.suffix.lower() == ".toml" else (path, {})
    options = Options().updated(given).updated(overrides)
    source = read_cells(data, options)
    if options.join:
        source = _joined(source, read_cells(Path(options.join), replace(options, sheet=None)))
    files = tuple(dict.fromkeys((str(path), *source.files)))
    return replace(source, files=files, seconds=time.perf_counter() - started), options
