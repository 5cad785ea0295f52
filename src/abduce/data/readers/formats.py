"""The cells of a file of any format, with those of a file that is joined to it."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from abduce.data.labels import as_number
from abduce.data.readers import arff, binary, columnar, contexts, labelled, r_data
from abduce.data.readers.delimited import read_delimited
from abduce.data.table import Source, header
from abduce.errors import InputError, listing
from abduce.options.groups import FileOptions

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_R_FILES = (".rds", ".rda", ".rdata")
_UNREAD = {
    "JSON": ".json .jsonl .ndjson .geojson",
    "XML": ".xml .xrff",
    "HTML": ".html .htm",
    "HDF5": ".h5 .hdf .hdf5 .h5ad",
    "NetCDF": ".nc",
    "SQLite": ".sqlite .sqlite3 .db .db3",
    "DuckDB": ".duckdb .ddb",
    "Access": ".mdb .accdb",
    "dBase": ".dbf",
    "pickle": ".pkl .pickle .joblib",
    "NumPy": ".npy .npz",
    "MATLAB": ".mat",
    "SPSS portable": ".por",
    "SAS catalog": ".sas7bcat",
    "JMP": ".jmp",
    "Minitab": ".mtw .mwx .mpx",
    "fst": ".fst",
    "qs": ".qs .qs2",
    "ORC": ".orc",
    "Avro": ".avro",
    "LIBSVM": ".libsvm .svmlight",
    "Numbers": ".numbers",
    "Word": ".doc .docx",
    "PDF": ".pdf",
}
_PACKED = (".zip", ".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".lz4")

Wanted = Callable[[str], bool]


def _refuse_unread(path: Path, suffix: str) -> None:
    if suffix in _PACKED:
        raise InputError(f"{path} is a {suffix[1:]} archive. Unpack it first; only gzip is read.")
    for name, endings in _UNREAD.items():
        if suffix in endings.split():
            raise InputError(
                f"{path}: abduce does not read {name} files. Save the table as CSV or Parquet, or "
                "load it in Python and pass it to Problem.from_table."
            )


def read_cells(path: Path, options: FileOptions, wanted: Wanted = lambda _: True) -> Source:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if os.path.isdir(path):
        suffix = ".parquet"
    _refuse_unread(path, suffix)
    if options.sheet and suffix not in _WORKBOOKS + _R_FILES:
        raise InputError(f"--sheet is for workbooks and R files, and {path} is neither.")
    match suffix:
        case _ if suffix in _WORKBOOKS:
            source = binary.read_excel(path, options.sheet, options.header)
        case _ if suffix in _R_FILES:
            source = r_data.read_r(path, options.encoding, options.sheet)
        case ".parquet" | ".pq":
            source = columnar.read_parquet(path, wanted)
        case ".feather" | ".arrow" | ".ipc":
            source = columnar.read_feather(path)
        case _ if suffix in labelled.FORMATS:
            source = labelled.read_labelled(path, labelled.FORMATS[suffix], options.encoding)
        case ".arff":
            source = arff.read_arff(path, options.encoding)
        case ".cxt":
            source = contexts.read_cxt(path, options.encoding)
        case ".fimi" | ".dat":
            source = contexts.read_fimi(path, options.encoding)
        case _:
            source = read_delimited(path, options.encoding, options.header)
    if not options.header and not source.written:
        raise InputError(f"--no-header is for text tables and workbooks, and {path} is neither.")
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
    if shared := sorted(set(header(frame.columns)) & set(header(more.columns))):
        raise InputError(
            f"Columns of {source.name} and {other.name} have the same name: {listing(shared)}."
        )
    return replace(
        source,
        frame=pd.concat([frame, more.set_axis(frame.index)], axis=1),
        kinds={**source.kinds, **other.kinds},
        labels={**source.labels, **other.labels},
        decimal=source.decimal or other.decimal,
        written=source.written | other.written,
        date_orders={**source.date_orders, **other.date_orders},
        stored={**source.stored, **other.stored},
        files=source.files + other.files,
    )


def read_source(path: Path, options: FileOptions, wanted: Wanted) -> Source:
    """`wanted` says which columns to read at once, if the format can leave others for later."""
    if not options.join:
        return read_cells(path, options, wanted)
    source = read_cells(path, options)
    return _joined(
        source, read_cells(Path(options.join), replace(options, sheet=None, header=True))
    )
